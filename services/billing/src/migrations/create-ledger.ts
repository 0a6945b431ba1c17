import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

const TABLES = `
  CREATE TABLE ledger (
    id uuid PRIMARY KEY,
    tenant_id uuid NOT NULL,
    occurred_at timestamptz NOT NULL,
    agent text,
    tool text,
    model text,
    estimated boolean NOT NULL,
    tool_calls bigint NOT NULL,
    model_calls bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    tool_cost_micros bigint NOT NULL,
    model_cost_micros bigint NOT NULL
  );
  CREATE INDEX ledger_by_time ON ledger (tenant_id, occurred_at);

  -- Sums of the ledger. They are numeric, so that no sum can overflow.
  CREATE TABLE monthly_totals (
    tenant_id uuid NOT NULL,
    month text NOT NULL,
    tool_calls numeric NOT NULL,
    model_calls numeric NOT NULL,
    input_tokens numeric NOT NULL,
    output_tokens numeric NOT NULL,
    tool_cost_micros numeric NOT NULL,
    model_cost_micros numeric NOT NULL,
    PRIMARY KEY (tenant_id, month)
  );

  -- Only open reservations: a ledger entry deletes the one with its id.
  CREATE TABLE reservations (
    id uuid PRIMARY KEY,
    tenant_id uuid NOT NULL,
    tool_calls bigint NOT NULL,
    tokens bigint NOT NULL,
    spend_micros bigint NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
  );

  -- Sums of the reservations. Adding those up each time would also read every settled one, until a vacuum.
  CREATE TABLE reserved_totals (
    tenant_id uuid PRIMARY KEY,
    tool_calls numeric NOT NULL,
    tokens numeric NOT NULL,
    spend_micros numeric NOT NULL
  ) WITH (fillfactor = 20);`;

const keepTotalsOn = (event: string, table: string, sign: string): string => `
  CREATE FUNCTION total_reservations_on_${event}() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
  BEGIN
    INSERT INTO reserved_totals AS total
    SELECT tenant_id, ${sign}sum(tool_calls), ${sign}sum(tokens), ${sign}sum(spend_micros)
    FROM changed GROUP BY 1 ORDER BY 1
    ON CONFLICT (tenant_id) DO UPDATE SET tool_calls = total.tool_calls + excluded.tool_calls,
      tokens = total.tokens + excluded.tokens, spend_micros = total.spend_micros + excluded.spend_micros;
    RETURN NULL;
  END $$;

  CREATE TRIGGER total_on_${event} AFTER ${event} ON reservations REFERENCING ${table} TABLE AS changed
  FOR EACH STATEMENT EXECUTE FUNCTION total_reservations_on_${event}()`;

