import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { CheckBudget, hasCode, hasMonthlyLimit, ReserveBudget } from '#contracts';
import { CallChanges } from '../calls/call-changes';
import { priceOf } from '../calls/call-price';
import type { StoredCall } from '../calls/stored-call';
import { end, needsBudget } from '../calls/transitions';

/** Asks billing, for tenants with a monthly limit only. */
@Injectable()
export class Budget {
  constructor(
    private readonly bus: Bus,
    private readonly changes: CallChanges,
  ) {}

  async check({ tenantId, progress }: StoredCall): Promise<void> {
    const { limits } = progress.context;
    if (hasMonthlyLimit(limits)) await this.bus.request(CheckBudget, { tenant_id: tenantId, limits });
  }

  /**
   * Holds budget for a queued call, or fails the call. It must be stored already: however it then ends, its row
   * writes the usage entry that closes the reservation.
   */
  async reserve(stored: StoredCall): Promise<{ call: StoredCall; funded: boolean }> {
    if (!needsBudget(stored)) return { call: stored, funded: true };
    const { id, tenantId, progress } = stored;
    try {
      await this.bus.request(ReserveBudget, {
        id,
        tenant_id: tenantId,
        limits: progress.context.limits,
        tool_calls: 1,
        spend_micros: priceOf(stored),
      });
      return { call: stored, funded: true };
    } catch (error) {
      if (!hasCode(error, 'budget_exceeded')) throw error;
      const failure = { code: error.code, message: error.message };
      const { call } = await this.changes.apply(stored, (current) =>
        needsBudget(current) ? end(current, 'failed', failure) : undefined,
      );
      return { call, funded: false };
    }
  }
}
