import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Config } from '#config';
import { ToolbusError } from '#contracts';
import { parseStoredJson, stringifyJson } from '#json';
import { Lifecycle } from '#runtime';
import { SMALL_MESSAGE_BYTES } from '../memory/memory-budgets';
import { poll, untilNextPoll, Wait } from './wait';
import { type Waiter, WaitSlots } from './wait-slots';

/** A large state, such as a call with its arguments, is kept within these limits, and otherwise read again. */
const LARGE_STATE_CHARS = { one: 1024 * 1024, all: 32 * 1024 * 1024 };

/** At shutdown a finite wait, such as one for a turn, may use the drain time. An endless one is closed at once. */
export type WaitKind = 'finite' | 'endless';

export interface Pending<T> {
  waiter: Waiter;
  /** `receive` takes the new state, or nothing when it must be read. Returns how to stop listening. */
  listen(receive: (state?: T) => void): () => void;
  start(): Promise<T>;
  /** A `poll` may give nothing while the work has not settled. A read of the `state` must give it. */
  read(kind: 'poll' | 'state'): Promise<T | undefined>;
  isSettled(state: T): boolean;
}

@Injectable()
export class Waits {
  private readonly open: Record<WaitKind, Set<Wait>> = {
    finite: new Set(),
    endless: new Set(),
  };
  private readonly slots: WaitSlots;
  /** For waits that are cut short in an outage. An error then would invite the client to start the work again. */
  private readonly largeStates = new LRUCache<Wait, string>({
    maxSize: LARGE_STATE_CHARS.all,
    maxEntrySize: LARGE_STATE_CHARS.one,
    sizeCalculation: (json) => json.length,
  });

  constructor(
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
  ) {
    this.slots = new WaitSlots(config.tenantWaits);
    lifecycle.onDrain(() => this.endAll('endless'));
    lifecycle.stopping.addEventListener('abort', () => this.endAll('finite'));
  }

  /** Throws `rate_limited` where the waiter has too many open, so it comes before any work is started. */
  begin(kind: WaitKind, waiter: Waiter, signal: AbortSignal): Wait {
    const wait = new Wait();
    wait.onEnd(this.slots.take(waiter));
    this.open[kind].add(wait);
    wait.onEnd(() => this.open[kind].delete(wait));
    const end = (): void => wait.end();
    signal.addEventListener('abort', end);
    wait.onEnd(() => signal.removeEventListener('abort', end));
    if (signal.aborted) end();
    if (kind === 'endless' ? this.lifecycle.draining : this.lifecycle.stopping.aborted) this.endAll(kind);
    return wait;
  }

  /**
   * Gives the settled state, or the last one known if the wait is cut short. It listens before it starts, and
   * reads now and then because a broadcast can be lost. Once the work has started, no outage ends the wait.
   */
  async untilSettled<T>(pending: Pending<T>, signal: AbortSignal): Promise<T> {
    const { waiter, listen, start, read, isSettled } = pending;
    const wait = this.begin('finite', waiter, signal);
    let settled: T | undefined;
    let latest: T | undefined;
    let failure: unknown;
    let isAnswered = false;
    const learn = (state: T | undefined): void => {
      if (state === undefined) return;
      if (!isSettled(state)) {
        const json = stringifyJson(state);
        latest = json.length > SMALL_MESSAGE_BYTES ? undefined : state;
        if (latest === undefined && !isAnswered) this.largeStates.set(wait, json);
        return;
      }
      settled ??= state;
      wait.end();
    };
    let reads = 0;
    // Never awaited: a replica that hangs must not hold up what a broadcast brings meanwhile.
    const reread = (kind: 'poll' | 'state'): void => {
      // A large state can take longer to read than the interval between polls.
      if (kind === 'poll' && reads > 0) return;
      reads++;
      void poll(() => read(kind))
        .then(learn, (error: unknown) => {
          failure = error;
          wait.end();
        })
        .finally(() => reads--);
    };
    try {
      let isStale = false;
      wait.onEnd(
        listen((state) => {
          isStale ||= state === undefined;
          learn(state);
          wait.wake();
        }),
      );
      await start().then((first) => {
        if (isSettled(first)) settled = first;
        learn(first);
      });
      while (!wait.isOver) {
        if (!isStale) await wait.pause(untilNextPoll(this.config.sweepMs));
        const kind = isStale ? 'state' : 'poll';
        isStale = false;
        if (!wait.isOver) reread(kind);
      }
      if (settled === undefined && failure !== undefined) throw failure;
      return settled ?? latest ?? this.largeStateOf<T>(wait) ?? ((await read('state')) as T);
    } finally {
      isAnswered = true;
      this.largeStates.delete(wait);
      wait.end();
    }
  }

  private largeStateOf<T>(wait: Wait): T | undefined {
    const json = this.largeStates.get(wait);
    return json === undefined ? undefined : parseStoredJson<T>(json);
  }

  private endAll(kind: WaitKind): void {
    const reason = new ToolbusError('unavailable', 'This gateway is stopping. Connect again to resume.');
    for (const wait of this.open[kind]) wait.end(reason);
  }
}
