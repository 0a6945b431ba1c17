import type { Caller } from './caller';
import { ToolbusError } from './errors';
import { likePatternOf, matchesWildcard } from './wildcard';

type ListedKind = 'tools' | 'agents';

/** Whether the key has a list of tools or of agents. It may then use nothing that is not listed. */
export function hasLists({ restrictions }: Caller): boolean {
  return (restrictions?.tools ?? restrictions?.agents) !== undefined;
}

/** The names that the key may use, with `*` for any text. Absent where it may use all. */
export function patternsOf(caller: Caller, kind: ListedKind): string[] | undefined {
  return hasLists(caller) ? (caller.restrictions?.[kind] ?? []) : undefined;
}

/** The same for SQL's `LIKE ANY`. */
export function likePatternsOf(caller: Caller, kind: ListedKind): string[] | undefined {
  return patternsOf(caller, kind)?.map(likePatternOf);
}

export function mayUse(caller: Caller, kind: ListedKind, name: string | null | undefined): boolean {
  const patterns = patternsOf(caller, kind);
  return !patterns || (typeof name === 'string' && patterns.some((each) => matchesWildcard(each, name)));
}

/** @param what Such as `the tool "refund"`. */
export function notListed(what: string): ToolbusError {
  return new ToolbusError(
    'forbidden',
    `This key is limited to its listed tools and agents, and cannot use ${what}.`,
  );
}

export function assertMayUse(caller: Caller, kind: ListedKind, name: string): void {
  if (!mayUse(caller, kind, name)) throw notListed(`the ${kind === 'tools' ? 'tool' : 'agent'} "${name}"`);
}

/** Where a key reaches an agent's tools itself, and not in a turn, its list of tools holds too if it has one. */
export function mayUseThroughAgent(caller: Caller, tool: string): boolean {
  return caller.restrictions?.tools === undefined || mayUse(caller, 'tools', tool);
}

export function assertMayUseThroughAgent(caller: Caller, agent: string, tool: string): void {
  assertMayUse(caller, 'agents', agent);
  if (!mayUseThroughAgent(caller, tool)) assertMayUse(caller, 'tools', tool);
}

/** A key with a fixed user sees that user's work only. Other work, nobody's included, is `not_found`. */
export function maySeeWorkOf({ restrictions }: Caller, user: string | null | undefined): boolean {
  return restrictions?.user === undefined || restrictions.user === user;
}
