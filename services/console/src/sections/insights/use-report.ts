import { keepPreviousData, useInfiniteQuery, type UseInfiniteQueryResult } from '@tanstack/react-query';
import type { InsightDimension, Insights } from '#contracts';
import { api } from '../../api';
import type { FilterValues } from '../activity/work-filters';
import { boundsOf } from './ranges';
import type { View } from './use-view';

const PATH = '/v1/insights';
const GROUPS_AT_ONCE = 100;

/** Insights with what they were read for, so that a link stays true to its figure while others load. */
export interface Report extends Insights {
  dimension: InsightDimension;
  /** With the range that the server read. */
  filters: FilterValues;
}

export function useReport({
  dimension,
  range,
  filters,
  subject,
  sort,
}: View): UseInfiniteQueryResult<Report> {
  return useInfiniteQuery({
    queryKey: [PATH, dimension, range?.value, filters, subject.value, sort],
    async queryFn({ pageParam: cursor, signal }): Promise<Report> {
      const paging = { sort, sort_of: subject.value, limit: GROUPS_AT_ONCE, cursor };
      const query = { ...filters, ...(range && boundsOf(range)), group_by: dimension, ...paging };
      const page = await api.get<Insights>(PATH, { query, signal });
      return { ...page, dimension, filters: { ...filters, from: page.from, to: page.to } };
    },
    initialPageParam: '',
    getNextPageParam: (page) => page.next_cursor,
    select: joined,
    placeholderData: keepPreviousData,
  });
}

function joined({ pages }: { pages: Report[] }): Report {
  const first = pages[0]!;
  // A group whose figure changes between two pages can be on both.
  const groups = new Map(pages.flatMap(({ data }) => data).map((group) => [group[first.dimension], group]));
  return { ...first, data: [...groups.values()], next_cursor: pages.at(-1)!.next_cursor };
}
