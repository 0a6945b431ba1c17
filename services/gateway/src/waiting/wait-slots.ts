import { hasCode, ToolbusError } from '#contracts';

/** A browser's token opens one conversation, so its holder cannot take all of the tenant's slots. */
export const SLOTS_PER_CONVERSATION = 128;

export interface Waiter {
  tenantId: string;
  conversationId?: string;
  /** Workers have slots of their own, because the calls that hold the others may be waiting for one. */
  isWorker?: boolean;
}

/** Bounds the streams and waiting requests that a tenant holds open at this gateway. */
export class WaitSlots {
  private readonly taken = new Map<string, number>();

  constructor(private readonly perTenant: number) {}

  /** Returns a function that frees the slot. Throws `rate_limited` if no slot is free. */
  take({ tenantId, conversationId, isWorker }: Waiter): () => void {
    const what = isWorker ? 'connected workers' : 'open streams and waiting requests';
    const limits = [{ key: `${tenantId} ${what}`, size: this.perTenant, holder: 'tenant' }];
    if (conversationId !== undefined) {
      limits.push({
        key: `${tenantId} ${conversationId}`,
        size: SLOTS_PER_CONVERSATION,
        holder: 'conversation',
      });
    }
    const full = limits.find(({ key, size }) => (this.taken.get(key) ?? 0) >= size);
    if (full) {
      const detail = `This ${full.holder} already has ${full.size} ${what}. Close one, or try again when one has ended.`;
      throw new ToolbusError('rate_limited', detail, { retry_after_ms: 1000 });
    }
    for (const { key } of limits) this.add(key, 1);
    return () => limits.forEach(({ key }) => this.add(key, -1));
  }

  private add(key: string, count: number): void {
    const taken = (this.taken.get(key) ?? 0) + count;
    if (taken > 0) this.taken.set(key, taken);
    else this.taken.delete(key);
  }
}

/** For work that has already started. A 429 would imply that it had not, so the caller answers without waiting. */
export async function unlessRateLimited<T>(waiting: Promise<T>): Promise<T | undefined> {
  try {
    return await waiting;
  } catch (error) {
    if (hasCode(error, 'rate_limited')) return undefined;
    throw error;
  }
}
