import { Injectable } from '@nestjs/common';
import { BytesByTenant } from '#concurrency';
import type { CallOrder } from '#contracts';
import { stringifyJson } from '#json';
import { Lifecycle } from '#runtime';
import { Log } from '#telemetry';
import { MIB } from '../scheduling/memory-budget';

const MAX_BYTES = 32 * MIB;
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

  constructor(
    private readonly lifecycle: Lifecycle,
    private readonly log: Log,
  ) {}

  add(order: CallOrder, admit: () => Promise<void>): void {
    const { tenant_id } = order.context;
    if (this.ids.has(order.id)) return;
    if (!this.hasRoomFor(tenant_id)) {
      return this.log.warn(
        { call_id: order.id },
        'Too many large calls wait, so this one must be sent again',
      );
    }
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

  /** A tenant's share is at most what is free, so a few busy tenants leave room for the others. */
  private hasRoomFor(tenantId: string): boolean {
    return this.bytes.of(tenantId) < MAX_BYTES - this.bytes.total;
  }
}
