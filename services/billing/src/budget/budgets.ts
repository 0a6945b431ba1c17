import { Injectable } from '@nestjs/common';
import type { CheckBudget, PayloadOf, ReserveBudget } from '#contracts';
import { batched, Database } from '#database';
import { RefusalRecorder } from '../notifications/refusal-recorder';
import { inGroups } from './in-groups';
import { LIMITED_AMOUNT, limitUsedUp, type MonthlyLimit, noRoomFor, RefusalMetrics } from './refusals';

type Reservation = PayloadOf<typeof ReserveBudget>;

const RESERVE = `
  SELECT reserve_budget(tenant_id, requests) AS refusing
  FROM unnest($1::uuid[], $2::json[]) AS asked (tenant_id, requests)`;

const TAKEN = `
  SELECT tenant_id, tool_calls::text, tokens::text, spend_micros::text
  FROM unnest($1::uuid[]) AS tenant_id, budget_taken(tenant_id)`;

type Taken = Record<'tenant_id' | (typeof LIMITED_AMOUNT)[MonthlyLimit], string>;

const MONTHLY_LIMITS = Object.keys(LIMITED_AMOUNT) as MonthlyLimit[];

function requestOf({ id, limits, tool_calls = 0, tokens = 0, spend_micros = 0 }: Reservation): object {
  return { id, tool_calls, tokens, spend_micros, ...limits };
}

/** Holds tenants to their monthly limits. */
@Injectable()
export class Budgets {
  private readonly reserveInBatch = batched((reservations: Reservation[]) =>
    inGroups(
      reservations,
      ({ tenant_id }) => tenant_id,
      async (groups) => {
        const results = await this.database.query<{ refusing: (MonthlyLimit | null)[] }>(RESERVE, [
          groups.map(([first]) => first.tenant_id),
          groups.map((group) => JSON.stringify(group.map(requestOf))),
        ]);
        return results.map(({ refusing }) => refusing);
      },
    ),
  );

  private readonly takenBy = batched(async (tenantIds: string[]) => {
    const rows = await this.database.query<Taken>(TAKEN, [[...new Set(tenantIds)]]);
    const byTenant = new Map(rows.map((row) => [row.tenant_id, row]));
    return tenantIds.map((id) => byTenant.get(id) as Taken);
  });

  constructor(
    private readonly database: Database,
    private readonly refusals: RefusalMetrics,
    private readonly recorder: RefusalRecorder,
  ) {}

  /** Holds what is asked for or nothing. Only the limits on what is asked for can refuse it. */
  async reserve(reservation: Reservation): Promise<void> {
    const refusing = await this.reserveInBatch(reservation);
    if (!refusing) return;
    this.refusals.add(refusing);
    // The call limit is exact, so its total says when it is reached.
    if (refusing !== 'tool_calls_per_month') {
      this.recorder.add(reservation.tenant_id, refusing, reservation.limits[refusing]!);
    }
    throw noRoomFor(reservation, refusing);
  }

  async check(check: PayloadOf<typeof CheckBudget>): Promise<void> {
    const taken = await this.takenBy(check.tenant_id);
    const refusing = MONTHLY_LIMITS.find(
      (limit) => BigInt(taken[LIMITED_AMOUNT[limit]]) >= (check.limits[limit] ?? Infinity),
    );
    if (!refusing) return;
    this.refusals.add(refusing);
    throw limitUsedUp(check.limits, refusing);
  }
}
