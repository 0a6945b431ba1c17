import {
  notifyManager,
  useInfiniteQuery,
  useMutation,
  useQuery,
  useQueryClient,
} from '@tanstack/react-query';
import type { UseMutationResult, UseQueryOptions, UseQueryResult } from '@tanstack/react-query';
import { useState } from 'react';
import { LIMITS, type PageOf } from '#contracts';
import { stringifyJson } from '#json';
import { toast } from '../kit/toast';
import { api, isTemporary, type Query } from './client';
import { useLimitsChange } from './live/live-queries';
import { isRefusedByLimit, messageOf } from './problems';

interface ListOptions {
  query?: Query;
  /** Whether it is read again when it may have changed. Default: true. */
  live?: boolean;
}

type ReadOptions<T> = ListOptions & Pick<UseQueryOptions<T>, 'enabled' | 'staleTime' | 'placeholderData'>;

/** Reads one resource. Nothing is asked while `path` is undefined. */
export function useGet<T>(
  path: string | undefined,
  { query, live, ...options }: ReadOptions<T> = {},
): UseQueryResult<T> {
  return useQuery({
    queryKey: [path, 'one', query],
    meta: { live },
    queryFn: ({ signal }) => api.get<T>(path!, { query, signal }),
    enabled: path !== undefined,
    ...options,
  });
}

/** Reads every page of a list, as a picker needs. */
export function useAll<T>(
  path: string,
  { query, live, ...options }: ReadOptions<T[]> = {},
): UseQueryResult<T[]> {
  return useQuery({
    queryKey: [path, 'all', query],
    meta: { live },
    queryFn: ({ signal }) => readAll<T>(path, query, signal),
    ...options,
  });
}

export async function readAll<T>(path: string, query: Query | undefined, signal: AbortSignal): Promise<T[]> {
  const items: T[] = [];
  let cursor: string | null = null;
  do {
    const page: PageOf<T> = await readPage(path, query, cursor, signal);
    items.push(...page.data);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

/** A long list can use up the limit on requests, and would never end if it began again each time. */
async function readPage<T>(
  path: string,
  query: Query | undefined,
  cursor: string | null,
  signal: AbortSignal,
): Promise<PageOf<T>> {
  for (;;) {
    try {
      return await api.get(path, { query: { ...query, limit: LIMITS.pageSize, cursor }, signal });
    } catch (error) {
      const pauseMs = cursor && isTemporary(error) && error.code === 'rate_limited' && error.retryAfterMs;
      if (!pauseMs) throw error;
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
  }
}

export interface PagedList<T> {
  /** Undefined until the first page has come. */
  rows: T[] | undefined;
  error: Error | null;
  hasMore: boolean;
  isLoadingMore: boolean;
  loadMore(): void;
  refetch(): void;
}

/** Reads a list a page at a time, for `PagedTable`. */
export function usePages<T>(path: string, { query, live }: ListOptions = {}): PagedList<T> {
  const list = useInfiniteQuery({
    queryKey: [path, 'pages', query],
    meta: { live },
    queryFn: ({ pageParam, signal }) =>
      api.get<PageOf<T>>(path, { query: { ...query, cursor: pageParam }, signal }),
    initialPageParam: '',
    getNextPageParam: (page) => page.next_cursor,
  });
  return {
    rows: list.data?.pages.flatMap((page) => page.data),
    error: list.error,
    hasMore: list.hasNextPage,
    isLoadingMore: list.isFetchingNextPage,
    loadMore: () => void list.fetchNextPage(),
    refetch: () => void list.refetch(),
  };
}

interface ActionOptions<Result, Input> {
  /** Prefixes of the paths to read again afterwards. Default: all. */
  refresh?: string[];
  /** A toast for success. A function can say what the result shows, or nothing. */
  done?: string | ((result: Result, input: Input) => string | undefined);
  /** Set where the page shows `error` itself. Otherwise a failure is a toast. */
  inlineError?: boolean;
  onSuccess?: (result: Result, input: Input) => void;
}

/** A change. It stays pending until what the page shows has been read again, and is not started twice meanwhile. */
export function useAction<Result, Input = void>(
  perform: (input: Input) => Promise<Result>,
  { refresh = [''], done, inlineError, onSuccess }: ActionOptions<Result, Input> = {},
): UseMutationResult<Result, Error, Input> {
  const client = useQueryClient();
  const [pending] = useState(() => new Map<string, Promise<Result>>());
  const mutation = useMutation({
    mutationFn: perform,
    onSuccess: async (result, input) => {
      await client.invalidateQueries({
        predicate: ({ queryKey: [path] }) => refresh.some((prefix) => String(path).startsWith(prefix)),
      });
      // Components hear of what was read a tick later. Until then, a cleared draft would show the old value.
      await new Promise<void>((resolve) => notifyManager.schedule(resolve));
      const told = typeof done === 'function' ? done(result, input) : done;
      if (told) toast(told);
      onSuccess?.(result, input);
    },
    onError: (error) => {
      if (!inlineError) toast.error(messageOf(error));
    },
  });
  useLimitsChange(() => {
    if (isRefusedByLimit(mutation.error)) mutation.reset();
  });
  // `isPending` comes only with the next render, which a second press can overtake.
  const mutateAsync: typeof mutation.mutateAsync = (...given) => {
    const sameInput = stringifyJson([given[0]]);
    const running =
      pending.get(sameInput) ?? mutation.mutateAsync(...given).finally(() => pending.delete(sameInput));
    pending.set(sameInput, running);
    return running;
  };
  // The mutation's own `error` holds a failure.
  return {
    ...mutation,
    mutateAsync,
    mutate: (...given) => void mutateAsync(...given).catch(() => undefined),
  };
}
