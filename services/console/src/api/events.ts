import { useEffect, useEffectEvent, useState } from 'react';
import { type RawEvent, readEvents } from '#sdk/http/event-reader';
import { connected, open, path, searchOf } from './client';
import { stayConnected } from './reconnect';
import { type Listener, listenOnSocket, NoSocketError } from './socket';

/** Stored events have an `id`. Live ones, such as `text.delta`, have none. */
export type StreamEvent = RawEvent;

export interface Connection {
  status: 'connecting' | 'open' | 'reconnecting' | 'failed';
  error?: unknown;
}

/** Gives each stored event once and in order, over any number of lost connections, while the component is shown. */
export function useConversationEvents(
  id: string | undefined,
  onEvent: (event: StreamEvent) => void,
): Connection {
  const [state, setState] = useState<{ id: string; connection: Connection }>();
  const deliver = useEffectEvent(onEvent);
  useEffect(() => {
    if (!id) return;
    const leaving = new AbortController();
    const { signal } = leaving;
    const report = (connection: Connection): void => void (signal.aborted || setState({ id, connection }));
    let after: number | undefined;
    const listener: Listener = {
      signal,
      onOpen: () => report({ status: 'open' }),
      onEvent(event) {
        after = event.id ?? after;
        if (!signal.aborted) deliver(event);
      },
    };
    stayConnected(
      () => listen(path`/v1/conversations/${id}`, after, listener),
      signal,
      () => report({ status: 'reconnecting' }),
    ).catch((error: unknown) => report({ status: 'failed', error }));
    return () => leaving.abort();
  }, [id]);
  return state && state.id === id ? state.connection : { status: 'connecting' };
}

/** Server-sent events take one of the browser's six connections, so they serve only where no socket opens. */
async function listen(conversation: string, after: number | undefined, listener: Listener): Promise<void> {
  try {
    return await listenOnSocket(`${conversation}/socket${searchOf({ after })}`, listener);
  } catch (error) {
    if (!(error instanceof NoSocketError)) throw error;
  }
  const { signal, onOpen, onEvent } = listener;
  const response = await open('GET', `${conversation}/events`, undefined, { query: { after }, signal });
  onOpen();
  for await (const event of readEvents(chunksOf(response, signal))) onEvent(event);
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
    reader.cancel().catch(() => undefined);
  }
}
