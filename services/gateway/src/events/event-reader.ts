import { type ConversationEvent, ToolbusError } from '#contracts';
import type { Reservation } from '../memory/budget';
import { SMALL_MESSAGE_BYTES } from '../memory/memory-budgets';
import type { EventSink, EventStream } from '../requests/api-request';
import { poll, type Wait } from '../waiting/wait';
import { dataJsonOf, type KnownEvents } from './event-cache';
import { charsOf, type EventPage, EventSequencer } from './event-sequencer';

const REREAD_MS = 200;

/** A `page` read waits until there is memory for its events. A `poll` does not. */
export type ReadKind = 'page' | 'poll';

/** What a reader needs of its conversation. */
export interface EventSource {
  known: KnownEvents;
  read(after: number, kind: ReadKind): Promise<EventPage>;
  /** Waits for memory in which to send a large event. */
  reserve(bytes: number): Promise<Reservation>;
}

export interface StartingPoint {
  after: number;
  /** Gives only this turn's events, and ends with its last. */
  turnId?: string;
  /** The newest page, where it has just been read. */
  page?: EventPage;
}

/** Gives one client a conversation's events: from the feed where it can, and from the orchestrator otherwise. */
export class EventReader implements EventStream {
  readonly sequencer: EventSequencer;
  private turnId?: string;
  private readonly reading = new Set<ReadKind>();
  /** Until the feed or a read has brought something, it is not known whether events were missed. */
  private isInformed = false;
  private pollAt = 0;
  private catchUpAt = 0;
  /** For the next event. It is kept if that event is evicted meanwhile, so that the second attempt cannot fail. */
  private reservation?: Reservation;

  constructor(
    private readonly wait: Wait,
    private readonly source: EventSource,
    private readonly pollMs: number,
  ) {
    this.sequencer = new EventSequencer(source.known);
    wait.onEnd(() => this.reservation?.release());
  }

  receive(events: ConversationEvent[], readUpTo = 0): void {
    this.source.known.expect(readUpTo);
    for (const event of events) this.sequencer.receive(event);
    this.isInformed ||= events.length > 0 || readUpTo > 0;
    this.wait.wake();
  }

  startAt({ after, turnId, page }: StartingPoint): void {
    this.turnId = turnId;
    this.sequencer.skipTo(after);
    if (page) this.sequencer.fill(page);
    this.isInformed ||= page !== undefined;
    if (this.isInformed) this.pollAt = Date.now() + this.pollMs;
  }

  async pipeTo(sink: EventSink): Promise<void> {
    try {
      while (!this.wait.isOver) await this.advance(sink);
      if (this.wait.reason) throw this.wait.reason;
    } finally {
      this.wait.end();
    }
  }

  /** It is not async, so that no event stays in memory for a reader that is waiting. */
  private advance(sink: EventSink): Promise<void> | undefined {
    const event = this.sequencer.peek();
    if (!event) return this.readOrPause();
    const isWanted = this.turnId === undefined || event.turn_id === this.turnId;
    const bytes = 'id' in event ? dataJsonOf(event).length : charsOf(event);
    const reserved = this.reservation?.amount ?? SMALL_MESSAGE_BYTES;
    if (isWanted && bytes > reserved) return this.reserve(bytes);

    this.sequencer.next();
    const isLast = isWanted && this.turnId !== undefined && event.name === 'turn.finished';
    return this.untilSent(isWanted ? sink(event) : undefined, isLast);
  }

  private reserve(bytes: number): Promise<void> {
    this.reservation?.release();
    this.reservation = undefined;
    const reserving = this.source.reserve(bytes).then(
      (reservation) => {
        if (this.wait.isOver) reservation.release();
        else this.reservation = reservation;
      },
      (error: Error) => this.wait.end(error),
    );
    return this.untilDone(reserving);
  }

  private async untilSent(draining: Promise<void> | undefined, isLast: boolean): Promise<void> {
    const { reservation } = this;
    this.reservation = undefined;
    if (draining) {
      reservation?.onStall(() => this.wait.end(tooSlow()));
      // Released only when the transport has let go of the bytes, which can be after the stream has ended.
      await this.untilDone(draining.finally(() => reservation?.release()));
    } else {
      reservation?.release();
    }
    if (isLast) this.wait.end();
  }

  /** Stops waiting when the stream ends. */
  private async untilDone(work: Promise<void>): Promise<void> {
    let isDone = false;
    const finish = (): void => {
      isDone = true;
      this.wait.wake();
    };
    work.then(finish, finish);
    while (!isDone && !this.wait.isOver) await this.wait.pause(this.pollMs);
  }

  private readOrPause(): Promise<void> {
    const { isBehind } = this.sequencer;
    // What it was reserved for was a live event that has since been dropped.
    if (!isBehind) this.reservation = void this.reservation?.release();
    const dueInMs = (isBehind ? this.catchUpAt : this.pollAt) - Date.now();
    if (dueInMs > 0) return this.wait.pause(dueInMs);
    const kind = (isBehind || !this.isInformed) && !this.reservation ? 'page' : 'poll';
    // Not awaited: a replica that hangs must not hold up what the feed brings meanwhile.
    if (!this.reading.has(kind)) this.readPage(kind, isBehind).catch((error: Error) => this.wait.end(error));
    return this.wait.pause(this.pollMs);
  }

  private async readPage(kind: ReadKind, expectsEvents: boolean): Promise<void> {
    this.reading.add(kind);
    const page = await poll(() => this.source.read(this.sequencer.position, kind));
    this.reading.delete(kind);
    if (this.wait.isOver) return;
    if (page) this.sequencer.fill(page);
    this.isInformed ||= page !== undefined;
    const hasFailed = !page || (expectsEvents && page.events.length === 0);
    this.pollAt = Date.now() + this.pollMs;
    this.catchUpAt = hasFailed ? Date.now() + REREAD_MS : 0;
    this.wait.wake();
  }
}

function tooSlow(): ToolbusError {
  return new ToolbusError('unavailable', 'This stream was not being read. Connect again to resume.');
}
