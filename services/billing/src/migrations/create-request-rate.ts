import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

// Unlogged, so that admitting a request waits for no disk. A crash forgets one minute of counts.
const TABLE = `
  CREATE UNLOGGED TABLE recent_requests (
    tenant_id uuid NOT NULL,
    second timestamptz NOT NULL,
    requests integer NOT NULL,
    -- A minute after the last request of that second.
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, second)
  )`;

// Counts as many of the requests as there is room for. For the rest, it gives the time until there is room for one.
const FUNCTION = `
  CREATE FUNCTION admit_requests(
    tenant uuid, per_minute bigint, wanted integer, OUT admitted integer, OUT retry_after_ms integer
  ) LANGUAGE plpgsql AS $$
  DECLARE
    moment timestamptz;
  BEGIN
    PERFORM pg_advisory_xact_lock(hashtextextended('request rate ' || tenant::text, 0));
    moment := clock_timestamp();
    WITH expired AS (DELETE FROM recent_requests WHERE tenant_id = tenant AND expires_at <= moment)
    SELECT greatest(least(wanted, per_minute - coalesce(sum(requests), 0)), 0) INTO admitted
    FROM recent_requests WHERE tenant_id = tenant AND expires_at > moment;

    IF admitted > 0 THEN
      INSERT INTO recent_requests AS counted
      VALUES (tenant, date_trunc('second', moment), admitted, moment + interval '1 minute')
      ON CONFLICT (tenant_id, second) DO UPDATE
      SET requests = counted.requests + excluded.requests, expires_at = excluded.expires_at;
    END IF;

    IF admitted < wanted THEN
      SELECT coalesce(ceil(extract(epoch FROM max(expires_at) - moment) * 1000), 60000) INTO retry_after_ms
      FROM (
        SELECT expires_at, sum(requests) OVER (ORDER BY second DESC) AS since
        FROM recent_requests WHERE tenant_id = tenant AND per_minute > 0
      ) seconds
      WHERE since >= per_minute;
    END IF;
  END $$`;

export class CreateRequestRate1798000000002 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(TABLE);
    await runner.query(FUNCTION);
  }
}
