import { FairSemaphore } from '#concurrency';
import { ToolbusError } from '#contracts';

const MAX_WAIT_MS = 60_000;

/** Bounds work that takes much memory. A tenant gets one slot at a time, so that it cannot keep others out. */
export class TenantSlots {
  private readonly semaphore: FairSemaphore;

  constructor(
    slots: number,
    /** For the refusal, such as `imports`. */
    private readonly workName: string,
  ) {
    this.semaphore = new FairSemaphore({ total: slots, perTenant: 1 });
  }

  async run<T>(tenantId: string, work: () => Promise<T>): Promise<T> {
    if (!(await this.semaphore.acquire(tenantId, 1, AbortSignal.timeout(MAX_WAIT_MS)))) {
      const detail = `Other ${this.workName} are still running. Try again shortly.`;
      throw new ToolbusError('rate_limited', detail, { retry_after_ms: 10_000 });
    }
    try {
      return await work();
    } finally {
      this.semaphore.release(tenantId, 1);
    }
  }
}
