import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Bus } from '#bus';
import { Config } from '#config';
import { type Receiver, ReportReceiverGone, RevealReceiver } from '#contracts';
import { Egress, signatureHeaders } from '#egress';
import { Lifecycle, retryDuringOutage } from '#runtime';
import { Leases } from '../sending/leases';
import { GONE, outcomeOf } from './attempt-outcome';
import { NotificationQueue } from './queue';
import type { ClaimedNotification, NotificationEntry, SubscriptionQueue } from './queue';

const TIMEOUT_MS = 15_000;
const REPLY_BYTES = 4096;
/** For each subscription. There is no shared limit, so a receiver that hangs holds up no other. */
const MAX_IN_FLIGHT = 16;

/** Delivers notifications, at least once. */
@Injectable()
export class NotificationSender implements OnModuleInit {
  private readonly inFlight = new Map<string, number>();
  private job?: { wake(): void };

  constructor(
    private readonly queue: NotificationQueue,
    private readonly leases: Leases,
    private readonly egress: Egress,
    private readonly bus: Bus,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
  ) {}

  onModuleInit(): void {
    this.job = this.lifecycle.every('send notifications', this.config.sweepMs, () => this.sendDue());
  }

  async accept(entries: NotificationEntry[]): Promise<void> {
    await this.queue.add(entries);
    for (const { tenant_id } of entries) this.bus.hint(tenant_id, 'notifications');
    this.wake();
  }

  wake(): void {
    this.job?.wake();
  }

  private async sendDue(): Promise<void> {
    // Only the claims are waited for, never a receiver.
    const served = await Promise.allSettled(
      (await this.queue.dueQueues()).map((subscription) => this.sendDueOf(subscription)),
    );
    const failed = served.find((result) => result.status === 'rejected');
    if (failed) throw failed.reason;
  }

  private async sendDueOf(subscription: SubscriptionQueue): Promise<void> {
    const { tenant_id, subscription_id: id } = subscription;
    const free = MAX_IN_FLIGHT - (this.inFlight.get(id) ?? 0);
    if (free === 0) return;
    const { receiver } = await this.bus.request(RevealReceiver, { tenant_id, id });
    if (!receiver) {
      await this.queue.cancelDue(subscription);
      return this.bus.hint(tenant_id, 'notifications');
    }
    for (const claimed of await this.queue.claim(subscription, free)) {
      this.addInFlight(id, 1);
      const sending = this.leases.renewWhile('notifications', claimed, () =>
        this.send(subscription, receiver, claimed),
      );
      this.lifecycle.track(
        sending.finally(() => {
          this.addInFlight(id, -1);
          this.wake();
        }),
      );
    }
  }

  private async send(
    subscription: SubscriptionQueue,
    { url, secret }: Receiver,
    claimed: ClaimedNotification,
  ): Promise<void> {
    const { id, body, failures } = claimed;
    const { stopping } = this.lifecycle;
    const outcome = await this.egress.send({
      url,
      method: 'POST',
      headers: { 'content-type': 'application/json', ...signatureHeaders(secret, id, body) },
      body,
      timeoutMs: TIMEOUT_MS,
      maxBytes: REPLY_BYTES,
      // Most redirects turn a POST into a GET, whose 200 would pass for a delivery.
      followRedirects: false,
      signal: stopping,
    });
    // Cut short by shutdown, which is not the receiver's failure. The lease runs out, as after a crash.
    if (outcome.type === 'failure' && stopping.aborted) return;
    await retryDuringOutage(stopping, async () => {
      if (outcome.type === 'reply' && outcome.status === GONE) {
        await this.bus.request(ReportReceiverGone, {
          tenant_id: subscription.tenant_id,
          id: subscription.subscription_id,
          url,
        });
        this.bus.hint(subscription.tenant_id, 'definitions');
      }
      await this.queue.settle(claimed, outcomeOf(outcome, failures));
    });
    this.bus.hint(subscription.tenant_id, 'notifications');
  }

  private addInFlight(id: string, count: number): void {
    const taken = (this.inFlight.get(id) ?? 0) + count;
    if (taken === 0) this.inFlight.delete(id);
    else this.inFlight.set(id, taken);
  }
}
