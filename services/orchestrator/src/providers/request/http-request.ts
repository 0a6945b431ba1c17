import { entriesOf, type Json, type JsonObject, mergeObjects, objectOf, stringifyJson } from '#json';
import { TimeSlice } from '../time-slice';

export interface HttpRequest {
  url: string;
  headers: Record<string, string>;
  body: JsonObject;
}

const CHUNK_LENGTH = 64 * 1024;

/** Keeps the base URL's query, which Azure needs. */
export function urlUnder(baseUrl: URL, path: string): string {
  const url = new URL(baseUrl);
  url.pathname = url.pathname.replace(/(?<!\/)\/*$/, '') + path;
  return url.href;
}

export function bearerHeader(apiKey: string | undefined): Record<string, string> {
  return apiKey ? { authorization: `Bearer ${apiKey}` } : {};
}

/** The user's options override the defaults, and `null` removes one. They never override what is `fixed`. */
export function bodyOf(defaults: object, options: JsonObject, fixed: object): JsonObject {
  const merged = mergeObjects({ stream: true, ...defaults }, options, fixed as JsonObject);
  return objectOf(entriesOf(merged).filter(([, value]) => value !== null && value !== undefined));
}

/** JSON text with U+FFFD for each lone surrogate, because providers refuse a request that holds one. */
export function wellFormedJson(value: Json): string {
  const text = stringifyJson(value);
  // Only lone surrogates are written as escapes. An escaped backslash is matched so as to skip it.
  if (!text.includes('\\ud')) return text;
  return text.replace(/\\(?:\\|ud[89a-f][\da-f]{2})/g, (escape) => (escape === '\\\\' ? escape : '\ufffd'));
}

/** The body's JSON text, in pieces no larger than one message or tool. */
function* jsonPieces(body: JsonObject): Generator<string> {
  yield '{';
  for (const [position, [key, value]] of entriesOf(body).entries()) {
    yield `${position > 0 ? ',' : ''}${wellFormedJson(key)}:`;
    if (Array.isArray(value)) {
      yield '[';
      for (const [index, item] of value.entries()) yield (index > 0 ? ',' : '') + wellFormedJson(item);
      yield ']';
    } else {
      yield wellFormedJson(value);
    }
  }
  yield '}';
}

/** Encodes piece by piece, so that a long history neither blocks the event loop nor is copied on the heap. */
export async function encodeBody(body: JsonObject): Promise<Buffer> {
  const slice = new TimeSlice();
  const chunks: Buffer[] = [];
  let pending = '';
  for (const piece of jsonPieces(body)) {
    pending += piece;
    if (pending.length < CHUNK_LENGTH) continue;
    chunks.push(Buffer.from(pending));
    pending = '';
    if (slice.isOver) await slice.next();
  }
  const last = Buffer.from(pending);
  return chunks.length > 0 ? Buffer.concat([...chunks, last]) : last;
}
