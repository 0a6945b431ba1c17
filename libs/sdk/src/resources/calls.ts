import type { Call, CallStatus, Mode, ResolvedOutcome } from '#contracts';
import type { RequestOptions, Transport } from '../http/transport';
import { queryOf, type WorkFilter } from './work-filter';

type Waiting = RequestOptions & { wait?: boolean };

export class Calls {
  constructor(private readonly transport: Transport) {}

  /** Runs one saved tool with no model. A call that fails is a value, with its `status` and `error`. */
  create(
    tool: string,
    args: object = {},
    { variables, user, mode, ...options }: Waiting & { variables?: object; user?: string; mode?: Mode } = {},
  ): Promise<Call> {
    return this.start('/v1/calls', { tool, arguments: args, variables, user, mode }, options);
  }

  /** With `newest_version` it uses the tool as it is now, and not the version that failed. */
  retry(
    id: string,
    { newest_version, ...options }: Waiting & { newest_version?: boolean } = {},
  ): Promise<Call> {
    return this.start(`${pathOf(id)}/retry`, { newest_version }, options);
  }

  get(id: string): Promise<Call> {
    return this.transport.json({ method: 'GET', path: pathOf(id) });
  }

  list(
    filter: WorkFilter & {
      status?: CallStatus;
      tool?: string;
      conversation_id?: string;
      user?: string;
      ended?: boolean;
      refused_parameter?: string;
      needs_attention?: boolean;
    } = {},
  ): AsyncGenerator<Call> {
    return this.transport.pages('/v1/calls', queryOf(filter));
  }

  approve(id: string): Promise<Call> {
    return this.change(id, 'approve');
  }

  reject(id: string, reason?: string): Promise<Call> {
    return this.change(id, 'reject', { reason });
  }

  /** Records what became of an `unknown` call, or closes a failed one. `failed` frees its `once` key. */
  resolve(id: string, outcome: ResolvedOutcome, note?: string): Promise<Call> {
    return this.change(id, 'resolve', { outcome, note });
  }

  cancel(id: string): Promise<Call> {
    return this.change(id, 'cancel');
  }

  private start(path: string, fields: object, { wait = true, ...options }: Waiting): Promise<Call> {
    return this.transport.json({ ...options, method: 'POST', path, body: { ...fields, wait }, waits: wait });
  }

  private change(id: string, verb: string, body = {}): Promise<Call> {
    return this.transport.json({ method: 'POST', path: `${pathOf(id)}/${verb}`, body });
  }
}

function pathOf(id: string): string {
  return `/v1/calls/${encodeURIComponent(id)}`;
}
