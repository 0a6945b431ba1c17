import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { hasCallEnded } from '#contracts';
import { Lifecycle } from '#runtime';
import { Eraser } from '../erasure/eraser';
import { ConversationRows, type StoredConversation } from '../storage/conversation-rows';
import { type CallStatuses, ExecutorClient } from './executor-client';

/** Small, because a batch holds up everything else in the process. */
const BATCH = 50;
/** In a conversation that is still taking updates, most of the missing ones are only on their way. */
const RESENDS_WHILE_BUSY = 8;

/** Checks conversations with open calls against the executor on a timer, so a lost message only delays them. */
@Injectable()
export class CallSweeper {
  constructor(
    private readonly rows: ConversationRows,
    private readonly executor: ExecutorClient,
    private readonly eraser: Eraser,
    private readonly config: Config,
    lifecycle: Lifecycle,
  ) {
    lifecycle.every('sweep calls', config.sweepMs / 3, () => this.sweep());
  }

  private async sweep(): Promise<boolean> {
    const keys = await this.rows.claimDue(BATCH);
    const found = await Promise.allSettled(keys.map((key) => this.rows.find(key)));
    const due = found.flatMap((result) => (result.status === 'fulfilled' && result.value) || []);
    const open = due.filter(({ state }) => !state.deletion);
    const tenants = new Set(open.map(({ state }) => state.context.tenant_id));
    const results = await Promise.allSettled([
      ...[...tenants].map((tenantId) =>
        this.reconcileTenant(
          tenantId,
          open.filter(({ state }) => state.context.tenant_id === tenantId),
        ),
      ),
      ...due.filter(({ state }) => state.deletion).map((conversation) => this.eraser.erase(conversation)),
    ]);
    const failure = [...found, ...results].find((result) => result.status === 'rejected');
    if (failure) throw failure.reason;
    return keys.length === BATCH;
  }

  private async reconcileTenant(tenantId: string, conversations: StoredConversation[]): Promise<void> {
    const calls = conversations.flatMap(({ state }) => state.calls);
    const statuses = new Map(
      (await this.executor.readStatuses(tenantId, calls)).map((call) => [call.id, call]),
    );
    await Promise.all(conversations.map((conversation) => this.reconcile(conversation, statuses)));
  }

  /** Asks again for each call of which an order, a withdrawal or an update has gone missing. */
  private async reconcile(
    { state, payloads, updatedAt }: StoredConversation,
    statuses: Map<string, CallStatuses[number]>,
  ): Promise<void> {
    let resends = Date.now() - updatedAt.getTime() < this.config.sweepMs / 2 ? RESENDS_WHILE_BUSY : Infinity;
    const requests = state.calls.map(async (open) => {
      const call = statuses.get(open.id);
      const hasEnded = call !== undefined && hasCallEnded(call.status);
      if (open.withdrawn && !hasEnded) return this.executor.withdraw(payloads, open);
      const isMissing = !call || hasEnded || call.awaits_approval !== Boolean(open.awaitsApproval);
      if (isMissing && resends-- > 0) await this.executor.resend(payloads, open);
    });
    await Promise.all(requests);
  }
}
