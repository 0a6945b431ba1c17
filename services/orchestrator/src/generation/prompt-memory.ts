import { getHeapStatistics } from 'node:v8';
import { Injectable } from '@nestjs/common';
import { FairSemaphore } from '#concurrency';
import { LIMITS } from '#contracts';
import { Histories } from '../storage/histories';
import type { Job } from './job';

/** A generation with a shorter history never waits. */
const LONG_HISTORY_BYTES = 256 * 1024;

/** Bounds the long histories that a replica holds at once. Each is in memory about three times during a request. */
@Injectable()
export class PromptMemory {
  private readonly semaphore: FairSemaphore;

  constructor(private readonly histories: Histories) {
    const total = getHeapStatistics().heap_size_limit / 8;
    this.semaphore = new FairSemaphore({ total, perTenant: total / 2 });
  }

  /** Waits for room for the job's history, and gives the function that frees it. Throws if the signal aborts. */
  async reserve({ conversation }: Job, signal?: AbortSignal): Promise<() => void> {
    const bytes = Math.min(await this.histories.sizeOf(conversation), LIMITS.historyBytes);
    if (bytes <= LONG_HISTORY_BYTES) return () => undefined;
    const tenant = conversation.context.tenant_id;
    if (!(await this.semaphore.acquire(tenant, bytes, signal))) throw signal?.reason;
    return () => this.semaphore.release(tenant, bytes);
  }
}
