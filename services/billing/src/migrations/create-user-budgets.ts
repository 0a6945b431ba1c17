import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

// The table has only open reservations, so it is small enough to be indexed in place.
const TABLES = `
  ALTER TABLE reservations ADD user_id text COLLATE "C";
  CREATE INDEX reservations_by_user ON reservations (tenant_id, user_id) WHERE user_id IS NOT NULL;

  CREATE TABLE user_reserved_totals (
    user_id text COLLATE "C" NOT NULL,
    LIKE reserved_totals,
    PRIMARY KEY (tenant_id, user_id)
  ) WITH (fillfactor = 50)`;

// For each row, so that the condition spares a reservation without a user.
const keepTotalsOn = (event: string, row: string, sign: string): string => `
  CREATE FUNCTION total_user_reservation_on_${event}() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
  BEGIN
    INSERT INTO user_reserved_totals AS total
    VALUES (${row}.user_id, ${row}.tenant_id, ${sign}${row}.tool_calls, ${sign}${row}.tokens, ${sign}${row}.spend_micros)
    ON CONFLICT (tenant_id, user_id) DO UPDATE SET tool_calls = total.tool_calls + excluded.tool_calls,
      tokens = total.tokens + excluded.tokens, spend_micros = total.spend_micros + excluded.spend_micros;
    RETURN NULL;
  END $$;

  CREATE TRIGGER total_user_on_${event} AFTER ${event} ON reservations
  FOR EACH ROW WHEN (${row}.user_id IS NOT NULL) EXECUTE FUNCTION total_user_reservation_on_${event}()`;

// The tenant's lock covers its users, so one reservation counts against both or neither.
const FUNCTIONS = `
  CREATE FUNCTION user_budget_taken(tenant uuid, person text)
  RETURNS TABLE (tool_calls numeric, tokens numeric, spend_micros numeric) LANGUAGE sql STABLE AS $$
    SELECT coalesce(sum(tool_calls), 0), coalesce(sum(tokens), 0), coalesce(sum(spend_micros), 0)
    FROM (
      SELECT tool_calls, tokens, spend_micros FROM user_reserved_totals WHERE tenant_id = tenant AND user_id = person
      UNION ALL
      SELECT tool_calls, input_tokens + output_tokens, tool_cost_micros + model_cost_micros
      FROM user_monthly_totals WHERE tenant_id = tenant AND user_id = person AND month = month_of(now())
    ) taken
  $$;

  -- Takes one tenant's requests in order. Gives for each the name of the limit that refuses it, or NULL.
  -- A user's limit is tried first, and has "user_" before its name.
  CREATE OR REPLACE FUNCTION reserve_budget(tenant uuid, requests json) RETURNS text[] LANGUAGE plpgsql AS $$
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
        id uuid, user_id text, tool_calls bigint, tokens bigint, spend_micros bigint,
        tool_calls_per_month bigint, tokens_per_month bigint, spend_micros_per_month bigint,
        user_tool_calls_per_month bigint, user_tokens_per_month bigint, user_spend_micros_per_month bigint
      )
    LOOP
      refusing := NULL;
      IF NOT wanted.is_known AND wanted.id <> ALL (granted_ids) THEN
        IF wanted.user_id IS NOT NULL THEN
          SELECT CASE
            WHEN wanted.tool_calls > 0 AND sum(tool_calls) + wanted.tool_calls > wanted.user_tool_calls_per_month
              THEN 'user_tool_calls_per_month'
            WHEN wanted.tokens > 0 AND sum(tokens) + wanted.tokens > wanted.user_tokens_per_month
              THEN 'user_tokens_per_month'
            WHEN wanted.spend_micros > 0 AND sum(spend_micros) + wanted.spend_micros > wanted.user_spend_micros_per_month
              THEN 'user_spend_micros_per_month'
          END INTO refusing
          FROM (
            SELECT * FROM user_budget_taken(tenant, wanted.user_id)
            UNION ALL
            SELECT tool_calls, tokens, spend_micros FROM unnest(granted) WHERE user_id = wanted.user_id
          ) taken;
        END IF;

        refusing := coalesce(refusing, CASE
          WHEN wanted.tool_calls > 0 AND calls_taken + wanted.tool_calls > wanted.tool_calls_per_month
            THEN 'tool_calls_per_month'
          WHEN wanted.tokens > 0 AND tokens_taken + wanted.tokens > wanted.tokens_per_month
            THEN 'tokens_per_month'
          WHEN wanted.spend_micros > 0 AND micros_taken + wanted.spend_micros > wanted.spend_micros_per_month
            THEN 'spend_micros_per_month'
        END);

        IF refusing IS NULL THEN
          calls_taken := calls_taken + wanted.tool_calls;
          tokens_taken := tokens_taken + wanted.tokens;
          micros_taken := micros_taken + wanted.spend_micros;
          granted_ids := granted_ids || wanted.id;
          granted := granted || (
            wanted.id, tenant, wanted.tool_calls, wanted.tokens, wanted.spend_micros, now(), wanted.user_id
          )::reservations;
        END IF;
      END IF;
      verdicts := array_append(verdicts, refusing);
    END LOOP;
    INSERT INTO reservations SELECT * FROM unnest(granted);
    RETURN verdicts;
  END $$;

  -- A reservation that is still open goes on holding the tenant's budget.
  CREATE FUNCTION erase_user_budget(tenant uuid, person text) RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    PERFORM lock_budget(tenant);
    UPDATE reservations SET user_id = NULL WHERE tenant_id = tenant AND user_id = person;
    DELETE FROM user_reserved_totals WHERE tenant_id = tenant AND user_id = person;
    DELETE FROM user_monthly_totals WHERE tenant_id = tenant AND user_id = person;
  END $$`;

export class CreateUserBudgets1798900000011 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(TABLES);
    await runner.query(FUNCTIONS);
    await runner.query(keepTotalsOn('insert', 'NEW', '+'));
    await runner.query(keepTotalsOn('delete', 'OLD', '-'));
  }
}
