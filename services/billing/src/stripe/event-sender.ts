import { Injectable } from '@nestjs/common';
import { boundsOf } from '../reports/calendar';
import { type ClaimedEvent, PendingEvents, type Settlement } from './pending-events';
import { type Meter, StripeApi, StripeError, UnusableMeter } from './stripe-api';

const HOUR_MS = 3_600_000;
/** Stripe knows an identifier for at least 24 hours. After that, a repeat could be billed twice. */
const REPEATABLE_MS = 23 * HOUR_MS;
/** Stripe adds events up some time after it takes them. */
const SUMMARY_LAG_MS = HOUR_MS;
const MAX_PAUSE_MS = 10 * 60_000;

/** Sends one meter event, or finds out whether Stripe has it. It never sends where that could count it twice. */
@Injectable()
export class EventSender {
  constructor(
    private readonly stripe: StripeApi,
    private readonly pending: PendingEvents,
  ) {}

  async advance(event: ClaimedEvent): Promise<Settlement> {
    const isRepeatable = (event.doubt_age_ms ?? 0) < REPEATABLE_MS;
    try {
      const meter = await this.stripe.summingMeter(event.event_name);
      if (!isRepeatable) return await this.lookUp(event, meter);
      await this.stripe.requireCustomer(event.stripe_customer_id);
      const time = await this.pending.beginSending(event, eventTimeOf(event.month, Date.now()));
      if (!time) return { status: 'pending' };
      await this.stripe.createEvent(meter, event, time);
      return { status: 'sent' };
    } catch (error) {
      if (!(error instanceof StripeError)) throw error;
      // An event that Stripe may have cannot move to another meter, so it would hold back its month's usage for ever.
      if (error instanceof UnusableMeter && !isRepeatable) return { status: 'unknown', error: error.message };
      const pauseMs = Math.max(1000 * 2 ** event.failures * (0.5 + Math.random() / 2), error.retryAfterMs);
      const unsent = event.doubt_age_ms === null && !error.mayHaveSucceeded;
      return {
        status: 'pending',
        error: error.message,
        retryInMs: Math.min(pauseMs, MAX_PAUSE_MS),
        unsent,
      };
    }
  }

  /** Stripe cannot be asked for one event, only for the total of its minute. */
  private async lookUp(event: ClaimedEvent, meter: Meter): Promise<Settlement> {
    const waitMs = SUMMARY_LAG_MS - (event.try_age_ms ?? 0);
    if (waitMs > 0) return { status: 'pending', retryInMs: waitMs };
    const total = await this.stripe.totalInMinute(meter, event.stripe_customer_id, event.minute);
    const others = await this.pending.othersInMinute(event);
    if (total === others) return { status: 'pending', unsent: true };
    if (total - event.value === others) return { status: 'sent' };
    const error = `Stripe's total of ${total} for that minute does not show whether it has this event.`;
    return { status: 'unknown', error };
  }
}

/** By default Stripe keeps an invoice open for an hour after its period. */
const GRACE_MS = 45 * 60_000;

/**
 * The timestamp for usage of `month` that is sent now. Usage that comes too late for its month's invoice is dated
 * now: at its own time it would be on no invoice, and after 35 days Stripe would refuse it.
 */
export function eventTimeOf(month: string, now: number): Date {
  const { end } = boundsOf(month);
  return new Date(now >= end && now < end + GRACE_MS ? end - 1000 : now - (now % 1000));
}
