import type { SuiteInput, SuiteRun, SuiteRunSummary } from '#contracts';
import type { RequestOptions, Transport } from '../http/transport';
import { pollRun, type WaitOptions } from './polling';

const PATH = '/v1/suite-runs';

export interface SuiteRunOptions extends RequestOptions {
  /** Runs in place of the saved suite. Such a run lets nothing be published. */
  definition?: SuiteInput;
  agent_version?: number;
  model?: string;
  repeats?: number;
  wait?: boolean;
}

export type SuiteWaitOptions = WaitOptions<SuiteRun>;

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
  wait(id: string, options: SuiteWaitOptions = {}): Promise<SuiteRun> {
    return pollRun(this.transport, pathOf(id), options);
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
