import { type Static, Type } from '@sinclair/typebox';
import { AnyObject, Choice, Id } from '../shapes';

/**
 * `turn.*` carry the turn and `call.*` the call. The others carry `speech {text}`, `state.changed {from, state}`,
 * `agent.changed {from, agent}`, `conversation.ended {reason, transfer?}`, `text.reset {output}`, with the
 * turn's text that still stands, and `tools.found {tools, query?}`, whose `query` is set where the model has searched.
 */
export const StoredEventName = Choice([
  'turn.started',
  'text.reset',
  'speech',
  'call.started',
  'call.awaiting_approval',
  'call.awaiting_connection',
  'call.finished',
  'tools.found',
  'state.changed',
  'agent.changed',
  'conversation.ended',
  'turn.finished',
]);
export type StoredEventName = Static<typeof StoredEventName>;

/** Ids count 1, 2, 3 within a conversation, with no gaps. */
export const StoredEvent = Type.Object({
  id: Type.Integer(),
  name: StoredEventName,
  turn_id: Id,
  data: AnyObject,
});
export type StoredEvent = Static<typeof StoredEvent>;

/** `text.delta {text}`, and the `text.reset {}` with which a gateway voids what a slow reader has got. */
export const LiveEvent = Type.Object({
  name: Choice(['text.delta', 'text.reset']),
  turn_id: Id,
  data: AnyObject,
  /** The last stored event before it. */
  after: Type.Integer(),
});
export type LiveEvent = Static<typeof LiveEvent>;

export type ConversationEvent = StoredEvent | LiveEvent;
