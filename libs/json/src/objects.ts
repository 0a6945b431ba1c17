import type { Json, JsonObject } from './json-value';

/** Past this, an integer key would have V8 allocate room for every smaller one: 12 KB for `{"1000":1}`. */
const MAX_DENSE_INDEX = 16;
/** An object that has once had this key keeps its integer keys in a hash table. */
const SPARSE_INDEX = 2 ** 32 - 2;

/** Fills an object whose keys stay in the order given, even those like "10". `__proto__` is an ordinary key. */
export class ObjectBuilder {
  /** The keys so far. Only kept once one begins with a digit. */
  private order?: string[];
  private isSparse = false;

  constructor(readonly object: JsonObject = {}) {}

  set(key: string, value: Json): void {
    const { object } = this;
    if (startsWithDigit(key)) {
      this.order ??= Object.keys(object);
      if (!this.isSparse && Number(key) > MAX_DENSE_INDEX) this.makeSparse();
    }
    if (this.order && !Object.hasOwn(object, key)) this.order.push(key);
    if (key !== '__proto__') object[key] = value;
    else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
  }

  build(): JsonObject {
    const handler = this.orderHandler();
    return handler ? new Proxy(this.object, handler) : this.object;
  }

  /** JavaScript lists integer keys first. A proxy corrects that for every reader, JSON.stringify included. */
  orderHandler(): KeyOrder | undefined {
    const { order } = this;
    return order?.some(isOutOfOrder) ? new KeyOrder(order) : undefined;
  }

  private makeSparse(): void {
    this.isSparse = true;
    this.object[SPARSE_INDEX] = null;
    delete this.object[SPARSE_INDEX];
  }
}

function startsWithDigit(key: string): boolean {
  const code = key.charCodeAt(0);
  return code >= 48 && code <= 57;
}

function isIndex(key: string): boolean {
  return startsWithDigit(key) && String(Number(key) >>> 0) === key && Number(key) <= SPARSE_INDEX;
}

function isOutOfOrder(key: string, at: number, keys: string[]): boolean {
  const previous = keys[at - 1];
  return previous !== undefined && isIndex(key) && !(isIndex(previous) && Number(previous) < Number(key));
}

class KeyOrder implements ProxyHandler<JsonObject> {
  constructor(private keys: (string | symbol)[]) {}

  ownKeys(): (string | symbol)[] {
    return this.keys;
  }

  defineProperty(target: JsonObject, key: string | symbol, descriptor: PropertyDescriptor): boolean {
    const isNew = !Object.hasOwn(target, key);
    if (!Reflect.defineProperty(target, key, descriptor)) return false;
    if (isNew) this.keys.push(key);
    return true;
  }

  deleteProperty(target: JsonObject, key: string | symbol): boolean {
    if (!Reflect.deleteProperty(target, key)) return false;
    this.keys = this.keys.filter((other) => other !== key);
    return true;
  }
}

/** An object whose keys stay in the order given, even those like "10". `__proto__` is an ordinary key. */
export function objectOf(entries: Iterable<readonly [string, Json]>): JsonObject {
  const builder = new ObjectBuilder();
  for (const [key, value] of entries) builder.set(key, value);
  return builder.build();
}

export function entriesOf(object: JsonObject): [string, Json][] {
  return Object.entries(object);
}

/** Shallow. A later value wins, and a key keeps its first place. */
export function mergeObjects(...objects: (JsonObject | undefined)[]): JsonObject {
  const builder = new ObjectBuilder();
  for (const object of objects) {
    if (object) for (const key of Object.keys(object)) builder.set(key, object[key] as Json);
  }
  return builder.build();
}

export function mapValues(object: JsonObject, change: (value: Json, key: string) => Json): JsonObject {
  const builder = new ObjectBuilder();
  for (const key of Object.keys(object)) builder.set(key, change(object[key] as Json, key));
  return builder.build();
}

export function withoutKeys(object: JsonObject, keys: Iterable<string>): JsonObject {
  const dropped = new Set(keys);
  const builder = new ObjectBuilder();
  for (const key of Object.keys(object)) if (!dropped.has(key)) builder.set(key, object[key] as Json);
  return builder.build();
}

/** `object[key]`, without finding `constructor` and the like on the prototype. */
export function ownValue<T>(object: Record<string, T> | undefined, key: string): T | undefined {
  return object && Object.hasOwn(object, key) ? object[key] : undefined;
}
