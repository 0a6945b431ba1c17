import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';

const TABLE = `
  CREATE UNLOGGED TABLE recent_user_requests (
    user_id text COLLATE "C" NOT NULL,
    LIKE recent_requests,
    PRIMARY KEY (tenant_id, user_id, second)
  )`;

// As admit_requests, under the same lock. The gateway has counted each of these requests for the tenant, so the
// refused ones are taken off that count again. Otherwise one user's refusals could use up the rate of all.
const FUNCTION = `
  CREATE FUNCTION admit_user_requests(
    tenant uuid, person text, per_minute bigint, wanted integer, OUT admitted integer, OUT retry_after_ms integer
  ) LANGUAGE plpgsql AS $$
  DECLARE
    moment timestamptz;
  BEGIN
    PERFORM pg_advisory_xact_lock(hashtextextended('request rate ' || tenant::text, 0));
    moment := clock_timestamp();
    SELECT greatest(least(wanted, per_minute - coalesce(sum(requests), 0)), 0) INTO admitted
    FROM recent_user_requests WHERE tenant_id = tenant AND user_id = person AND expires_at > moment;

    IF admitted > 0 THEN
      INSERT INTO recent_user_requests AS counted
      VALUES (person, tenant, date_trunc('second', moment), admitted, moment + interval '1 minute')
      ON CONFLICT (tenant_id, user_id, second) DO UPDATE
      SET requests = counted.requests + excluded.requests, expires_at = excluded.expires_at;
    END IF;

    IF admitted < wanted THEN
      SELECT coalesce(ceil(extract(epoch FROM max(expires_at) - moment) * 1000), 60000) INTO retry_after_ms
      FROM (
        SELECT expires_at, sum(requests) OVER (ORDER BY second DESC) AS since
        FROM recent_user_requests WHERE tenant_id = tenant AND user_id = person AND per_minute > 0
      ) seconds
      WHERE since >= per_minute;

      UPDATE recent_requests counted SET requests = greatest(since - (wanted - admitted), 0)
      FROM (
        SELECT second, sum(requests) OVER (ORDER BY second DESC) AS since FROM recent_requests WHERE tenant_id = tenant
      ) seconds
      WHERE counted.tenant_id = tenant AND counted.second = seconds.second
        AND counted.requests > 0 AND since - counted.requests < wanted - admitted;
    END IF;
  END $$`;

export class CreateUserRequestRate1798900000012 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(TABLE);
    await runner.query(FUNCTION);
  }
}
