import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { GetPlan, ListPlans, type Plan, PlanName, ReadPlanHistory } from '#contracts';
import type { PayloadOf, ReplyOf } from '#contracts';
import { Database } from '#database';
import { readPage } from '../storage/paging';
import { Tenants } from '../tenants/tenants';
import { planOf, type PlanRow } from './plan-rows';

const OF_TENANT = 'SELECT p.* FROM plans p JOIN tenants t ON t.plan = p.name WHERE t.id = $1';
const LIST = `
  SELECT * FROM plans p
  WHERE name > $1 AND (NOT retired OR EXISTS (SELECT FROM tenants WHERE plan = p.name AND deleted_at IS NULL))
  ORDER BY name LIMIT $2`;
const HISTORY =
  'SELECT since, plan, monthly_fee_micros FROM plan_periods WHERE tenant_id = $1 ORDER BY position';

@Controller()
export class PlansController {
  constructor(
    private readonly database: Database,
    private readonly tenants: Tenants,
  ) {}

  @MessagePattern(GetPlan.subject)
  async get(@Payload() { caller }: PayloadOf<typeof GetPlan>): Promise<ReplyOf<typeof GetPlan>> {
    const [row] = await this.database.query<PlanRow>(OF_TENANT, [caller.tenant_id]);
    return { body: { ...planOf(row!), limits: caller.limits } };
  }

  @MessagePattern(ListPlans.subject)
  async list(@Payload() { query }: PayloadOf<typeof ListPlans>): Promise<ReplyOf<typeof ListPlans>> {
    const body = await readPage(query, {
      position: PlanName,
      positionOf: (plan: Plan) => plan.name,
      fetch: async (after = '', take) =>
        (await this.database.query<PlanRow>(LIST, [after, take])).map(planOf),
    });
    return { body };
  }

  @MessagePattern(ReadPlanHistory.subject)
  async history(
    @Payload() { tenant_id }: PayloadOf<typeof ReadPlanHistory>,
  ): Promise<ReplyOf<typeof ReadPlanHistory>> {
    const { name, deleted_at } = await this.tenants.getEvenIfDeleted(tenant_id);
    const rows = await this.database.query<{ since: Date; plan: string; monthly_fee_micros: number }>(
      HISTORY,
      [tenant_id],
    );
    return {
      tenant_name: name,
      deleted_at,
      periods: rows.map((row) => ({ ...row, since: row.since.toISOString() })),
    };
  }
}
