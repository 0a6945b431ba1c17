import { useEffect, useEffectEvent, useState } from 'react';
import { type RawEvent, readEvents } from '#sdk/http/event-reader';
import { connected, isTemporary, open, path } from './client';

/** Stored events have an `id`. Live ones, such as `text.delta`, have none. */
export type StreamEvent = RawEvent;

export interface Connection {
  status: 'connecting' | 'open' | 'reconnecting' | 'failed';
  error?: unknown;
}

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;

interface Following {
  signal: AbortSignal;
  after?: number;
  onConnection?: (connection: Connection) => void;
}

/** Gives each stored event once and in order, over any number of lost connections. */
async function* followConversation(
  id: string,
  { signal, after, onConnection }: Following,
): AsyncGenerator<StreamEvent> {
  let pauseMs = FIRST_PAUSE_MS;
  while (!signal.aborted) {
    try {
      const response = await open('GET', path`/v1/conversations/${id}/events`, undefined, {
        query: { after },
        signal,
      });
      onConnection?.({ status: 'open' });
      for await (const event of readEvents(chunksOf(response, signal))) {
        pauseMs = FIRST_PAUSE_MS;
        after = event.id ?? after;
        yield event;
      }
    } catch (error) {
      if (signal.aborted) return;
      if (!isTemporary(error)) throw error;
      pauseMs = Math.max(pauseMs, error.retryAfterMs ?? 0);
    }
    onConnection?.({ status: 'reconnecting' });
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
    pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS);
  }
}

/** Follows a conversation, from its start or from `after`, for as long as the component is shown. */
export function useConversationEvents(
  id: string | undefined,
  onEvent: (event: StreamEvent) => void,
  after?: number,
): Connection {
  const [state, setState] = useState<{ id: string; connection: Connection }>();
  const deliver = useEffectEvent(onEvent);
  const start = useEffectEvent(() => after);
  useEffect(() => {
    if (!id) return;
    const leaving = new AbortController();
    const { signal } = leaving;
    const onConnection = (connection: Connection): void => setState({ id, connection });
    const follow = async (): Promise<void> => {
      for await (const event of followConversation(id, { signal, after: start(), onConnection })) {
        if (!signal.aborted) deliver(event);
      }
    };
    follow().catch((error: unknown) => onConnection({ status: 'failed', error }));
    return () => leaving.abort();
  }, [id]);
  return state && state.id === id ? state.connection : { status: 'connecting' };
}

async function* chunksOf(response: Response, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  const reader = response.body!.getReader();
  try {
    for (;;) {
      const { done, value } = await connected(reader.read(), signal);
      if (done) return;
      yield value;
    }
  } finally {
    // A browser has only six connections for one origin.
    reader.cancel().catch(() => undefined);
  }
}
