import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { budgetHolderOf, CheckBudget, hasCode, isOutage, ReserveBudget } from '#contracts';
import { Log } from '#telemetry';
import { CallChanges } from '../calls/call-changes';
import { failureOf } from '../calls/failures';
import { priceOf } from '../calls/outbox-entries';
import type { StoredCall } from '../calls/stored-call';
import { end, needsBudget } from '../calls/transitions';

/** Checks and reserves the monthly budget of a tenant and its user. Billing is asked only where a limit may hold. */
@Injectable()
export class MonthlyBudget {
  constructor(
    private readonly bus: Bus,
    private readonly changes: CallChanges,
    private readonly log: Log,
  ) {}

  async check({ progress }: StoredCall): Promise<void> {
    const holder = budgetHolderOf(progress.context);
    if (holder) await this.bus.request(CheckBudget, holder);
  }

  /**
   * Holds budget for a queued call, or fails the call. It must be stored already: however it then ends, its row
   * writes the usage entry that closes the reservation.
   */
  async reserve(stored: StoredCall): Promise<{ call: StoredCall; reserved: boolean }> {
    const { id, progress } = stored;
    const holder = needsBudget(stored) && budgetHolderOf(progress.context);
    if (!holder) return { call: stored, reserved: true };
    try {
      await this.bus.request(ReserveBudget, {
        ...holder,
        id,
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
