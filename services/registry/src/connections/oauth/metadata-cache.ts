import { LRUCache } from 'lru-cache';
import { MIB } from '../../storage/byte-limit';

const FRESH_MS = 5 * 60_000;
const MAX_BYTES = 16 * MIB;

/** Keeps what servers say of themselves. An old answer serves while a new one is read, and if that fails. */
export class MetadataCache<Value> {
  private readonly known = new LRUCache<string, { value: Value; freshUntil: number }>({
    maxSize: MAX_BYTES,
    sizeCalculation: ({ value }, key) => key.length + JSON.stringify(value).length,
  });
  private readonly reading = new Map<string, Promise<Value>>();

  constructor(private readonly read: (url: string) => Promise<Value>) {}

  async get(tenantId: string, url: string): Promise<Value> {
    const key = tenantId + url;
    const entry = this.known.get(key);
    if (!entry) return this.load(key, url);
    if (Date.now() >= entry.freshUntil) {
      entry.freshUntil = Date.now() + FRESH_MS;
      this.load(key, url).catch(() => undefined);
    }
    return entry.value;
  }

  private load(key: string, url: string): Promise<Value> {
    const loading =
      this.reading.get(key) ??
      this.read(url)
        .then((value) => {
          this.known.set(key, { value, freshUntil: Date.now() + FRESH_MS });
          return value;
        })
        .finally(() => this.reading.delete(key));
    this.reading.set(key, loading);
    return loading;
  }
}
