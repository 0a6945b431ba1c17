import { isJsonObject, type Json, type JsonObject, stringifyJson } from '#json';
import { TimeSlice } from '../time-slice';

/** A list may be a generator, whose items are then made one by one as they are encoded. */
export type RequestBody = Record<string, Json | Iterable<Json>>;

const CHUNK_LENGTH = 64 * 1024;
/** How deep a message's text can lie, as in `message.content[0].text`. */
const MESSAGE_DEPTH = 3;

/** JSON text with U+FFFD for each lone surrogate, because providers refuse a request that holds one. */
export function wellFormedJson(value: Json): string {
  const text = stringifyJson(value);
  // Only lone surrogates are written as escapes. An escaped backslash is matched so as to skip it.
  if (!text.includes('\\ud')) return text;
  return text.replace(/\\(?:\\|ud[89a-f][\da-f]{2})/g, (escape) => (escape === '\\\\' ? escape : '\ufffd'));
}

/** The length of the strings in a value, down to `depth` levels. */
function textLength(value: Json | undefined, depth: number): number {
  if (typeof value === 'string') return value.length;
  if (depth === 0 || !(Array.isArray(value) || isJsonObject(value))) return 0;
  return Object.values(value).reduce((sum: number, member) => sum + textLength(member, depth - 1), 0);
}

function* stringPieces(text: string): Generator<string> {
  yield '"';
  for (let start = 0, end; start < text.length; start = end) {
    end = start + CHUNK_LENGTH;
    // A surrogate pair must stay in one piece.
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    yield wellFormedJson(text.slice(start, end)).slice(1, -1);
  }
  yield '"';
}

function* listPieces(items: Iterable<Json>, depth: number): Generator<string> {
  let separator = '';
  yield '[';
  for (const item of items) {
    yield separator;
    yield* valuePieces(item, depth);
    separator = ',';
  }
  yield ']';
}

function* objectPieces<V>(
  object: Record<string, V>,
  piecesOf: (value: V) => Iterable<string>,
): Generator<string> {
  let separator = '';
  yield '{';
  for (const [key, value] of Object.entries(object)) {
    if (value === undefined) continue;
    yield `${separator}${wellFormedJson(key)}:`;
    yield* piecesOf(value);
    separator = ',';
  }
  yield '}';
}

/** A value's JSON text: in one piece, unless it holds much text within `depth` levels. */
function valuePieces(value: Json, depth: number): Iterable<string> {
  if (textLength(value, depth) <= CHUNK_LENGTH) return [wellFormedJson(value)];
  if (typeof value === 'string') return stringPieces(value);
  if (Array.isArray(value)) return listPieces(value, depth - 1);
  return objectPieces(value as JsonObject, (member) => valuePieces(member, depth - 1));
}

function fieldPieces(value: RequestBody[string]): Iterable<string> {
  const isList = typeof value === 'object' && value !== null && Symbol.iterator in value;
  return isList ? listPieces(value, MESSAGE_DEPTH) : valuePieces(value, 0);
}

/** Encodes piece by piece, so that a long history neither blocks the event loop nor is copied on the heap. */
export async function encodeBody(body: RequestBody): Promise<Buffer> {
  const slice = new TimeSlice();
  const chunks: Buffer[] = [];
  let pending = '';
  for (const piece of objectPieces(body, fieldPieces)) {
    pending += piece;
    if (pending.length < CHUNK_LENGTH) continue;
    chunks.push(Buffer.from(pending));
    pending = '';
    if (slice.isOver) await slice.next();
  }
  const last = Buffer.from(pending);
  return chunks.length > 0 ? Buffer.concat([...chunks, last]) : last;
}
