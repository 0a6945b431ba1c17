import { EventEmitter, once } from 'node:events';
import type { Call, Turn } from '#contracts';
import type { ServerEvent } from '../client/api';

/** The finished turns and waiting calls that a conversation's events have reported so far. */
export class ConversationProgress {
  readonly finished = new Map<string, Turn>();
  readonly awaiting = new Map<string, Call>();
  readonly unconnected = new Set<string>();
  isOpen = false;
  hasEnded = false;

  private readonly changes = new EventEmitter();
  private failure?: unknown;

  constructor(
    follow: (onOpen: () => void) => AsyncIterable<ServerEvent>,
    show: (event: ServerEvent) => void,
  ) {
    const events = follow(() => {
      this.isOpen = true;
      this.changes.emit('change');
    });
    this.read(events, show).catch((error: unknown) => {
      this.failure = error;
      this.changes.emit('change');
    });
  }

  /** Rejects if the stream fails first. */
  async until(holds: () => boolean): Promise<void> {
    while (!holds()) {
      if (this.failure) throw this.failure;
      await once(this.changes, 'change');
    }
  }

  private async read(events: AsyncIterable<ServerEvent>, show: (event: ServerEvent) => void): Promise<void> {
    for await (const event of events) {
      show(event);
      const { name, data } = event;
      const id = data.id as string;
      if (name === 'turn.finished') this.finished.set(id, data as unknown as Turn);
      else if (name === 'call.awaiting_approval') this.awaiting.set(id, data as unknown as Call);
      else if (name.startsWith('call.')) this.awaiting.delete(id);
      else if (name === 'conversation.ended') this.hasEnded = true;
      if (name === 'call.awaiting_connection') this.unconnected.add(id);
      else if (name.startsWith('call.')) this.unconnected.delete(id);
      this.changes.emit('change');
    }
  }
}
