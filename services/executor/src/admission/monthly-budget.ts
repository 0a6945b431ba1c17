import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { CheckBudget, hasCode, hasMonthlyLimit, isOutage, ReserveBudget } from '#contracts';
import { Log } from '#telemetry';
import { CallChanges } from '../calls/call-changes';
import { failureOf } from '../calls/failures';
import { priceOf } from '../calls/outbox-entries';
import type { StoredCall } from '../calls/stored-call';
import { end, needsBudget } from '../calls/transitions';

/** Checks and reserves a tenant's monthly budget. Billing is asked only for tenants with a limit. */
@Injectable()
export class MonthlyBudget {
  constructor(
    private readonly bus: Bus,
    private readonly changes: CallChanges,
    private readonly log: Log,
  ) {}

  async check({ tenantId, progress }: StoredCall): Promise<void> {
    const { limits } = progress.context;
    if (hasMonthlyLimit(limits)) await this.bus.request(CheckBudget, { tenant_id: tenantId, limits });
  }

  /**
   * Holds budget for a queued call, or fails the call. It must be stored already: however it then ends, its row
   * writes the usage entry that closes the reservation.
   */
  async reserve(stored: StoredCall): Promise<{ call: StoredCall; reserved: boolean }> {
    if (!needsBudget(stored)) return { call: stored, reserved: true };
    const { id, tenantId, progress } = stored;
    try {
      await this.bus.request(ReserveBudget, {
        id,
        tenant_id: tenantId,
        limits: progress.context.limits,
        tool_calls: 1,
        spend_micros: priceOf(stored),
      });
      return { call: stored, reserved: true };
    } catch (error) {
      if (isOutage(error)) throw error;
      const failure = hasCode(error, 'budget_exceeded')
        ? { code: error.code, message: error.message }
        : failureOf(error, id, this.log);
      const { call } = await this.changes.apply(stored, (current) =>
        needsBudget(current) ? end(current, 'failed', failure) : undefined,
      );
      return { call, reserved: false };
    }
  }
}
