import type { Model } from '#contracts';
import type { JsonObject } from '#json';
import { ModelError, unusableModel } from '../model-error';
import { TimeSlice } from '../time-slice';
import type { ModelRequest, OfferedTool } from '../types';
import { isClaude, type Vendor, vendorOf } from '../vendors';
import { alternating, paragraphs } from './alternation';
import { apiKeyOf, headersOf } from './headers';
import { ParameterAliases } from './parameter-aliases';
import { portableParameters } from './portable-schema';
import {
  calledNames,
  startOfNewestFiles,
  toWireMessages,
  type WireMessage,
  withoutFilesBefore,
} from './wire-message';
import { wireNames } from './wire-names';
import type { Workaround } from './workarounds';

/** A request as every provider gets it: roles alternate, and names and schemas are ones that all APIs accept. */
export interface WireRequest {
  system: string;
  messages: WireMessage[];
  model: string;
  baseUrl: URL;
  vendor?: Vendor;
  apiKey?: string;
  headers: [name: string, value: string][];
  options: JsonObject;
  tools: OfferedTool[];
  toolChoice: 'auto' | 'none' | 'required';
  outputSchema?: JsonObject;
  stop?: string[];
  /** What the server's refusals of this request have called for. */
  workarounds: Workaround[];
  /** The tools' own names, by wire name. */
  ownNames: Map<string, string>;
  /** By each tool's own name. */
  parameterAliases: Map<string, ParameterAliases>;
  /** The provider, host and model. Signatures and encrypted reasoning are valid only where they were made. */
  source: string;
}

function baseUrlOf(model: Model, defaultBaseUrl = ''): URL {
  const url = URL.parse(model.base_url ?? defaultBaseUrl);
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw unusableModel("Set the model's base_url to an http or https URL");
}

/** A named tool is forced by offering it alone, as llama.cpp takes a named choice for `auto`. */
function offerOf({ tools, toolChoice = 'auto' }: ModelRequest): Pick<WireRequest, 'tools' | 'toolChoice'> {
  if (typeof toolChoice === 'string') return { tools, toolChoice: tools.length > 0 ? toolChoice : 'none' };
  const { name } = toolChoice.function;
  const forced = tools.find((tool) => tool.name === name);
  if (!forced) throw new ModelError('model_error', `tool_choice names ${name}, which is not on offer`);
  return { tools: [forced], toolChoice: 'required' };
}

export function needsAliases({ provider, model }: Model, vendor: Vendor | undefined): boolean {
  return provider === 'anthropic' || isClaude({ vendor, model });
}

function wireTool(tool: OfferedTool, name: string, aliases?: ParameterAliases): OfferedTool {
  return {
    name,
    description: tool.description,
    parameters: portableParameters(aliases?.schema ?? tool.parameters),
    examples: tool.examples?.map((example) =>
      aliases ? { ...example, arguments: aliases.toWire(example.arguments as JsonObject) } : example,
    ),
  };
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
  const vendor = vendorOf(baseUrl);
  const parameterAliases = new Map<string, ParameterAliases>();
  if (needsAliases(model, vendor)) {
    for (const { name, parameters } of request.tools) {
      const aliases = ParameterAliases.of(parameters);
      if (aliases) parameterAliases.set(name, aliases);
      if (slice.isOver) await slice.next();
    }
  }
  const wireTools: OfferedTool[] = [];
  for (const tool of tools) {
    wireTools.push(wireTool(tool, names.get(tool.name) ?? tool.name, parameterAliases.get(tool.name)));
    if (slice.isOver) await slice.next();
  }
  return {
    model: model.model,
    baseUrl,
    vendor,
    apiKey: apiKeyOf(model),
    headers: headersOf(model),
    options: (model.options ?? {}) as JsonObject,
    system,
    messages: toWireMessages(messages, names, parameterAliases, source, request.files),
    tools: wireTools,
    toolChoice,
    outputSchema: request.outputSchema,
    stop: request.stop,
    workarounds: [],
    parameterAliases,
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

/** Other workarounds only tell a provider to build its request in another way. */
function changedFor(workaround: Workaround, request: WireRequest): WireRequest {
  if (workaround === 'askCallInPrompt') return withCallAskedInPrompt(request);
  if (workaround !== 'omitEarlierFiles' && workaround !== 'omitFiles') return request;
  const { messages } = request;
  const end = workaround === 'omitFiles' ? messages.length : startOfNewestFiles(messages);
  return { ...request, messages: withoutFilesBefore(messages, end) };
}

export function withWorkaround(request: WireRequest, workaround: Workaround): WireRequest {
  return { ...changedFor(workaround, request), workarounds: [...request.workarounds, workaround] };
}
