import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../limits';
import { defineOperation } from '../operation';
import { AnyObject, ById, Choice, Closed, Id, Ignored, ModelName, Name, Nothing } from '../shapes';
import { Nullable, Page, PageQuery, pageQuery, Timestamp, UserId } from '../shapes';
import { ToolEntry } from './agents';
import { Version } from './definition-operations';
import { Content, InputParts, MessagePart } from './files';
import { WorkerTarget } from './targets';
import { toolFields } from './tools';
import { Transfer } from './turns';
import { includeTestsQuery } from './work-filters';

export const PhoneParties = Closed(
  { from: Type.String({ maxLength: 256 }), to: Type.String({ maxLength: 256 }) },
  { description: 'Fills `{system.from}` and `{system.to}`' },
);
export type PhoneParties = Static<typeof PhoneParties>;

export const Message = Type.Object(
  {
    role: Choice(['system', 'user', 'assistant', 'tool']),
    content: Type.String(),
    /** Given where the message holds a file. */
    parts: Type.Optional(Type.Array(MessagePart)),
    tool_calls: Type.Optional(Type.Array(Type.Object({ id: Id, name: Type.String(), arguments: AnyObject }))),
    tool_call_id: Type.Optional(Id),
    turn_id: Type.Optional(Id),
    created_at: Timestamp,
  },
  { title: 'Message' },
);
export type Message = Static<typeof Message>;

export const QueuedTurnSummary = Type.Object(
  {
    id: Id,
    message: Type.Optional(Message),
    message_omitted: Type.Optional(Type.Boolean({ description: 'Its message has over 64 KiB' })),
  },
  { title: 'QueuedTurnSummary' },
);
export type QueuedTurnSummary = Static<typeof QueuedTurnSummary>;

export const Conversation = Type.Object(
  {
    id: Id,
    user: Type.Optional(UserId),
    status: Choice(['open', 'ended']),
    agent: Nullable(Type.String()),
    agent_version: Type.Optional(Type.Integer({ description: 'Set where it keeps to one version' })),
    suite_run_id: Type.Optional(Id),
    model: Nullable(Type.String({ description: 'Set where the conversation has no agent' })),
    state: Nullable(Type.String()),
    variables: AnyObject,
    phone: Type.Optional(PhoneParties),
    /** The turn that runs `on_start` and says the greeting, where the agent has either. */
    opening_turn_id: Type.Optional(Id),
    greeting: Type.Optional(Type.String()),
    transfer: Type.Optional(Transfer),
    forked_from: Type.Optional(Id),
    queued_turns: Type.Optional(
      Type.Array(QueuedTurnSummary, {
        description:
          'The turns that wait behind the running one, in order. Only reading one conversation gives this',
      }),
    ),
    last_event_id: Type.Integer(),
    created_at: Timestamp,
    updated_at: Timestamp,
  },
  { title: 'Conversation' },
);
export type Conversation = Static<typeof Conversation>;

/** A whole definition, which exists for one conversation and its forks. */
export const OwnTool = Closed({ name: Name, ...toolFields, target: WorkerTarget });
export type OwnTool = Static<typeof OwnTool>;

export const ConversationTool = Type.Union([...ToolEntry.anyOf, OwnTool]);
export type ConversationTool = ToolEntry | OwnTool;

export function isOwnTool(tool: ConversationTool): tool is OwnTool {
  return typeof tool !== 'string' && 'target' in tool;
}

const oneConversation = { owner: 'orchestrator', params: ById } as const;

export const CreateConversation = defineOperation({
  id: 'conversations.create',
  summary: 'Open a conversation with an agent or a bare model',
  method: 'POST',
  path: '/v1/conversations',
  owner: 'orchestrator',
  access: ['run'],
  repeatable: true,
  body: Closed(
    {
      agent: Type.Optional(Name),
      /** Needs `define`. */
      agent_version: Type.Optional(Version),
      model: Type.Optional(ModelName),
      tools: Type.Optional(Type.Array(ConversationTool, { maxItems: LIMITS.toolsPerStep })),
      user: Type.Optional(UserId),
      variables: Type.Optional(AnyObject),
      phone: Type.Optional(PhoneParties),
      wait: Type.Optional(
        Type.Boolean({ default: true, description: 'Wait for `on_start` and the greeting' }),
      ),
    },
    { description: 'Give either `agent` or `model`' },
  ),
  statuses: [201],
  response: Conversation,
});

export const ListConversations = defineOperation({
  id: 'conversations.list',
  summary: 'List conversations, newest first',
  method: 'GET',
  path: '/v1/conversations',
  owner: 'orchestrator',
  access: ['read'],
  query: Closed({
    ...pageQuery,
    agent: Type.Optional(Name),
    user: Type.Optional(UserId),
    ...includeTestsQuery,
  }),
  response: Page(Conversation),
});

export const GetConversation = defineOperation({
  ...oneConversation,
  id: 'conversations.get',
  summary: 'Read a conversation',
  method: 'GET',
  path: '/v1/conversations/{id}',
  access: ['read'],
  browser: true,
  response: Conversation,
});

export const DeleteConversation = defineOperation({
  ...oneConversation,
  id: 'conversations.delete',
  summary: "Cancel a conversation's work, then erase it with its calls",
  method: 'DELETE',
  path: '/v1/conversations/{id}',
  access: ['run'],
  statuses: [204],
});

export const ListMessages = defineOperation({
  ...oneConversation,
  id: 'messages.list',
  summary: 'Read the history as the model gets it, oldest first',
  method: 'GET',
  path: '/v1/conversations/{id}/messages',
  access: ['read'],
  browser: true,
  query: PageQuery,
  response: Page(Message),
});

export const AppendMessage = defineOperation({
  ...oneConversation,
  id: 'messages.append',
  summary: 'Add a message without generating. During a turn it joins the history when that turn ends',
  method: 'POST',
  path: '/v1/conversations/{id}/messages',
  access: ['run'],
  repeatable: true,
  body: Closed({
    role: Choice(['system', 'user', 'assistant']),
    content: Type.Optional(Content),
    parts: Type.Optional(InputParts),
    turn_id: Ignored,
    created_at: Ignored,
  }),
  statuses: [201],
  response: Message,
});

export const ForkConversation = defineOperation({
  ...oneConversation,
  id: 'conversations.fork',
  summary: 'Copy the history, state and variables so far into a new conversation',
  method: 'POST',
  path: '/v1/conversations/{id}/fork',
  access: ['run'],
  repeatable: true,
  body: Closed({ after_turn: Type.Optional(Id) }),
  statuses: [201],
  response: Conversation,
});

export const InterruptConversation = defineOperation({
  ...oneConversation,
  id: 'conversations.interrupt',
  summary: 'Stop the agent in mid-speech without starting a turn',
  method: 'POST',
  path: '/v1/conversations/{id}/interrupt',
  access: ['run'],
  body: Closed({
    turn_id: Type.Optional(Id),
    heard: Type.Optional(
      Type.String({
        description: "The start of that turn's `output` that was heard. The history keeps only this",
      }),
    ),
  }),
  statuses: [204],
  response: Nothing,
});

export const FollowConversation = defineOperation({
  id: 'conversations.follow',
  summary:
    'Server-sent events: all stored ones after `Last-Event-ID` or `after`, then new ones as they happen',
  method: 'GET',
  path: '/v1/conversations/{id}/events',
  owner: 'gateway',
  access: ['read'],
  browser: true,
  params: ById,
  query: Closed({ after: Type.Optional(Type.Integer({ minimum: 0, maximum: 2 ** 31 - 1 })) }),
});
