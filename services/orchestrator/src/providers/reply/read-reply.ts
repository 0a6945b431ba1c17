import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { LIMITS } from '#contracts';
import { readText, type ReplyBody } from '#egress';
import {
  fullyBuilt,
  type Json,
  JsonError,
  type JsonObject,
  parseJson,
  parseJsonAsync,
  runInSlices,
} from '#json';
import { errorFromReply } from '../errors/classify';
import { jsonIn, objectIn } from '../json-fields';
import { ModelError, unrecognisedReply } from '../model-error';
import type { ReplyReader } from '../provider';
import { TimeSlice } from '../time-slice';
import { JsonScanner } from './json-scanner';
import type { ReplyBuilder } from './reply-builder';

/**
 * An event, or a reply that is not streamed, is parsed in one piece, so it has limits of its own. This one leaves
 * room for the largest output from a server that escapes all but ASCII, which triples its size.
 */
const MAX_EVENT_BYTES = 3.25 * LIMITS.modelOutputBytes;
/** Small values cost far more time and memory than their bytes. */
const MAX_EVENT_VALUES = 100_000;
/** Fewer values than this are built in a few milliseconds. */
const MANY_VALUES = 10_000;
/** The event parser keeps far more memory for a short line than the line's bytes. */
const MAX_EVENT_LINES = 100_000;
/** Only the start of an error's message is reported. */
const MAX_ERROR_BYTES = 128 * 1024;
/** How much is read between two looks at the clock. */
const STEP_BYTES = 8 * 1024;
const LINGER_MS = 1000;
/** Arguments that are too deep should fail as a call, which the model can correct. */
const PARSING = { maxDepth: 4 * LIMITS.jsonDepth };

function eventTooLarge(limit: string): ModelError {
  return new ModelError('too_large', `The model sent more than ${limit} in one event or unstreamed reply`);
}

function explained(error: unknown): unknown {
  if (!(error instanceof JsonError)) return error;
  return new ModelError('model_incomplete', "The model's reply holds JSON that is cut off or broken");
}

function parseShortEvent(text: string): Json {
  try {
    return parseJson(text, PARSING);
  } catch (error) {
    throw explained(error);
  }
}

async function parseEvent(text: string, slice: TimeSlice): Promise<Json> {
  const scanner = new JsonScanner();
  if (text.length > MAX_EVENT_VALUES) {
    for (let start = 0; start < text.length; start += STEP_BYTES) {
      scanner.scan(text.slice(start, start + STEP_BYTES));
      if (scanner.values > MAX_EVENT_VALUES) throw eventTooLarge(`${MAX_EVENT_VALUES} JSON values`);
      if (slice.isOver) await slice.next();
    }
  }
  try {
    const value = await parseJsonAsync(text, PARSING);
    // A provider's reader would otherwise build each lazy part in one piece.
    return scanner.values > MANY_VALUES ? await runInSlices(fullyBuilt(value)) : value;
  } catch (error) {
    throw explained(error);
  } finally {
    if (slice.isOver) await slice.next();
  }
}

function payloadOf(value: Json): JsonObject {
  const payload = objectIn(Array.isArray(value) ? value[0] : value);
  if (payload.error || payload.type === 'error' || payload.object === 'error') throw errorFromReply(payload);
  return payload;
}

/** Splits a body into server-sent events, or collects it if it is JSON. Servers mislabel both, so its first character decides. */
class BodySplitter {
  /** The body so far, if it is JSON. */
  json = '';
  private firstCharacter = '';
  private bytesSinceEvent = 0;
  private linesSinceEvent = 0;
  private readonly events: EventSourceMessage[] = [];
  private readonly parser = createParser({ onEvent: (event) => this.events.push(event) });
  private readonly decoder = new TextDecoder();

  /** Gives the events that these bytes complete. */
  feed(bytes: Uint8Array): EventSourceMessage[] {
    const text = this.decoder.decode(bytes, { stream: true });
    this.firstCharacter ||= text.trimStart().charAt(0);
    if (this.firstCharacter === '<') throw unrecognisedReply();
    const isJson = this.firstCharacter === '{' || this.firstCharacter === '[';
    if (isJson) this.json += text;
    else this.parser.feed(text);
    if (this.events.length > 0) {
      this.bytesSinceEvent = this.linesSinceEvent = 0;
      return this.events.splice(0);
    }
    this.bytesSinceEvent += bytes.length;
    if (!isJson) this.linesSinceEvent += text.match(/\r\n?|\n/g)?.length ?? 0;
    if (this.bytesSinceEvent > MAX_EVENT_BYTES) throw eventTooLarge(`${MAX_EVENT_BYTES} bytes`);
    if (this.linesSinceEvent > MAX_EVENT_LINES) throw eventTooLarge(`${MAX_EVENT_LINES} lines`);
    return [];
  }

  /** Gives the last event, which often lacks its blank line. */
  end(): EventSourceMessage[] {
    this.parser.feed('\n\n');
    return this.events;
  }
}

/** Waits a moment for the body's end, so that the connection can serve another request. */
function release(body: ReplyBody): void {
  const timer = setTimeout(() => body.cancel(), LINGER_MS).unref();
  const settle = (): void => {
    clearTimeout(timer);
    body.cancel();
  };
  body.read().then(settle, settle);
}

/** Passes a successful reply to its provider's reader. `onProgress` is called for each event but a ping. */
export async function readReply(
  body: ReplyBody,
  reader: ReplyReader,
  reply: ReplyBuilder,
  onProgress: () => void,
): Promise<void> {
  const splitter = new BodySplitter();
  const slice = new TimeSlice();
  const readEvents = async (events: EventSourceMessage[]): Promise<void> => {
    for (const { event, data } of events) {
      if (reply.closed || !data.trim() || event === 'ping') continue;
      onProgress();
      if (data.trim() === '[DONE]') {
        reader.readDone?.();
        reply.closed = true;
      } else if (event === 'error')
        throw errorFromReply(data.startsWith('{') ? await parseEvent(data, slice) : data);
      else
        reader.readEvent(
          payloadOf(data.length < STEP_BYTES ? parseShortEvent(data) : await parseEvent(data, slice)),
        );
      reply.closeIfLongPastStop();
    }
  };
  try {
    while (!reply.closed) {
      const chunk = await body.read();
      if (!chunk) break;
      for (let start = 0; start < chunk.length && !reply.closed; start += STEP_BYTES) {
        await readEvents(splitter.feed(chunk.subarray(start, start + STEP_BYTES)));
        if (slice.isOver) await slice.next();
      }
    }
  } finally {
    if (reply.closed) release(body);
    else body.cancel();
  }
  if (splitter.json) reader.readWhole(payloadOf(await parseEvent(splitter.json, slice)));
  else if (!reply.closed) await readEvents(splitter.end());
}

/** The body of an error status, as JSON if it is JSON, and otherwise as text. */
export async function readErrorBody(body: ReplyBody): Promise<Json> {
  // The status says enough if the body breaks off.
  const { text } = await readText(body, MAX_ERROR_BYTES).catch(() => ({ text: '' }));
  return jsonIn(text) ?? text;
}
