import { Injectable } from '@nestjs/common';
import { BytesByTenant } from '#concurrency';
import type { CallOrder } from '#contracts';
import { stringifyJson } from '#json';
import { Lifecycle } from '#runtime';
import { MIB } from '../scheduling/memory-budget';

const MAX_BYTES = { replica: 32 * MIB, tenant: 16 * MIB };
/** What a waiting order holds beside its text. */
const OVERHEAD_BYTES = 32 * 1024;

/**
 * Holds orders that must wait for memory, so that they take no slots on the bus from other tenants. One that is
 * dropped here, or lost with the process, is sent again by the orchestrator.
 */
@Injectable()
export class OrderBacklog {
  private readonly ids = new Set<string>();
  private readonly bytes = new BytesByTenant();

  constructor(private readonly lifecycle: Lifecycle) {}

  add(order: CallOrder, admit: () => Promise<void>): void {
    const { tenant_id } = order.context;
    const isFull = this.bytes.total >= MAX_BYTES.replica || this.bytes.of(tenant_id) >= MAX_BYTES.tenant;
    if (isFull || this.ids.has(order.id)) return;
    const bytes = stringifyJson(order).length + OVERHEAD_BYTES;
    this.ids.add(order.id);
    this.bytes.add(tenant_id, bytes);
    this.lifecycle.track(
      admit().finally(() => {
        this.ids.delete(order.id);
        this.bytes.add(tenant_id, -bytes);
      }),
    );
  }
}
