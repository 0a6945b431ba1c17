import { Injectable } from '@nestjs/common';
import { KeyedQueue } from '#concurrency';
import { type CallOrder, type Failure, hasCallEnded, hasCode } from '#contracts';
import { CallChanges, type Changed } from '../calls/call-changes';
import { abandonCall, cancelCall } from '../calls/cancel-call';
import { isErased, type StoredCall } from '../calls/stored-call';
import { end } from '../calls/transitions';
import { Repeats } from '../repeats/repeats';
import { CallUpdates } from '../reporting/call-updates';
import { ResumedCalls } from '../resuming/resumed-calls';
import { CallEraser } from '../storage/call-eraser';
import { CallReader } from '../storage/call-reader';
import { CallAdmission, mayGrowLarge } from './call-admission';
import { callFromOrder } from './new-call';
import { OrderBacklog } from './order-backlog';

const NO_TOOL: Failure = { code: 'unknown_tool', message: 'There is no such tool.' };
const ERASED: Failure = {
  code: 'call_erased',
  message:
    'This call was made before under the same Idempotency-Key, and has since been erased. It was not made again.',
};

/** Runs, withdraws and erases the calls that conversations order. */
@Injectable()
export class ConversationCalls {
  /** A case's results are used in order, so a call that overtook another of its step would have to wait for it. */
  private readonly testOrders = new KeyedQueue();

  constructor(
    private readonly admission: CallAdmission,
    private readonly backlog: OrderBacklog,
    private readonly repeats: Repeats,
    private readonly resumed: ResumedCalls,
    private readonly changes: CallChanges,
    private readonly reader: CallReader,
    private readonly eraser: CallEraser,
    private readonly updates: CallUpdates,
  ) {}

  async order(order: CallOrder): Promise<void> {
    const requested = callFromOrder(order);
    const refusal = order.refusal ?? (order.tool ? undefined : NO_TOOL);
    const accept = async (call: StoredCall): Promise<Changed> => {
      if (call.spec.repeatOf && call.spec.tool) return this.admission.accept(call);
      return this.admission.accept(
        refusal ? refused(call, refusal, order) : await this.validate(call, order),
      );
    };
    const admit = (): Promise<void> =>
      this.publishIfUnchanged(requested, this.resumed.storeTied(requested, order.resumes, accept));
    if (mayGrowLarge(requested))
      this.backlog.add(order, () => this.admission.withMemoryFor(requested, admit));
    else if (order.context.test) await this.testOrders.run(order.conversation_id, admit);
    else await admit();
  }

  /** A withdrawal that overtakes its order stores the call as cancelled, which the order then finds. */
  withdraw(order: CallOrder): Promise<void> {
    const requested = callFromOrder(order);
    const create = (call: StoredCall): Promise<Changed> =>
      this.changes.create(order.refusal ? refused(call, order.refusal, order) : (cancelCall(call) ?? call));
    return this.publishIfUnchanged(
      requested,
      this.resumed
        .storeTied(requested, order.resumes, create)
        .then((first) => (first.changed ? first : this.changes.apply(first.call, cancelCall))),
    );
  }

  /** Cancels what is open and wipes what has ended. Gives the number of calls that still await an outcome. */
  async erase(tenantId: string, conversationId: string): Promise<number> {
    for await (const open of this.reader.openIn(tenantId, conversationId)) {
      await Promise.all(
        open.map((call) => this.publishIfUnchanged(call, this.changes.apply(call, abandonCall))),
      );
    }
    return this.eraser.eraseConversation(tenantId, conversationId);
  }

  private async validate(requested: StoredCall, order: CallOrder): Promise<StoredCall> {
    const { call } = await this.admission.validate(requested, order.timeless_arguments);
    const wouldBeSent = !hasCallEnded(call.status) && !call.spec.repeatOf;
    return wouldBeSent && order.earlier_call_id
      ? this.repeats.checkUnknown(call, order.earlier_call_id)
      : call;
  }

  /** A request that changes nothing is a repeat, whose sender has missed an update, so that is published again. */
  private async publishIfUnchanged(requested: StoredCall, work: Promise<Changed>): Promise<void> {
    try {
      const { call, changed } = await work;
      if (!changed) await this.updates.publish(call);
    } catch (error) {
      if (!hasCode(error, 'not_found')) throw error;
      // A turn whose Idempotency-Key has outlived its first conversation would otherwise wait for ever.
      const tombstone = await this.reader.findOrTombstone(requested.tenantId, requested.id);
      if (tombstone && isErased(tombstone))
        await this.updates.publish({ ...end(requested, 'failed', ERASED), revision: tombstone.revision + 1 });
    }
  }
}

/** It is marked, so that a manual retry cannot run what was not allowed. */
function refused(requested: StoredCall, refusal: Failure, order: CallOrder): StoredCall {
  const spec = {
    ...requested.spec,
    refused: true,
    repeatOf: requested.spec.repeatOf ?? order.earlier_call_id,
  };
  return end({ ...requested, spec }, 'failed', refusal);
}
