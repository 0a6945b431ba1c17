import type { StoredMsg } from 'nats';
import { type DeadLetter, invalidField, notFound, type PageOf, ToolbusError } from '#contracts';
import { stringifyJson } from '#json';
import { traceIdOf } from '#telemetry';
import { BodyGoneError, type BodyStore } from './messages/body-store';
import {
  headerOf,
  type HeaderValues,
  type ReceivedMessage,
  type NatsMessage,
  natsMessage,
} from './messages/nats-message';
import { InvalidMessageError } from './messages/payload';
import { DEAD_LETTER_STREAM, DEAD_LETTER_SUBJECT, type Streams } from './connection/streams';
import { withOutageErrors, unlessMissing } from './errors';

const REASON_CHARS = 500;
const DEFAULT_PAGE_SIZE = 50;

/** The events that no service could handle, kept for an operator. */
export class DeadLetters {
  constructor(
    private readonly streams: Streams,
    private readonly bodies: BodyStore,
  ) {}

  add(event: ReceivedMessage, reason: string, deliveries: number): Promise<void> {
    const letter = natsMessage(event.data, {
      ...eventHeaders(event),
      deadSubject: event.subject,
      deadReason: encodeURIComponent(reason.slice(0, REASON_CHARS).toWellFormed()),
      deadDeliveries: String(deliveries),
    });
    return this.streams.store(DEAD_LETTER_SUBJECT, letter);
  }

  async list(query: { limit?: number; cursor?: string }): Promise<PageOf<DeadLetter>> {
    const { limit = DEFAULT_PAGE_SIZE, cursor = '1' } = query;
    if (!/^[1-9]\d{0,14}$/.test(cursor))
      throw invalidField('cursor', 'must be the next_cursor of an earlier page');
    const data: DeadLetter[] = [];
    let next = await this.firstFrom(Number(cursor));
    while (next && data.length < limit) {
      data.push(describe(next));
      next = await this.firstFrom(next.seq + 1);
    }
    return { data, next_cursor: next ? String(next.seq) : null };
  }

  async resend(id: number): Promise<void> {
    const letter = contentOf(await this.find(id));
    if (!(await this.bodies.isReadable(letter))) {
      throw new ToolbusError(
        'conflict',
        `The large body of dead letter ${id} has expired. It can only be deleted.`,
      );
    }
    await this.streams.store(subjectOf(letter), natsMessage(letter.data, eventHeaders(letter)));
    await this.remove(id);
  }

  async delete(id: number): Promise<void> {
    await this.find(id);
    await this.remove(id);
  }

  /**
   * Deletes those that hold a user's work, or without a user any of the tenant's. Bodies are searched as text,
   * since being invalid is what made some of them dead letters.
   */
  async erase(
    { tenant_id, user }: { tenant_id: string; user?: string },
    signal?: AbortSignal,
  ): Promise<void> {
    const fields = [`"tenant_id":"${tenant_id}"`, user === undefined ? '' : `"user":${stringifyJson(user)}`];
    for (let next = await this.firstFrom(1); next; next = await this.firstFrom(next.seq + 1)) {
      signal?.throwIfAborted();
      const letter = contentOf(next);
      const text = await this.textOf(letter);
      if (!fields.every((field) => text.includes(field))) continue;
      this.bodies.discard(letter);
      await this.remove(next.seq);
    }
  }

  /** Of a large body that has expired, only the tenant is known. */
  private async textOf(letter: NatsMessage): Promise<string> {
    if (!headerOf(letter, 'bodyId')) return Buffer.from(letter.data).toString();
    try {
      return stringifyJson(await this.bodies.read(letter, Infinity));
    } catch (error) {
      if (!(error instanceof BodyGoneError || error instanceof InvalidMessageError)) throw error;
      return stringifyJson({ tenant_id: headerOf(letter, 'tenant') });
    }
  }

  private async find(id: number): Promise<StoredMsg> {
    const stored = await this.firstFrom(id);
    if (stored?.seq !== id) throw notFound('dead letter', String(id));
    return stored;
  }

  private async remove(id: number): Promise<void> {
    try {
      await withOutageErrors(() => this.streams.api.streams.deleteMessage(DEAD_LETTER_STREAM, id, false));
    } catch (error) {
      // Someone else may have removed it meanwhile.
      if ((await this.firstFrom(id))?.seq === id) throw error;
    }
  }

  private firstFrom(seq: number): Promise<StoredMsg | undefined> {
    const query = { seq, next_by_subj: DEAD_LETTER_SUBJECT };
    return withOutageErrors(() =>
      unlessMissing('message', this.streams.api.streams.getMessage(DEAD_LETTER_STREAM, query)),
    );
  }
}

function contentOf(stored: StoredMsg): NatsMessage {
  return { data: stored.data, headers: stored.header };
}

function subjectOf(letter: NatsMessage): string {
  return headerOf(letter, 'deadSubject') ?? '';
}

function eventHeaders(message: NatsMessage): HeaderValues {
  return {
    traceparent: headerOf(message, 'traceparent'),
    bodyId: headerOf(message, 'bodyId'),
    bodyBytes: headerOf(message, 'bodyBytes'),
    tenant: headerOf(message, 'tenant'),
  };
}

function describe(stored: StoredMsg): DeadLetter {
  const letter = contentOf(stored);
  const { traceparent, bodyBytes } = eventHeaders(letter);
  return {
    id: stored.seq,
    subject: subjectOf(letter),
    error: decodeURIComponent(headerOf(letter, 'deadReason') ?? ''),
    deliveries: Number(headerOf(letter, 'deadDeliveries')),
    size_bytes: Number(bodyBytes ?? letter.data.length),
    ...(traceparent && { trace_id: traceIdOf(traceparent) }),
    created_at: stored.time.toISOString(),
  };
}
