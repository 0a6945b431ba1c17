import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { KeyedQueue } from '#concurrency';
import { type CallOrder, type CallRecord, CallRequested, ReadCallRecords, ReadCalls } from '#contracts';
import { type ReplyOf, WithdrawCall } from '#contracts';
import { withTraceparent } from '#telemetry';
import { readOrder } from '../machine/order-call';
import type { Payloads } from '../machine/payloads';
import type { OpenCall } from '../machine/state';

/** Larger orders of one turn go one at a time, as each is written out whole, with its tool and variables. */
const SMALL_ORDER_BYTES = 32 * 1024;

export type CallProgress = ReplyOf<typeof ReadCalls>['calls'][number];

/** Tells the executor which calls are wanted and which no longer are, and asks how far they have come. */
@Injectable()
export class ExecutorClient {
  private readonly largeOrders = new KeyedQueue();

  constructor(private readonly bus: Bus) {}

  send(order: CallOrder, traceparent: string, bytes: number): Promise<void> {
    return this.paced(order.turn_id, bytes, () => this.publish(order, traceparent));
  }

  /** The executor runs the call if it has not got it yet, and otherwise publishes its latest update again. */
  async resend(payloads: Payloads, call: OpenCall): Promise<void> {
    await this.withOrder(payloads, call, (order, traceparent) => this.publish(order, traceparent));
  }

  async withdraw(payloads: Payloads, call: OpenCall): Promise<void> {
    await this.withOrder(payloads, call, (order) => this.bus.request(WithdrawCall, order));
  }

  /** Leaves out the calls that the executor has not got. */
  async readStatuses(tenantId: string, calls: { id: string }[], timeoutMs?: number): Promise<CallProgress[]> {
    const ids = calls.map(({ id }) => id);
    return (await this.bus.request(ReadCalls, { tenant_id: tenantId, ids }, { timeoutMs })).calls;
  }

  /** Also leaves out those that do not fit in one reply. */
  async readRecords(tenantId: string, calls: { id: string }[], timeoutMs?: number): Promise<CallRecord[]> {
    const ids = calls.map(({ id }) => id);
    return (await this.bus.request(ReadCallRecords, { tenant_id: tenantId, ids }, { timeoutMs })).records;
  }

  private publish(order: CallOrder, traceparent: string): Promise<void> {
    return withTraceparent(traceparent, () => this.bus.publish(CallRequested, order));
  }

  private async withOrder(
    payloads: Payloads,
    call: OpenCall,
    use: (order: CallOrder, traceparent: string) => Promise<unknown>,
  ): Promise<void> {
    await this.paced(call.turnId, call.orderBytes, async () => {
      const { order, traceparent } = await readOrder(payloads, call);
      await use(order, traceparent);
    });
  }

  private paced(key: string, bytes: number, work: () => Promise<void>): Promise<void> {
    return bytes <= SMALL_ORDER_BYTES ? work() : this.largeOrders.run(key, work);
  }
}
