import type { BrokerConnection } from '../connection/broker-connection';
import type { BatchItem } from '../messages/batch';
import { SMALL_BODY_BYTES } from '../messages/nats-message';

/** Enough for an item's traceparent and the JSON around it. */
const ITEM_OVERHEAD_BYTES = 96;

interface OpenBatch<Result> {
  items: BatchItem[];
  bytes: number;
  result: Promise<Result>;
}

/**
 * Gathers the items with one key until the end of this round of the event loop, and sends them as one message.
 * A batch mixes tenants, so it stays a small body, which no receiver holds back. A larger item goes alone.
 */
export class Batcher<Key, Result> {
  private readonly open = new Map<Key, OpenBatch<Result>>();

  constructor(
    private readonly connection: BrokerConnection,
    private readonly send: (key: Key, items: BatchItem[]) => Promise<Result>,
    private readonly maxItems = Infinity,
  ) {}

  /** Gives the result of the item's whole batch, and the item's index in it. */
  add(key: Key, item: BatchItem): { result: Promise<Result>; index: number } {
    const bytes = Buffer.byteLength(item.json) + ITEM_OVERHEAD_BYTES;
    if (bytes > SMALL_BODY_BYTES) return { result: this.send(key, [item]), index: 0 };
    let batch = this.open.get(key);
    if (!batch || batch.items.length === this.maxItems || batch.bytes + bytes > SMALL_BODY_BYTES) {
      batch = this.openBatch(key);
    }
    batch.bytes += bytes;
    return { result: batch.result, index: batch.items.push(item) - 1 };
  }

  private openBatch(key: Key): OpenBatch<Result> {
    const items: BatchItem[] = [];
    const result = new Promise<Result>((resolve) =>
      this.connection.enqueue(() => {
        this.open.delete(key);
        resolve(this.send(key, items));
      }),
    );
    const batch = { items, bytes: 0, result };
    this.open.set(key, batch);
    return batch;
  }
}
