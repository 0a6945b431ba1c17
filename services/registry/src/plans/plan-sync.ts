import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Config } from '#config';
import { Database, type Queryable } from '#database';
import { Lifecycle, retryDuringOutage } from '#runtime';
import { Log } from '#telemetry';
import { beginPlanPeriods, PLAN_FORMAT, type PlanRow } from './plan-rows';

// A tenant's new revision invalidates what replicas have cached of its limits and prices.
const STORE_PLANS = `
  WITH retired AS (
    UPDATE plans SET retired = true WHERE name <> ALL ($1::text[])
  ), changed AS (
    INSERT INTO plans AS old SELECT * FROM unnest($1::text[], $2::text[])
    ON CONFLICT (name) DO UPDATE SET settings = excluded.settings, retired = false
    WHERE old.retired OR old.settings <> excluded.settings
    RETURNING name
  )
  UPDATE tenants SET revision = revision + 1 WHERE plan IN (TABLE changed)`;

const RETIRED_IN_USE = `
  SELECT plan, count(*) AS tenants FROM tenants JOIN plans p ON p.name = plan
  WHERE retired AND deleted_at IS NULL GROUP BY plan`;

/**
 * Stores the configured plans at start. Replicas read them from there, so they agree during a rolling restart,
 * and a plan that has left the configuration keeps its last settings for the tenants that are on it.
 */
@Injectable()
export class PlanSync implements OnModuleInit {
  constructor(
    private readonly database: Database,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  onModuleInit(): Promise<void> {
    return retryDuringOutage(this.lifecycle.stopping, async () => {
      await this.database.transaction((transaction) => this.storePlans(transaction));
      for (const fields of await this.database.query(RETIRED_IN_USE)) {
        this.log.warn(fields, 'A plan is missing from TOOLBUS_PLANS. Its tenants keep its last settings');
      }
    });
  }

  private async storePlans(transaction: Queryable): Promise<void> {
    const plans = Object.entries(this.config.plans);
    const wanted = new Map(plans.map(([name, settings]) => [name, PLAN_FORMAT.write(settings)]));
    const stored = await transaction.query<PlanRow>('SELECT name, settings FROM plans WHERE NOT retired');
    if (stored.length === wanted.size && stored.every((row) => wanted.get(row.name) === row.settings)) return;
    // No tenant may join a plan at its old fee meanwhile. Reading goes on.
    await transaction.query('LOCK TABLE tenants IN EXCLUSIVE MODE');
    await transaction.query(STORE_PLANS, [[...wanted.keys()], [...wanted.values()]]);
    await beginPlanPeriods(transaction);
  }
}
