import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Config } from '#config';
import { notFound } from '#contracts';
import type { Attempt, ListNotifications, Notification, PageOf, PayloadOf } from '#contracts';
import { Database } from '#database';
import { Lifecycle } from '#runtime';
import { newestFirst } from '../sending/newest-first';
import { ATTEMPT_FORMAT, BODY_FORMAT } from './queue';

const EXPIRY_BATCH = 1000;

interface NotificationRow extends Pick<Notification, 'id' | 'subscription_id' | 'status'> {
  body: string;
  attempts: string[];
  lease: string | null;
  created_at: Date;
  due_at: Date;
  finished_at: Date | null;
}

const COLUMNS = `id, subscription_id, status, body, lease, created_at, due_at, finished_at,
  ARRAY(SELECT jsonb_array_elements_text(attempts)) AS attempts`;

const LIST = `
  SELECT ${COLUMNS} FROM notifications
  WHERE tenant_id = $1 AND ($2::uuid IS NULL OR subscription_id = $2) AND ($3::text IS NULL OR type = $3)
    AND ($4::text IS NULL OR status = $4) AND (created_at, id) < ($5::timestamptz, $6::uuid)
  ORDER BY created_at DESC, id DESC LIMIT $7`;

const REOPEN = `
  UPDATE notifications SET status = 'pending', failures = 0, finished_at = NULL,
    due_at = CASE WHEN lease IS NULL THEN now() ELSE due_at END
  WHERE tenant_id = $1 AND id = $2`;

const EXPIRE = `
  DELETE FROM notifications WHERE id = ANY (ARRAY(
    SELECT id FROM notifications WHERE finished_at < now() - $1::int * interval '1 day'
    LIMIT ${EXPIRY_BATCH} FOR UPDATE SKIP LOCKED))
  RETURNING id`;

/** Notifications as their tenant sees them, for as long as they are kept. */
@Injectable()
export class NotificationHistory implements OnModuleInit {
  constructor(
    private readonly database: Database,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
  ) {}

  onModuleInit(): void {
    const { retentionDays, sweepMs } = this.config;
    if (retentionDays === undefined) return;
    this.lifecycle.every('expire notifications', 10 * sweepMs, async () => {
      return (await this.database.query(EXPIRE, [retentionDays])).length === EXPIRY_BATCH;
    });
  }

  list({ caller, query }: PayloadOf<typeof ListNotifications>): Promise<PageOf<Notification>> {
    const filters = [caller.tenant_id, query.subscription_id, query.type, query.status];
    return newestFirst(
      query,
      (...page) => this.database.query<NotificationRow>(LIST, [...filters, ...page]),
      notificationOf,
    );
  }

  async get(tenantId: string, id: string): Promise<Notification> {
    const [row] = await this.database.query<NotificationRow>(
      `SELECT ${COLUMNS} FROM notifications WHERE tenant_id = $1 AND id = $2`,
      [tenantId, id],
    );
    if (!row) throw notFound('notification', id);
    return notificationOf(row);
  }

  async reopen(tenantId: string, id: string): Promise<void> {
    await this.database.query(REOPEN, [tenantId, id]);
  }
}

function notificationOf(row: NotificationRow): Notification {
  const { id, subscription_id, status, lease } = row;
  const { type, timestamp, data } = BODY_FORMAT.read(row.body);
  const attempts = row.attempts.map((text, index) => {
    const attempt = ATTEMPT_FORMAT.read(text) as Omit<Attempt, 'number'>;
    // Any other without an outcome was being made by a process that died.
    const isRunning = lease !== null && index === row.attempts.length - 1;
    return { number: index + 1, ...attempt, outcome: attempt.outcome ?? (isRunning ? undefined : 'unknown') };
  });
  const next_attempt_at = status === 'pending' && !lease ? row.due_at.toISOString() : undefined;
  const finished_at = row.finished_at?.toISOString();
  return { id, subscription_id, type, timestamp, data, status, attempts, next_attempt_at, finished_at };
}
