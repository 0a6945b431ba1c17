import { useEffect, useMemo, useReducer, useState } from 'react';
import type { Conversation, Message } from '#contracts';
import { type Connection, path, useAll, useConversationEvents, useGet } from '../../../api';
import { CONNECTION_LOST, EMPTY_LOG, withEvent } from './event-log';
import { type Exchange, exchangesOf } from './exchanges';
import { useCurrentCalls } from './use-current-calls';

/** Events come in bursts, so refetches are debounced. */
const SETTLE_MS = 80;

export interface History {
  /** Undefined until the stored past has been read. */
  data: { conversation: Conversation; exchanges: Exchange[] } | undefined;
  error: unknown;
  connection: Connection;
  refetch(): void;
}

/** A conversation as it happens. Give the component that uses this the id as its key. */
export function useHistory(id: string): History {
  const [log, take] = useReducer(withEvent, EMPTY_LOG);
  const conversation = useGet<Conversation>(path`/v1/conversations/${id}`);
  const messages = useAll<Message>(path`/v1/conversations/${id}/messages`);
  const connection = useConversationEvents(conversation.data && id, take);

  useEffect(() => {
    if (connection.status === 'reconnecting') take(CONNECTION_LOST);
  }, [connection.status]);

  const { refetch: readConversation } = conversation;
  const { refetch: readMessages } = messages;
  // A query's first fetch cannot be restarted, so one that may be stale is followed by a refetch.
  const canReread = messages.data !== undefined && connection.status === 'open';
  useEffect(() => {
    if (!canReread) return;
    const timer = setTimeout(() => void Promise.all([readConversation(), readMessages()]), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [log.lastId, canReread, readConversation, readMessages]);

  const [hasCaughtUp, setCaughtUp] = useState(false);
  if (!hasCaughtUp && conversation.data && log.lastId >= conversation.data.last_event_id) setCaughtUp(true);

  const current = useCurrentCalls(log, hasCaughtUp);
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
    refetch: () => void Promise.all([readConversation(), readMessages()]),
  };
}
