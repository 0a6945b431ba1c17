import { type AgentInput, AgentOperations, Name, nestedWorkOf } from '#contracts';
import type { JsonObject } from '#json';
import { mapCredentialFields } from '../definitions/credentials';
import type { DefinitionKind } from '../definitions/definition-kind';
import { checkDefined, credentialsUsedIn, type Use } from '../definitions/uses';
import { isLiteralName } from '../secrets/secret-names';
import type { FindTool } from '../tools/load-tools';
import { credentialsOfTool } from '../tools/tool-body';
import { checkTransferNumber } from '../tools/transfer-number';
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
  followedBy: 'tool',
  normalise: normaliseAgent,

  // Hand-offs are looked up when used, so that two agents can name each other.
  async link(agent, _name, rows) {
    const kind = agent.model === undefined ? 'workflow' : 'model';
    const modelOrWorkflow = await checkDefined(rows, { kind, name: agent[kind] ?? '', field: kind });
    const { findTool } = await loadAgentTools(rows, agent);
    await checkSearchableCount(rows, agent);
    const answering = nestedWorkOfEntries(agent, findTool);
    for (const use of answering) await checkDefined(rows, use);
    return [
      modelOrWorkflow,
      ...answering,
      ...entriesOfAgent(agent).flatMap((located) => usesOfEntry(located, findTool)),
      ...patternsOfAgent(agent).flatMap(({ pattern, field }) => [
        { kind: PATTERN_USE, name: pattern.match, field },
        ...credentialsOfOverrides(pattern, field),
      ]),
    ];
  },

  async checkStored(_rows, changes) {
    for (const { name, before = {}, after } of changes) {
      const kept = new Set(configsOf(before).map(({ config }) => config.number));
      for (const { config, field } of configsOf(after))
        if (!kept.has(config.number))
          checkTransferNumber(config.number, `${field}.number`, `the agent "${name}"`);
    }
  },

  mapCredentials: (agent, replace) =>
    mapEntries(agent, (entry, at) => mapCredentialFields(entry, at, replace)),

  mapPins: (agent, move) => mapPinnedVersions(agent, (pin) => move({ kind: 'tool', ...pin })),
};

function configsOf(agent: AgentBody): { config: JsonObject; field: string }[] {
  const overrides = [
    ...entriesOfAgent(agent),
    ...patternsOfAgent(agent).map(({ pattern, field }) => ({ entry: pattern, field })),
  ];
  return overrides.flatMap(({ entry: { config }, field }) =>
    config ? { config, field: `${field}.config` } : [],
  );
}

/** The models and agents that only an override or a pinned version names, which no tool keeps from being deleted. */
function nestedWorkOfEntries(agent: AgentBody, findTool: FindTool): Use[] {
  const overridden = configsOf(agent).flatMap(({ config: { model }, field }) =>
    typeof model === 'string' ? { kind: 'model', name: model, field: `${field}.model` } : [],
  );
  const pinned = entriesOfAgent(agent).flatMap(({ entry, field }) => {
    const work = entry.version && !entry.config?.model && nestedWorkOf(findTool(entry)?.target);
    return work && work.kind !== 'workflow' ? { ...work, field } : [];
  });
  return [...overridden, ...pinned];
}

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
