import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

// Reports read these sums, so that their time does not grow with a tenant's traffic.
const TABLE = `
  CREATE TABLE daily_totals (
    tenant_id uuid NOT NULL,
    day date NOT NULL,
    -- Stands for the three names, which may be null.
    names_hash bytea NOT NULL,
    agent text COLLATE "C",
    tool text COLLATE "C",
    model text COLLATE "C",
    tool_calls numeric NOT NULL,
    model_calls numeric NOT NULL,
    estimated_model_calls numeric NOT NULL,
    input_tokens numeric NOT NULL,
    output_tokens numeric NOT NULL,
    tool_cost_micros numeric NOT NULL,
    model_cost_micros numeric NOT NULL,
    PRIMARY KEY (tenant_id, day, names_hash)
  )`;

// An entry without amounts only released a reservation. The order is the order of locking.
const addUp = (entries: string): string => `
  INSERT INTO daily_totals AS total
  SELECT tenant_id, (occurred_at AT TIME ZONE 'UTC')::date,
    sha256(convert_to(ARRAY[agent, tool, model]::text, 'UTF8')), agent, tool, model,
    sum(tool_calls), sum(model_calls), coalesce(sum(model_calls) FILTER (WHERE estimated), 0),
    sum(input_tokens), sum(output_tokens), sum(tool_cost_micros), sum(model_cost_micros)
  FROM ${entries}
  WHERE greatest(tool_calls, model_calls, input_tokens, output_tokens, tool_cost_micros, model_cost_micros) > 0
  GROUP BY 1, 2, agent, tool, model
  ORDER BY 1, 2, 3
  ON CONFLICT (tenant_id, day, names_hash) DO UPDATE SET
    tool_calls = total.tool_calls + excluded.tool_calls,
    model_calls = total.model_calls + excluded.model_calls,
    estimated_model_calls = total.estimated_model_calls + excluded.estimated_model_calls,
    input_tokens = total.input_tokens + excluded.input_tokens,
    output_tokens = total.output_tokens + excluded.output_tokens,
    tool_cost_micros = total.tool_cost_micros + excluded.tool_cost_micros,
    model_cost_micros = total.model_cost_micros + excluded.model_cost_micros`;

// Once for each batch, in the statement that adds it, so the sums never differ from the ledger.
const TRIGGER = `
  CREATE FUNCTION add_to_daily_totals() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN
    ${addUp('added')};
    RETURN NULL;
  END $$;

  CREATE TRIGGER add_to_daily_totals AFTER INSERT ON ledger REFERENCING NEW TABLE AS added
  FOR EACH STATEMENT EXECUTE FUNCTION add_to_daily_totals()`;

export class CreateDailyTotals1798270000001 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(TABLE);
    await runner.query(TRIGGER);
    await runner.query(addUp('ledger'));
  }
}
