import type { Insights, InsightsQuery } from '#contracts';
import type { Transport } from '../http/transport';
import { queryOf, type WorkFilter } from './work-filter';

type Filter = WorkFilter & Omit<InsightsQuery, keyof WorkFilter>;

export class InsightsReader {
  constructor(private readonly transport: Transport) {}

  /** The totals, the series, and one page of groups. */
  get(filter: Filter = {}): Promise<Insights> {
    return this.transport.json({ method: 'GET', path: '/v1/insights', query: queryOf(filter) });
  }
}
