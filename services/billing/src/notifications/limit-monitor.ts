import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Bus } from '#bus';
import { Config } from '#config';
import { type BillingAccount, derivedId } from '#contracts';
import { Database } from '#database';
import { Lifecycle } from '#runtime';
import type { MonthlyLimit } from '../budget/refusals';
import { exactNumber } from '../reports/totals';
import { accountPages } from '../sending/accounts';
import { NotificationSender } from './notification-sender';
import { type NotificationEntry, NotificationQueue } from './queue';

export const THIS_MONTHS_USE = `
  monthly_totals total, LATERAL (VALUES
    ('tool_calls_per_month', tool_calls),
    ('tokens_per_month', input_tokens + output_tokens),
    ('spend_micros_per_month', tool_cost_micros + model_cost_micros)
  ) AS limited (name, used)
  WHERE month = month_of(now())`;

const READ_USE = `
  SELECT tenant_id, month, name, used, ARRAY(
    SELECT allowed::text FROM limit_refusals refusal
    WHERE (refusal.tenant_id, refusal.month, refusal.name) = (total.tenant_id, total.month, limited.name)
  ) AS refused_at
  FROM ${THIS_MONTHS_USE} AND tenant_id = ANY ($1::uuid[])`;

const MARK = `
  INSERT INTO limit_notices SELECT id, $2 FROM unnest($1::uuid[]) AS id ORDER BY id
  ON CONFLICT DO NOTHING RETURNING id`;

const FORGET_INTERVAL_MS = 3_600_000;
const FORGET_PAST_MONTHS = `
  DELETE FROM limit_notices WHERE month < month_of(now() - interval '1 day');
  DELETE FROM limit_refusals WHERE month < month_of(now() - interval '1 day')`;

/** Compares usage with limits for those who subscribe. It looks at totals, so a crash only delays a notification. */
@Injectable()
export class LimitMonitor implements OnModuleInit {
  constructor(
    private readonly database: Database,
    private readonly queue: NotificationQueue,
    private readonly sender: NotificationSender,
    private readonly bus: Bus,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
  ) {}

  onModuleInit(): void {
    const { bus, lifecycle, config, database } = this;
    lifecycle.every('watch limits', config.sweepMs, async () => {
      for await (const accounts of accountPages(bus, 'limit_subscription')) await this.checkLimits(accounts);
    });
    lifecycle.every(
      'forget past limits',
      FORGET_INTERVAL_MS,
      async () => void (await database.query(FORGET_PAST_MONTHS)),
    );
  }

  private async checkLimits(accounts: BillingAccount[]): Promise<void> {
    const byId = new Map(accounts.map((account) => [account.tenant_id, account]));
    const uses = await this.database.query<LimitUse>(READ_USE, [[...byId.keys()]]);
    const notifications = uses.flatMap((use) =>
      limitNotificationsOf(byId.get(use.tenant_id)!, use, new Date()),
    );
    if (notifications.length === 0) return;
    const added = await this.database.transaction(async (transaction) => {
      const marked = await transaction.query<{ id: string }>(MARK, [
        notifications.map(({ id }) => id),
        uses[0]!.month,
      ]);
      const fresh = new Set(marked.map(({ id }) => id));
      if (fresh.size > 0)
        await this.queue.add(
          notifications.filter(({ id }) => fresh.has(id)),
          transaction,
        );
      return fresh.size;
    });
    if (added > 0) this.sender.wake();
  }
}

export const APPROACHING_PERCENT = 80;

interface LimitUse {
  tenant_id: string;
  month: string;
  name: MonthlyLimit;
  used: string;
  /** The values of this limit that have refused work when nearly used up. */
  refused_at: string[];
}

/** Every notification about one limit that is due by now. The same facts give the same ids. */
function limitNotificationsOf(
  { limits, billing }: BillingAccount,
  use: LimitUse,
  now: Date,
): NotificationEntry[] {
  const { tenant_id, month, name } = use;
  const allowed = limits[name];
  if (allowed === undefined) return [];
  const hasUsed = (percent: number): boolean => BigInt(use.used) * 100n >= BigInt(allowed) * BigInt(percent);
  // Work is refused when it might not fit, so a limit on tokens or spend stops a tenant short of 100%.
  const isReached = hasUsed(100) || use.refused_at.includes(String(allowed));
  const levels = [
    { type: 'limit.approaching', percent: APPROACHING_PERCENT, holds: hasUsed(APPROACHING_PERCENT) },
    { type: 'limit.reached', percent: 100, holds: isReached },
  ] as const;
  return levels
    .filter(({ holds }) => holds)
    .flatMap(({ type, percent }) =>
      (billing?.subscribers?.[type] ?? []).map((subscription) => ({
        id: derivedId(subscription, type, month, name, allowed),
        tenant_id,
        occurred_at: now.toISOString(),
        notice: {
          type,
          subscriptions: [subscription],
          data: { limit: name, month, percent, allowed, used: exactNumber(use.used) },
        },
      })),
    );
}
