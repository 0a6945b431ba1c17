import { once } from 'node:events';
import { parentPort, Worker } from 'node:worker_threads';
import { FairSemaphore, RoundAllowance } from '#concurrency';
import { ToolbusError } from '#contracts';
import { parseStoredJson, stringifyJson } from '#json';
import { budgetOwner, lendBudget, type LentBudget, withLentBudget } from '../checking/time-limits';

/** Pure functions whose arguments and results are JSON. */
type Tasks = Record<string, (...args: never[]) => unknown>;

interface Job {
  task: string;
  argumentsJson: string;
  budget?: LentBudget;
}

interface Answer {
  /** The JSON of an `Outcome`. */
  json: string;
  usedMs: number;
}

interface Outcome<T> {
  result: T;
  refusal?: Pick<ToolbusError, 'code' | 'message' | 'extras'>;
}

/** A thread that is stopped gives back its memory. Starting it again takes about half a second. */
const IDLE_MS = 60_000;
const MAX_HEAP_MB = 384;
/** How much quick work may run in one round of the event loop. */
const MS_PER_ROUND = 30;
/** Ordinary checks are over within this. */
const UNCOUNTED_MS = 0.5;

/** Keeps slow schema work off the event loop. Its thread takes one job at a time, from each tenant in turn. */
export class SchemaThread<T extends Tasks> {
  private readonly semaphore = new FairSemaphore({ total: 1, perTenant: 1 });
  private worker?: Worker;
  private idleTimer?: NodeJS.Timeout;
  private readonly inlineMs = new RoundAllowance(MS_PER_ROUND);

  /** `workerFile` must call `serveTasks` with the same tasks. */
  constructor(
    private readonly tasks: T,
    private readonly workerFile: string,
  ) {}

  /** Quick work runs in this thread, since handing it over would cost more. */
  run<K extends keyof T & string>(
    task: K,
    args: Parameters<T[K]>,
    { isSlow }: { isSlow: boolean },
  ): Promise<ReturnType<T[K]>> {
    if (isSlow) return this.runInWorker(task, args);
    return this.inlineMs.whenFree(() => {
      const start = performance.now();
      try {
        return (this.tasks[task] as T[K])(...args) as ReturnType<T[K]>;
      } finally {
        const usedMs = performance.now() - start;
        if (usedMs > UNCOUNTED_MS) this.inlineMs.spend(usedMs);
      }
    });
  }

  private async runInWorker<R>(task: string, args: unknown[]): Promise<R> {
    const tenantId = budgetOwner() ?? '';
    await this.semaphore.acquire(tenantId, 1);
    try {
      const { json } = await lendBudget((budget) =>
        this.ask({ task, argumentsJson: stringifyJson(args), budget }),
      );
      const { result, refusal } = parseStoredJson<Outcome<R>>(json);
      if (refusal) throw new ToolbusError(refusal.code, refusal.message, refusal.extras);
      return result;
    } finally {
      this.semaphore.release(tenantId, 1);
    }
  }

  private async ask(job: Job): Promise<Answer> {
    clearTimeout(this.idleTimer);
    const worker = (this.worker ??= this.start());
    worker.ref();
    worker.postMessage(job);
    try {
      const [answer] = (await once(worker, 'message')) as [Answer];
      return answer;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
      throw new ToolbusError('too_large', `Checking it takes more than ${MAX_HEAP_MB} MB. Send less.`);
    } finally {
      worker.unref();
      this.idleTimer = setTimeout(() => this.stop(), IDLE_MS).unref();
    }
  }

  private start(): Worker {
    const worker = new Worker(this.workerFile, { resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB } });
    // An error ends the thread, so the next job needs a new one.
    return worker.on('error', () => {
      if (this.worker === worker) this.worker = undefined;
    });
  }

  private stop(): void {
    void this.worker?.terminate();
    this.worker = undefined;
  }
}

/** The other end of a `SchemaThread`. */
export function serveTasks(tasks: Tasks): void {
  parentPort?.on('message', ({ task, argumentsJson, budget }: Job) => {
    const run = (): unknown => tasks[task]?.(...parseStoredJson<never[]>(argumentsJson));
    const { result: json, usedMs } = withLentBudget(budget, () => stringifyJson(outcomeOf(run)));
    parentPort?.postMessage({ json, usedMs } satisfies Answer);
  });
}

function outcomeOf(run: () => unknown): Outcome<unknown> {
  try {
    return { result: run() };
  } catch (error) {
    if (!(error instanceof ToolbusError)) throw error;
    return { result: null, refusal: { code: error.code, message: error.message, extras: error.extras } };
  }
}
