import type { Agent, ToolEntry } from '#contracts';
import type { Location } from '../definitions/credentials';
import type { BodyOf } from '../definitions/definition-kind';

export type AgentBody = BodyOf<Agent>;
type FullEntry = Exclude<ToolEntry, string>;

/** An entry of a list of tools, with its path, such as `states[1].tools[0]`. */
export interface LocatedEntry {
  entry: FullEntry;
  field: string;
}

function fullEntryOf(entry: ToolEntry): FullEntry {
  return typeof entry === 'string' ? { name: entry } : entry;
}

export function locateEntries(entries: ToolEntry[] | undefined, field: string): LocatedEntry[] {
  return (entries ?? []).map((entry, index) => ({ entry: fullEntryOf(entry), field: `${field}[${index}]` }));
}

export function entriesOfAgent({ tools, states = [], on_start }: AgentBody): LocatedEntry[] {
  return [
    ...locateEntries(tools, 'tools'),
    ...states.flatMap((state, index) => locateEntries(state.tools, `states[${index}].tools`)),
    ...locateEntries(on_start, 'on_start'),
  ];
}

/** Changes every entry that is more than a bare name. `at.field` ends with a dot. */
export function mapEntries(
  agent: AgentBody,
  change: (entry: FullEntry, at: Location) => FullEntry,
): AgentBody {
  const mapList = (entries: ToolEntry[], field: string, slot: string): ToolEntry[] =>
    entries.map((entry, index) =>
      typeof entry === 'string'
        ? entry
        : change(entry, { field: `${field}[${index}].`, slot: `${slot}/${entry.name}` }),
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
