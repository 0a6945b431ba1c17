import { type Agent, type AgentToolEntry, isToolPattern, type ToolEntry, type ToolPattern } from '#contracts';
import type { Location } from '../definitions/credentials';
import type { BodyOf } from '../definitions/definition-kind';

export type AgentBody = BodyOf<Agent>;
type NamedEntry = Exclude<ToolEntry, string>;
export type Overrides = Omit<NamedEntry, 'name' | 'version'>;

/** An entry that names a tool, with its path, such as `states[1].tools[0]`. */
export interface LocatedEntry {
  entry: NamedEntry;
  field: string;
}

export interface LocatedPattern {
  pattern: ToolPattern;
  field: string;
}

export function locateEntries(entries: AgentToolEntry[] | undefined, list: string): LocatedEntry[] {
  return (entries ?? []).flatMap((entry, index) =>
    isToolPattern(entry)
      ? []
      : { entry: typeof entry === 'string' ? { name: entry } : entry, field: `${list}[${index}]` },
  );
}

export function locatePatterns(entries: AgentToolEntry[] | undefined, list: string): LocatedPattern[] {
  return (entries ?? []).flatMap((pattern, index) =>
    isToolPattern(pattern) ? { pattern, field: `${list}[${index}]` } : [],
  );
}

export function entriesOfAgent({ tools, states = [], on_start }: AgentBody): LocatedEntry[] {
  return [
    ...locateEntries(tools, 'tools'),
    ...states.flatMap((state, index) => locateEntries(state.tools, `states[${index}].tools`)),
    ...locateEntries(on_start, 'on_start'),
  ];
}

export function patternsOfAgent({ tools, states = [] }: AgentBody): LocatedPattern[] {
  return [
    ...locatePatterns(tools, 'tools'),
    ...states.flatMap((state, index) => locatePatterns(state.tools, `states[${index}].tools`)),
  ];
}

/** Changes every entry that is more than a bare name, patterns included. `at.field` ends with a dot. */
export function mapEntries(
  agent: AgentBody,
  change: <E extends NamedEntry | ToolPattern>(entry: E, at: Location) => E,
): AgentBody {
  const mapList = <E extends AgentToolEntry>(entries: E[], field: string, slot: string): E[] =>
    entries.map((entry, index) =>
      typeof entry === 'string'
        ? entry
        : (change(entry, { field: `${field}[${index}].`, slot: `${slot}/${slotOf(entry, entries)}` }) as E),
    );
  const mapped = { ...agent };
  if (agent.tools) mapped.tools = mapList(agent.tools, 'tools', 'tools');
  if (agent.on_start) mapped.on_start = mapList(agent.on_start, 'on_start', 'on_start');
  if (agent.states) {
    mapped.states = agent.states.map((state, index) =>
      state.tools
        ? { ...state, tools: mapList(state.tools, `states[${index}].tools`, `states/${state.name}`) }
        : state,
    );
  }
  return mapped;
}

/** A list may have one `match` several times. Those that can hold a credential are told apart by their order. */
function slotOf(entry: NamedEntry | ToolPattern, list: AgentToolEntry[]): string {
  if (!isToolPattern(entry)) return entry.name;
  const alike = list.filter(
    (other) => isToolPattern(other) && other.match === entry.match && (other.headers ?? other.config),
  );
  return `match ${alike.indexOf(entry)} ${entry.match}`;
}

export function mapPinnedVersions(
  agent: AgentBody,
  move: (pin: { name: string; version: number }) => number,
): AgentBody {
  return mapEntries(agent, (entry) =>
    'version' in entry && entry.version
      ? { ...entry, version: move({ name: entry.name, version: entry.version }) }
      : entry,
  );
}
