import { numberFrom } from './decimal';
import type { Json } from './json-value';
import { MIN_LAZY_VALUES, readLazily } from './lazy';
import { normalise } from './normalise';
import { readValue } from './reader';
import { runAtOnce, runInSlices, type Steps } from './steps';
import { stringifyJson } from './stringify';
import { Tokenizer } from './tokenizer';

/** How deep users' JSON may nest. */
export const MAX_JSON_DEPTH = 128;
/** Whatever a shorter text holds, building it takes a few milliseconds. */
const MIN_LAZY_CHARS = 32 * 1024;

interface ParseOptions {
  maxDepth?: number;
}

// Both may also match inside a string, which costs time and nothing else.
const LONG_NUMBER =
  /[:,[][ \t\r\n]*(?=-?(?:[\d.]{16}|[\d.]{1,15}[eE][+-]?\d{3}))(-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)/g;
const INTEGER_KEY = /"(?:\d|\\u003\d){1,10}"[ \t\r\n]*:/;
// Most texts are ruled out by these, in a third of the time.
const MAY_HAVE_LONG_NUMBER = /[:,[ \t\r\n]-?\d(?:[\d.]{15}|[\d.]{0,14}[eE][+-]?\d{3})/;
const MAY_HAVE_INTEGER_KEY = /\d"[ \t\r\n]*:/;

/** Builds all of the value at once. Throws a JsonError that names the place. A byte order mark is skipped. */
export function parseJson(given: string, { maxDepth = MAX_JSON_DEPTH }: ParseOptions = {}): Json {
  const text = withoutByteOrderMark(given);
  const value = parseNatively(text, maxDepth);
  return value === undefined ? runAtOnce(readText(text, maxDepth)) : value;
}

/**
 * As `parseJson`, for a service that reads a request or a reply. A long text is checked in time slices, and its
 * large parts stay text until they are used.
 */
export function parseJsonAsync(text: string, options?: ParseOptions): Promise<Json> {
  return runInSlices(parseJsonInSteps(text, options));
}

/** As `parseJsonAsync`, in one piece, for a caller that cannot wait. */
export function parseJsonLazily(text: string, options?: ParseOptions): Json {
  return runAtOnce(parseJsonInSteps(text, options));
}

export function* parseJsonInSteps(
  text: string,
  { maxDepth = MAX_JSON_DEPTH }: ParseOptions = {},
): Steps<Json> {
  if (text.length < MIN_LAZY_CHARS) return parseJson(text, { maxDepth });
  const normalised = yield* normalise(withoutByteOrderMark(text), maxDepth);
  yield;
  return parseStoredJson(normalised);
}

/** For rows and messages that `stringifyJson` wrote. Large parts stay text, unchecked, until they are used. */
export function parseStoredJson<T>(text: string, { maxDepth = Infinity }: ParseOptions = {}): T {
  const lazy = text.length < MIN_LAZY_CHARS ? undefined : readLazily(text, maxDepth);
  return (lazy ?? parseJson(text, { maxDepth })) as T;
}

/** The same value with no lazy part, for a caller that is about to read all of it. The original stays text. */
export function* fullyBuilt(value: Json, { ignoresOrder = false } = {}): Steps<Json> {
  const text = stringifyJson(value);
  // Every lazy part is longer than this.
  return text.length < MIN_LAZY_VALUES ? value : yield* readValue(new Tokenizer(text), { ignoresOrder });
}

export function* readText(text: string, maxDepth: number): Steps<Json> {
  const tokens = new Tokenizer(text, maxDepth);
  const value = yield* readValue(tokens);
  // Throws if anything follows the value.
  tokens.next();
  return value;
}

function withoutByteOrderMark(text: string): string {
  return text.charCodeAt(0) === 0xfeff ? text.slice(1) : text;
}

/** Gives nothing where JSON.parse would lose something, or where there is a fault to locate. */
function parseNatively(text: string, maxDepth: number): Json | undefined {
  if (MAY_HAVE_INTEGER_KEY.test(text) && INTEGER_KEY.test(text)) return undefined;
  if (hasRoundedNumber(text)) return undefined;
  try {
    const value = JSON.parse(text) as Json;
    // Nothing comes before a lone number, so it has not been looked at.
    if (typeof value === 'number') return undefined;
    return text.length > 2 * maxDepth && isDeeperThan(value, maxDepth) ? undefined : value;
  } catch {
    return undefined;
  }
}

/** Whether an array or object has a number that needs an ExactNumber. A string that looks like one counts too. */
export function hasRoundedNumber(text: string): boolean {
  if (!MAY_HAVE_LONG_NUMBER.test(text)) return false;
  LONG_NUMBER.lastIndex = 0;
  for (let match; (match = LONG_NUMBER.exec(text));) {
    if (typeof numberFrom(match[1] as string) !== 'number') return true;
  }
  return false;
}

function isDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (levels === 0) return true;
  if (Array.isArray(value)) return value.some((item) => isDeeperThan(item, levels - 1));
  for (const key in value) {
    if (isDeeperThan((value as Record<string, unknown>)[key], levels - 1)) return true;
  }
  return false;
}
