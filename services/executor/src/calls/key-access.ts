import { type Caller, type CallVia, hasLists, maySeeWorkOf, mayUse, notFound, notListed } from '#contracts';
import { type CallSpec, type StoredCall, userOf } from './stored-call';

/** An unsaved tool, such as a conversation's own, is not the listed tool of the same name. */
export function viaOf({ tool, agent, firstAgent, origin }: CallSpec): CallVia {
  const savedTool = typeof tool?.version === 'number' ? tool.name : undefined;
  return {
    tools: distinct([...(origin?.via?.tools ?? []), savedTool]),
    agents: distinct([...(origin?.via?.agents ?? []), firstAgent, agent]),
  };
}

export function mayAccess(caller: Caller, call: StoredCall): boolean {
  return maySeeWorkOf(caller, userOf(call)) && isListed(caller, call);
}

/** Throws `not_found` for another user's call, and `forbidden` for one that the key's lists do not cover. */
export function assertMayAccess(caller: Caller, call: StoredCall): void {
  if (!maySeeWorkOf(caller, userOf(call))) throw notFound('call', call.id);
  if (!isListed(caller, call)) throw notListed('this call');
}

function isListed(caller: Caller, { spec }: StoredCall): boolean {
  if (!hasLists(caller)) return true;
  const via = viaOf(spec);
  return (['tools', 'agents'] as const).some((kind) => via[kind].some((name) => mayUse(caller, kind, name)));
}

function distinct(names: (string | undefined)[]): string[] {
  return [...new Set(names)].filter((name) => name !== undefined);
}
