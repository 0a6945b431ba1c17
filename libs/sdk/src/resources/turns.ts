import type { Turn, TurnStatus } from '#contracts';
import type { Transport } from '../http/transport';
import { queryOf, type WorkFilter } from './work-filter';

export class Turns {
  constructor(private readonly transport: Transport) {}

  get(id: string): Promise<Turn> {
    return this.transport.json({ method: 'GET', path: `/v1/turns/${encodeURIComponent(id)}` });
  }

  /** Across conversations, newest first. */
  list(
    filter: WorkFilter & { status?: TurnStatus; user?: string; ended?: boolean } = {},
  ): AsyncGenerator<Turn> {
    return this.transport.pages('/v1/turns', queryOf(filter));
  }
}
