import { text } from 'node:stream/consumers';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { LIMITS } from '#contracts';
import { EgressError } from '#egress';
import { isJsonObject, type Json, type JsonObject, parseJsonAsync, stringifyJson } from '#json';

/** Called after each chunk. If it gives a promise, reading waits for it. */
export type OnProgress = (bytesSoFar: number) => Promise<void> | undefined;

interface Listener {
  onProgress: OnProgress;
  /** Gives the message to pass on in its place. */
  onMessage(message: JsonObject): JsonObject;
  onFault(error: EgressError): void;
  /** Not called for a stream that the server has made resumable. */
  onEnd(): void;
}

/** A body's chunks, up to the limit for a tool's reply. */
export async function* withinLimit(
  body: AsyncIterable<Uint8Array>,
  onProgress: OnProgress,
): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > LIMITS.toolReplyBytes) {
      throw new EgressError('bad_reply', `The reply is larger than ${LIMITS.toolReplyBytes} bytes`);
    }
    await onProgress(size);
    yield chunk;
  }
}

/** The same reply, with each JSON-RPC message parsed exactly and put through the listener. */
export function readingMessages(response: Response, listener: Listener): Response {
  const { body, status, headers } = response;
  if (!body || status === 202) {
    listener.onEnd();
    return response;
  }
  const isStream = /^text\/event-stream/i.test(headers.get('content-type') ?? '');

  async function* chunks(source: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    try {
      for await (const piece of (isStream ? readEvents : readWhole)(source, listener))
        yield Buffer.from(piece);
    } catch (error) {
      listener.onFault(
        error instanceof EgressError
          ? error
          : new EgressError('bad_reply', 'The reply cannot be read as JSON'),
      );
      throw error;
    }
  }
  return new Response(chunks(withinLimit(body, listener.onProgress)), { status, headers });
}

async function* readWhole(source: AsyncIterable<Uint8Array>, listener: Listener): AsyncGenerator<string> {
  yield await passOn(await text(source), listener);
  listener.onEnd();
}

async function* readEvents(source: AsyncIterable<Uint8Array>, listener: Listener): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  const parsed: (EventSourceMessage | number)[] = [];
  const parser = createParser({ onEvent: (event) => parsed.push(event), onRetry: (ms) => parsed.push(ms) });
  let isResumable = false;
  for await (const chunk of source) {
    parser.feed(decoder.decode(chunk, { stream: true }));
    let written = '';
    for (const item of parsed.splice(0)) {
      if (typeof item === 'number') {
        written += `retry: ${item}\n`;
        continue;
      }
      const { id, event = 'message', data } = item;
      isResumable ||= Boolean(id);
      // The SDK takes only the id from any other kind of event.
      written += `${id ? `id: ${id}\n` : ''}data: ${event === 'message' ? await passOn(data, listener) : ''}\n\n`;
    }
    if (written) yield written;
  }
  if (!isResumable) listener.onEnd();
}

/** Takes one message or a batch, and gives it on one line. */
async function passOn(json: string, listener: Listener): Promise<string> {
  if (json.trim() === '') return '';
  const value = await parseJsonAsync(json);
  const passed = (message: Json): Json => (isJsonObject(message) ? listener.onMessage(message) : message);
  return stringifyJson(Array.isArray(value) ? value.map(passed) : passed(value));
}
