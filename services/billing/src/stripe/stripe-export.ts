import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Bus } from '#bus';
import { Config } from '#config';
import { Database } from '#database';
import { Lifecycle, retryDuringOutage } from '#runtime';
import { Log } from '#telemetry';
import { accountPages } from '../sending/accounts';
import { Leases } from '../sending/leases';
import { createEvents } from './create-events';
import { EventSender } from './event-sender';
import { type ClaimedEvent, PendingEvents } from './pending-events';

const MAX_IN_FLIGHT = 8;

/** Keeps Stripe's meters in step with the ledger, where the operator has asked for that. */
@Injectable()
export class StripeExport implements OnModuleInit {
  constructor(
    private readonly pending: PendingEvents,
    private readonly sender: EventSender,
    private readonly leases: Leases,
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  onModuleInit(): void {
    const { stripeMeters, stripeIntervalMs, sweepMs } = this.config;
    if (!stripeMeters) return;
    const sending = this.lifecycle.every('send meter events', sweepMs, () => this.sendDue());
    this.lifecycle.every('create meter events', stripeIntervalMs, async () => {
      for await (const accounts of accountPages(this.bus, 'stripe_customer')) {
        await createEvents(this.database, accounts, stripeMeters);
        sending.wake();
      }
    });
  }

  private async sendDue(): Promise<boolean> {
    const events = await this.pending.claim(MAX_IN_FLIGHT);
    const sendings = events.map((event) =>
      this.leases.renewWhile('meter_events', event, () => this.send(event)),
    );
    for (const sending of sendings) this.lifecycle.track(sending);
    await Promise.allSettled(sendings);
    return events.length > 0;
  }

  private async send(event: ClaimedEvent): Promise<void> {
    const settlement = await this.sender.advance(event);
    await retryDuringOutage(this.lifecycle.stopping, () => this.pending.settle(event, settlement));
    this.bus.hint(event.tenant_id, 'usage');
    const fields = { id: event.id, tenant_id: event.tenant_id, reason: settlement.error };
    if (settlement.status === 'unknown')
      this.log.error(fields, 'A meter event needs the operator to resolve it');
    else if (settlement.error) this.log.warn(fields, 'A meter event will be tried again');
  }
}
