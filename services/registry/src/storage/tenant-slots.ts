import { setTimeout as sleep } from 'node:timers/promises';
import { ToolbusError } from '#contracts';

const MAX_WAIT_MS = 60_000;
const PAUSE_MS = 50;

/** Bounds work that takes much memory. A tenant gets one slot at a time, so that it cannot keep others out. */
export class TenantSlots {
  private readonly holders = new Set<string>();

  constructor(
    private readonly slots: number,
    /** For the refusal, such as `imports`. */
    private readonly workName: string,
  ) {}

  async run<T>(tenantId: string, work: () => Promise<T>): Promise<T> {
    const deadline = Date.now() + MAX_WAIT_MS;
    while (this.holders.has(tenantId) || this.holders.size >= this.slots) {
      if (Date.now() > deadline) {
        throw new ToolbusError(
          'rate_limited',
          `Other ${this.workName} are still running. Try again shortly.`,
          {
            retry_after_ms: 10_000,
          },
        );
      }
      await sleep(PAUSE_MS);
    }
    this.holders.add(tenantId);
    try {
      return await work();
    } finally {
      this.holders.delete(tenantId);
    }
  }
}
