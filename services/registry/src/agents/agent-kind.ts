import { type AgentInput, AgentOperations, type EffectiveTool, Name } from '#contracts';
import { mapCredentialFields } from '../definitions/credentials';
import type { DefinitionKind } from '../definitions/definition-kind';
import { checkDefined, credentialsUsedIn, type Use } from '../definitions/uses';
import { isLiteralName } from '../secrets/secret-names';
import { loadTools } from '../tools/load-tools';
import { credentialsOfTool } from '../tools/tool-body';
import { type AgentBody, entriesOfAgent, type LocatedEntry, mapEntries } from './entries';
import { normaliseAgent } from './normalise-agent';
import { resolveEntry } from './overrides';

export const agentKind: DefinitionKind<AgentInput, AgentBody> = {
  name: 'agent',
  nameShape: Name,
  operations: AgentOperations,
  listedIn: 'agents',
  normalise: normaliseAgent,

  // Hand-offs are looked up when used, so that two agents can name each other.
  async link(agent, _name, rows) {
    const kind = agent.model === undefined ? 'workflow' : 'model';
    const modelOrWorkflow = await checkDefined(rows, { kind, name: agent[kind] ?? '', field: kind });
    const entries = entriesOfAgent(agent);
    const findTool = await loadTools(
      rows,
      entries.map(({ entry }) => entry),
    );
    return [
      modelOrWorkflow,
      ...entries.flatMap((located) => usesOfEntry(located, resolveEntry(located, findTool))),
    ];
  },

  mapCredentials: (agent, replace) =>
    mapEntries(agent, (entry, at) => mapCredentialFields(entry, at, replace)),

  mapPins: (agent, move) =>
    mapEntries(agent, (entry) =>
      entry.version
        ? { ...entry, version: move({ kind: 'tool', name: entry.name, version: entry.version }) }
        : entry,
    ),
};

function usesOfEntry({ entry, field }: LocatedEntry, tool: EffectiveTool): Use[] {
  // A tool protects only its newest version's credentials from deletion, so a pin must protect its own.
  const ofPinnedVersion = entry.version
    ? credentialsOfTool(tool).filter(({ name }) => !isLiteralName(name))
    : [];
  return [
    { kind: 'tool', name: entry.name, field },
    ...(['headers', 'config', 'inputs'] as const).flatMap((key) =>
      credentialsUsedIn(entry[key], `${field}.${key}`),
    ),
    ...ofPinnedVersion.map((use) => ({ ...use, field })),
  ];
}
