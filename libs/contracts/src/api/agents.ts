import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../limits';
import { defineOperation } from '../operation';
import { AnyObject, Closed, Ignored, ModelName, Name } from '../shapes';
import {
  defineDefinitionOperations,
  ignoredVersionFields,
  Version,
  versionFields,
} from './definition-operations';
import { OutputSchema } from './output-schema';
import { Position } from './position';
import { Headers } from './targets';
import { Once, overridableToolFields } from './tools';

export const DEFAULT_MAX_STEPS = 10;
export const DEFAULT_MAX_REPEATS = 3;

export function transitionToolName(state: string): string {
  return `transition_to_${state}`;
}

export function handoffToolName(agent: string): string {
  return `handoff_to_${agent}`;
}

const overrides = {
  ...overridableToolFields,
  headers: Type.Optional(Headers),
  config: Type.Optional(AnyObject),
  /** It holds beside the tool's own. */
  once: Type.Optional(Once),
};

export const ToolEntry = Type.Union([
  Name,
  Closed({ name: Name, version: Type.Optional(Version), ...overrides }),
]);
export type ToolEntry = Static<typeof ToolEntry>;

export const ToolPattern = Closed({
  match: Type.String({
    pattern: '^([A-Za-z0-9_.*-]{1,128}|tag:[^\\u0000-\\u001f]{1,200})$',
    description: 'a name in which "*" stands for any text, or "tag:" and a tag',
  }),
  search: Type.Optional(
    Type.Boolean({ description: 'Offer only those that fit the message, or that the model searches for' }),
  ),
  ...overrides,
});
export type ToolPattern = Static<typeof ToolPattern>;

export function isToolPattern(entry: ToolEntry | ToolPattern): entry is ToolPattern {
  return typeof entry !== 'string' && 'match' in entry;
}

const ToolEntries = Type.Array(ToolEntry, { maxItems: LIMITS.toolsPerStep });

export type AgentToolEntry = ToolEntry | ToolPattern;
const AgentToolEntries = Type.Array(Type.Union([...ToolEntry.anyOf, ToolPattern]), {
  maxItems: LIMITS.toolsPerStep,
});

export const Edge = Closed({
  to: Name,
  description: Type.Optional(Type.String({ maxLength: 100_000 })),
  parameters: Type.Optional(AnyObject),
});
export type Edge = Static<typeof Edge>;

export const AgentState = Closed({
  name: Name,
  prompt: Type.Optional(Type.String()),
  tools: Type.Optional(AgentToolEntries),
  edges: Type.Optional(Type.Array(Edge, { maxItems: LIMITS.toolsPerStep })),
  position: Type.Optional(Position),
});
export type AgentState = Static<typeof AgentState>;

const agentFields = {
  description: Type.Optional(Type.String({ maxLength: 100_000 })),
  model: Type.Optional(ModelName),
  workflow: Type.Optional(Name),
  prompt: Type.Optional(Type.String()),
  variables: Type.Optional(AnyObject),
  time_zone: Type.Optional(Type.String({ maxLength: 64, description: 'An IANA name', default: 'UTC' })),
  tools: Type.Optional(AgentToolEntries),
  starting_state: Type.Optional(Name),
  states: Type.Optional(Type.Array(AgentState, { maxItems: LIMITS.statesPerAgent })),
  handoffs: Type.Optional(Type.Array(Name, { maxItems: LIMITS.toolsPerStep })),
  on_start: Type.Optional(ToolEntries),
  greeting: Type.Optional(Type.String({ maxLength: 10_000 })),
  output_schema: Type.Optional(OutputSchema),
  max_steps: Type.Optional(Type.Integer({ minimum: 1, maximum: 200, default: DEFAULT_MAX_STEPS })),
  max_repeats: Type.Optional(
    Type.Integer({
      minimum: 1,
      maximum: 200,
      default: DEFAULT_MAX_REPEATS,
      description: 'How often one turn may send the same call to a tool that is not idempotent',
    }),
  ),
};

export const AgentInput = Closed(
  { ...agentFields, ...ignoredVersionFields, draft: Ignored },
  { title: 'AgentInput' },
);
export type AgentInput = Static<typeof AgentInput>;

export const Agent = Type.Object(
  {
    name: Name,
    ...versionFields,
    draft: Type.Optional(Type.Boolean({ description: 'This version has never served' })),
    ...agentFields,
  },
  { title: 'Agent' },
);
export type Agent = Static<typeof Agent>;

export const AgentOperations = defineDefinitionOperations('agent', Name, AgentInput, Agent, {
  hasDrafts: true,
});

export const PublishAgent = defineOperation({
  id: 'agents.publish',
  summary: 'Make a draft or an earlier version serve. With `suite`, only if it has passed that',
  method: 'POST',
  path: '/v1/agents/{name}/publish',
  owner: 'registry',
  access: ['define'],
  repeatable: true,
  conditional: true,
  params: Closed({ name: Name }),
  body: Closed({ version: Version, suite: Type.Optional(Name) }),
  response: Agent,
  hasEtag: true,
});

export const RefreshAgentTools = defineOperation({
  id: 'agents.refresh_tools',
  summary: "Move every pin of the agent to its tool's newest version",
  method: 'POST',
  path: '/v1/agents/{name}/refresh-tools',
  owner: 'registry',
  access: ['define'],
  params: Closed({ name: Name }),
  response: Agent,
});
