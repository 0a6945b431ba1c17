import { useQueries, useQueryClient, type UseQueryResult } from '@tanstack/react-query';
import { useEffect, useMemo } from 'react';
import {
  awaitsPerson,
  type Call,
  hasCallEnded,
  pendingApprovalsOf,
  pendingConnectionsOf,
  type Turn,
} from '#contracts';
import { api, path, useGet } from '../../../api';
import type { EventLog } from './event-log';

const WATCH_MS = 2000;
const QUERY_KIND = 'waited';

/**
 * No event tells that a call has stopped waiting for a person, nor that one inside a workflow has ended. So the turn is
 * watched, with one request for any number of calls, and these are read again only when something has happened.
 */
export function useCurrentCalls(log: EventLog, hasCaughtUp: boolean): EventLog {
  const client = useQueryClient();
  const waited = hasCaughtUp ? [...log.calls.values()].filter(({ status }) => awaitsPerson(status)) : [];
  const read = useQueries({
    queries: waited.map(({ id, status }) => ({
      queryKey: [path`/v1/calls/${id}`, QUERY_KIND, status],
      queryFn: ({ signal }) => api.get<Call>(path`/v1/calls/${id}`, { signal }),
    })),
    combine: callsIn,
  });

  const running = log.turns.findLast(({ turn }) => !turn.finished_at)?.turn;
  const isWatched = running && read.some(({ status }) => awaitsPerson(status));
  const turn = useGet<Turn>(isWatched ? path`/v1/turns/${running.id}` : undefined, {
    refetchInterval: WATCH_MS,
  });
  const waiting = turn.data?.calls
    .flatMap((call) => [...pendingApprovalsOf(call), ...pendingConnectionsOf(call)])
    .map(({ id, status }) => `${id} ${status}`)
    .join();
  useEffect(() => {
    void client.invalidateQueries({
      predicate: ({ queryKey: [, kind], state: { data } }) =>
        kind === QUERY_KIND && !(data && hasCallEnded((data as Call).status)),
    });
  }, [client, waiting, log.lastId]);

  return useMemo(
    () => ({ ...log, calls: new Map([...log.calls, ...read.map((call) => [call.id, call] as const)]) }),
    [log, read],
  );
}

function callsIn(results: UseQueryResult<Call>[]): Call[] {
  return results.flatMap(({ data }) => data ?? []);
}
