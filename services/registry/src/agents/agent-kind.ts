import { type AgentInput, AgentOperations, Name } from '#contracts';
import { mapCredentialFields } from '../definitions/credentials';
import type { DefinitionKind } from '../definitions/definition-kind';
import { checkDefined, credentialsUsedIn, type Use } from '../definitions/uses';
import { isLiteralName } from '../secrets/secret-names';
import type { FindTool } from '../tools/load-tools';
import { credentialsOfTool } from '../tools/tool-body';
import { PATTERN_USE } from './check-matching-agents';
import { type AgentBody, entriesOfAgent, type LocatedEntry, type Overrides } from './entries';
import { mapEntries, mapPinnedVersions, patternsOfAgent } from './entries';
import { loadAgentTools } from './load-agent-tools';
import { normaliseAgent } from './normalise-agent';
import { withOverrides } from './overrides';
import { checkSearchableCount } from './pattern-limits';

export const agentKind: DefinitionKind<AgentInput, AgentBody> = {
  name: 'agent',
  nameShape: Name,
  operations: AgentOperations,
  listedIn: 'agents',
  hasDrafts: true,
  normalise: normaliseAgent,

  // Hand-offs are looked up when used, so that two agents can name each other.
  async link(agent, _name, rows) {
    const kind = agent.model === undefined ? 'workflow' : 'model';
    const modelOrWorkflow = await checkDefined(rows, { kind, name: agent[kind] ?? '', field: kind });
    const { findTool } = await loadAgentTools(rows, agent);
    await checkSearchableCount(rows, agent);
    return [
      modelOrWorkflow,
      ...entriesOfAgent(agent).flatMap((located) => usesOfEntry(located, findTool)),
      ...patternsOfAgent(agent).flatMap(({ pattern, field }) => [
        { kind: PATTERN_USE, name: pattern.match, field },
        ...credentialsOfOverrides(pattern, field),
      ]),
    ];
  },

  mapCredentials: (agent, replace) =>
    mapEntries(agent, (entry, at) => mapCredentialFields(entry, at, replace)),

  mapPins: (agent, move) => mapPinnedVersions(agent, (pin) => move({ kind: 'tool', ...pin })),
};

function usesOfEntry({ entry, field }: LocatedEntry, findTool: FindTool): Use[] {
  const { name, version, ...overrides } = entry;
  // A tool protects only its newest version's credentials from deletion, so a pin must protect its own.
  const ofPinnedVersion = version
    ? credentialsOfTool(withOverrides(findTool(entry)!, overrides)).filter((use) => !isLiteralName(use.name))
    : [];
  return [
    { kind: 'tool', name, field },
    ...credentialsOfOverrides(overrides, field),
    ...ofPinnedVersion.map((use) => ({ ...use, field })),
  ];
}

function credentialsOfOverrides(overrides: Overrides, field: string): Use[] {
  return (['headers', 'config', 'inputs'] as const).flatMap((key) =>
    credentialsUsedIn(overrides[key], `${field}.${key}`),
  );
}
