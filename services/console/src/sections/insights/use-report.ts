import { keepPreviousData, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { type InsightDimension, type Insights, LIMITS } from '#contracts';
import { api } from '../../api';
import type { FilterValues } from '../activity/work-filters';
import { boundsOf, type Range } from './ranges';

const PATH = '/v1/insights';
const REFRESH_MS = 30_000;

/** Insights with what they were read for, so that a link stays true to its figure while others load. */
export interface Report extends Insights {
  dimension: InsightDimension;
  /** With the range that the server read. */
  filters: FilterValues;
}

interface ReportQuery {
  dimension: InsightDimension;
  range?: Range;
  filters: FilterValues;
}

export function useReport({ dimension, range, filters }: ReportQuery): UseQueryResult<Report> {
  return useQuery({
    queryKey: [PATH, dimension, range?.value, filters],
    async queryFn({ signal }) {
      const query = {
        ...filters,
        ...(range && boundsOf(range)),
        group_by: dimension,
        limit: LIMITS.pageSize,
      };
      const first = await api.get<Insights>(PATH, { query, signal });
      const { from, to } = first;
      // A group whose count changes between two pages can be on both.
      const groups = new Map(first.data.map((group) => [group[dimension], group]));
      for (let cursor = first.next_cursor; cursor;) {
        const page = await api.get<Insights>(PATH, { query: { ...query, cursor }, signal });
        for (const group of page.data) groups.set(group[dimension], group);
        cursor = page.next_cursor;
      }
      return { ...first, data: [...groups.values()], dimension, filters: { ...filters, from, to } };
    },
    placeholderData: keepPreviousData,
    refetchInterval: REFRESH_MS,
    // New data replaces the bars' elements, which loses a click that has begun. Equal data must not be new.
    structuralSharing: true,
  });
}
