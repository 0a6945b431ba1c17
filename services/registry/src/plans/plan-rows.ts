import { invalidField, type Plan, type PlanSettings, ToolbusError } from '#contracts';
import { type Queryable, storedFormat } from '#database';

export interface PlanRow {
  name: string;
  settings: string;
  retired: boolean;
}

export const PLAN_FORMAT = storedFormat<PlanSettings>();

const BEGIN_PERIODS = `
  INSERT INTO plan_periods (tenant_id, since, plan, monthly_fee_micros)
  SELECT t.id, clock_timestamp(), t.plan, fee
  FROM tenants t
  JOIN plans p ON p.name = t.plan
  CROSS JOIN LATERAL coalesce((p.settings::json ->> 'monthly_fee_micros')::bigint, 0) AS fee
  LEFT JOIN LATERAL (SELECT * FROM plan_periods WHERE tenant_id = t.id ORDER BY position DESC LIMIT 1) last ON true
  WHERE t.deleted_at IS NULL AND (last.plan, last.monthly_fee_micros) IS DISTINCT FROM (t.plan, fee)`;

export function planOf({ name, settings, retired }: PlanRow): Plan {
  const given = PLAN_FORMAT.read(settings);
  const { custom_tools, limits = {}, monthly_fee_micros = 0, call_prices = {} } = given;
  return { name, custom_tools, limits, monthly_fee_micros, call_prices, retired };
}

export async function requireOffered(database: Queryable, plan: string): Promise<void> {
  const rows = await database.query<PlanRow>('SELECT name FROM plans WHERE NOT retired ORDER BY name');
  const offered = rows.map(({ name }) => name);
  if (!offered.includes(plan)) throw invalidField('plan', `must be one of ${offered.join(', ')}`);
}

/** Records a change of plan or fee, for one tenant or for all. Statements are made from these periods. */
export async function beginPlanPeriods(database: Queryable, tenantId?: string): Promise<void> {
  await (tenantId
    ? database.query(`${BEGIN_PERIODS} AND t.id = $1`, [tenantId])
    : database.query(BEGIN_PERIODS));
}

export async function checkRoomForCustomTool(plan: Plan, countTools: () => Promise<number>): Promise<void> {
  const allowed = plan.custom_tools ?? Infinity;
  if (allowed === Infinity) return;
  const held = await countTools();
  if (held < allowed) return;
  throw new ToolbusError(
    'plan_limit',
    `The ${plan.name} plan allows ${allowed} custom tools, and you have ${held}. Delete a tool or change the plan.`,
  );
}

/** For a change that adds several tools, once it is known how many there would be. */
export function checkCustomToolCount(plan: Plan, count: number): void {
  const allowed = plan.custom_tools ?? Infinity;
  if (count <= allowed) return;
  throw new ToolbusError(
    'plan_limit',
    `The ${plan.name} plan allows ${allowed} custom tools, and this would make ${count}. Leave some out or change the plan.`,
  );
}
