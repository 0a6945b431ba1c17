import { LRUCache } from 'lru-cache';
import { type ConversationEvent, LIMITS, type StoredEvent } from '#contracts';
import { type JsonObject, parseStoredJson, stringifyJson } from '#json';

/** One page must fit, or its first event could be evicted by its last. */
const CACHE_BYTES = LIMITS.busMessageBytes;
const CACHE_EVENTS = 20_000;

/** A stored event whose data is kept as JSON: outside the heap, and serialized once for all its readers. */
export class SerializedEvent implements StoredEvent {
  readonly id: number;
  readonly name: StoredEvent['name'];
  readonly turn_id: string;
  readonly json: Buffer;

  constructor({ id, name, turn_id, data }: StoredEvent) {
    this.id = id;
    this.name = name;
    this.turn_id = turn_id;
    this.json = Buffer.from(stringifyJson(data));
  }

  /** Parsed anew at each use. */
  get data(): JsonObject {
    return parseStoredJson(this.json.toString());
  }
}

/** The event's `data` as JSON. */
export function dataJsonOf(event: { data: unknown }): Buffer {
  return event instanceof SerializedEvent ? event.json : Buffer.from(stringifyJson(event.data));
}

/** One JSON object with these fields and then the event's `data`. */
export function jsonWithData(fields: object, event: ConversationEvent): Buffer {
  const start = `${stringifyJson(fields).slice(0, -1)},"data":`;
  return Buffer.concat([Buffer.from(start), dataJsonOf(event), Buffer.from('}')]);
}

/** Lets all readers of a stored event share one conversion of it. */
export function oncePerEvent<T>(convert: (event: ConversationEvent) => T): (event: ConversationEvent) => T {
  const results = new WeakMap<ConversationEvent, T>();
  return (event) => {
    if (!(event instanceof SerializedEvent)) return convert(event);
    if (!results.has(event)) results.set(event, convert(event));
    return results.get(event)!;
  };
}

/** Bounds the stored events that this process holds. A reader whose next event was evicted reads it again. */
export class EventCache extends LRUCache<SerializedEvent, Map<number, SerializedEvent>> {
  constructor(maxBytes: number = CACHE_BYTES) {
    super({
      max: CACHE_EVENTS,
      maxSize: maxBytes,
      sizeCalculation: (_byId, { json }) => Math.min(json.length, maxBytes),
      dispose: (byId, { id }) => byId.delete(id),
    });
  }
}

/** What this process knows of one conversation's stored events. All its readers share it. */
export class KnownEvents {
  /** Events up to this id exist, whether or not they are cached. */
  highestId = 0;
  private readonly byId = new Map<number, SerializedEvent>();

  constructor(private readonly cache: EventCache) {}

  get(id: number): SerializedEvent | undefined {
    return this.byId.get(id);
  }

  add(event: StoredEvent): void {
    const serialized = this.byId.get(event.id) ?? new SerializedEvent(event);
    this.cache.set(serialized, this.byId);
    this.byId.set(event.id, serialized);
    this.expect(event.id);
  }

  expect(id: number): void {
    this.highestId = Math.max(this.highestId, id);
  }

  /** The id up to which every event that follows `after` is cached. */
  cachedThrough(after: number): number {
    let id = after;
    while (this.byId.has(id + 1)) id++;
    return id;
  }

  clear(): void {
    for (const event of this.byId.values()) this.cache.delete(event);
  }
}
