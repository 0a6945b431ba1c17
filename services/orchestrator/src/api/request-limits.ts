import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { AdmitUserRequest, budgetHolderOf, type Caller, CheckBudget, limitedUserOf } from '#contracts';

/**
 * The limits on one client's request, whose user may be known only once its conversation has been read. Each is
 * checked at most once, however often the request's command runs.
 */
interface LimitChecks {
  /** Counts the request against the user's rate. As with the tenant's rate, a repeated request counts too. */
  admit(user: string | undefined): Promise<void>;
  requireBudget(user: string | undefined): Promise<void>;
}

@Injectable()
export class RequestLimits {
  constructor(private readonly bus: Bus) {}

  checksFor({ tenant_id, limits, billing }: Caller): LimitChecks {
    let admitted: Promise<unknown> | undefined;
    let withinBudget: Promise<unknown> | undefined;
    return {
      admit: async (user) => {
        const limited = limitedUserOf({ tenant_id, limits, billing, user });
        if (limited !== undefined)
          await (admitted ??= this.bus.request(AdmitUserRequest, { tenant_id, user: limited }));
      },
      requireBudget: async (user) => {
        const holder = budgetHolderOf({ tenant_id, limits, billing, user });
        if (holder) await (withinBudget ??= this.bus.request(CheckBudget, holder));
      },
    };
  }
}
