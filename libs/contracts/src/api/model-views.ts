import { type Static, Type } from '@sinclair/typebox';
import { CallRecord } from '../internal/call-messages';
import { defineOperation } from '../operation';
import { AnyObject, ById, Closed, Id, Name, Page, PageQuery, Timestamp, UserId } from '../shapes';
import { Call, CallStatus } from './calls';
import { ToolExample } from './tools';

// For the APIs whose callers are models. Nothing hidden is in these views, so whoever may run may also list.

export const VisibleTool = Type.Object({
  name: Name,
  description: Type.Optional(Type.String()),
  parameters: AnyObject,
  examples: Type.Optional(Type.Array(ToolExample)),
  idempotent: Type.Optional(Type.Boolean()),
});
export type VisibleTool = Static<typeof VisibleTool>;

export const VisibleAgent = Type.Object({ name: Name, created_at: Timestamp });
export type VisibleAgent = Static<typeof VisibleAgent>;

export const VisibleCall = Type.Object({
  id: Id,
  status: CallStatus,
  /** Set once the call has ended. */
  text: Type.Optional(Type.String()),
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
  }),
  response: VisibleCall,
  ownerReply: CallRecord,
});
