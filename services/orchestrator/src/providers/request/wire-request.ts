import type { Model } from '#contracts';
import type { JsonObject } from '#json';
import { ModelError, unusableModel } from '../model-error';
import { TimeSlice } from '../time-slice';
import type { ModelRequest, OfferedTool } from '../types';
import { alternating, paragraphs } from './alternation';
import { portableParameters } from './portable-schema';
import { calledNames, toWireMessages, type WireMessage } from './wire-message';
import { wireNames } from './wire-names';

/** A request as every provider gets it: roles alternate, and names and schemas are ones that all APIs accept. */
export interface WireRequest {
  system: string;
  messages: WireMessage[];
  model: string;
  baseUrl: URL;
  apiKey?: string;
  options: JsonObject;
  tools: OfferedTool[];
  toolChoice: 'auto' | 'none' | 'required';
  /** The tools' own names, by wire name. */
  ownNames: Map<string, string>;
  /** The provider, host and model. Signatures and encrypted reasoning are valid only where they were made. */
  source: string;
}

function baseUrlOf(model: Model, defaultBaseUrl = ''): URL {
  const url = URL.parse(model.base_url ?? defaultBaseUrl);
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw unusableModel("Set the model's base_url to an http or https URL");
}

function apiKeyOf(model: Model): string | undefined {
  const key = model.api_key?.trim();
  if (!key || /^[ -~]+$/.test(key)) return key || undefined;
  throw unusableModel("The model's api_key may hold only printable ASCII characters");
}

/** A named tool is forced by offering it alone, as llama.cpp takes a named choice for `auto`. */
function offerOf({ tools, toolChoice = 'auto' }: ModelRequest): Pick<WireRequest, 'tools' | 'toolChoice'> {
  if (typeof toolChoice === 'string') return { tools, toolChoice: tools.length > 0 ? toolChoice : 'none' };
  const { name } = toolChoice.function;
  const forced = tools.find((tool) => tool.name === name);
  if (!forced) throw new ModelError('model_error', `tool_choice names ${name}, which is not on offer`);
  return { tools: [forced], toolChoice: 'required' };
}

export async function toWireRequest(request: ModelRequest, defaultBaseUrl?: string): Promise<WireRequest> {
  const slice = new TimeSlice();
  const { model } = request;
  const baseUrl = baseUrlOf(model, defaultBaseUrl);
  const source = `${model.provider} ${baseUrl.host} ${model.model}`;
  const { system, messages } = alternating(request.system, request.messages);
  if (slice.isOver) await slice.next();
  const { tools, toolChoice } = offerOf(request);
  const names = wireNames(model.provider, [
    ...request.tools.map((tool) => tool.name),
    ...calledNames(messages),
  ]);
  const wireTools: OfferedTool[] = [];
  for (const { name, description, parameters } of tools) {
    wireTools.push({
      name: names.get(name) ?? name,
      description,
      parameters: portableParameters(parameters),
    });
    if (slice.isOver) await slice.next();
  }
  return {
    model: model.model,
    baseUrl,
    apiKey: apiKeyOf(model),
    options: (model.options ?? {}) as JsonObject,
    system,
    messages: toWireMessages(messages, names, source),
    tools: wireTools,
    toolChoice,
    ownNames: new Map([...names].map(([own, wire]) => [wire, own])),
    source,
  };
}

export function forcesCall(request: WireRequest): boolean {
  return request.toolChoice === 'required';
}

/** For a model that refuses a forced call. */
export function withCallAskedInPrompt(request: WireRequest): WireRequest {
  const system = paragraphs([request.system, 'Your next reply must call one of the tools.']);
  return { ...request, system, toolChoice: 'auto' };
}
