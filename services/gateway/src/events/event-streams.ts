import { setMaxListeners } from 'node:events';
import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { RoundAllowance } from '#concurrency';
import { Config } from '#config';
import { ConversationFeed, ReadEvents } from '#contracts';
import type { Reservation } from '../memory/budget';
import { MemoryBudgets } from '../memory/memory-budgets';
import type { Client, EventStream } from '../requests/api-request';
import { Authenticator } from '../requests/authenticator';
import { ServiceClient } from '../requests/service-client';
import { type WaitKind, Waits } from '../waiting/waits';
import { EventCache, KnownEvents } from './event-cache';
import { EventReader, type EventSource, type ReadKind, type StartingPoint } from './event-reader';
import { charsOf, type EventPage } from './event-sequencer';

/** The deltas that may wait for slow readers in this process. They are counted again after each eighth of it. */
export const LIVE_BACKLOG_CHARS = 32_000_000;

/** Writing to a socket copies the bytes, so many readers of a large event would stall the process together. */
const largeEventBytes = new RoundAllowance(8 * 1024 * 1024);

interface ConversationKey {
  tenant_id: string;
  conversation_id: string;
}

/** Opens streams of events. All streams of one conversation share a `SharedConversation`. */
@Injectable()
export class EventStreams {
  private readonly cache = new EventCache();
  private readonly conversations = new Map<string, SharedConversation>();
  private uncountedChars = 0;

  constructor(
    private readonly authenticator: Authenticator,
    private readonly budgets: MemoryBudgets,
    private readonly bus: Bus,
    private readonly config: Config,
    private readonly services: ServiceClient,
    private readonly waits: Waits,
  ) {}

  followConversation(key: ConversationKey, after: number, client: Client): Promise<EventStream> {
    return this.open('endless', key, client, async (conversation) => ({
      after,
      page: await conversation.readFirstPage(after),
    }));
  }

  followTurn(
    key: ConversationKey,
    client: Client,
    start: () => Promise<StartingPoint>,
  ): Promise<EventStream> {
    return this.open('finite', key, client, start);
  }

  /** The feed checks no tenant, so nothing is sent unless `start`, which asks the orchestrator, succeeds. */
  private async open(
    kind: WaitKind,
    key: ConversationKey,
    client: Client,
    start: (conversation: SharedConversation) => Promise<StartingPoint>,
  ): Promise<EventStream> {
    const wait = this.waits.begin(
      kind,
      { tenantId: key.tenant_id, conversationId: key.conversation_id },
      client.signal,
    );
    const name = `${key.tenant_id} ${key.conversation_id}`;
    const conversation = this.conversations.get(name) ?? this.subscribe(name, key);
    const reader = new EventReader(wait, conversation, this.config.sweepMs);
    conversation.readers.add(reader);
    const starting = start(conversation);
    wait.onEnd(() => {
      conversation.readers.delete(reader);
      if (conversation.readers.size > 0) return;
      this.conversations.delete(name);
      conversation.close();
    });
    try {
      const point = await starting;
      if (!wait.isOver) reader.startAt(point);
    } catch (error) {
      wait.end();
      throw error;
    }
    wait.onEnd(this.authenticator.watch(client, (reason) => wait.end(reason)));
    return reader;
  }

  private subscribe(name: string, key: ConversationKey): SharedConversation {
    const unsubscribe = this.bus.listen(ConversationFeed, key.conversation_id, ({ events, read_up_to }) => {
      for (const reader of conversation.readers) reader.receive(events, read_up_to);
      for (const event of events) if (!('id' in event)) this.uncountedChars += charsOf(event);
      if (this.uncountedChars > LIVE_BACKLOG_CHARS / 8) this.trimLiveBacklog();
    });
    const conversation = new SharedConversation(
      key,
      new KnownEvents(this.cache),
      this.budgets,
      this.services,
      unsubscribe,
    );
    this.conversations.set(name, conversation);
    return conversation;
  }

  /** Drops the deltas of the conversations that are furthest behind. Readers of one share the same deltas. */
  private trimLiveBacklog(): void {
    this.uncountedChars = 0;
    const backlogs = [...this.conversations.values()].map(({ readers }) => {
      const sequencers = [...readers].map(({ sequencer }) => sequencer);
      return { sequencers, chars: Math.max(...sequencers.map(({ liveChars }) => liveChars)) };
    });
    let total = 0;
    for (const { sequencers, chars } of backlogs.toSorted((a, b) => a.chars - b.chars)) {
      total += chars;
      if (total > LIVE_BACKLOG_CHARS) for (const sequencer of sequencers) sequencer.dropLive();
    }
  }
}

/** The subscription, cached events and running reads of one conversation, for as long as it has readers. */
class SharedConversation implements EventSource {
  readonly readers = new Set<EventReader>();
  private readonly reads = new Map<string, Promise<EventPage>>();
  private closing?: AbortController;

  constructor(
    private readonly key: ConversationKey,
    readonly known: KnownEvents,
    private readonly budgets: MemoryBudgets,
    private readonly services: ServiceClient,
    private readonly unsubscribe: () => void,
  ) {}

  /** It skips what is cached but always asks, because that shows that the conversation exists for this tenant. */
  readFirstPage(after: number): Promise<EventPage> {
    return this.readOnce(this.known.cachedThrough(after), 'page');
  }

  read(after: number, kind: ReadKind): Promise<EventPage> {
    return this.readOnce(after, kind, 0);
  }

  async reserve(bytes: number): Promise<Reservation> {
    const reservation = await this.budgets.unsent.reserve(this.key.tenant_id, bytes, { signal: this.closed });
    await largeEventBytes.whenFree(() => largeEventBytes.spend(bytes));
    return reservation;
  }

  close(): void {
    this.unsubscribe();
    this.known.clear();
    this.closing?.abort();
  }

  private get closed(): AbortSignal {
    if (!this.closing) {
      this.closing = new AbortController();
      // Each reader that waits for memory listens to it.
      setMaxListeners(0, this.closing.signal);
    }
    return this.closing.signal;
  }

  private readOnce(after: number, kind: ReadKind, patienceMs?: number): Promise<EventPage> {
    const name = `${after} ${kind} ${patienceMs}`;
    const running = this.reads.get(name);
    if (running) return running;
    const { key, closed: signal } = this;
    const read = (): Promise<EventPage> =>
      this.services.request(ReadEvents, { ...key, after }, signal, patienceMs);
    const reading =
      kind === 'poll'
        ? this.budgets.poll(ReadEvents.owner, key.tenant_id, read, signal)
        : this.budgets.read(ReadEvents.owner, key.tenant_id, read, { signal });
    const shared = reading.finally(() => this.reads.delete(name));
    this.reads.set(name, shared);
    return shared;
  }
}
