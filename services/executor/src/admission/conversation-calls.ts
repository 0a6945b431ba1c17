import { Injectable } from '@nestjs/common';
import { type CallOrder, type Failure, hasCode } from '#contracts';
import { CallChanges, type Changed } from '../calls/call-changes';
import { abandonCall, cancelCall } from '../calls/cancel-call';
import type { StoredCall } from '../calls/stored-call';
import { end } from '../calls/transitions';
import { CallUpdates } from '../reporting/call-updates';
import { CallEraser } from '../storage/call-eraser';
import { CallReader } from '../storage/call-reader';
import { CallAdmission, mayGrowLarge } from './call-admission';
import { callFromOrder } from './new-call';
import { OrderBacklog } from './order-backlog';

const NO_TOOL: Failure = { code: 'unknown_tool', message: 'There is no such tool.' };

/** Runs, withdraws and erases the calls that conversations order. */
@Injectable()
export class ConversationCalls {
  constructor(
    private readonly admission: CallAdmission,
    private readonly backlog: OrderBacklog,
    private readonly changes: CallChanges,
    private readonly reader: CallReader,
    private readonly eraser: CallEraser,
    private readonly updates: CallUpdates,
  ) {}

  async order(order: CallOrder): Promise<void> {
    const requested = callFromOrder(order);
    const refusal = order.refusal ?? (order.tool ? undefined : NO_TOOL);
    const admit = async (): Promise<void> => {
      const admitted = refusal
        ? refused(requested, refusal)
        : (await this.admission.validate(requested)).call;
      await this.publishIfUnchanged(this.admission.accept(admitted));
    };
    if (mayGrowLarge(requested))
      this.backlog.add(order, () => this.admission.withMemoryFor(requested, admit));
    else await admit();
  }

  /** A withdrawal that overtakes its order stores the call as cancelled, which the order then finds. */
  withdraw(order: CallOrder): Promise<void> {
    const requested = callFromOrder(order);
    const tombstone = order.refusal
      ? refused(requested, order.refusal)
      : (cancelCall(requested) ?? requested);
    return this.publishIfUnchanged(
      this.changes
        .create(tombstone)
        .then((first) => (first.changed ? first : this.changes.apply(first.call, cancelCall))),
    );
  }

  /** Cancels what is open and wipes what has ended. Gives the number of calls that still await an outcome. */
  async erase(tenantId: string, conversationId: string): Promise<number> {
    for await (const open of this.reader.openIn(tenantId, conversationId)) {
      await Promise.all(open.map((call) => this.publishIfUnchanged(this.changes.apply(call, abandonCall))));
    }
    return this.eraser.eraseConversation(tenantId, conversationId);
  }

  /** A request that changes nothing is a repeat, whose sender has missed an update, so that is published again. */
  private async publishIfUnchanged(work: Promise<Changed>): Promise<void> {
    try {
      const { call, changed } = await work;
      if (!changed) await this.updates.publish(call);
    } catch (error) {
      // The call was erased, and nobody waits for it.
      if (!hasCode(error, 'not_found')) throw error;
    }
  }
}

/** It is marked, so that a manual retry cannot run what was not allowed. */
function refused(requested: StoredCall, refusal: Failure): StoredCall {
  return end({ ...requested, spec: { ...requested.spec, refused: true } }, 'failed', refusal);
}
