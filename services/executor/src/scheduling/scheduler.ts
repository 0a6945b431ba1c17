import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Config } from '#config';
import type { Failure } from '#contracts';
import { Lifecycle } from '#runtime';
import { CallChanges } from '../calls/call-changes';
import { end, isStillQueued } from '../calls/transitions';
import { AttemptStarter } from '../running/attempt-starter';
import { type ClaimedCall, DueCalls } from '../storage/due-calls';
import { Circuits } from './circuits';
import { RequestMemory } from './request-memory';
import { SchedulerWakeup } from './scheduler-wakeup';
import { Slots } from './slots';
import { keyOf, type QueueCount, queueOf } from './tool-queue';

const MAX_POLL_MS = 1000;
const CALLS_PER_ROUND = 256;
const OPEN_CIRCUIT_WAIT_MS = 30_000;
const CIRCUIT_OPEN: Failure = {
  code: 'circuit_open',
  message: 'The endpoint keeps failing to answer, so the call was not sent. Try again later.',
};

/** Starts queued calls when they are due and there is room, whichever replica accepted them. */
@Injectable()
export class Scheduler implements OnModuleInit {
  constructor(
    private readonly dueCalls: DueCalls,
    private readonly slots: Slots,
    private readonly memory: RequestMemory,
    private readonly circuits: Circuits,
    private readonly starter: AttemptStarter,
    private readonly changes: CallChanges,
    private readonly wakeup: SchedulerWakeup,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
  ) {}

  onModuleInit(): void {
    const pollMs = Math.min(this.config.sweepMs, MAX_POLL_MS);
    const job = this.lifecycle.every('due calls', pollMs, () => this.startDueCalls());
    this.wakeup.on('wake', () => job.wake());
    this.dueCalls.on('room', () => job.wake());
  }

  /** Gives true if more calls may be able to start at once. */
  private async startDueCalls(): Promise<boolean> {
    // One more than can start, to learn whether any are left waiting.
    const due = await this.dueCalls.queues(this.config.toolConcurrency + 1);
    const fitting = due.map((queue) => ({
      ...queue,
      count: Math.min(queue.count, this.memory.callsThatFit(queue)),
    }));
    const shares = this.slots.share(fitting, CALLS_PER_ROUND);
    const claimed = await this.claim(shares);
    for (const { call, release } of claimed) this.lifecycle.track(this.starter.start(call).finally(release));
    await this.failOverdue(due.filter((queue) => this.circuits.isOpen(queue)));
    const granted = shares.reduce((sum, { count }) => sum + count, 0);
    return claimed.length > 0 && (granted === CALLS_PER_ROUND || claimed.length < granted);
  }

  /** Gives back the slots that no call was claimed for. */
  private async claim(shares: QueueCount[]): Promise<ClaimedCall[]> {
    let claimed: ClaimedCall[] = [];
    try {
      claimed = await this.dueCalls.claimQueued(shares);
      return claimed;
    } finally {
      const keys = claimed.map(({ call }) => keyOf(queueOf(call)));
      for (const share of shares) {
        const key = keyOf(share);
        this.slots.releaseUnused(share, share.count - keys.filter((each) => each === key).length);
      }
    }
  }

  /** Few calls get through an open circuit, so its queue would otherwise grow without end. */
  private async failOverdue(queues: QueueCount[]): Promise<void> {
    for (const { call: seen, release } of await this.dueCalls.claimQueued(queues, OPEN_CIRCUIT_WAIT_MS)) {
      const failing = this.changes.apply(seen, (call) =>
        isStillQueued(call, seen) ? end(call, 'failed', CIRCUIT_OPEN) : undefined,
      );
      this.lifecycle.track(failing.finally(release));
    }
  }
}
