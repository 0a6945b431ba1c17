import { useEffect, useEffectEvent, useState } from 'react';
import { type RawEvent, readEvents } from '#sdk/http/event-reader';
import { connected, open, path, searchOf } from './client';
import { stayConnected } from './reconnect';
import { type Listener, listenOnSocket, NoSocketError } from './socket';

/** Stored events have an `id`. Live ones, such as `text.delta`, have none. */
export interface StreamEvent extends RawEvent {
  /** It happened while the page was not listening, so the live events around it are lost. */
  isReplayed: boolean;
}

/** Nothing marks the end of a replay, which comes at once. */
const REPLAY_MS = 500;

export interface Connection {
  status: 'connecting' | 'open' | 'reconnecting' | 'failed';
  error?: unknown;
}

/**
 * Gives each stored event once and in order, over any number of lost connections, while the component is shown.
 * `lastStoredId` is the newest that is known to exist.
 */
export function useConversationEvents(
  id: string | undefined,
  onEvent: (event: StreamEvent) => void,
  lastStoredId = 0,
): Connection {
  const [state, setState] = useState<{ id: string; connection: Connection }>();
  const deliver = useEffectEvent(onEvent);
  const readLastStoredId = useEffectEvent(() => lastStoredId);
  useEffect(() => {
    if (!id) return;
    const leaving = new AbortController();
    const { signal } = leaving;
    const report = (connection: Connection): void => void (signal.aborted || setState({ id, connection }));
    let after: number | undefined;
    const pastId = readLastStoredId();
    let wasLost = false;
    let replayEndsAt = 0;
    const listener: Listener = {
      signal,
      onOpen() {
        if (wasLost) replayEndsAt = Date.now() + REPLAY_MS;
        report({ status: 'open' });
      },
      onEvent(event) {
        after = event.id ?? after;
        const isReplayed = event.id !== undefined && (event.id <= pastId || Date.now() < replayEndsAt);
        if (!signal.aborted) deliver({ ...event, isReplayed });
      },
    };
    stayConnected(
      () => listen(path`/v1/conversations/${id}`, after, listener),
      signal,
      () => {
        wasLost = true;
        report({ status: 'reconnecting' });
      },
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
