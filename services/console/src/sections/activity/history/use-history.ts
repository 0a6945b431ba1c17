import { useEffect, useMemo, useReducer, useRef, useState } from 'react';
import type { Conversation, Message } from '#contracts';
import { type Connection, path, useAll, useConversationEvents, useGet, useOutdate } from '../../../api';
import { CONNECTION_LOST, EMPTY_LOG, withEvent } from './event-log';
import { type Exchange, exchangesOf } from './exchanges';
import { useCurrentCalls } from './use-current-calls';

export interface History {
  /** Undefined until the stored past has been read. */
  data: { conversation: Conversation; exchanges: Exchange[] } | undefined;
  error: unknown;
  connection: Connection;
  refetch(): void;
}

/** A conversation as it happens. Give the component that uses this the id as its key. */
export function useHistory(id: string): History {
  const address = path`/v1/conversations/${id}`;
  const [log, take] = useReducer(withEvent, EMPTY_LOG);
  const conversation = useGet<Conversation>(address);
  const { last_event_id: lastStoredId, updated_at: version } = conversation.data ?? {};
  // Messages can be many, so they follow the conversation and not every hint.
  const messages = useAll<Message>(`${address}/messages`, { enabled: version !== undefined, live: false });
  const connection = useConversationEvents(conversation.data && id, take, lastStoredId);

  useEffect(() => {
    if (connection.status === 'reconnecting') take(CONNECTION_LOST);
  }, [connection.status]);

  const outdate = useOutdate();
  useEffect(() => {
    if (log.lastId > (lastStoredId ?? Infinity)) outdate(({ queryKey }) => queryKey[0] === address);
  }, [outdate, address, log.lastId, lastStoredId]);

  const stamp = version && `${version} ${lastStoredId}`;
  const readAt = useRef(stamp);
  useEffect(() => {
    if (readAt.current && readAt.current !== stamp)
      outdate(({ queryKey }) => queryKey[0] === `${address}/messages`);
    readAt.current = stamp;
  }, [outdate, address, stamp]);

  const [hasCaughtUp, setCaughtUp] = useState(false);
  if (!hasCaughtUp && log.lastId >= (lastStoredId ?? Infinity)) setCaughtUp(true);

  const current = useCurrentCalls(id, log, hasCaughtUp);
  const exchanges = useMemo(
    () => messages.data && exchangesOf(current, messages.data),
    [current, messages.data],
  );
  return {
    data:
      hasCaughtUp && conversation.data && exchanges
        ? { conversation: conversation.data, exchanges }
        : undefined,
    error: conversation.error ?? messages.error ?? connection.error,
    connection,
    refetch: () => void Promise.all([conversation.refetch(), messages.refetch()]),
  };
}
