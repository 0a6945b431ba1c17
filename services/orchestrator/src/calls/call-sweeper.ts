import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { hasCallEnded } from '#contracts';
import { Lifecycle } from '#runtime';
import { Eraser } from '../erasure/eraser';
import type { OpenCall } from '../machine/state';
import { isSameWait, waitOf } from '../machine/waiting';
import { ConversationRows, type StoredConversation } from '../storage/conversation-rows';
import { type CallProgress, ExecutorClient } from './executor-client';
import { ResendSchedule } from './resend-schedule';

/** Small, because a batch holds up everything else in the process. */
const BATCH = 50;

/** Checks conversations with open calls against the executor on a timer, so a lost message only delays them. */
@Injectable()
export class CallSweeper {
  private readonly resends = new ResendSchedule();

  constructor(
    private readonly rows: ConversationRows,
    private readonly executor: ExecutorClient,
    private readonly eraser: Eraser,
    config: Config,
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
        this.reconcile(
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

  /** Asks again for each call of which an order, a withdrawal or an update has gone missing. */
  private async reconcile(tenantId: string, conversations: StoredConversation[]): Promise<void> {
    const calls = conversations.flatMap(({ state, payloads }) =>
      state.calls.map((open) => ({ open, payloads })),
    );
    const statuses = await this.executor.readStatuses(
      tenantId,
      calls.map(({ open }) => open),
    );
    const byId = new Map(statuses.map((call) => [call.id, call]));
    const unsure = calls.flatMap(({ open }) => (mayHaveNewWait(open, byId.get(open.id)) ? [open] : []));
    const newWaits = await this.withNewWait(tenantId, unsure);
    const missing = calls.flatMap(({ open, payloads }) => {
      const call = byId.get(open.id);
      const hasEnded = call !== undefined && hasCallEnded(call.status);
      const needsWithdrawal = open.withdrawn && !hasEnded;
      const isUpToDate =
        call && !hasEnded && call.awaits_approval === Boolean(open.wait) && !newWaits.has(open);
      if (isUpToDate && !needsWithdrawal) return [];
      const ask = (): Promise<void> =>
        needsWithdrawal ? this.executor.withdraw(payloads, open) : this.executor.resend(payloads, open);
      return [{ id: open.id, bytes: call?.bytes ?? open.orderBytes, ask }];
    });
    await Promise.all(this.resends.due(missing, performance.now()).map(({ ask }) => ask()));
  }

  /** A revision also rises when the executor only checks on a call, so the waits themselves are compared. */
  private async withNewWait(tenantId: string, calls: OpenCall[]): Promise<Set<OpenCall>> {
    if (calls.length === 0) return new Set();
    const records = await this.executor.readRecords(tenantId, calls);
    const waits = new Map(records.map(({ call }) => [call.id, waitOf(call)]));
    return new Set(calls.filter(({ id, wait }) => !isSameWait(wait, waits.get(id))));
  }
}

/** A call can go from one wait straight to another, such as from its approval to a connection. */
function mayHaveNewWait({ wait, revision }: OpenCall, call: CallProgress | undefined): boolean {
  return wait !== undefined && call?.awaits_approval === true && call.revision > revision;
}
