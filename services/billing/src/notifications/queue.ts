import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import {
  type Attempt,
  derivedId,
  type PendingNotification,
  type Notification,
  type UsageEntry,
} from '#contracts';
import { Database, type Queryable, storedFormat } from '#database';
import { inMs, type Leased } from '../sending/leases';

export type NotificationEntry = Pick<UsageEntry, 'id' | 'tenant_id' | 'user' | 'occurred_at'> & {
  notice: PendingNotification;
};

export interface SubscriptionQueue {
  tenant_id: string;
  subscription_id: string;
}

export interface ClaimedNotification extends Leased {
  body: string;
  failures: number;
}

export interface AttemptOutcome {
  status: Notification['status'];
  attempt: Pick<Attempt, 'outcome' | 'http_status' | 'error'>;
  retryInMs?: number;
}

/** It is sent as it is stored, so its shape is public and it must stay at version 1, which has no `$format`. */
export const BODY_FORMAT = storedFormat<
  Pick<Notification, 'type' | 'timestamp' | 'data'> & { tenant_id: string }
>();
/** One item of `attempts`. SQL merges its outcome into it, which keeps any field that this release does not know. */
export const ATTEMPT_FORMAT = storedFormat<Partial<Omit<Attempt, 'number'>>>();

// A notification that is being erased shows in one table or the other, so a second delivery cannot slip between.
const ADD = `
  INSERT INTO notifications (id, tenant_id, user_id, subscription_id, type, created_at, body)
  SELECT * FROM json_to_recordset($1)
    AS given (id uuid, tenant_id uuid, user_id text, subscription_id uuid, type text, created_at timestamptz, body text)
  WHERE (SELECT true FROM erased_notifications erased WHERE erased.id = given.id) IS NULL
    AND (user_id IS NULL OR (SELECT true FROM notifications stored WHERE stored.id = given.id) IS NULL)
  ORDER BY id ON CONFLICT DO NOTHING`;

// It steps from one subscription to the next in the index, so one's long backlog costs the others nothing.
const FIRST_PENDING = `SELECT tenant_id, subscription_id, due_at FROM notifications WHERE status = 'pending'`;
const DUE_QUEUES = `
  WITH RECURSIVE queues AS (
    (${FIRST_PENDING} ORDER BY subscription_id, due_at LIMIT 1)
    UNION ALL
    SELECT following.* FROM queues, LATERAL (
      ${FIRST_PENDING} AND subscription_id > queues.subscription_id ORDER BY subscription_id, due_at LIMIT 1
    ) following
  )
  SELECT tenant_id, subscription_id FROM queues WHERE due_at <= now()`;

const due = (limit: string): string => `ANY (ARRAY(
  SELECT id FROM notifications WHERE subscription_id = $1 AND status = 'pending' AND due_at <= now()
  ORDER BY due_at LIMIT ${limit} FOR UPDATE SKIP LOCKED))`;

const CLAIM = `
  UPDATE notifications SET lease = gen_random_uuid(), due_at = ${inMs('$3')},
    attempts = attempts || $4::jsonb
  WHERE id = ${due('$2')}
  RETURNING id, lease, body, failures`;

const CANCEL = `
  UPDATE notifications SET status = 'cancelled', lease = NULL, finished_at = now() WHERE id = ${due('1000')}`;

const SETTLE = `
  UPDATE notifications SET status = $3::text, lease = NULL, due_at = coalesce(${inMs('$4')}, due_at),
    failures = failures + ($3 <> 'delivered')::int, finished_at = CASE WHEN $3 <> 'pending' THEN now() END,
    attempts = jsonb_set(attempts, '{-1}', (attempts -> -1) || $5::jsonb)
  WHERE id = $1 AND lease = $2`;

/** The notifications that have yet to be delivered. */
@Injectable()
export class NotificationQueue {
  constructor(
    private readonly database: Database,
    private readonly config: Config,
  ) {}

  /** Adds one notification for each subscription. An entry that comes again adds nothing. */
  async add(entries: NotificationEntry[], database: Queryable = this.database): Promise<void> {
    const rows = entries.flatMap(({ id, tenant_id, user, occurred_at, notice }) => {
      const { type, subscriptions, data } = notice;
      const body = BODY_FORMAT.write({ type, timestamp: occurred_at, tenant_id, data });
      const shared = { tenant_id, user_id: user, type, created_at: occurred_at, body };
      return subscriptions.map((each) => ({ ...shared, id: derivedId(id, each), subscription_id: each }));
    });
    await database.query(ADD, [JSON.stringify(rows)]);
  }

  dueQueues(): Promise<SubscriptionQueue[]> {
    return this.database.query<SubscriptionQueue>(DUE_QUEUES);
  }

  /** Leases due notifications, and records an attempt at each. */
  claim({ subscription_id }: SubscriptionQueue, limit: number): Promise<ClaimedNotification[]> {
    const attempt = ATTEMPT_FORMAT.write({ started_at: new Date().toISOString() });
    return this.database.query<ClaimedNotification>(CLAIM, [
      subscription_id,
      limit,
      this.config.leaseMs,
      attempt,
    ]);
  }

  async cancelDue({ subscription_id }: SubscriptionQueue): Promise<void> {
    await this.database.query(CANCEL, [subscription_id]);
  }

  async settle({ id, lease }: Leased, { status, attempt, retryInMs }: AttemptOutcome): Promise<void> {
    const ending = ATTEMPT_FORMAT.write({ ...attempt, finished_at: new Date().toISOString() });
    await this.database.query(SETTLE, [id, lease, status, retryInMs ?? null, ending]);
  }
}
