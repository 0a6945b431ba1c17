import { type Static, Type } from '@sinclair/typebox';
import { Agent } from '../api/agents';
import { ConversationTool } from '../api/conversations';
import { Model } from '../api/models';
import { PhoneLine } from '../api/phone-lines';
import { Once, toolFields } from '../api/tools';
import { Workflow } from '../api/workflows';
import { Caller, WorkContext } from '../caller';
import { defineRequest } from '../messaging';
import { AnyObject, Id, MapOf, Name, Nullable, Timestamp } from '../shapes';
import { ConnectionObstacle, WantedConnections } from './connection-messages';

/** Who answers for a workflow's model or agent node, and in what form. */
export const Speaker = Type.Object({
  model: Type.Optional(Type.String()),
  agent: Type.Optional(Type.String()),
  output_schema: Type.Optional(AnyObject),
});

/** Paths such as `vars.account.id`. */
const VariablePaths = Type.Optional(Type.Array(Type.String()));

/** The variables that definitions put where a model must not see them. */
export const VariableMarks = Type.Object({ hidden_inputs: VariablePaths, credentials: VariablePaths });
export type VariableMarks = Static<typeof VariableMarks>;

export const VariableUses = Type.Object({ ...VariableMarks.properties, read: VariablePaths });
export type VariableUses = Static<typeof VariableUses>;

/**
 * A tool as it will run: overrides applied, `parameters` a checked JSON Schema, and every secret a
 * `{secrets.NAME}` reference.
 */
export const EffectiveTool = Type.Object({
  ...toolFields,
  name: Name,
  version: Nullable(Type.Integer()),
  parameters: AnyObject,
  /** Who answers, where this stands for a workflow's model or agent node. Such a node counts as no tool call. */
  speaker: Type.Optional(Speaker),
  /** What an agent's or a conversation's entry has added beside `once`. */
  added_once: Type.Optional(Once),
  /** For the tool of a workflow or an agent: the variables that this uses, at any depth. */
  nested_uses: Type.Optional(VariableUses),
});
export type EffectiveTool = Static<typeof EffectiveTool>;

export const WorkflowSetup = Type.Object({
  definition: Workflow,
  tools: Type.Array(EffectiveTool),
  marks: Type.Optional(VariableMarks),
});
export type WorkflowSetup = Static<typeof WorkflowSetup>;

/** All that a turn runs on. Edges' `parameters` are checked JSON Schemas, and secrets are references. */
export const Setup = Type.Object({
  /** A hash of the rest. */
  digest: Type.String(),
  agent: Type.Optional(Agent),
  /** One of these two is set. */
  model: Type.Optional(Model),
  workflow: Type.Optional(WorkflowSetup),
  /** The model's `fallbacks`. Their own are not followed. */
  fallbacks: Type.Optional(Type.Array(Model)),
  /** The agent's general tools, then the conversation's own. Here and in `states`, `examples` hold nothing hidden. */
  tools: Type.Array(EffectiveTool),
  /** It has a general pattern with `search`. Those tools are not in the setup: `FindAgentTools` gives them. */
  searches: Type.Optional(Type.Boolean()),
  states: Type.Array(
    Type.Object({ name: Name, tools: Type.Array(EffectiveTool), searches: Type.Optional(Type.Boolean()) }),
  ),
  on_start: Type.Array(EffectiveTool),
  /** The agent's `handoffs`, each with its `description` where the agent exists and has one. */
  handoffs: Type.Array(Type.Object({ name: Name, description: Type.Optional(Type.String()) })),
  /** Of its own tools, and of the workflows and agents that it can reach. */
  marks: Type.Optional(VariableMarks),
});
export type Setup = Static<typeof Setup>;

/** Fails with `unauthenticated` for a key that is unknown, revoked or expired. */
export const Authenticate = defineRequest(
  'registry',
  'keys.authenticate',
  Type.Object({ key_sha256: Type.String({ description: 'In hex' }) }),
  Caller,
  { batched: true },
);

/** Fails with `not_found` for an unknown agent or model, and `invalid_request` for faulty `tools`. */
export const ResolveSetup = defineRequest(
  'registry',
  'setups.resolve',
  Type.Object({
    tenant_id: Id,
    agent: Type.Optional(Type.String()),
    /** Default: the serving one. */
    agent_version: Type.Optional(Type.Integer()),
    /** With `agent`, it stands in for the agent's own. */
    model: Type.Optional(Type.String()),
    tools: Type.Optional(Type.Array(ConversationTool)),
    /** The asker holds this setup, so it is left out of the reply while it is still current. */
    known_digest: Type.Optional(Type.String()),
  }),
  Type.Object({ setup: Type.Optional(Setup) }),
);

/** The newest version. Fails with `not_found`. */
export const ResolveTool = defineRequest(
  'registry',
  'tools.resolve',
  Type.Object({ tenant_id: Id, name: Name }),
  EffectiveTool,
);

/** The newest version of a call's tool, with the same overrides. Fails with `not_found` once that tool was deleted. */
export const ResolveNewestTool = defineRequest(
  'registry',
  'tools.resolve_newest',
  Type.Object({ tenant_id: Id, tool: EffectiveTool, version: Type.Integer(), used_at: Timestamp }),
  EffectiveTool,
);

/** Only the service that is about to send a request asks. A secret that is not set is left out. */
export const RevealSecrets = defineRequest(
  'registry',
  'secrets.reveal',
  Type.Object({
    tenant_id: Id,
    names: Type.Array(Type.String()),
    connections: Type.Optional(WantedConnections),
    /** Asks for a `snapshot`, for work whose result may echo a value that has been replaced by then. */
    take_snapshot: Type.Optional(Type.Boolean()),
    snapshot: Type.Optional(Type.String()),
  }),
  Type.Object({
    secrets: MapOf(Type.String()),
    /** The access tokens, by the connector's name. With an `obstacle`, some are missing. */
    connections: Type.Optional(MapOf(Type.String())),
    obstacle: Type.Optional(ConnectionObstacle),
    webhook_secret: Type.String(),
    /** The sets of values in the request's `snapshot`. A token is under `connections.NAME`. */
    earlier: Type.Optional(Type.Array(MapOf(Type.String()))),
    /** Those and the present values, encrypted. Only the registry can read it. */
    snapshot: Type.Optional(Type.String()),
  }),
);

/** By default the newest version, and always with the newest of its tools. Fails with `not_found`. */
export const ResolveWorkflow = defineRequest(
  'registry',
  'workflows.resolve',
  Type.Object({ tenant_id: Id, name: Name, version: Type.Optional(Type.Integer()) }),
  WorkflowSetup,
);

/** The newest version, with the real value in `auth_token`. Fails with `not_found`. */
export const ResolvePhoneLine = defineRequest(
  'registry',
  'phone_lines.resolve',
  Type.Object({ tenant_id: Id, name: Name }),
  Type.Object({ line: PhoneLine, context: WorkContext }),
);

/** The tenant's limits, prices and subscribers as they are now. Fails with `not_found` once it has been deleted. */
export const ResolveTenantContext = defineRequest(
  'registry',
  'tenants.resolve_context',
  Type.Object({ tenant_id: Id }),
  WorkContext,
);
