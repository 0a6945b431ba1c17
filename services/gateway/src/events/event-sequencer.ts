import type { ConversationEvent, LiveEvent, ReadEvents, ReplyOf } from '#contracts';
import type { KnownEvents } from './event-cache';

export const HELD = { storedEvents: 64, liveChars: 1_000_000, turnIds: 256 } as const;
const EVENT_OVERHEAD_CHARS = 64;

export type EventPage = ReplyOf<typeof ReadEvents>;

/**
 * Puts a conversation's events in order for one reader, however they arrive. Stored events come out once each
 * and with no gaps. A live event comes out after the stored one that it names.
 */
export class EventSequencer {
  /** The id of the last stored event given out. */
  position = 0;
  /** The size of the live events that wait for the reader. */
  liveChars = 0;
  private hasPosition = false;
  private live: LiveEvent[] = [];
  private readonly finishedTurns = new Set<string>();
  private readonly mutedTurns = new Set<string>();
  private lastReset?: { id: number; turnId: string };

  constructor(private readonly known: KnownEvents) {}

  /** The next stored event exists and is not cached, so it must be read. */
  get isBehind(): boolean {
    return this.known.highestId > this.position && !this.known.get(this.position + 1);
  }

  skipTo(position: number): void {
    this.position = position;
    this.hasPosition = true;
  }

  /** Takes an event from the feed. One that is far ahead is not cached, and is read when its time comes. */
  receive(event: ConversationEvent): void {
    this.known.expect('id' in event ? event.id : event.after);
    if (!('id' in event)) this.holdLive(event);
    else if (!this.hasPosition || event.id <= this.position + HELD.storedEvents) this.known.add(event);
  }

  /** Takes a page from the orchestrator. Its first event is added last, so that it is evicted last. */
  fill({ events, more }: EventPage): void {
    for (const event of events.toReversed()) this.known.add(event);
    if (more) this.known.expect((events.at(-1)?.id ?? this.position) + 1);
  }

  peek(): ConversationEvent | undefined {
    for (let first = this.live[0]; first && first.after <= this.position; first = this.live[0]) {
      if (!this.isObsolete(first)) return first;
      this.liveChars -= charsOf(this.live.shift()!);
    }
    return this.known.get(this.position + 1);
  }

  next(): ConversationEvent | undefined {
    const event = this.peek();
    if (event && 'id' in event) {
      this.position = event.id;
      if (event.name === 'turn.finished') remember(this.finishedTurns, event.turn_id);
      if (event.name === 'text.reset') this.lastReset = { id: event.id, turnId: event.turn_id };
    } else if (event) {
      this.liveChars -= charsOf(this.live.shift()!);
    }
    return event;
  }

  /** Text with a hole would mislead, so the turn's deltas are voided. Its `turn.finished` has the whole text. */
  dropLive(): void {
    const resets = new Map<string, LiveEvent>();
    for (const { turn_id, after } of this.live.filter((event) => !this.isObsolete(event))) {
      if (!resets.has(turn_id)) resets.set(turn_id, { name: 'text.reset', turn_id, after, data: {} });
      remember(this.mutedTurns, turn_id);
    }
    this.live = [...resets.values()].slice(0, HELD.turnIds);
    this.liveChars = this.live.length * EVENT_OVERHEAD_CHARS;
  }

  /** A read can overtake the feed, so a delta may arrive after the event that ended or voided its text. */
  private isObsolete({ name, turn_id, after }: LiveEvent): boolean {
    if (this.finishedTurns.has(turn_id)) return true;
    return name === 'text.delta' && this.lastReset?.turnId === turn_id && after < this.lastReset.id;
  }

  private holdLive(event: LiveEvent): void {
    if (this.mutedTurns.has(event.turn_id)) return;
    const isOverflowing = this.liveChars > HELD.liveChars;
    this.live.push(event);
    this.liveChars += charsOf(event);
    if (isOverflowing) this.dropLive();
  }
}

export function charsOf({ data }: LiveEvent): number {
  return EVENT_OVERHEAD_CHARS + (typeof data.text === 'string' ? data.text.length : 0);
}

function remember(recent: Set<string>, turnId: string): void {
  recent.add(turnId);
  if (recent.size > HELD.turnIds) recent.delete(recent.values().next().value as string);
}
