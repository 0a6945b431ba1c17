import { parseStoredJson } from '#json';
import { ToolbusError } from '#sdk/errors';
import type { RawEvent } from '#sdk/http/event-reader';
import { errorOfProblem, type Problem } from '#sdk/http/problem';
import { currentKey, dropRefusedKey } from '../session/key-store';

type Frame =
  | { type: 'ready' }
  | { type: 'event'; id?: number; event: string; data: RawEvent['data'] }
  | { type: 'error'; error: Problem };

export interface Listener {
  signal: AbortSignal;
  onOpen: () => void;
  onEvent: (event: RawEvent) => void;
}

/** The handshake failed, as it does in an outage, and behind a proxy that passes no WebSockets. */
export class NoSocketError extends ToolbusError {
  constructor() {
    super('no_connection', 'Toolbus does not answer. Check that it is running.');
  }
}

/** Resolves once the socket has closed. A browser allows six HTTP connections to an origin, but hundreds of these. */
export function listenOnSocket(path: string, { signal, onOpen, onEvent }: Listener): Promise<void> {
  const key = currentKey();
  const socket = new WebSocket(`${location.origin.replace(/^http/, 'ws')}${path}`, [
    'toolbus.v1',
    `bearer.${key}`,
  ]);
  let hasOpened = false;
  // Closing in the handshake would be logged as an error.
  const leave = (): void => void (hasOpened && socket.close());
  signal.addEventListener('abort', leave);
  return new Promise((resolve, reject) => {
    socket.onopen = () => {
      hasOpened = true;
      if (signal.aborted) leave();
    };
    socket.onmessage = ({ data }: MessageEvent<string>) => {
      const frame = parseStoredJson<Frame>(data);
      if (frame.type === 'ready') return onOpen();
      if (frame.type === 'event') return onEvent({ id: frame.id, name: frame.event, data: frame.data });
      if (frame.error.status === 401) dropRefusedKey(key);
      reject(errorOfProblem(frame.error));
    };
    socket.onclose = () => {
      signal.removeEventListener('abort', leave);
      if (hasOpened) resolve();
      else reject(new NoSocketError());
    };
  });
}
