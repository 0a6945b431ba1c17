import { type Static, Type } from '@sinclair/typebox';
import { CallRecord } from '../internal/call-messages';
import { defineOperation } from '../operation';
import {
  AnyJson,
  AnyObject,
  ById,
  Closed,
  Count,
  Id,
  Name,
  Page,
  PageQuery,
  Timestamp,
  UserId,
} from '../shapes';
import { Call, CallStatus } from './calls';
import { FileSummary } from './files';
import { ToolAnnotations, ToolExample } from './tools';

// For the APIs whose callers are models. Nothing hidden is in these views, so whoever may run may also list.

export const VisibleTool = Type.Object({
  name: Name,
  description: Type.Optional(Type.String()),
  parameters: AnyObject,
  examples: Type.Optional(Type.Array(ToolExample)),
  idempotent: Type.Optional(Type.Boolean()),
  annotations: Type.Optional(ToolAnnotations),
  output_schema: Type.Optional(AnyObject),
});
export type VisibleTool = Static<typeof VisibleTool>;

/** `searches` says that the agent reaches more tools by search. */
export const AgentTools = Type.Object({ tools: Type.Array(VisibleTool), searches: Type.Boolean() });
export type AgentTools = Static<typeof AgentTools>;

/** `data`, in base64, is left out once a call's files pass `LIMITS.mcpFileBytes`. */
export const VisibleFile = Type.Object({ ...FileSummary.properties, data: Type.Optional(Type.String()) });
export type VisibleFile = Static<typeof VisibleFile>;

export const VisibleAgent = Type.Object({ name: Name, created_at: Timestamp });
export type VisibleAgent = Static<typeof VisibleAgent>;

export const VisibleCall = Type.Object({
  id: Id,
  status: CallStatus,
  /** Set once the call has ended. */
  text: Type.Optional(Type.String()),
  /** Of a success, unless a model sees only a text of it. */
  output: Type.Optional(AnyJson),
  /** The tool's `output_schema`, if the call succeeded and has no output that fits it. */
  unmet_schema: Type.Optional(AnyObject),
  files: Type.Optional(Type.Array(VisibleFile)),
  error_code: Type.Optional(Type.String()),
  /** The call itself, or calls of the workflow that it runs. */
  awaiting_approval: Type.Array(Id),
  awaiting_connection: Type.Array(Id),
  /** What those calls await. The links are for the client's application alone. */
  connections: Type.Array(Type.Pick(Call, ['connector', 'connect_url'])),
  trace_id: Type.String(),
});
export type VisibleCall = Static<typeof VisibleCall>;

const reading = { owner: 'gateway', method: 'GET', unlisted: true } as const;
const listing = { ...reading, access: ['run', 'define', 'read'] } as const;

export const ListVisibleTools = defineOperation({
  ...listing,
  id: 'mcp.list_tools',
  summary: 'List tools as a model sees them',
  path: '/mcp',
  query: PageQuery,
  response: Page(VisibleTool),
});

const agentListing = { ...listing, method: 'POST', path: '/mcp', response: AgentTools } as const;
const agentFields = { agent: Name, variables: Type.Optional(AnyObject) };

export const ListAgentTools = defineOperation({
  ...agentListing,
  id: 'mcp.list_agent_tools',
  summary: "List an agent's general tools as a model sees them",
  body: Closed(agentFields),
});

export const SearchAgentTools = defineOperation({
  ...agentListing,
  id: 'mcp.search_tools',
  summary: 'Find the tools that an agent reaches by search, as a model sees them',
  body: Closed({ ...agentFields, query: Type.String(), limit: Count }),
});

export const ListVisibleAgents = defineOperation({
  ...listing,
  id: 'openai.list_models',
  summary: "List every agent's name",
  path: '/openai/v1/models',
  response: Type.Array(VisibleAgent),
});

export const GetVisibleAgent = defineOperation({
  ...listing,
  id: 'openai.get_model',
  summary: 'Say that an agent exists',
  path: '/openai/v1/models/{name}',
  params: Closed({ name: Name }),
  response: VisibleAgent,
});

export const GetVisibleCall = defineOperation({
  ...reading,
  id: 'mcp.read_call',
  summary: 'Read a call as a model sees it',
  path: '/mcp',
  access: ['read'],
  params: ById,
  query: Closed({ user: Type.Optional(UserId) }),
  response: VisibleCall,
});

/** As in a turn, invalid arguments make a failed call, because a refusal would name hidden inputs. */
export const CreateModelCall = defineOperation({
  id: 'mcp.call_tool',
  summary: 'Run one tool for a model that is not ours',
  method: 'POST',
  path: '/mcp',
  owner: 'executor',
  access: ['run'],
  repeatable: true,
  unlisted: true,
  body: Closed({
    tool: Name,
    arguments: Type.Optional(AnyObject),
    variables: Type.Optional(AnyObject),
    user: Type.Optional(UserId),
    /** The tool is one of this agent's general tools, and runs with its overrides and variables. */
    agent: Type.Optional(Name),
  }),
  response: VisibleCall,
  ownerReply: CallRecord,
});
