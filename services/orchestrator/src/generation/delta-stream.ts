import type { Bus } from '#bus';
import { ConversationFeed, type PayloadOf } from '#contracts';
import type { Job } from './job';
import type { Lease } from './leases';

/** Passes a generation's text on as it comes. */
export class DeltaStream {
  text = '';
  /** Held back while the lease is in doubt, so that a process that was frozen cannot garble its successor's text. */
  unsent = '';
  private events: PayloadOf<typeof ConversationFeed>['events'] = [];

  constructor(
    private readonly bus: Bus,
    private readonly job: Job,
    private readonly lease: Lease,
    /** For text that clients are not to get as it comes. */
    private readonly isWithheld: boolean,
  ) {}

  /** All that clients have got, or will. */
  get streamed(): string {
    return this.isWithheld ? '' : this.text;
  }

  add(delta: string): void {
    const { generation, conversation, separator } = this.job;
    if (delta === '') return;
    const isFirst = this.text === '';
    this.text += delta;
    if (this.isWithheld) return;
    this.unsent += isFirst ? separator + delta : delta;
    if (!this.lease.isCertain || this.lease.signal.aborted) return;
    const data = { text: this.unsent };
    this.unsent = '';
    const event = {
      name: 'text.delta',
      turn_id: generation.turnId,
      data,
      after: conversation.lastEventId,
    } as const;
    // Deltas that were read together share a message.
    if (this.events.push(event) === 1) queueMicrotask(() => this.send());
  }

  private send(): void {
    this.bus.broadcast(ConversationFeed, this.job.conversation.id, { events: this.events });
    this.events = [];
  }
}
