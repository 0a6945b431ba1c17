import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { Config } from '#config';
import { ResolveTenantContext, withCurrentBilling, type WorkContext } from '#contracts';
import { Lifecycle } from '#runtime';
import { Conversations } from '../conversations/conversations';
import { stopAllWork } from '../machine/stop-work';
import { endDueWaits } from '../machine/workflow/waits';
import { type ConversationKey, ConversationRows, unlessNotFound } from '../storage/conversation-rows';
import { WakeTimer } from './wake-timer';

/** Small, because a batch holds up everything else in the process. */
const BATCH = 50;
/** For a row that is due, and that a commit or another replica has locked just now. */
const LOCKED_RETRY_MS = 50;

/** Has runs go on once their waits are over. A claim that a crash leaves behind runs out like a lease. */
@Injectable()
export class RunWaker {
  private batches = 0;

  constructor(
    private readonly rows: ConversationRows,
    private readonly conversations: Conversations,
    private readonly timer: WakeTimer,
    private readonly bus: Bus,
    private readonly config: Config,
    lifecycle: Lifecycle,
  ) {
    timer.onTime = lifecycle.every('wake runs', config.sweepMs, () => this.wakeDue()).wake;
  }

  private async wakeDue(): Promise<boolean> {
    const next = await this.rows.nextWakeTime();
    const now = new Date();
    if (!next || next > now) {
      if (next) this.timer.setNoLaterThan(next);
      return false;
    }
    // Every other batch takes the newest, so that a short wait does not queue behind thousands that ended together.
    const order = this.batches++ % 2 === 0 ? 'ASC' : 'DESC';
    const keys = await this.rows.claimWoken(now, new Date(now.getTime() + this.config.leaseMs), BATCH, order);
    if (keys.length === 0) this.timer.setNoLaterThan(new Date(Date.now() + LOCKED_RETRY_MS));
    const tenants = [...new Set(keys.map(({ tenantId }) => tenantId))];
    const results = await Promise.allSettled(
      tenants.map((id) =>
        this.wakeAll(
          id,
          keys.filter(({ tenantId }) => tenantId === id),
        ),
      ),
    );
    const failure = results.find((result) => result.status === 'rejected');
    if (failure) throw failure.reason;
    return keys.length > 0;
  }

  /** Days may have passed, so the tenant's limits, prices and subscribers are read again. */
  private async wakeAll(tenant_id: string, keys: ConversationKey[]): Promise<void> {
    const current = await this.bus.request(ResolveTenantContext, { tenant_id }).catch(unlessNotFound);
    await Promise.all(keys.map((key) => this.wake(key, current).catch(unlessNotFound)));
  }

  private wake(key: ConversationKey, current: WorkContext | undefined): Promise<void> {
    return this.conversations.changeOrFail(
      key,
      async (change) => {
        if (!current) return stopAllWork(change);
        change.state.context = withCurrentBilling(change.state.context, current);
        endDueWaits(change);
      },
      endDueWaits,
    );
  }
}
