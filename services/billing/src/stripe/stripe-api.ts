import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Config } from '#config';
import { Egress, retryAfterMs } from '#egress';
import { Lifecycle } from '#runtime';

const API_VERSION = '2025-04-30.basil';
const TIMEOUT_MS = 20_000;
const REPLY_BYTES = 1024 * 1024;
/** A reason is stored with its event, and listed. */
const MAX_REASON_CHARS = 2000;
const CACHE_MS = 60_000;

export interface Meter {
  id: string;
  event_name: string;
  default_aggregation: { formula: string };
  event_time_window: string | null;
  customer_mapping: { event_payload_key: string };
  value_settings: { event_payload_key: string };
}

interface List<Item> {
  data: Item[];
  has_more: boolean;
}

export class StripeError extends Error {
  constructor(
    message: string,
    /** Stripe may have carried the request out all the same. */
    readonly mayHaveSucceeded = false,
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }
}

/** The meter is missing or of the wrong kind, which only the operator can fix. */
export class UnusableMeter extends StripeError {}

/** The four requests that the export makes. Stripe's SDK would not say whether a failed one was ever sent. */
@Injectable()
export class StripeApi {
  private readonly meters = new LRUCache<string, Meter>({ max: 100, ttl: CACHE_MS });

  constructor(
    private readonly egress: Egress,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
  ) {}

  /** Stripe accepts an event for a missing meter, and drops it later. Another kind of meter would miscount it. */
  async summingMeter(eventName: string): Promise<Meter> {
    const meter = this.meters.get(eventName) ?? (await this.findMeter(eventName));
    if (meter.default_aggregation.formula === 'sum' && !meter.event_time_window) return meter;
    throw new UnusableMeter(`The meter for "${eventName}" must sum raw events.`);
  }

  /** An event for a missing customer is also accepted, and dropped later. */
  async requireCustomer(id: string): Promise<void> {
    const { deleted } = await this.request<{ deleted?: boolean }>('GET', `/v1/customers/${id}`, {});
    if (deleted) throw new StripeError(`The customer ${id} has been deleted.`);
  }

  async createEvent(
    meter: Meter,
    event: { id: string; stripe_customer_id: string; value: number },
    time: Date,
  ): Promise<void> {
    try {
      await this.request('POST', '/v1/billing/meter_events', {
        event_name: meter.event_name,
        identifier: event.id,
        timestamp: String(time.getTime() / 1000),
        [`payload[${meter.customer_mapping.event_payload_key}]`]: event.stripe_customer_id,
        [`payload[${meter.value_settings.event_payload_key}]`]: String(event.value),
      });
    } catch (error) {
      // Stripe gives a repeat no code of its own.
      if (!(error instanceof StripeError && error.message.includes('already exists with identifier')))
        throw error;
    }
  }

  /** The sum of a customer's events in the minute that starts then. */
  async totalInMinute(meter: Meter, customer: string, minute: Date): Promise<number> {
    const start = minute.getTime() / 1000;
    const query = { customer, start_time: String(start), end_time: String(start + 60) };
    const { data } = await this.request<List<{ aggregated_value: number }>>(
      'GET',
      `/v1/billing/meters/${meter.id}/event_summaries`,
      query,
    );
    return data.reduce((sum, summary) => sum + summary.aggregated_value, 0);
  }

  private async findMeter(eventName: string, after?: string): Promise<Meter> {
    const query = { status: 'active', limit: '100', ...(after && { starting_after: after }) };
    const { data, has_more } = await this.request<List<Meter>>('GET', '/v1/billing/meters', query);
    const meter = data.find(({ event_name }) => event_name === eventName);
    if (!meter && has_more) return this.findMeter(eventName, data.at(-1)?.id);
    if (!meter) throw new UnusableMeter(`Stripe has no active meter for the event name "${eventName}".`);
    this.meters.set(eventName, meter);
    return meter;
  }

  private async request<Reply>(
    method: 'GET' | 'POST',
    path: string,
    fields: Record<string, string>,
  ): Promise<Reply> {
    const { stripeUrl, stripeKey = '' } = this.config;
    const form = new URLSearchParams(fields).toString();
    const isPost = method === 'POST';
    const outcome = await this.egress.send({
      method,
      url: stripeUrl + path + (isPost || !form ? '' : `?${form}`),
      body: isPost ? form : undefined,
      headers: {
        authorization: `Bearer ${stripeKey}`,
        'stripe-version': API_VERSION,
        ...(isPost && { 'content-type': 'application/x-www-form-urlencoded' }),
      },
      timeoutMs: TIMEOUT_MS,
      maxBytes: REPLY_BYTES,
      followRedirects: false,
      signal: this.lifecycle.stopping,
    });
    if (outcome.type === 'failure') throw new StripeError(outcome.message, isPost && outcome.sent);
    const { status, headers } = outcome;
    const reply = jsonIn(outcome.text);
    if (status === 200 && reply) return reply as Reply;
    const reason = String(reply?.error?.message ?? 'The reply gives no reason.')
      .replaceAll(stripeKey, '[redacted]')
      .slice(0, MAX_REASON_CHARS);
    const isRefusal = status >= 400 && status < 500;
    throw new StripeError(
      `Stripe answered ${status}: ${reason}`,
      isPost && !isRefusal,
      retryAfterMs(headers['retry-after']),
    );
  }
}

function jsonIn(text: string): { error?: { message?: string } } | undefined {
  try {
    return JSON.parse(text) as object;
  } catch {
    return undefined;
  }
}
