import { Injectable } from '@nestjs/common';
import { invalidField, type Usage, type UsageEntry } from '#contracts';
import { Database } from '#database';

type Amounts = Omit<Usage, 'month'>;
type LedgerRow = Omit<UsageEntry, 'amounts' | 'user'> & Amounts & { user_id?: string };

const NO_AMOUNTS: Amounts = {
  tool_calls: 0,
  model_calls: 0,
  input_tokens: 0,
  output_tokens: 0,
  tool_cost_micros: 0,
  model_cost_micros: 0,
};

/** An entry as PostgreSQL can store it. */
function ledgerRowOf(entry: UsageEntry, position: number): LedgerRow {
  const time = new Date(entry.occurred_at);
  if (!/^2\d{3}-/.test(entry.occurred_at) || Number.isNaN(time.getTime())) {
    throw invalidField(`entries[${position}].occurred_at`, 'must be an RFC 3339 time');
  }
  const { amounts } = entry;
  return {
    id: entry.id,
    tenant_id: entry.tenant_id,
    user_id: storable(entry.user),
    occurred_at: time.toISOString(),
    agent: storable(entry.agent),
    tool: storable(entry.tool),
    model: storable(entry.model),
    estimated: entry.estimated ?? false,
    // By name, since a message may hold more fields than its schema lists.
    tool_calls: amounts.tool_calls ?? 0,
    model_calls: amounts.model_calls ?? 0,
    input_tokens: amounts.input_tokens ?? 0,
    output_tokens: amounts.output_tokens ?? 0,
    tool_cost_micros: amounts.tool_cost_micros ?? 0,
    model_cost_micros: amounts.model_cost_micros ?? 0,
  };
}

/** A model may call a tool by any name, and an odd one must not keep usage out of the ledger. */
function storable(name: string | undefined): string | undefined {
  return name?.toWellFormed().replaceAll('\0', '\uFFFD');
}

// Limits use the exact totals. A reply stops at the largest number that every client reads exactly.
const TOTALS = Object.keys(NO_AMOUNTS).map(
  (amount) => `least(coalesce(${amount}, 0), ${Number.MAX_SAFE_INTEGER})::bigint AS ${amount}`,
);

const readMonthOf = (totals: string, condition = 'true'): string => `
  SELECT asked.month, ${TOTALS.join(', ')}
  FROM (SELECT coalesce($2, month_of(now())) AS month) asked
  LEFT JOIN ${totals} total ON total.tenant_id = $1 AND total.month = asked.month AND ${condition}`;
const READ_MONTH = readMonthOf('monthly_totals');
const READ_USERS_MONTH = readMonthOf('user_monthly_totals', 'user_id = $3');

@Injectable()
export class Ledger {
  constructor(private readonly database: Database) {}

  /** Adds the entries that are new, adds them to their months and settles their reservations, all at once. */
  async record(entries: UsageEntry[]): Promise<void> {
    const hasUsers = entries.some(({ user }) => user !== undefined);
    const statement = hasUsers ? 'SELECT record_usage_with_users($1)' : 'SELECT record_usage($1)';
    await this.database.query(statement, [JSON.stringify(entries.map(ledgerRowOf))]);
  }

  async usageIn(tenantId: string, { month, user }: { month?: string; user?: string }): Promise<Usage> {
    const [usage] = await (user === undefined
      ? this.database.query<Usage>(READ_MONTH, [tenantId, month])
      : this.database.query<Usage>(READ_USERS_MONTH, [tenantId, month, user]));
    return usage!;
  }
}
