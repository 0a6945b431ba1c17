import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { budgetHolderOf, limitedUserOf, ReadUserLimits, ReserveBudget } from '#contracts';
import type { TenantLimits, WorkContext } from '#contracts';
import type { Prompt } from '../prompts/prompt-builder';
import type { Job } from './job';
import { limitsModels, reservedAmounts } from './usage';

/** Holds generations to the monthly limits of their tenant and user. */
@Injectable()
export class ModelBudget {
  constructor(private readonly bus: Bus) {}

  /** Throws `budget_exceeded`. */
  async reserve({ conversation: { context }, generation }: Job, prompt: Prompt): Promise<void> {
    const holder = budgetHolderOf(context);
    if (!holder) return;
    const limits = await this.limitsOf(context);
    if (limitsModels(limits))
      await this.bus.request(ReserveBudget, {
        ...holder,
        id: generation.id,
        ...reservedAmounts(prompt, limits),
      });
  }

  /** The lower of the tenant's and the user's, by which a reply's expected size is bounded. */
  async limitsOf(context: WorkContext): Promise<TenantLimits> {
    const { tenant_id, limits } = context;
    const user = limitedUserOf(context);
    if (user === undefined) return limits;
    const own = await this.bus.request(ReadUserLimits, { tenant_id, user });
    return {
      tokens_per_month: lower(limits.tokens_per_month, own.tokens_per_month),
      spend_micros_per_month: lower(limits.spend_micros_per_month, own.spend_micros_per_month),
    };
  }
}

function lower(first: number | undefined, second: number | undefined): number | undefined {
  return first === undefined || second === undefined ? (first ?? second) : Math.min(first, second);
}
