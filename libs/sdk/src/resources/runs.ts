import type { LoopItem, WorkflowRun } from '#contracts';
import type { RequestOptions, Transport } from '../http/transport';
import { pollRun, type WaitOptions } from './polling';

const PATH = '/v1/workflow-runs';

type RunOptions = RequestOptions & { user?: string; variables?: object; wait?: boolean };

export type RunWaitOptions = WaitOptions<WorkflowRun>;

export class Runs {
  constructor(private readonly transport: Transport) {}

  /** Runs a saved workflow until it has ended, awaits a person or waits for a time over 30 s off. A run that fails is a value. */
  create(
    workflow: string,
    input: object = {},
    { user, variables, wait = true, ...options }: RunOptions = {},
  ): Promise<WorkflowRun> {
    const body = { workflow, input, user, variables, wait };
    return this.transport.json({ ...options, method: 'POST', path: PATH, body, waits: wait });
  }

  /** Makes a new run from a failed or unknown one, without what has succeeded. Asking again gives that same run. */
  resume(
    id: string,
    { wait = true, ...options }: RequestOptions & { wait?: boolean } = {},
  ): Promise<WorkflowRun> {
    const path = `${pathOf(id)}/resume`;
    return this.transport.json({ ...options, method: 'POST', path, body: { wait }, waits: wait });
  }

  /** Polls a run until it has ended or awaits a person. It holds no connection, so it suits a run that waits for days. */
  wait(id: string, options: RunWaitOptions = {}): Promise<WorkflowRun> {
    return pollRun(this.transport, pathOf(id), options);
  }

  /** The items of a loop, in order. */
  items(id: string, node: string, filter: { status?: LoopItem['status'] } = {}): AsyncGenerator<LoopItem> {
    return this.transport.pages(`${pathOf(id)}/nodes/${encodeURIComponent(node)}/items`, filter);
  }

  get(id: string): Promise<WorkflowRun> {
    return this.transport.json({ method: 'GET', path: pathOf(id) });
  }

  list(filter: { user?: string; workflow?: string } = {}): AsyncGenerator<WorkflowRun> {
    return this.transport.pages(PATH, filter);
  }

  cancel(id: string): Promise<WorkflowRun> {
    return this.transport.json({ method: 'POST', path: `${pathOf(id)}/cancel`, body: {} });
  }
}

function pathOf(id: string): string {
  return `${PATH}/${encodeURIComponent(id)}`;
}
