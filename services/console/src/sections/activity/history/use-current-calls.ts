import { type Query, useQueries, useQueryClient, type UseQueryResult } from '@tanstack/react-query';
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
/** Events come in bursts, which need only one round of reads. */
const SETTLE_MS = 150;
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

  const current = useMemo(
    () => ({ ...log, calls: new Map([...log.calls, ...read.map((call) => [call.id, call] as const)]) }),
    [log, read],
  );

  const running = log.turns.findLast(({ turn }) => !turn.finished_at)?.turn;
  const isWatched = running && waited.some(({ id }) => awaitsPerson(current.calls.get(id)!.status));
  const turn = useGet<Turn>(isWatched ? path`/v1/turns/${running.id}` : undefined, {
    refetchInterval: WATCH_MS,
  });
  const waiting = turn.data?.calls
    .flatMap((call) => [...pendingApprovalsOf(call), ...pendingConnectionsOf(call)])
    .map(({ id, status }) => `${id} ${status}`)
    .join();
  // A query's first fetch cannot be restarted, so one that has just come is read again too.
  useEffect(() => {
    const timer = setTimeout(() => void client.invalidateQueries({ predicate: mayHaveChanged }), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [client, waiting, log.lastId, read.length]);

  return current;
}

function mayHaveChanged({ queryKey: [, kind], state: { data } }: Query): boolean {
  return kind === QUERY_KIND && !(data && hasCallEnded((data as Call).status));
}

function callsIn(results: UseQueryResult<Call>[]): Call[] {
  return results.flatMap(({ data }) => data ?? []);
}
