import type { Socket } from 'node:net';
import type { WebSocket } from '@fastify/websocket';
import { LIMITS } from '#contracts';
import type { Budget, Reservation } from '../../memory/budget';
import { SMALL_MESSAGE_BYTES } from '../../memory/memory-budgets';

/** A client's ping or pong has a header of two bytes and a mask of four. */
const CONTROL_FRAME_BYTES = 6;

/** `ws` gathers a whole message before it tells of it. This stops reading a large one until there is room for it. */
export function limitPartialMessages(
  socket: WebSocket,
  connection: Socket,
  budget: Budget,
  holder: () => string,
): void {
  let partialBytes = 0;
  let waiting: AbortController | undefined;
  let reservation: Reservation | undefined;

  const reset = (): void => {
    if (waiting) socket.resume();
    waiting?.abort();
    reservation?.release();
    waiting = reservation = undefined;
    partialBytes = 0;
  };
  const reserve = async ({ signal }: AbortController): Promise<void> => {
    const granted = await budget.reserve(holder(), LIMITS.requestBytes, { signal }).catch(() => undefined);
    if (signal.aborted) return granted?.release();
    if (!granted) return socket.terminate();
    granted.onStall(() => socket.terminate());
    reservation = granted;
    waiting = undefined;
    socket.resume();
  };

  // The first listener runs before that of `ws`, and the second after it.
  connection.prependListener('data', (chunk: Buffer) => (partialBytes += chunk.length));
  connection.on('data', () => {
    if (partialBytes <= SMALL_MESSAGE_BYTES || reservation) return;
    socket.pause();
    if (!waiting) void reserve((waiting = new AbortController()));
  });
  for (const control of ['ping', 'pong']) {
    socket.on(control, (data: Buffer) => (partialBytes -= data.length + CONTROL_FRAME_BYTES));
  }
  socket.prependListener('message', reset).once('close', reset);
}
