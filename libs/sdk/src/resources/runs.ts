import type { WorkflowRun } from '#contracts';
import type { RequestOptions, Transport } from '../http/transport';

const PATH = '/v1/workflow-runs';

type RunOptions = RequestOptions & { user?: string; variables?: object; wait?: boolean };

export class Runs {
  constructor(private readonly transport: Transport) {}

  /** Runs a saved workflow until it has ended or awaits a person. A run that fails is a value. */
  create(
    workflow: string,
    input: object = {},
    { user, variables, wait = true, ...options }: RunOptions = {},
  ): Promise<WorkflowRun> {
    const body = { workflow, input, user, variables, wait };
    return this.transport.json({ ...options, method: 'POST', path: PATH, body, waits: wait });
  }

  get(id: string): Promise<WorkflowRun> {
    return this.transport.json({ method: 'GET', path: pathOf(id) });
  }

  list(filter: { user?: string } = {}): AsyncGenerator<WorkflowRun> {
    return this.transport.pages(PATH, filter);
  }

  cancel(id: string): Promise<WorkflowRun> {
    return this.transport.json({ method: 'POST', path: `${pathOf(id)}/cancel`, body: {} });
  }
}

function pathOf(id: string): string {
  return `${PATH}/${encodeURIComponent(id)}`;
}
