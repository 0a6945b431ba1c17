import type { RetellImportInput, ToolInput } from '#contracts';
import { KINDS } from '../kinds';
import { normaliseAddedTool } from '../resolving/conversation-tools';
import { type Conversion, convertLlm } from '../retell/convert-llm';
import type { KindName } from '../storage/entities';

function normalise(kindName: KindName, input: unknown, name: string): object {
  return KINDS.find((kind) => kind.name === kindName)!.normalise(input, name);
}

export type RetellConversion = Omit<Conversion, 'tools'> & { tools: [name: string, ToolInput][] };

function convertRetell(request: RetellImportInput): RetellConversion {
  const converted = convertLlm(request);
  return { ...converted, tools: [...converted.tools] };
}

export const NORMALISE_TASKS = { normalise, normaliseAddedTool, convertRetell };
