/**
 * A 4 MiB reply can hold a million tiny objects. Building them takes 100 MB and most of a second, in each
 * service that only passes them on. So an array or object with many values stays text, behind a proxy:
 * `stringifyJson` copies the text, and any other use builds the value first and drops the text.
 */
import { isJsonObject, type Json, type JsonObject } from './json-value';
import { ObjectBuilder, ownValue } from './objects';
import { readValue } from './reader';
import { runAtOnce } from './steps';
import { isWritingCompactJson, rawJson } from './stringify';
import { endOfText, SHORT_STRING_CHARS, Tokenizer } from './tokenizer';

/** An array or object is lazy if it holds this many values, not counting those in lazy ones inside it. */
export const MIN_LAZY_VALUES = 8192;
/** A longer text with no lazy part is mostly strings, which `parseJson` would search for long numbers. */
const MOSTLY_STRINGS_CHARS = 512 * 1024;
const KEY_BUCKETS = 4096;
const [QUOTE, COMMA, BACKSLASH] = [34, 44, 92];
const [OPEN_BRACKET, CLOSE_BRACKET, OPEN_BRACE, CLOSE_BRACE] = [91, 93, 123, 125];
const TRAPS = [
  'get',
  'set',
  'has',
  'ownKeys',
  'getOwnPropertyDescriptor',
  'defineProperty',
  'deleteProperty',
  'preventExtensions',
] as const;

/** Normalised JSON text, with the end of each lazy array and object by its start. */
interface Source {
  text: string;
  lazyEnds: Map<number, number>;
}

/** The text behind each proxy that has not been built. */
const unbuilt = new WeakMap<object, LazyText>();

/** For text that `stringifyJson` wrote. Gives nothing if its nesting is bad, or JSON.parse would be faster. */
export function readLazily(text: string, maxDepth: number): Json | undefined {
  const lazyEnds = findLazyParts(text, maxDepth);
  if (!lazyEnds || (lazyEnds.size === 0 && text.length < MOSTLY_STRINGS_CHARS)) return undefined;
  const tokens = new Tokenizer(text);
  const value = readNext({ text, lazyEnds }, tokens);
  // Throws if anything follows the value.
  tokens.next();
  return value;
}

export function isLazy(value: unknown): boolean {
  return typeof value === 'object' && value !== null && unbuilt.has(value);
}

/** An object's own member, or an array's item. A lazy value stays text, so the result must not be changed. */
export function memberAt(value: Json, step: string | number): Json | undefined {
  if (typeof step === 'string' ? !isJsonObject(value) : !Array.isArray(value)) return undefined;
  const lazy = unbuilt.get(value as object);
  return lazy ? lazy.memberAt(step) : ownValue(value as JsonObject, step as string);
}

/** The items of an array or the members of an object, without building a lazy one. */
export function memberCount(value: Json[] | JsonObject): number {
  return unbuilt.get(value)?.memberCount() ?? (Array.isArray(value) ? value : Object.keys(value)).length;
}

/** Only counts brackets and commas, which is several times faster than tokenizing. Gives nothing for bad nesting. */
function findLazyParts(text: string, maxDepth: number): Source['lazyEnds'] | undefined {
  const lazyEnds = new Map<number, number>();
  const starts: number[] = [];
  const valuesBefore: number[] = [];
  let depth = 0;
  let values = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at);
    else if (code === COMMA) values++;
    else if (code === OPEN_BRACKET || code === OPEN_BRACE) {
      starts[depth] = at;
      valuesBefore[depth] = values++;
      if (++depth > maxDepth) return undefined;
    } else if (code === CLOSE_BRACKET || code === CLOSE_BRACE) {
      if (--depth < 0) return undefined;
      const before = valuesBefore[depth] as number;
      if (values - before < MIN_LAZY_VALUES) continue;
      lazyEnds.set(starts[depth] as number, at + 1);
      values = before;
    }
  }
  return depth === 0 ? lazyEnds : undefined;
}

/** The position of the closing quote, or the end of the text. */
function endOfString(text: string, start: number): number {
  for (let at = start + 1; at < text.length; at++) {
    if (at - start > SHORT_STRING_CHARS) at = endOfText(text, at);
    const code = text.charCodeAt(at);
    if (code === QUOTE) return at;
    if (code === BACKSLASH) at++;
  }
  return text.length;
}

