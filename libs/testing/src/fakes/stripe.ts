import { randomUUID } from 'node:crypto';
import { type EndpointReply, type FakeEndpoint, fakeEndpoint, type RecordedRequest } from './endpoint';

const HOUR_MS = 3_600_000;
const EVENT_FIELDS = /^(event_name|identifier|timestamp|payload\[\w+\])$/;

export interface FakeMeter {
  event_name: string;
  formula?: 'sum' | 'count' | 'last';
  customerKey?: string;
  valueKey?: string;
}

interface CountedEvent {
  identifier: string;
  event_name: string;
  customer: string;
  value: number;
  /** In Unix seconds. */
  timestamp: number;
}

/** Runs while an event's request is open. A reply that it gives is sent in place of Stripe's own. */
type StripeHook = (event: CountedEvent) => EndpointReply | void | Promise<EndpointReply | void>;

export interface FakeStripe extends FakeEndpoint {
  key: string;
  customers: Set<string>;
  events: CountedEvent[];
  /** Requests refused because another for the same customer and meter was open. */
  overlaps: number;
  beforeCounting?: StripeHook;
  afterCounting?: StripeHook;
  total(customer: string, eventName: string): number;
  /** As if 24 hours had passed: a repeat is counted again. */
  forgetIdentifiers(): void;
}

function refusal(status: number, message: string, code?: string): EndpointReply {
  return { status, body: { error: { type: 'invalid_request_error', code, message } } };
}

function faultIn(form: URLSearchParams): EndpointReply | undefined {
  const unknown = [...form.keys()].find((field) => !EVENT_FIELDS.test(field));
  if (unknown) return refusal(400, `Received unknown parameter: ${unknown}`, 'parameter_unknown');
  if (!form.get('event_name'))
    return refusal(400, 'Missing required param: event_name.', 'parameter_missing');
  const timestamp = form.get('timestamp');
  if (timestamp === null) return undefined;
  if (!/^\d+$/.test(timestamp))
    return refusal(400, `Invalid integer: ${timestamp}`, 'parameter_invalid_integer');
  const ageMs = Date.now() - Number(timestamp) * 1000;
  const isInWindow = ageMs <= 35 * 24 * HOUR_MS && ageMs >= -5 * 60_000;
  return isInWindow ? undefined : refusal(400, 'The timestamp must be from 35 days back to 5 minutes ahead.');
}

/** Stripe's meters. Like them, it answers 200 to an event for an unknown meter or customer, and drops it. */
export async function fakeStripe(meters: FakeMeter[]): Promise<FakeStripe> {
  const identifiers = new Set<string>();
  const open = new Set<string>();
  const described = meters.map((meter, index) => ({
    id: `mtr_${index}`,
    object: 'billing.meter',
    status: 'active',
    event_name: meter.event_name,
    event_time_window: null,
    default_aggregation: { formula: meter.formula ?? 'sum' },
    customer_mapping: { type: 'by_id', event_payload_key: meter.customerKey ?? 'stripe_customer_id' },
    value_settings: { event_payload_key: meter.valueKey ?? 'value' },
  }));

  const total = (customer: string, eventName: string, from = 0, to = Infinity): number =>
    stripe.events
      .filter((event) => event.customer === customer && event.event_name === eventName)
      .filter(({ timestamp }) => timestamp >= from && timestamp < to)
      .reduce((sum, { value }) => sum + value, 0);

  const count = async (event: CountedEvent, isCountable: boolean): Promise<EndpointReply> => {
    const early = await stripe.beforeCounting?.(event);
    if (early) return early;
    if (identifiers.has(event.identifier)) {
      return refusal(400, `An event already exists with identifier ${event.identifier}.`);
    }
    identifiers.add(event.identifier);
    if (isCountable) stripe.events.push(event);
    return (await stripe.afterCounting?.(event)) ?? { body: { object: 'billing.meter_event', ...event } };
  };

  const createEvent = async ({ headers, text }: RecordedRequest): Promise<EndpointReply> => {
    if (headers['content-type'] !== 'application/x-www-form-urlencoded') return refusal(400, 'Send a form.');
    const form = new URLSearchParams(text);
    const fault = faultIn(form);
    if (fault) return fault;
    const event_name = form.get('event_name')!;
    const meter = described.find((each) => each.event_name === event_name);
    const customer = form.get(`payload[${meter?.customer_mapping.event_payload_key}]`) ?? '';
    const value = form.get(`payload[${meter?.value_settings.event_payload_key}]`) ?? '';
    const meterKey = `${customer} ${event_name}`;
    if (open.has(meterKey)) {
      stripe.overlaps++;
      return refusal(429, 'Another request for this customer and meter is in progress.', 'rate_limit');
    }
    open.add(meterKey);
    const identifier = form.get('identifier') ?? randomUUID();
    const timestamp = Number(form.get('timestamp') ?? Math.floor(Date.now() / 1000));
    const event = { identifier, event_name, customer, value: Number(value), timestamp };
    return count(event, stripe.customers.has(customer) && /^\d+$/.test(value)).finally(() =>
      open.delete(meterKey),
    );
  };

  const summarise = (meterId: string, query: URLSearchParams): EndpointReply => {
    const meter = described.find(({ id }) => id === meterId);
    if (!meter) return refusal(404, `No such meter: '${meterId}'`, 'resource_missing');
    const [from, to] = [Number(query.get('start_time') ?? NaN), Number(query.get('end_time') ?? NaN)];
    if (from % 60 !== 0 || to % 60 !== 0 || to <= from)
      return refusal(400, 'Times must be aligned with minutes.');
    const aggregated_value = total(query.get('customer') ?? '', meter.event_name, from, to);
    return { body: { object: 'list', data: [{ aggregated_value }], has_more: false } };
  };

  const endpoint = await fakeEndpoint((request) => {
    const { method, path, query, headers } = request;
    if (headers.authorization !== `Bearer ${stripe.key}`) return refusal(401, 'Invalid API Key provided.');
    const route = `${method} ${path}`;
    if (route === 'POST /v1/billing/meter_events') return createEvent(request);
    if (route === 'GET /v1/billing/meters') {
      // One a page, which a client must be ready for.
      const at = described.findIndex(({ id }) => id === query.get('starting_after')) + 1;
      return {
        body: { object: 'list', data: described.slice(at, at + 1), has_more: at + 1 < described.length },
      };
    }
    const meterId = /^GET \/v1\/billing\/meters\/(\w+)\/event_summaries$/.exec(route)?.[1];
    if (meterId) return summarise(meterId, query);
    const id = /^GET \/v1\/customers\/(\w+)$/.exec(route)?.[1];
    if (!id) return refusal(404, `Unrecognized request URL (${route}).`);
    return stripe.customers.has(id)
      ? { body: { id, object: 'customer' } }
      : refusal(404, `No such customer: '${id}'`, 'resource_missing');
  });
  const stripe: FakeStripe = {
    ...endpoint,
    key: `rk_fake_${randomUUID()}`,
    customers: new Set(),
    events: [],
    overlaps: 0,
    total,
    forgetIdentifiers: () => identifiers.clear(),
  };
  return stripe;
}
