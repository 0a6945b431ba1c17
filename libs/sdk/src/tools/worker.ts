import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { WorkerAbort, WorkerCall, WorkerEvent } from '#contracts';
import { Retries } from '../http/retries';
import type { Query, Transport } from '../http/transport';
import { type Outcome, submit } from './run-call';

/** How long a stream that has been replaced gets to deliver its last calls. */
const HANDOVER_MS = 2000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const ABORT_MESSAGES: Record<WorkerAbort['reason'], string> = {
  cancelled: 'The call was cancelled.',
  timeout: 'The call timed out.',
  abandoned: 'Toolbus no longer waits for the call.',
};

export interface Worker {
  /** Resolves once it has closed. Rejects if Toolbus refuses it for good, as when its key is revoked. */
  readonly done: Promise<void>;
  /** Takes no more calls, and resolves when those that run have ended. */
  close(): Promise<void>;
}

export interface WorkerSettings {
  /** Which calls to take. */
  query: Query;
  /** It must not reject. */
  run(call: WorkerCall, signal: AbortSignal): Promise<Outcome>;
  /** Keeps the process alive while it is idle too. */
  isLongLived: boolean;
  onError(error: Error): void;
}

/** Takes calls from a stream that it keeps open, and runs each once. */
export class StreamWorker implements Worker {
  readonly ready: Promise<void>;
  readonly done: Promise<void>;
  private readonly id = randomUUID();
  private readonly running = new Map<string, { aborter: AbortController; ended: Promise<void> }>();
  private readonly stopper = new AbortController();
  /** The worker's sockets are unref'd, so this keeps the process alive while the worker is needed. */
  private readonly lifeline = setInterval(() => undefined, LONGEST_TIMER_MS);
  private readonly taking: Promise<void>;
  private onReady?: () => void;
  private closing?: Promise<void>;

  constructor(
    private readonly transport: Transport,
    private readonly settings: WorkerSettings,
  ) {
    const connected = new Promise<void>((resolve) => (this.onReady = resolve));
    this.taking = this.follow(settings.query, () => this.closing === undefined);
    this.done = this.taking.finally(() => this.close());
    this.ready = Promise.race([connected, this.taking]);
    // A failure to start is reported by `ready` alone.
    this.ready.catch(() => this.done.catch(() => undefined));
  }

  close(): Promise<void> {
    return (this.closing ??= this.finish());
  }

  private async finish(): Promise<void> {
    this.lifeline.ref();
    // A stream that asks for nothing replaces the first, and shows that the running calls still have their worker.
    this.follow({}, () => true).catch(() => undefined);
    await Promise.race([this.taking.catch(() => undefined), sleep(HANDOVER_MS, null, { ref: false })]);
    while (this.running.size > 0) await Promise.all([...this.running.values()].map(({ ended }) => ended));
    this.stopper.abort();
    clearInterval(this.lifeline);
  }

  private async follow(query: Query, isWanted: () => boolean): Promise<void> {
    const { signal } = this.stopper;
    const request = { path: '/v1/worker/calls', query: { ...query, worker_id: this.id }, signal };
    const starting = new Retries(this.transport.patienceMs, { signal, ref: false });
    const returning = new Retries(Infinity, { signal, ref: false });
    do {
      try {
        for await (const event of this.transport.events({ ...request, method: 'GET', passive: true })) {
          returning.reset();
          this.heed(event as WorkerEvent);
        }
      } catch (error) {
        if (signal.aborted || !isWanted()) return;
        await (this.onReady ? starting : returning).after(error).catch((final: unknown) => {
          if (!signal.aborted) throw final;
        });
      }
    } while (!signal.aborted && isWanted());
  }

  private heed(event: WorkerEvent): void {
    if (event.name === 'call') this.start(event.data);
    else if (event.name === 'abort') this.abort(event.data);
    else if (event.name === 'ready') {
      this.onReady?.();
      this.onReady = undefined;
    }
    this.holdProcess();
  }

  private start(call: WorkerCall): void {
    const { token } = call;
    const aborter = new AbortController();
    // Toolbus also sends an abort at the time-out, but the connection may be down.
    const timer = setTimeout(() => this.abort({ token, reason: 'timeout' }), call.timeout_ms);
    const answered = this.settings
      .run(call, aborter.signal)
      .then((outcome) => submit(this.transport, call, outcome))
      .catch((cause: Error) => {
        if (isGivenUp(aborter.signal)) return;
        const message = `Toolbus did not get the result of call ${call.id}: ${cause.message}`;
        this.settings.onError(new Error(message, { cause }));
      });
    // A function that runs past its time-out is no longer awaited.
    const givenUp = new Promise<void>((resolve) => {
      const isOver = (): void => resolve();
      aborter.signal.addEventListener('abort', () => setTimeout(isOver, call.timeout_ms).unref());
    });
    const ended = Promise.race([answered, givenUp]).finally(() => {
      clearTimeout(timer);
      this.running.delete(token);
      this.holdProcess();
    });
    this.running.set(token, { aborter, ended });
  }

  private abort({ token, reason }: Omit<WorkerAbort, 'id'>): void {
    const name = reason === 'timeout' ? 'TimeoutError' : 'AbortError';
    this.running.get(token)?.aborter.abort(new DOMException(ABORT_MESSAGES[reason], name));
  }

  private holdProcess(): void {
    if (this.settings.isLongLived || this.closing || this.running.size > 0) this.lifeline.ref();
    else this.lifeline.unref();
  }
}

function isGivenUp({ reason }: AbortSignal): boolean {
  return (reason as Error | undefined)?.name === 'TimeoutError';
}
