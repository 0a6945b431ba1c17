import type { StoredEvent } from '#contracts';
import { storedFormat } from '#database';
import { stringifyJson } from '#json';

/** Names the row that holds a value: one of `payloads`, or an event whose `data` it is. */
export type RowRef = { payload: number; bytes: number } | { event: number; bytes: number };

/** How the state refers to a value that may be large. A small one stands in the reference itself. */
export type Ref<T> = { value: T } | RowRef;

/** Stored with each payload, so that an upgrade of the format knows what it converts. */
export type PayloadKind =
  | 'call'
  | 'client_calls'
  | 'client_tools'
  | 'conversation_tools'
  | 'failure'
  | 'files'
  | 'found_tools'
  | 'json'
  | 'list_chunks'
  | 'list_entries'
  | 'message'
  | 'messages'
  | 'node_outcome'
  | 'opening'
  | 'order'
  | 'parts'
  | 'restricted'
  | 'run_plan'
  | 'scope'
  | 'setup'
  | 'text'
  | 'tool'
  | 'tool_choice'
  | 'variables';

export const PAYLOAD_FORMAT = storedFormat<{ kind: PayloadKind; value: unknown }>();
export const EVENT_FORMAT = storedFormat<StoredEvent>();

/** The state is rewritten at every commit, so only values this small stand in it. */
const INLINE_BYTES = 160;
/** For a value inside another payload, which is written only once. */
export const NESTED_INLINE_BYTES = 4096;
const CACHE_BYTES = 4 * 1024 * 1024;

interface Held {
  value: unknown;
  bytes: number;
}

interface Uncommitted extends Held {
  /** How many references to it are still in use. */
  uses: number;
}

interface NewPayload extends Uncommitted {
  id: number;
  text: string;
}

export function bytesOf(...refs: (Ref<unknown> | undefined)[]): number {
  return refs.reduce((sum, ref) => sum + (ref && 'bytes' in ref ? ref.bytes : 0), 0);
}

export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(stringifyJson(value));
}

function keyOf(ref: RowRef): string {
  return 'payload' in ref ? `payload ${ref.payload}` : `event ${ref.event}`;
}

/** The values that one conversation's state refers to. Each is written once, never changes, and is read on demand. */
export class Payloads {
  /** Committed values, least recently used first. */
  private cache = new Map<string, Held>();
  private readonly uncommitted = new Map<string, Uncommitted>();
  private readonly unwanted = new Set<string>();
  private readonly byValue = new Map<unknown, NewPayload>();

  constructor(
    private readonly load: (ref: RowRef) => Promise<unknown>,
    /** The highest id that a payload has been given. */
    public lastId = 0,
  ) {}

  /** The value must not be changed afterwards. Storing the same one twice in a change writes one row. */
  store<T>(kind: PayloadKind, value: T, inlineBytes = INLINE_BYTES): Ref<T> {
    let payload = this.byValue.get(value);
    if (!payload) {
      const text = PAYLOAD_FORMAT.write({ kind, value });
      const bytes = Buffer.byteLength(text);
      if (bytes <= inlineBytes) return { value };
      payload = { id: ++this.lastId, value, text, bytes, uses: 0 };
      this.byValue.set(value, payload);
      this.uncommitted.set(keyOf({ payload: payload.id, bytes }), payload);
    }
    payload.uses++;
    return { payload: payload.id, bytes: payload.bytes };
  }

  /** Refers to the data of an event of this change, which saves storing it twice. */
  inEvent<T>(ref: RowRef, value: T): Ref<T> {
    this.uncommitted.set(keyOf(ref), { value, bytes: ref.bytes, uses: 1 });
    return ref;
  }

  /** Takes a stored value that is at hand, which saves reading it. */
  prime<T>(ref: Ref<T>, value: T): void {
    if (!('value' in ref) && !this.uncommitted.has(keyOf(ref)))
      this.cache.set(keyOf(ref), { value, bytes: ref.bytes });
  }

  async read<T>(ref: Ref<T>): Promise<T> {
    if ('value' in ref) return ref.value;
    const key = keyOf(ref);
    const uncommitted = this.uncommitted.get(key);
    if (uncommitted) return uncommitted.value as T;
    const held = this.cache.get(key) ?? { value: await this.load(ref), bytes: ref.bytes };
    this.cache.delete(key);
    this.cache.set(key, held);
    if (held.bytes > CACHE_BYTES / 16) this.trim();
    return held.value as T;
  }

  readAll<T>(refs: Ref<T>[]): Promise<T[]> {
    return Promise.all(refs.map((ref) => this.read(ref)));
  }

  /** Ends the use of references. A value that was stored in this very change is then never written. */
  release(...refs: (Ref<unknown> | undefined)[]): void {
    for (const ref of refs) {
      const held = ref && 'payload' in ref ? this.uncommitted.get(keyOf(ref)) : undefined;
      if (held) held.uses--;
    }
  }

  /** Reads a value for the last time. */
  take<T>(ref: Ref<T>): Promise<T> {
    this.release(ref);
    return this.read(ref);
  }

  /** What the next commit must write. */
  newRows(): { id: number; text: string; bytes: number }[] {
    return [...this.byValue.values()].filter(({ uses }) => uses > 0);
  }

  markCommitted(): void {
    for (const [key, held] of this.uncommitted) {
      if (held.uses > 0) this.cache.set(key, { value: held.value, bytes: held.bytes });
    }
    for (const key of this.unwanted) this.cache.delete(key);
    this.unwanted.clear();
    this.uncommitted.clear();
    this.byValue.clear();
  }

  /** Takes over what was read for an older state of the same conversation. */
  reuseCacheOf(older: Payloads): void {
    this.cache = older.cache;
  }

  /** For values that will hardly be read again, and would fill the cache. */
  forget(...refs: (Ref<unknown> | undefined)[]): void {
    for (const ref of refs) if (ref && !('value' in ref)) this.unwanted.add(keyOf(ref));
  }

  keepOnly(...refs: (Ref<unknown> | undefined)[]): void {
    const kept = refs.map((ref) => ref && !('value' in ref) && keyOf(ref));
    for (const key of this.cache.keys()) if (!kept.includes(key)) this.cache.delete(key);
  }

  /** Forgets the least recently used values past the bound, and gives the bytes that are left. */
  trim(): number {
    let total = 0;
    for (const { bytes } of this.cache.values()) total += bytes;
    for (const [key, { bytes }] of this.cache) {
      if (total <= CACHE_BYTES) break;
      this.cache.delete(key);
      total -= bytes;
    }
    return total;
  }
}