// Recording and reserving must lock a tenant and only then read. In a function that is one round trip, so a
// replica that freezes cannot keep the lock. Whoever locks several tenants does so in the order of their ids.
const FUNCTIONS = `
  CREATE FUNCTION month_of(moment timestamptz) RETURNS text LANGUAGE sql STABLE
  RETURN to_char(moment AT TIME ZONE 'UTC', 'YYYY-MM');

  CREATE FUNCTION lock_budget(tenant uuid) RETURNS void LANGUAGE sql
  RETURN pg_advisory_xact_lock(hashtextextended('budget ' || tenant::text, 0));

  CREATE FUNCTION record_usage(entries json) RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    batch ledger[] := ARRAY(SELECT entry FROM json_populate_recordset(NULL::ledger, entries) entry);
  BEGIN
    PERFORM lock_budget(tenant_id) FROM (SELECT DISTINCT tenant_id FROM unnest(batch) ORDER BY 1) tenants;

    WITH added AS (
      INSERT INTO ledger SELECT * FROM unnest(batch) ON CONFLICT DO NOTHING RETURNING *
    ), settled AS (
      DELETE FROM reservations held USING added WHERE held.id = added.id AND held.tenant_id = added.tenant_id
    )
    INSERT INTO monthly_totals AS total
    SELECT tenant_id, month_of(occurred_at), sum(tool_calls), sum(model_calls), sum(input_tokens),
      sum(output_tokens), sum(tool_cost_micros), sum(model_cost_micros)
    FROM added GROUP BY 1, 2
    ON CONFLICT (tenant_id, month) DO UPDATE SET
      tool_calls = total.tool_calls + excluded.tool_calls,
      model_calls = total.model_calls + excluded.model_calls,
      input_tokens = total.input_tokens + excluded.input_tokens,
      output_tokens = total.output_tokens + excluded.output_tokens,
      tool_cost_micros = total.tool_cost_micros + excluded.tool_cost_micros,
      model_cost_micros = total.model_cost_micros + excluded.model_cost_micros;
  END $$;

  -- This month's usage and all that is held.
  CREATE FUNCTION budget_taken(tenant uuid) RETURNS TABLE (tool_calls numeric, tokens numeric, spend_micros numeric)
  LANGUAGE sql STABLE AS $$
    SELECT coalesce(sum(tool_calls), 0), coalesce(sum(tokens), 0), coalesce(sum(spend_micros), 0)
    FROM (
      SELECT tool_calls, tokens, spend_micros FROM reserved_totals WHERE tenant_id = tenant
      UNION ALL
      SELECT tool_calls, input_tokens + output_tokens, tool_cost_micros + model_cost_micros
      FROM monthly_totals WHERE tenant_id = tenant AND month = month_of(now())
    ) taken
  $$;

  -- Takes one tenant's requests in order. Gives for each the name of the limit that refuses it, or NULL.
  CREATE FUNCTION reserve_budget(tenant uuid, requests json) RETURNS text[] LANGUAGE plpgsql AS $$
  DECLARE
    calls_taken numeric;
    tokens_taken numeric;
    micros_taken numeric;
    wanted record;
    refusing text;
    verdicts text[] := '{}';
    granted reservations[] := '{}';
    granted_ids uuid[] := '{}';
  BEGIN
    PERFORM lock_budget(tenant);
    SELECT * INTO calls_taken, tokens_taken, micros_taken FROM budget_taken(tenant);
    FOR wanted IN
      SELECT *, coalesce(
        (SELECT tenant_id = tenant FROM reservations held WHERE held.id = request.id),
        (SELECT tenant_id = tenant FROM ledger WHERE ledger.id = request.id), false
      ) AS is_known
      FROM json_to_recordset(requests) AS request (
        id uuid, tool_calls bigint, tokens bigint, spend_micros bigint,
        tool_calls_per_month bigint, tokens_per_month bigint, spend_micros_per_month bigint
      )
    LOOP
      refusing := NULL;
      IF NOT wanted.is_known AND wanted.id <> ALL (granted_ids) THEN
        IF wanted.tool_calls > 0 AND calls_taken + wanted.tool_calls > wanted.tool_calls_per_month THEN
          refusing := 'tool_calls_per_month';
        ELSIF wanted.tokens > 0 AND tokens_taken + wanted.tokens > wanted.tokens_per_month THEN
          refusing := 'tokens_per_month';
        ELSIF wanted.spend_micros > 0 AND micros_taken + wanted.spend_micros > wanted.spend_micros_per_month THEN
          refusing := 'spend_micros_per_month';
        ELSE
          calls_taken := calls_taken + wanted.tool_calls;
          tokens_taken := tokens_taken + wanted.tokens;
          micros_taken := micros_taken + wanted.spend_micros;
          granted_ids := granted_ids || wanted.id;
          granted := granted
            || (wanted.id, tenant, wanted.tool_calls, wanted.tokens, wanted.spend_micros, now())::reservations;
        END IF;
      END IF;
      verdicts := array_append(verdicts, refusing);
    END LOOP;
    INSERT INTO reservations SELECT * FROM unnest(granted);
    RETURN verdicts;
  END $$;`;

export class CreateLedger1798000000001 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(TABLES);
    await runner.query(FUNCTIONS);
    await runner.query(keepTotalsOn('insert', 'NEW', '+'));
    await runner.query(keepTotalsOn('delete', 'OLD', '-'));
  }
}
