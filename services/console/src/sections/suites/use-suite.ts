import { useQuery } from '@tanstack/react-query';
import { etagOf, type Suite, type SuiteSummary } from '#contracts';
import { api, useAll } from '../../api';
import { resourceOf } from '../../definitions/kinds';
import { named } from '../../definitions/library';

interface SuiteQuery {
  /** Holds the suite, or nothing if none has this name. */
  data: Suite[] | undefined;
  error: unknown;
  refetch(): Promise<unknown>;
}

/** Reads the cases of one suite, which can be megabytes, and again only when it has a new version. */
export function useSuite(name: string): SuiteQuery {
  const summaries = useAll<SuiteSummary>('/v1/suite-summaries');
  const summary = named(summaries.data ?? [], name);
  const suite = useQuery({
    queryKey: ['suite', name, summary && etagOf(summary)],
    queryFn: async ({ signal }) =>
      summary ? [await api.get<Suite>(resourceOf('suite', name), { signal })] : [],
    enabled: summaries.data !== undefined,
    staleTime: Infinity,
    // The editor must stay open between two versions, but not show another suite's absence.
    placeholderData: (previous, query) => (query?.queryKey[1] === name ? previous : undefined),
  });
  return {
    data: suite.data,
    error: summaries.error ?? suite.error,
    refetch: () => (summaries.data ? suite : summaries).refetch(),
  };
}
