import {
  CancelTurn,
  CreateTurn,
  FollowChanges,
  FollowConversation,
  InterruptConversation,
  invalidField,
  type Operation,
} from '#contracts';
import { isJsonObject, type Json, type JsonObject } from '#json';
import type { RawInput } from '../../requests/api-request';
import { readUrlValues } from '../http/read-request';

export const SOCKET_PATH = '/v1/conversations/{id}/socket';
export const CHANGES_SOCKET_PATH = '/v1/changes/socket';
export const SUBPROTOCOL = 'toolbus.v1';

// The subprotocols are the only header that a browser lets a page set, and a URL would end up in logs.
const KEY_PREFIX = 'bearer.';
const TURN_FIELDS_OF_THE_SOCKET = ['agent', 'conversation_id', 'stream', 'wait'];

export function keyAmong(subprotocols: string | undefined): string | undefined {
  const offered = subprotocols?.split(',').map((name) => name.trim());
  return offered?.find((name) => name.startsWith(KEY_PREFIX))?.slice(KEY_PREFIX.length);
}

export interface Command {
  operation: Operation;
  input: RawInput;
  idempotencyKey?: string;
}

/** What a socket streams, and what its client may send. */
export interface SocketRoute {
  follow(): Command;
  commandOf(message: Json | undefined): Command;
}

export function conversationRoute(id: string, query: unknown): SocketRoute {
  return {
    follow: () => ({
      operation: FollowConversation,
      input: { params: { id }, query: readUrlValues(FollowConversation.query, query) },
    }),
    commandOf: (message) => commandOf(message, id),
  };
}

export function changesRoute(query: unknown): SocketRoute {
  return {
    follow: () => ({ operation: FollowChanges, input: { query: readUrlValues(FollowChanges.query, query) } }),
    commandOf() {
      throw invalidField('type', 'has no meaning here, as this socket only sends');
    },
  };
}

/** The client's own name for a message, which its answer repeats. */
export function refOf(message: Json | undefined): Json | undefined {
  return isJsonObject(message) ? message.ref : undefined;
}

function commandOf(message: Json | undefined, conversationId: string): Command {
  const { type, ref, ...fields } = isJsonObject(message) ? message : ({} as JsonObject);
  if (type === 'turn') return turnCommand(fields, conversationId);
  if (type === 'cancel') {
    const { turn_id: id, ...body } = fields;
    if (typeof id !== 'string') throw invalidField('turn_id', "must be the turn's id");
    return { operation: CancelTurn, input: { params: { id }, body } };
  }
  if (type === 'interrupt') {
    return { operation: InterruptConversation, input: { params: { id: conversationId }, body: fields } };
  }
  throw invalidField('type', 'must be "turn", "cancel" or "interrupt"');
}

function turnCommand(
  { idempotency_key: idempotencyKey, ...fields }: JsonObject,
  conversationId: string,
): Command {
  const fixed = TURN_FIELDS_OF_THE_SOCKET.find((field) => Object.hasOwn(fields, field));
  if (fixed) throw invalidField(fixed, 'has no meaning on a socket. Leave it out');
  if (idempotencyKey !== undefined && typeof idempotencyKey !== 'string') {
    throw invalidField('idempotency_key', 'must be a string');
  }
  const body = { ...fields, conversation_id: conversationId, wait: false };
  return { operation: CreateTurn, input: { body }, idempotencyKey };
}
