import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { Circuits } from './circuits';
import { SchedulerWakeup } from './scheduler-wakeup';
import { keyOf, type QueueCount, type ToolQueue } from './tool-queue';

/**
 * The part of a tool's slots that it always has: with an open circuit, to find out when the endpoint is back, and
 * past its tenant's limit, so that tools which hang cannot starve the tenant's others.
 */
const GUARANTEED_FRACTION = 1 / 16;
/** How far guaranteed slots may take a tenant past its limit. A tenant can name any number of tools. */
const MAX_SLOTS_PAST_TENANT_LIMIT = 1024;

/** Bounds this replica's attempts in flight for each tool and each tenant. */
@Injectable()
export class Slots {
  /** Keyed by queue and by tenant. */
  private readonly used = new Map<string, number>();
  /** The queues, and their tenants, with due calls that found no slot. */
  private waiting = new Set<string>();

  constructor(
    private readonly config: Config,
    private readonly circuits: Circuits,
    private readonly wakeup: SchedulerWakeup,
  ) {}

  /** Takes a slot for a new call, unless that would overtake calls that wait in its queue. */
  tryTake(queue: ToolQueue): boolean {
    if (!this.waiting.has(keyOf(queue)) && this.take(queue)) return true;
    this.markWaiting(queue);
    return false;
  }

  /** Takes up to `limit` slots for the due calls, round-robin over tenants and over the queues of each. */
  share(due: QueueCount[], limit: number): QueueCount[] {
    const grants = due.map((queue) => ({ queue, granted: 0 }));
    const byTenant = new Map<string, typeof grants>();
    for (const grant of grants) {
      const { tenantId } = grant.queue;
      if (!byTenant.get(tenantId)?.push(grant)) byTenant.set(tenantId, [grant]);
    }
    const tenants = [...byTenant.values()];
    for (let left = limit, queues = tenants.shift(); queues && left > 0; queues = tenants.shift()) {
      const grant = queues.shift();
      if (grant && grant.granted < grant.queue.count && this.take(grant.queue)) {
        grant.granted++;
        left--;
        queues.push(grant);
      }
      if (queues.length > 0) tenants.push(queues);
    }
    this.waiting = new Set();
    for (const { queue, granted } of grants) if (granted < queue.count) this.markWaiting(queue);
    return grants
      .filter(({ granted }) => granted > 0)
      .map(({ queue, granted }) => ({ ...queue, count: granted }));
  }

  release(queue: ToolQueue, count = 1): void {
    this.add(queue, -count);
    if (this.waiting.has(queue.tenantId)) this.wakeup.wake();
  }

  /** For slots from `share` that no call was claimed for. Waking the scheduler would only repeat that claim. */
  releaseUnused(queue: ToolQueue, count: number): void {
    this.add(queue, -count);
  }

  private take(queue: ToolQueue): boolean {
    if (!this.hasRoom(queue)) return false;
    this.add(queue, 1);
    return true;
  }

  private hasRoom(queue: ToolQueue): boolean {
    const { toolConcurrency, tenantConcurrency } = this.config;
    const [byTool, byTenant] = [this.usedBy(keyOf(queue)), this.usedBy(queue.tenantId)];
    if (byTool < toolConcurrency * GUARANTEED_FRACTION) {
      return byTenant < tenantConcurrency + MAX_SLOTS_PAST_TENANT_LIMIT;
    }
    return byTool < toolConcurrency && byTenant < tenantConcurrency && !this.circuits.isOpen(queue);
  }

  private markWaiting(queue: ToolQueue): void {
    this.waiting.add(keyOf(queue)).add(queue.tenantId);
  }

  private usedBy(key: string): number {
    return this.used.get(key) ?? 0;
  }

  private add(queue: ToolQueue, count: number): void {
    for (const key of [keyOf(queue), queue.tenantId]) {
      const used = this.usedBy(key) + count;
      if (used > 0) this.used.set(key, used);
      else this.used.delete(key);
    }
  }
}