function readAt(source: Source, start: number, root?: Json[] | ObjectBuilder): Json {
  return readNext(source, new Tokenizer(source.text, Infinity, start), root);
}

function readNext(source: Source, tokens: Tokenizer, root?: Json[] | ObjectBuilder): Json {
  const substitute = (): Json[] | JsonObject | undefined => {
    const end = source.lazyEnds.get(tokens.start);
    if (end === undefined) return undefined;
    tokens.skipTo(end);
    return lazyValue(new LazyText(source, tokens.start, end));
  };
  return runAtOnce(readValue(tokens, { root, substitute }));
}

class LazyText {
  readonly text: string;
  readonly isArray: boolean;
  /** Where each item or member starts. Found at the first look-up. */
  private starts?: number[];
  /** The same by a hash of the key. A Map of 400,000 keys takes four times as long to fill. */
  private buckets?: number[][];
  private readonly members = new Map<number, Json>();

  constructor(
    private readonly source: Source,
    private readonly start: number,
    end: number,
  ) {
    this.text = source.text.slice(start, end);
    this.isArray = source.text[start] === '[';
  }

  fill(container: Json[] | ObjectBuilder): void {
    readAt(this.source, this.start, container);
  }

  memberCount(): number {
    return (this.starts ?? findMembers(this.text)).length;
  }

  memberAt(step: string | number): Json | undefined {
    const starts = (this.starts ??= findMembers(this.text));
    const start = typeof step === 'number' ? starts[step] : this.valueStart(starts, JSON.stringify(step));
    if (start === undefined) return undefined;
    if (!this.members.has(start)) this.members.set(start, readAt(this.source, this.start + start));
    return this.members.get(start);
  }

  private valueStart(starts: number[], quotedKey: string): number | undefined {
    const { text } = this;
    if (!this.buckets) {
      this.buckets = Array.from({ length: KEY_BUCKETS }, () => []);
      for (const start of starts) this.buckets[bucketOf(text, start)]?.push(start);
    }
    const start = this.buckets[bucketOf(quotedKey, 0)]?.find((at) => text.startsWith(quotedKey, at));
    return start === undefined ? undefined : start + quotedKey.length + ':'.length;
  }
}

/** Where each item or member of an array or object starts. It has at least one. */
function findMembers(text: string): number[] {
  const starts = [1];
  for (let at = 1, depth = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at);
    else if (code === OPEN_BRACKET || code === OPEN_BRACE) depth++;
    else if (code === CLOSE_BRACKET || code === CLOSE_BRACE) depth--;
    else if (code === COMMA && depth === 0) starts.push(at + 1);
  }
  return starts;
}

/** For the key whose opening quote is at `start`. */
function bucketOf(text: string, start: number): number {
  let hash = 0;
  for (let at = endOfString(text, start); at > start; at--)
    hash = (hash * 31 + text.charCodeAt(at)) % KEY_BUCKETS;
  return hash;
}

function lazyValue(lazy: LazyText): Json[] | JsonObject {
  const target: Json[] | JsonObject = lazy.isArray ? [] : {};
  const handler: ProxyHandler<object> = {};
  const proxy = new Proxy<typeof target>(target, handler);
  const build = (): typeof target => {
    // The time limit of a schema check may have stopped an earlier build halfway.
    if (Array.isArray(target)) target.length = 0;
    else for (const key of Object.keys(target)) delete target[key];
    const container = Array.isArray(target) ? target : new ObjectBuilder(target);
    lazy.fill(container);
    unbuilt.delete(proxy);
    for (const trap of TRAPS) delete handler[trap];
    if (!Array.isArray(container)) Object.setPrototypeOf(handler, container.orderHandler() ?? null);
    return proxy;
  };
  for (const trap of TRAPS) {
    handler[trap] = (_: object, ...args: unknown[]) =>
      Reflect.apply(Reflect[trap], undefined, [build(), ...args]);
  }
  handler.get = (_, key, receiver) => {
    if (key === 'toJSON' && isWritingCompactJson()) return () => rawJson(lazy.text);
    // A promise looks for `then` on the value that it is resolved with.
    if (key === 'then' && (lazy.isArray || !lazy.text.includes('"then":'))) return undefined;
    return Reflect.get(build(), key, receiver);
  };
  unbuilt.set(proxy, lazy);
  return proxy;
}
