import { setTimeout as sleep } from 'node:timers/promises';
import type { SuiteInput, SuiteRun, SuiteRunSummary } from '#contracts';
import type { RequestOptions, Transport } from '../http/transport';

const PATH = '/v1/suite-runs';
/** Polls slow down, so that a long run does not use up the tenant's request rate. */
const POLL_MS = { first: 100, longest: 2000, growth: 1.3 };

export interface SuiteRunOptions extends RequestOptions {
  /** Runs in place of the saved suite. Such a run lets nothing be published. */
  definition?: SuiteInput;
  agent_version?: number;
  model?: string;
  repeats?: number;
  wait?: boolean;
}

export interface SuiteWaitOptions {
  /** Ends the waiting, and not the run. */
  signal?: AbortSignal;
  /** Gets the run each time that it is read and has not ended. */
  onProgress?: (run: SuiteRun) => void;
}

export class SuiteRuns {
  constructor(private readonly transport: Transport) {}

  /** Runs a suite to its end, however long that takes. A run that fails is a value. */
  create(
    suite: string,
    { definition, agent_version, model, repeats, wait = true, ...options }: SuiteRunOptions = {},
  ): Promise<SuiteRun> {
    const body = { suite, definition, agent_version, model, repeats, wait };
    return this.transport.json({ ...options, method: 'POST', path: PATH, body, waits: wait });
  }

  /** Polls a run until it has ended, so it holds no connection that a proxy could time out. */
  async wait(id: string, { signal, onProgress }: SuiteWaitOptions = {}): Promise<SuiteRun> {
    for (let pauseMs = POLL_MS.first; ; pauseMs *= POLL_MS.growth) {
      const run = await this.transport.json<SuiteRun>({ method: 'GET', path: pathOf(id), signal });
      if (run.status !== 'running') return run;
      onProgress?.(run);
      await sleep(Math.min(pauseMs, POLL_MS.longest), undefined, { signal });
    }
  }

  get(id: string): Promise<SuiteRun> {
    return this.transport.json({ method: 'GET', path: pathOf(id) });
  }

  /** Newest first, without their cases. */
  list(
    filter: { suite?: string; agent?: string; agent_version?: number } = {},
  ): AsyncGenerator<SuiteRunSummary> {
    return this.transport.pages(PATH, filter);
  }

  cancel(id: string): Promise<SuiteRun> {
    return this.transport.json({ method: 'POST', path: `${pathOf(id)}/cancel`, body: {} });
  }
}

function pathOf(id: string): string {
  return `${PATH}/${encodeURIComponent(id)}`;
}
