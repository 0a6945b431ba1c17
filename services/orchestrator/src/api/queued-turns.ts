import type { QueuedTurnSummary } from '#contracts';
import { bytesOf } from '../machine/payloads';
import type { Conversation } from '../machine/state';
import { clientMessage, messageView } from '../messages/history-message';

/** A queue may hold 32 MiB, which no read of its conversation should carry. */
const SHOWN_BYTES = 64 * 1024;

/** The clients' turns that wait, whose messages are not in the history yet. Undefined if there is none. */
export async function queuedTurnsOf({
  state,
  payloads,
}: Conversation): Promise<QueuedTurnSummary[] | undefined> {
  const waiting = state.queue.filter(({ type }) => type === 'message');
  if (waiting.length === 0) return undefined;
  return Promise.all(
    waiting.map(async ({ id, input, createdAt }) => {
      if (!input) return { id };
      if (bytesOf(input) > SHOWN_BYTES) return { id, message_omitted: true };
      const message = clientMessage('user', await payloads.read(input));
      return { id, message: messageView({ ...message, turnId: id, createdAt }) };
    }),
  );
}
