import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import type { MeterEvent } from '#contracts';
import { Database } from '#database';
import { inMs, type Leased } from '../sending/leases';

export interface ClaimedEvent
  extends Leased, Pick<MeterEvent, 'tenant_id' | 'month' | 'value' | 'stripe_customer_id' | 'event_name'> {
  failures: number;
  /** That of its timestamp, once it has one. */
  minute: Date;
  /** How long ago Stripe may first and last have taken it. Null if it certainly has not. */
  doubt_age_ms: number | null;
  try_age_ms: number | null;
}

export interface Settlement {
  status: MeterEvent['status'];
  error?: string;
  retryInMs?: number;
  /** Stripe certainly has no copy. */
  unsent?: boolean;
}

const ageOf = (column: string): string => `extract(epoch FROM now() - ${column})::float8 * 1000`;

// Stripe takes one call at a time for a customer's meter, so only the oldest event of each can be claimed.
const CLAIM = `
  UPDATE meter_events SET lease = gen_random_uuid(), due_at = ${inMs('$2')}
  WHERE id = ANY (ARRAY(
    SELECT id FROM meter_events event
    WHERE status = 'pending' AND due_at <= now() AND NOT EXISTS (
      SELECT FROM meter_events other
      WHERE (other.stripe_customer_id, other.event_name) = (event.stripe_customer_id, event.event_name)
        AND other.status = 'pending' AND other.id <> event.id
        AND ((other.created_at, other.id) < (event.created_at, event.id) OR (other.lease IS NOT NULL AND other.due_at > now()))
    )
    ORDER BY due_at LIMIT $1 FOR UPDATE SKIP LOCKED))
  RETURNING id, lease, tenant_id, month, value, stripe_customer_id, event_name, failures,
    date_trunc('minute', stamped_at) AS minute,
    ${ageOf('in_doubt_since')} AS doubt_age_ms, ${ageOf('tried_at')} AS try_age_ms`;

// An event that Stripe may have keeps its timestamp, by which it can be looked for there.
const BEGIN = `
  UPDATE meter_events SET tried_at = now(), in_doubt_since = coalesce(in_doubt_since, now()),
    stamped_at = coalesce(stamped_at, $3)
  WHERE id = $1 AND lease = $2 RETURNING stamped_at`;

const SETTLE = `
  UPDATE meter_events SET status = $3, error = $4::text, failures = failures + ($4 IS NOT NULL)::int,
    lease = NULL, due_at = ${inMs('$5')},
    in_doubt_since = CASE WHEN NOT $6 THEN in_doubt_since END, stamped_at = CASE WHEN NOT $6 THEN stamped_at END
  WHERE id = $1 AND lease = $2`;

const OTHERS_IN_MINUTE = `
  SELECT coalesce(sum(value), 0)::float8 AS total, coalesce(bool_and(status = 'sent'), true) AS certain
  FROM meter_events
  WHERE id <> $1 AND stripe_customer_id = $2 AND event_name = $3
    AND stamped_at >= $4::timestamptz AND stamped_at < $4::timestamptz + interval '1 minute'`;

/** The meter events that Stripe is not known to have. */
@Injectable()
export class PendingEvents {
  constructor(
    private readonly database: Database,
    private readonly config: Config,
  ) {}

  claim(limit: number): Promise<ClaimedEvent[]> {
    return this.database.query<ClaimedEvent>(CLAIM, [limit, this.config.leaseMs]);
  }

  /** Records that a request is about to go out, and gives its timestamp. Gives nothing if the lease is lost. */
  async beginSending({ id, lease }: Leased, time: Date): Promise<Date | undefined> {
    const [row] = await this.database.query<{ stamped_at: Date }>(BEGIN, [id, lease, time]);
    return row?.stamped_at;
  }

  async settle(
    { id, lease }: Leased,
    { status, error, retryInMs = 0, unsent = false }: Settlement,
  ): Promise<void> {
    await this.database.query(SETTLE, [id, lease, status, error ?? null, retryInMs, unsent]);
  }

  /** What Stripe should hold for the event's minute without it, unless another event there is in doubt too. */
  async othersInMinute({
    id,
    stripe_customer_id,
    event_name,
    minute,
  }: ClaimedEvent): Promise<number | undefined> {
    const [others] = await this.database.query<{ total: number; certain: boolean }>(OTHERS_IN_MINUTE, [
      id,
      stripe_customer_id,
      event_name,
      minute,
    ]);
    return others?.certain ? others.total : undefined;
  }
}
