import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { hasMonthlyLimit, ReadUserLimits } from '#contracts';
import type { BudgetHolder, PayloadOf, ReserveBudget, TenantLimits } from '#contracts';
import { batched, Database } from '#database';
import { RefusalRecorder } from '../notifications/refusal-recorder';
import { inGroups } from './in-groups';
import {
  type Limit,
  LIMITED_AMOUNT,
  limitUsedUp,
  type MonthlyLimit,
  noRoomFor,
  RefusalMetrics,
} from './refusals';

type Reservation = PayloadOf<typeof ReserveBudget>;
type LimitedReservation = Reservation & { userLimits: TenantLimits };

const RESERVE = `
  SELECT reserve_budget(tenant_id, requests) AS refusing
  FROM unnest($1::uuid[], $2::json[]) AS asked (tenant_id, requests)`;

const TAKEN = `
  SELECT tenant_id, tool_calls::text, tokens::text, spend_micros::text
  FROM unnest($1::uuid[]) AS tenant_id, budget_taken(tenant_id)`;

const TAKEN_BY_USERS = `
  SELECT tool_calls::text, tokens::text, spend_micros::text
  FROM unnest($1::uuid[], $2::text[]) WITH ORDINALITY AS asked (tenant_id, user_id, position),
    user_budget_taken(tenant_id, user_id)
  ORDER BY position`;

type Taken = Record<(typeof LIMITED_AMOUNT)[MonthlyLimit], string>;

const MONTHLY_LIMITS = Object.keys(LIMITED_AMOUNT) as MonthlyLimit[];
/** What `reserve_budget` puts before the name of a user's limit. */
const USER_PREFIX = 'user_';

function requestOf(reservation: LimitedReservation): object {
  const { id, user, limits, userLimits, tool_calls = 0, tokens = 0, spend_micros = 0 } = reservation;
  const request = { id, tool_calls, tokens, spend_micros, ...limits };
  if (user === undefined) return request;
  const prefixed = MONTHLY_LIMITS.map((name) => [USER_PREFIX + name, userLimits[name]] as const);
  return { ...request, user_id: user, ...Object.fromEntries(prefixed) };
}

function limitNamed(verdict: string, { limits, userLimits }: LimitedReservation): Limit {
  const name = verdict.replace(USER_PREFIX, '') as MonthlyLimit;
  return name === verdict
    ? { holder: 'tenant', name, allowed: limits[name]! }
    : { holder: 'user', name, allowed: userLimits[name]! };
}

/** Holds tenants and their users to their monthly limits. */
@Injectable()
export class Budgets {
  private readonly reserveInBatch = batched((reservations: LimitedReservation[]) =>
    inGroups(
      reservations,
      ({ tenant_id }) => tenant_id,
      async (groups) => {
        const results = await this.database.query<{ refusing: (string | null)[] }>(RESERVE, [
          groups.map(([first]) => first.tenant_id),
          groups.map((group) => JSON.stringify(group.map(requestOf))),
        ]);
        return results.map(({ refusing }) => refusing);
      },
    ),
  );

  private readonly takenByTenant = batched(async (tenantIds: string[]) => {
    const rows = await this.database.query<Taken & { tenant_id: string }>(TAKEN, [[...new Set(tenantIds)]]);
    const byTenant = new Map(rows.map((row) => [row.tenant_id, row]));
    return tenantIds.map((id) => byTenant.get(id) as Taken);
  });

  private readonly takenByUser = batched((holders: BudgetHolder[]) =>
    this.database.query<Taken>(TAKEN_BY_USERS, [
      holders.map(({ tenant_id }) => tenant_id),
      holders.map(({ user }) => user),
    ]),
  );

  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly refusals: RefusalMetrics,
    private readonly recorder: RefusalRecorder,
  ) {}

  /** Holds what is asked for or nothing. Only the limits on what is asked for can refuse it. */
  async reserve(asked: Reservation): Promise<void> {
    const reservation = { ...asked, userLimits: await this.userLimitsOf(asked) };
    const { tenant_id, user, limits, userLimits } = reservation;
    // The owner asks for every user of a tenant that limits any.
    if (user !== undefined && !hasMonthlyLimit(userLimits) && !hasMonthlyLimit(limits)) return;
    const verdict = await this.reserveInBatch(reservation);
    if (!verdict) return;
    const limit = limitNamed(verdict, reservation);
    if (!asked.is_test) this.reportRefusal(tenant_id, limit);
    throw noRoomFor(reservation[LIMITED_AMOUNT[limit.name]]!, limit);
  }

  async check(holder: BudgetHolder): Promise<void> {
    const limit =
      (await this.findUsedUp('user', await this.userLimitsOf(holder), () => this.takenByUser(holder))) ??
      (await this.findUsedUp('tenant', holder.limits, () => this.takenByTenant(holder.tenant_id)));
    if (!limit) return;
    if (!holder.is_test) this.refusals.add(limit);
    throw limitUsedUp(limit);
  }

  private reportRefusal(tenantId: string, limit: Limit): void {
    this.refusals.add(limit);
    // The call limit is exact, so its total says when it is reached.
    if (limit.holder === 'tenant' && limit.name !== 'tool_calls_per_month') {
      this.recorder.add(tenantId, limit.name, limit.allowed);
    }
  }

  private async findUsedUp(
    holder: Limit['holder'],
    limits: TenantLimits,
    readTaken: () => Promise<Taken>,
  ): Promise<Limit | undefined> {
    if (!hasMonthlyLimit(limits)) return undefined;
    const taken = await readTaken();
    const name = MONTHLY_LIMITS.find(
      (each) => BigInt(taken[LIMITED_AMOUNT[each]]) >= (limits[each] ?? Infinity),
    );
    return name && { holder, name, allowed: limits[name]! };
  }

  /** Never cached, so that a change holds at once on every replica. */
  private async userLimitsOf({ tenant_id, user }: BudgetHolder): Promise<TenantLimits> {
    return user === undefined ? {} : this.bus.request(ReadUserLimits, { tenant_id, user });
  }
}
