import {
  CancelTurn,
  type ConversationEvent,
  CreateFile,
  CreateTurn,
  type ErrorCode,
  GetConversation,
  GetFile,
  GetFileContent,
  GetTurn,
  ListMessages,
  type Message,
  notFound,
  type Operation,
  type OperationRequest,
  type PageOf,
  ToolbusError,
  type TurnInput,
} from '#contracts';
import type { JsonObject } from '#json';
import { oncePerEvent, SerializedEvent } from '../events/event-cache';
import { type Answer, isEventStream } from './api-request';

const BROWSER_TURN_FIELDS = ['conversation_id', 'input', 'parts', 'stream', 'wait', 'interrupt'];
const CONNECTION_FIELDS = ['connector', 'connect_url', 'connection_expires_at'];

/** Keeps a browser's request to its own conversation. A turn's id is checked when the turn is read. */
export function confineToConversation(
  operation: Operation,
  request: OperationRequest,
  conversationId: string,
): OperationRequest {
  if (operation.path.startsWith('/v1/conversations/{id}')) {
    assertSame((request.params as { id: string }).id, conversationId);
  }
  if (operation === CreateFile && 'user' in (request.query as object)) throw cannotSet('user');
  if (operation !== CreateTurn) return request;

  const body = { conversation_id: conversationId, ...(request.body as TurnInput) };
  const refused = Object.keys(body).find((field) => !BROWSER_TURN_FIELDS.includes(field));
  if (refused) throw cannotSet(refused);
  assertSame(body.conversation_id, conversationId);
  return { ...request, body };
}

function cannotSet(field: string): ToolbusError {
  return new ToolbusError('forbidden', `A browser's token cannot set ${field}. Leave it out.`);
}

function assertSame(asked: string, own: string): void {
  if (asked !== own) throw notFound('conversation', asked);
}

const VIEWS = new Map<Operation, (body: JsonObject) => JsonObject>([
  [CreateTurn, turnView],
  [GetTurn, turnView],
  [CancelTurn, turnView],
  [GetConversation, conversationView],
  [ListMessages, messagesView],
  [CreateFile, fileView],
  [GetFile, fileView],
  [
    GetFileContent,
    (content) => ({ ...pick(content, ['next_offset']), file: fileView(content.file as JsonObject) }),
  ],
]);

/** These errors' own details would reveal the tenant's limits and definitions. */
const PUBLIC_DETAILS: Partial<Record<ErrorCode, string>> = {
  budget_exceeded: 'The conversation cannot go on just now.',
  plan_limit: 'The conversation cannot go on just now.',
  invalid_request: 'The conversation cannot take this request.',
  not_found: 'The conversation, or something that it needs, does not exist.',
};

/** Reduces a reply, its events or its error to what a browser's token may see. */
export async function answerForBrowser(operation: Operation, answering: Promise<Answer>): Promise<Answer> {
  const answer = await answering.catch((error: unknown) => {
    throw errorForBrowser(error);
  });
  if (isEventStream(answer)) return { pipeTo: (sink) => answer.pipeTo((event) => sink(eventView(event))) };
  const view = VIEWS.get(operation);
  if (!view) throw new Error(`${operation.id} is open to browsers but has no view for them.`);
  return { status: answer.status, body: view(answer.body as JsonObject), download: answer.download };
}

function errorForBrowser(error: unknown): unknown {
  if (!(error instanceof ToolbusError)) return error;
  const detail = PUBLIC_DETAILS[error.code];
  return detail ? new ToolbusError(error.code, detail) : error;
}

// Each view lists what may be seen, so a field added to the contract stays hidden until it is listed here.

function conversationView(conversation: JsonObject): JsonObject {
  return pick(conversation, [
    'id',
    'status',
    'agent',
    'state',
    'opening_turn_id',
    'greeting',
    'last_event_id',
    'created_at',
    'updated_at',
  ]);
}

function fileView(file: JsonObject): JsonObject {
  return pick(file, ['id', 'media_type', 'size', 'name', 'created_at']);
}

function turnView(turn: JsonObject): JsonObject {
  return {
    ...progressOf(turn, ['stop_reason', 'output', 'data', 'agent', 'state']),
    calls: (turn.calls as JsonObject[]).map(callView),
  };
}

function callView(call: JsonObject): JsonObject {
  const pending = call.pending_connections as JsonObject[] | undefined;
  return {
    ...progressOf(call, ['turn_id', 'tool', ...CONNECTION_FIELDS]),
    ...(pending && {
      pending_connections: pending.map((nested) => pick(nested, ['id', 'status', ...CONNECTION_FIELDS])),
    }),
  };
}

function progressOf(work: JsonObject, ownFields: string[]): JsonObject {
  return {
    ...pick(work, ['id', 'conversation_id', 'status', ...ownFields, 'created_at', 'finished_at']),
    ...(work.error !== undefined && { error: pick(work.error as JsonObject, ['code']) }),
  };
}

function messagesView(page: JsonObject): JsonObject {
  const { data, next_cursor } = page as unknown as PageOf<Message>;
  const spoken = data.filter(
    ({ role, content, parts }) => role === 'user' || (role === 'assistant' && (content !== '' || parts)),
  );
  return {
    data: spoken.map((message) => pick(message, ['role', 'content', 'parts', 'turn_id', 'created_at'])),
    next_cursor,
  };
}

const EVENT_VIEWS: Record<ConversationEvent['name'], (data: JsonObject) => JsonObject> = {
  'turn.started': turnView,
  'turn.finished': turnView,
  'call.started': callView,
  'call.awaiting_approval': callView,
  'call.awaiting_connection': callView,
  'call.finished': callView,
  'text.delta': (data) => pick(data, ['text']),
  'text.reset': (data) => pick(data, ['output']),
  speech: (data) => pick(data, ['text']),
  'tools.found': (data) => pick(data, ['tools']),
  'state.changed': (data) => pick(data, ['from', 'state']),
  'agent.changed': (data) => pick(data, ['from', 'agent']),
  'conversation.ended': (data) => pick(data, ['reason']),
};

const eventView = oncePerEvent((event): ConversationEvent => {
  const data = EVENT_VIEWS[event.name](event.data);
  if (!('id' in event)) return { ...event, data };
  return new SerializedEvent({ id: event.id, name: event.name, turn_id: event.turn_id, data });
});

function pick(source: object, fields: string[]): JsonObject {
  return Object.fromEntries(Object.entries(source).filter(([field]) => fields.includes(field)));
}
