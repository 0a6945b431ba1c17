import type { TSchema } from '@sinclair/typebox';
import { Call, type ConversationEvent, type Operation, type StoredEvent, Turn } from '#contracts';
import { isJsonObject, type Json, type JsonObject } from '#json';
import { dataJsonOf, oncePerEvent, SerializedEvent } from '../events/event-cache';
import { type Answer, isEventStream } from './api-request';

const FIELD = 'connect_url';

/** Gives a copy, since waiting clients share one value. */
type Redact = (value: Json) => Json;

const redactors = new WeakMap<TSchema, Redact | undefined>();

/**
 * Whoever opens a `connect_url` connects an account as that user, so it is not for keys that only read or approve.
 * The contract says where one can be: that covers each new operation, and leaves users' own JSON alone.
 */
export function withoutConnectUrls({ response }: Operation, answer: Answer): Answer {
  if (isEventStream(answer)) return { pipeTo: (sink) => answer.pipeTo((event) => sink(redactEvent(event))) };
  const redact = response && redactorOf(response);
  return redact ? { ...answer, body: redact(answer.body as Json) } : answer;
}

const redactEvent = oncePerEvent((event): ConversationEvent => {
  const schema = event.name.startsWith('call.') ? Call : event.name.startsWith('turn.') && Turn;
  if (!schema || !dataJsonOf(event).includes(FIELD)) return event;
  const { id, name, turn_id, data } = event as StoredEvent;
  return new SerializedEvent({ id, name, turn_id, data: redactorOf(schema)!(data) as JsonObject });
});

/** Nothing for a schema that has no such field at any depth. */
function redactorOf(schema: TSchema): Redact | undefined {
  if (!redactors.has(schema)) redactors.set(schema, buildRedactor(schema));
  return redactors.get(schema);
}

function buildRedactor(schema: TSchema): Redact | undefined {
  const { items, anyOf, properties } = schema as {
    items?: TSchema;
    anyOf?: TSchema[];
    properties?: Record<string, TSchema>;
  };
  if (properties) return objectRedactor(properties);
  if (anyOf) {
    const all = anyOf.flatMap((form) => redactorOf(form) ?? []);
    return all.length > 0 ? (value) => all.reduce((rest, redact) => redact(rest), value) : undefined;
  }
  const redactItem = items && redactorOf(items);
  return redactItem && ((value) => (Array.isArray(value) ? value.map(redactItem) : value));
}

function objectRedactor(properties: Record<string, TSchema>): Redact | undefined {
  const nested = Object.entries(properties).flatMap(([name, schema]) => {
    const redact = redactorOf(schema);
    return redact ? [{ name, redact }] : [];
  });
  if (nested.length === 0 && !(FIELD in properties)) return undefined;
  return (value) => {
    if (!isJsonObject(value)) return value;
    const { [FIELD]: _url, ...rest } = value;
    for (const { name, redact } of nested) if (rest[name] !== undefined) rest[name] = redact(rest[name]);
    return rest;
  };
}
