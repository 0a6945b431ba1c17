import type { Model } from '#contracts';
import type { JsonObject } from '#json';
import { geminiSchema, isGemini } from './chat-completions/gemini';
import { ParameterAliases } from './request/parameter-aliases';
import { portableParameters } from './request/portable-schema';
import { needsAliases } from './request/wire-request';
import { vendorOf } from './vendors';

/** A tool's schema as the model gets it, which can be many times the size of its own. */
export function sentParameters(model: Model, parameters: JsonObject): JsonObject {
  const url = URL.parse(model.base_url ?? '');
  const vendor = url ? vendorOf(url) : undefined;
  const aliases = needsAliases(model, vendor) ? ParameterAliases.of(parameters) : undefined;
  const portable = portableParameters(aliases?.schema ?? parameters);
  return model.provider === 'openai-compatible' && isGemini({ vendor }) ? geminiSchema(portable) : portable;
}
