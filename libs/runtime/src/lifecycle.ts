import { setMaxListeners } from 'node:events';
import { isOutage } from '#contracts';
import { type Log, withTraceparent } from '#telemetry';

/** A service's background work, and its part in shutting down. */
export class Lifecycle {
  private phase: 'starting' | 'running' | 'draining' = 'starting';
  private readonly jobs: RepeatingJob[] = [];
  private readonly drainHooks: (() => Promise<void> | void)[] = [];
  private readonly tracked = new Set<Promise<unknown>>();

  constructor(
    private readonly log: Log,
    /** Aborts when the drain time is used up. Work then has a moment to record how it ended. */
    readonly stopping: AbortSignal,
    /** Whether every service in this process can do its work. */
    readonly isReady: () => Promise<boolean>,
  ) {
    setMaxListeners(0, stopping);
  }

  get draining(): boolean {
    return this.phase === 'draining';
  }

  /** Runs the job from when the service listens until it drains. A job that gives `true` runs again at once. */
  every(name: string, intervalMs: number, job: () => Promise<boolean | void>): { wake(): void } {
    const repeating = new RepeatingJob(intervalMs, job, this.log.child({ job: name }));
    this.jobs.push(repeating);
    if (this.phase === 'running') repeating.start();
    return { wake: () => repeating.wake() };
  }

  /** Makes shutdown wait for the work, and logs its failure. */
  track(work: Promise<unknown>): void {
    const settled: Promise<unknown> = work
      .catch((error: unknown) => {
        const level = isOutage(error) ? 'warn' : 'error';
        this.log[level]({ err: error }, 'Background work failed');
      })
      .then(() => this.tracked.delete(settled));
    this.tracked.add(settled);
  }

  /** The hook is called as the service stops taking work, and shutdown waits for it. */
  onDrain(hook: () => Promise<void> | void): void {
    this.drainHooks.push(hook);
  }

  /** Called by the runtime once the service listens. */
  start(): void {
    this.phase = 'running';
    for (const job of this.jobs) job.start();
  }

  /** Called by the runtime. Resolves when no work is left, including any that was started meanwhile. */
  async drain(): Promise<void> {
    if (!this.draining) {
      this.phase = 'draining';
      for (const job of this.jobs) this.track(job.stop());
      for (const hook of this.drainHooks) this.track((async () => hook())());
    }
    while (this.tracked.size > 0) await Promise.all(this.tracked);
  }
}

/** Runs a job at an interval, never twice at once. */
class RepeatingJob {
  private state: 'new' | 'idle' | 'running' | 'stopped' = 'new';
  private woken = false;
  private inOutage = false;
  private timer?: NodeJS.Timeout;
  private lastRun?: Promise<void>;

  constructor(
    private readonly intervalMs: number,
    private readonly job: () => Promise<boolean | void>,
    private readonly log: Log,
  ) {}

  start(): void {
    if (this.state !== 'new') return;
    this.state = 'idle';
    this.wake();
  }

  /** Runs the job now, or again after the run in progress, which may have missed the new work. */
  wake(): void {
    if (this.state === 'running') this.woken = true;
    if (this.state !== 'idle') return;
    clearTimeout(this.timer);
    this.state = 'running';
    // The job does not belong to the trace of whoever woke it.
    this.lastRun = withTraceparent(undefined, () => this.run());
  }

  async stop(): Promise<void> {
    this.state = 'stopped';
    clearTimeout(this.timer);
    await this.lastRun;
  }

  private async run(): Promise<void> {
    const hasMore = await this.attempt();
    if (this.state === 'stopped') return;
    this.state = 'idle';
    if (hasMore || this.woken) setImmediate(() => this.wake());
    else this.timer = setTimeout(() => this.wake(), this.intervalMs);
  }

  private async attempt(): Promise<boolean> {
    this.woken = false;
    try {
      const hasMore = (await this.job()) === true;
      this.inOutage = false;
      return hasMore;
    } catch (error) {
      if (!isOutage(error)) this.log.error({ err: error }, 'A job failed');
      else if (!this.inOutage) this.log.warn({ reason: error.message }, 'A job waits for an outage to end');
      this.inOutage = isOutage(error);
      return false;
    }
  }
}
