import { KINDS } from '../kinds';
import { resolveOwnTool } from '../resolving/conversation-tools';
import type { KindName } from '../storage/entities';

function normalise(kindName: KindName, input: unknown, name: string): object {
  return KINDS.find((kind) => kind.name === kindName)!.normalise(input, name);
}

export const NORMALISE_TASKS = { normalise, resolveOwnTool };
