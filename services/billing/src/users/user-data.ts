import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { PayloadOf, USER_DATA } from '#contracts';
import { Database } from '#database';
import { Lifecycle } from '#runtime';

const BATCH_ROWS = 5000;

// The ids that have a prefix follow each other, so the limit comes first and the others are dropped afterwards.
const LIST_USERS = `
  SELECT user_id FROM (
    SELECT DISTINCT user_id FROM user_monthly_totals
    WHERE tenant_id = $1 AND user_id >= $2 AND user_id > $3 ORDER BY user_id LIMIT $4
  ) following
  WHERE starts_with(user_id, $2) ORDER BY user_id`;

/** Deletes a batch of the rows that match, and gives how many it found. */
const deleteBatch = (table: string, condition: string): string => `
  WITH batch AS (SELECT ctid FROM ${table} WHERE ${condition} LIMIT ${BATCH_ROWS} FOR UPDATE),
    deleted AS (DELETE FROM ${table} WHERE ctid = ANY (ARRAY(TABLE batch)))
  SELECT count(*)::int AS found FROM batch`;

const eraseNotifications = (condition: string): string => `
  WITH batch AS (SELECT id FROM notifications WHERE ${condition} LIMIT ${BATCH_ROWS}),
    deleted AS (DELETE FROM notifications WHERE id = ANY (ARRAY(TABLE batch))),
    remembered AS (INSERT INTO erased_notifications SELECT id FROM batch ORDER BY id ON CONFLICT DO NOTHING)
  SELECT count(*)::int AS found FROM batch`;

const OF_TENANT = 'tenant_id = $1';
const OF_USER = 'tenant_id = $1 AND user_id = $2';

const ERASE_USER = [
  eraseNotifications(OF_USER),
  ...['user_daily_totals', 'recent_user_requests'].map((table) => deleteBatch(table, OF_USER)),
];

// What stays: the totals, for statements and Stripe; the meter events; and the ledger, whose ids stop a second
// delivery from being counted. Deleting a reservation writes to the reserved totals, so those come after.
const ERASE_TENANT = [
  eraseNotifications(OF_TENANT),
  ...[
    'reservations',
    'reserved_totals',
    'user_reserved_totals',
    'user_monthly_totals',
    'user_daily_totals',
    'recent_user_requests',
    'recent_requests',
    'limit_refusals',
  ].map((table) => deleteBatch(table, OF_TENANT)),
];

const FORGET_INTERVAL_MS = 3_600_000;
const FORGET_ERASED = deleteBatch('erased_notifications', `erased_at < now() - interval '1 day'`);

/** What billing knows of users. Erasing it changes nothing that a tenant is billed for. */
@Injectable()
export class UserData implements OnModuleInit {
  constructor(
    private readonly database: Database,
    private readonly lifecycle: Lifecycle,
  ) {}

  onModuleInit(): void {
    this.lifecycle.every('forget erased notifications', FORGET_INTERVAL_MS, async () => {
      return !(await this.deleteAll([FORGET_ERASED], []));
    });
  }

  async listUsers(page: PayloadOf<typeof USER_DATA.billing.listUsers>): Promise<string[]> {
    const { tenant_id, prefix = '', after = '', limit } = page;
    const rows = await this.database.query<{ user_id: string }>(LIST_USERS, [
      tenant_id,
      prefix,
      after,
      limit,
    ]);
    return rows.map(({ user_id }) => user_id);
  }

  /** Resolves to whether it has finished. */
  async eraseUser(tenantId: string, user: string): Promise<boolean> {
    await this.database.query('SELECT erase_user_budget($1, $2)', [tenantId, user]);
    return this.deleteAll(ERASE_USER, [tenantId, user]);
  }

  /** Resolves to whether it has finished. */
  eraseTenant(tenantId: string): Promise<boolean> {
    return this.deleteAll(ERASE_TENANT, [tenantId]);
  }

  /** Stops at the first full batch, and then resolves to false. */
  private async deleteAll(statements: string[], parameters: string[]): Promise<boolean> {
    for (const statement of statements) {
      const [batch] = await this.database.query<{ found: number }>(statement, parameters);
      if (batch!.found === BATCH_ROWS) return false;
    }
    return true;
  }
}
