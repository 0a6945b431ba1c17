import type { Static, TSchema } from '@sinclair/typebox';
import type { JsonObject } from '#json';

export const SERVICES = [
  'gateway',
  'registry',
  'orchestrator',
  'executor',
  'synthesizer',
  'billing',
] as const;
export type ServiceName = (typeof SERVICES)[number];

/** A change that an older receiver could not read needs a new version here. Added fields do not. */
export const INTERNAL_PREFIX = 'toolbus.internal.v1';

/** Stored by JetStream and delivered at least once to one replica of its owner. */
export interface EventDefinition<P extends TSchema = TSchema> {
  kind: 'event';
  owner: ServiceName;
  subject: string;
  payload: P;
  /** Gives today's shape of an event that an earlier release may have published. */
  upgrade?: (event: JsonObject) => object;
}

/** Answered by one replica of its owner. */
export interface RequestDefinition<P extends TSchema = TSchema, R extends TSchema = TSchema> {
  kind: 'request';
  owner: ServiceName;
  subject: string;
  payload: P;
  reply: R;
  /** For one that takes longer than the bus would wait. */
  timeoutMs?: number;
  /** Those made at one moment share a message and wait for each other, so each must be small and quick. */
  batched?: boolean;
}

/** Reaches whoever listens to `<subject>.<key>` just then. It only saves waiting: it may be lost. */
export interface BroadcastDefinition<P extends TSchema = TSchema> {
  kind: 'broadcast';
  subject: string;
  payload: P;
}

export type HandledDefinition = EventDefinition | RequestDefinition;
export type PayloadOf<D extends { payload: TSchema }> = Static<D['payload']>;
export type ReplyOf<D extends { reply: TSchema }> = Static<D['reply']>;

const handled: HandledDefinition[] = [];

/** What a service must handle. It refuses to start with one of them missing. */
export function messagesOwnedBy(owner: ServiceName): HandledDefinition[] {
  return handled.filter((definition) => definition.owner === owner);
}

export function defineEvent<P extends TSchema>(
  owner: ServiceName,
  name: string,
  payload: P,
  upgrade?: EventDefinition['upgrade'],
): EventDefinition<P> {
  const subject = `${INTERNAL_PREFIX}.event.${owner}.${name}`;
  const definition = { kind: 'event' as const, owner, subject, payload, upgrade };
  handled.push(definition);
  return definition;
}

export function defineRequest<P extends TSchema, R extends TSchema>(
  owner: ServiceName,
  name: string,
  payload: P,
  reply: R,
  options: Pick<RequestDefinition, 'batched' | 'timeoutMs'> = {},
): RequestDefinition<P, R> {
  const subject = `${INTERNAL_PREFIX}.request.${owner}.${name}`;
  const definition = { kind: 'request' as const, owner, subject, payload, reply, ...options };
  // The gateway answers its own operations without the bus.
  if (owner !== 'gateway') handled.push(definition);
  return definition;
}

export function defineBroadcast<P extends TSchema>(name: string, payload: P): BroadcastDefinition<P> {
  return { kind: 'broadcast', subject: `${INTERNAL_PREFIX}.live.${name}`, payload };
}
