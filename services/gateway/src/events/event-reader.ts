import type { ConversationEvent, ReadEvents, ReplyOf } from '#contracts';
import type { EventSink, EventStream } from '../requests/api-request';
import { poll, type Wait } from '../waiting/wait';
import { EventSequencer } from './event-sequencer';

const REREAD_MS = 200;

export type EventPage = ReplyOf<typeof ReadEvents>;

export interface StartingPoint {
  after: number;
  /** Gives only this turn's events, and ends with its last. */
  turnId?: string;
  /** The events that follow `after`, where they have been read already. */
  page?: EventPage;
}

/** Gives one client a conversation's events: from the feed where it can, and from the store where it must. */
export class EventReader implements EventStream {
  private readonly sequencer = new EventSequencer();
  private turnId?: string;
  private reading?: Promise<void>;
  private hasReceived = false;
  private pollAt = 0;
  private fillAt = 0;

  constructor(
    private readonly wait: Wait,
    private readonly read: (after: number) => Promise<EventPage>,
    private readonly pollMs: number,
  ) {}

  receive(events: ConversationEvent[], readUpTo = 0): void {
    this.sequencer.expect(readUpTo);
    for (const event of events) this.sequencer.receive(event);
    this.hasReceived ||= events.length > 0;
    this.wait.wake();
  }

  startAt({ after, turnId, page }: StartingPoint): void {
    this.turnId = turnId;
    this.sequencer.skipTo(after);
    if (page) this.sequencer.fill(page);
    // Whatever the feed has brought shows any gap before it, so the first read can be spared.
    if (page || this.hasReceived) this.pollAt = Date.now() + this.pollMs;
  }

  async pipeTo(sink: EventSink): Promise<void> {
    try {
      while (!this.wait.isOver) {
        const event = this.sequencer.next();
        if (event) await this.send(event, sink);
        else await this.readOrPause();
      }
      if (this.wait.reason) throw this.wait.reason;
    } finally {
      this.wait.end();
    }
  }

  private async send(event: ConversationEvent, sink: EventSink): Promise<void> {
    if (this.turnId !== undefined && event.turn_id !== this.turnId) return;
    let congestion = sink(event);
    const clear = (): void => {
      congestion = undefined;
      this.wait.wake();
    };
    congestion?.then(clear, clear);
    while (congestion !== undefined && !this.wait.isOver) await this.wait.pause(this.pollMs);
    if (this.turnId !== undefined && event.name === 'turn.finished') this.wait.end();
  }

  private readOrPause(): Promise<void> {
    const dueInMs = (this.sequencer.isBehind ? this.fillAt : this.pollAt) - Date.now();
    if (dueInMs > 0) return this.wait.pause(dueInMs);
    // Not awaited: a replica that hangs must not hold up what the feed brings meanwhile.
    this.reading ??= this.readPage().catch((error: Error) => this.wait.end(error));
    return this.wait.pause(this.pollMs);
  }

  private async readPage(): Promise<void> {
    const wasBehind = this.sequencer.isBehind;
    const page = await poll(() => this.read(this.sequencer.position));
    if (page) this.sequencer.fill(page);
    this.pollAt = Date.now() + this.pollMs;
    this.fillAt = page && (page.events.length > 0 || !wasBehind) ? 0 : Date.now() + REREAD_MS;
    this.reading = undefined;
    this.wait.wake();
  }
}
