import { isOutage } from '#contracts';

/** An item that is larger than this goes alone. */
const MAX_BATCH_BYTES = 2 * 1024 * 1024;
const LARGE_ITEM_BYTES = 256 * 1024;
/** A statement that runs for longer is probably waiting for a lock. */
const SLOW_MS = 100;
/** Large and slow batches run beside the usual ones. There are few, so that the pool keeps free connections. */
const MAX_EXTRA_BATCHES = 3;
/** Fewer than `MAX_EXTRA_BATCHES`, so that one tenant cannot take them all. */
const MAX_BATCHES_PER_TENANT = 2;

export interface BatchOptions<Item> {
  maxSize?: number;
  /** How many batches may run at once. With `tenantOf`, large and slow ones are not counted. */
  concurrency?: number;
  /** Items with the same key run one after another, in the order in which they came. */
  keyOf?: (item: Item) => string;
  /** Bounds batches in bytes. An estimate is enough, such as the length of the item's texts. */
  bytesOf?: (item: Item) => number;
  /** Keeps a tenant's large items and slow statements from holding up other tenants. */
  tenantOf?: (item: Item) => string;
}

interface Entry<Item, Result> {
  item: Item;
  key: string | undefined;
  tenant: string | undefined;
  bytes: number;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** Only a `shared` batch mixes tenants. An `isolated` one has small items of a tenant that is in a slow batch. */
type BatchKind = 'shared' | 'large' | 'isolated';

interface Batch<Item, Result> {
  kind: BatchKind;
  entries: Entry<Item, Result>[];
  tenants: Set<string | undefined>;
  bytes: number;
  isSlow: boolean;
}

/**
 * Lets callers share a statement. Nothing waits for a batch to fill: it goes at the end of this round of the
 * event loop, and the next gathers while it runs.
 * `run` gives one result for each item, in order, and must change nothing when it throws.
 */
export function batched<Item, Result>(
  run: (items: Item[]) => Promise<Result[]>,
  { maxSize = 128, concurrency = 1, keyOf, bytesOf, tenantOf }: BatchOptions<Item> = {},
): (item: Item) => Promise<Result> {
  let queue: Entry<Item, Result>[] = [];
  let running: Batch<Item, Result>[] = [];
  const runningKeys = new Set<string | undefined>();
  let isScheduled = false;

  function kindFor({ tenant, bytes }: Entry<Item, Result>): BatchKind {
    if (!tenantOf) return 'shared';
    if (bytes > LARGE_ITEM_BYTES) return 'large';
    // Any tenant of a slow batch may be the cause, and would then block the next shared batch too.
    return running.some((batch) => batch.isSlow && batch.tenants.has(tenant)) ? 'isolated' : 'shared';
  }

  function mayStart(kind: BatchKind, tenant: string | undefined): boolean {
    if (running.length >= concurrency + MAX_EXTRA_BATCHES) return false;
    const usual = running.filter((batch) => batch.kind === 'shared' && !batch.isSlow).length;
    if (kind === 'shared') return usual < concurrency;
    const own = running.filter((batch) => batch.tenants.has(tenant));
    if (kind === 'large' && own.some((batch) => batch.kind === 'large')) return false;
    return own.length < MAX_BATCHES_PER_TENANT && running.length - usual < MAX_EXTRA_BATCHES;
  }

  function fits(batch: Batch<Item, Result>, entry: Entry<Item, Result>): boolean {
    if (batch.entries.length === maxSize || batch.bytes + entry.bytes > MAX_BATCH_BYTES) return false;
    return kindFor(entry) === batch.kind && (batch.kind === 'shared' || batch.tenants.has(entry.tenant));
  }

  function newBatchFor(entry: Entry<Item, Result>): Batch<Item, Result> | undefined {
    const kind = kindFor(entry);
    if (!mayStart(kind, entry.tenant)) return undefined;
    return { kind, entries: [], tenants: new Set(), bytes: 0, isSlow: false };
  }

  /** Takes the oldest item that may start, and the later ones that fit with it. */
  function takeBatch(): Batch<Item, Result> | undefined {
    let batch: Batch<Item, Result> | undefined;
    const earlierKeys = new Set<string | undefined>();
    const left: Entry<Item, Result>[] = [];
    for (const entry of queue) {
      const isNextOfKey = !runningKeys.has(entry.key) && !earlierKeys.has(entry.key);
      if (keyOf) earlierKeys.add(entry.key);
      if (isNextOfKey) batch ??= newBatchFor(entry);
      if (isNextOfKey && batch && (batch.entries.length === 0 || fits(batch, entry))) {
        batch.entries.push(entry);
        batch.tenants.add(entry.tenant);
        batch.bytes += entry.bytes;
      } else left.push(entry);
    }
    queue = left;
    return batch;
  }

  async function settle(entries: Entry<Item, Result>[]): Promise<void> {
    try {
      const results = await run(entries.map((entry) => entry.item));
      entries.forEach((entry, index) => entry.resolve(results[index] as Result));
    } catch (error) {
      if (entries.length === 1 || isOutage(error)) entries.forEach((entry) => entry.reject(error));
      // One bad item must not fail its neighbours.
      else for (const entry of entries) await settle([entry]);
    }
  }

  async function runBatch(batch: Batch<Item, Result>): Promise<void> {
    running.push(batch);
    if (keyOf) for (const { key } of batch.entries) runningKeys.add(key);
    const markSlow = () => {
      batch.isSlow = true;
      startSoon();
    };
    const timer = tenantOf && setTimeout(markSlow, SLOW_MS);
    await settle(batch.entries);
    clearTimeout(timer);
    running = running.filter((other) => other !== batch);
    for (const { key } of batch.entries) runningKeys.delete(key);
    startSoon();
  }

  function startSoon(): void {
    if (isScheduled || queue.length === 0) return;
    isScheduled = true;
    setImmediate(() => {
      isScheduled = false;
      for (let batch = takeBatch(); batch; batch = takeBatch()) void runBatch(batch);
    });
  }

  return (item) =>
    new Promise((resolve, reject) => {
      const bytes = bytesOf?.(item) ?? 0;
      queue.push({ item, key: keyOf?.(item), tenant: tenantOf?.(item), bytes, resolve, reject });
      startSoon();
    });
}
