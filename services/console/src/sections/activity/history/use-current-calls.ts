import { useQuery } from '@tanstack/react-query';
import { useEffect, useMemo } from 'react';
import { awaitsPerson, type Call, hasCallEnded, pendingApprovalsOf, pendingConnectionsOf } from '#contracts';
import { api, path, readAll, useOutdate } from '../../../api';
import type { EventLog } from './event-log';

const QUERY_KIND = 'waited';

/**
 * No event tells that a call has stopped waiting for a person, nor that one inside a workflow has ended. So the calls
 * that were last seen waiting are read, with one query for any number of them.
 */
export function useCurrentCalls(conversationId: string, log: EventLog, hasCaughtUp: boolean): EventLog {
  const waited = [...log.calls.values()].filter(({ status }) => awaitsPerson(status));
  const { data: read } = useQuery<Call[]>({
    queryKey: ['/v1/calls', QUERY_KIND, conversationId],
    queryFn: ({ client, queryKey, signal }) =>
      readCurrent(conversationId, waited, client.getQueryData(queryKey) ?? [], signal),
    enabled: ({ state }) => hasCaughtUp && waited.some(({ id }) => !endedAmong(state.data ?? [], id)),
  });

  const outdate = useOutdate();
  const statuses = waited.map(({ id, status }) => `${id} ${status}`).join();
  useEffect(() => outdate(({ queryKey }) => queryKey[1] === QUERY_KIND), [outdate, statuses]);

  return useMemo(() => {
    const stillWaited = (read ?? []).filter(
      ({ id }) => log.calls.has(id) && awaitsPerson(log.calls.get(id)!.status),
    );
    return { ...log, calls: new Map([...log.calls, ...stillWaited.map((call) => [call.id, call] as const)]) };
  }, [log, read]);
}

/** Only a call that is no longer open, or no longer waits inside a workflow, takes a request of its own. */
async function readCurrent(
  conversation_id: string,
  waited: Call[],
  earlier: Call[],
  signal: AbortSignal,
): Promise<Call[]> {
  const open = await readAll<Call>('/v1/calls', { conversation_id, ended: false }, signal);
  const listed = open.flatMap((call) => [call, ...pendingApprovalsOf(call), ...pendingConnectionsOf(call)]);
  return Promise.all(
    waited.map(
      async ({ id }) =>
        listed.find((call) => call.id === id) ??
        endedAmong(earlier, id) ??
        api.get<Call>(path`/v1/calls/${id}`, { signal }),
    ),
  );
}

function endedAmong(calls: Call[], id: string): Call | undefined {
  return calls.find((call) => call.id === id && hasCallEnded(call.status));
}
