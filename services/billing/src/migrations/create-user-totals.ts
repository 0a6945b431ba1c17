import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

// The ledger names no user. These sums do, so erasing a user deletes them and leaves the tenant's usage as it is.
const TABLES = `
  CREATE TABLE user_monthly_totals (
    user_id text COLLATE "C" NOT NULL,
    LIKE monthly_totals,
    PRIMARY KEY (tenant_id, user_id, month)
  );
  CREATE TABLE user_daily_totals (
    user_id text COLLATE "C" NOT NULL,
    LIKE daily_totals,
    PRIMARY KEY (tenant_id, user_id, day, names_hash)
  )`;

const AMOUNTS = [
  'tool_calls',
  'model_calls',
  'input_tokens',
  'output_tokens',
  'tool_cost_micros',
  'model_cost_micros',
];
const sums = AMOUNTS.map((amount) => `sum(${amount})`).join(', ');
const added = (amounts: string[]): string =>
  amounts.map((amount) => `${amount} = total.${amount} + excluded.${amount}`).join(', ');

// For a batch in which an entry has a user. Under the tenants' locks, the entries that are not yet in the ledger
// are the ones that record_usage then adds.
const FUNCTION = `
  CREATE FUNCTION record_usage_with_users(entries json) RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    PERFORM lock_budget(tenant_id)
    FROM (SELECT DISTINCT tenant_id FROM json_to_recordset(entries) AS entry (tenant_id uuid) ORDER BY 1) tenants;

    WITH given AS (
      SELECT DISTINCT ON (entry.id) entry.*, item ->> 'user_id' AS user_id
      FROM json_array_elements(entries) WITH ORDINALITY AS items (item, position),
        json_populate_record(NULL::ledger, item) entry
      ORDER BY entry.id, position
    ), fresh AS (
      SELECT * FROM given
      WHERE user_id IS NOT NULL AND greatest(${AMOUNTS.join(', ')}) > 0
        AND (SELECT true FROM ledger WHERE ledger.id = given.id) IS NULL
    ), by_month AS (
      INSERT INTO user_monthly_totals AS total (user_id, tenant_id, month, ${AMOUNTS.join(', ')})
      SELECT user_id, tenant_id, month_of(occurred_at), ${sums} FROM fresh GROUP BY 1, 2, 3
      ON CONFLICT (tenant_id, user_id, month) DO UPDATE SET ${added(AMOUNTS)}
    )
    INSERT INTO user_daily_totals AS total
      (user_id, tenant_id, day, names_hash, agent, tool, model, estimated_model_calls, ${AMOUNTS.join(', ')})
    SELECT user_id, tenant_id, (occurred_at AT TIME ZONE 'UTC')::date,
      sha256(convert_to(ARRAY[agent, tool, model]::text, 'UTF8')), agent, tool, model,
      coalesce(sum(model_calls) FILTER (WHERE estimated), 0), ${sums}
    FROM fresh GROUP BY 1, 2, 3, agent, tool, model
    ON CONFLICT (tenant_id, user_id, day, names_hash) DO UPDATE SET ${added(['estimated_model_calls', ...AMOUNTS])};

    PERFORM record_usage(entries);
  END $$`;

export class CreateUserTotals1798900000010 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(TABLES);
    await runner.query(FUNCTION);
  }
}
