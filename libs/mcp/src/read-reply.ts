import { text } from 'node:stream/consumers';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { EgressError } from '#egress';
import { isJsonObject, type Json, type JsonObject, parseJsonAsync, stringifyJson } from '#json';

/** Called with the size of each chunk. If it gives a promise, reading waits for it. */
export type OnChunk = (bytes: number) => Promise<void> | undefined;

interface Listener {
  onChunk: OnChunk;
  /** Gives the message to pass on in its place. */
  onMessage(message: JsonObject): JsonObject;
  onFault(error: EgressError): void;
  /** A server gives its events ids to make a stream resumable. */
  onEnd(hasEventIds: boolean): void;
}

export async function* counted(
  body: AsyncIterable<Uint8Array>,
  onChunk: OnChunk,
): AsyncGenerator<Uint8Array> {
  for await (const chunk of body) {
    await onChunk(chunk.length);
    yield chunk;
  }
}

export function isEventStream({ headers }: Response): boolean {
  return /^text\/event-stream/i.test(headers.get('content-type') ?? '');
}

/** The same reply, with each JSON-RPC message parsed exactly and put through the listener. */
export function readingMessages(response: Response, listener: Listener): Response {
  const { body, status, headers } = response;
  if (!body || status === 202) {
    listener.onEnd(false);
    return response;
  }
  const read = isEventStream(response) ? readEvents : readWhole;

  async function* chunks(source: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    try {
      for await (const piece of read(source, listener)) yield Buffer.from(piece);
    } catch (error) {
      listener.onFault(
        error instanceof EgressError
          ? error
          : new EgressError('bad_reply', 'The reply cannot be read as JSON'),
      );
      throw error;
    }
  }
  return new Response(chunks(counted(body, listener.onChunk)), { status, headers });
}

async function* readWhole(source: AsyncIterable<Uint8Array>, listener: Listener): AsyncGenerator<string> {
  yield await passOn(await text(source), listener);
  listener.onEnd(false);
}

async function* readEvents(source: AsyncIterable<Uint8Array>, listener: Listener): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  const parsed: (EventSourceMessage | number)[] = [];
  const parser = createParser({ onEvent: (event) => parsed.push(event), onRetry: (ms) => parsed.push(ms) });
  let hasEventIds = false;
  for await (const chunk of source) {
    parser.feed(decoder.decode(chunk, { stream: true }));
    let written = '';
    for (const item of parsed.splice(0)) {
      if (typeof item === 'number') {
        written += `retry: ${item}\n`;
        continue;
      }
      const { id, event = 'message', data } = item;
      hasEventIds ||= Boolean(id);
      if (event === 'endpoint') {
        written += `event: endpoint\ndata: ${data.replaceAll('\n', '')}\n\n`;
        continue;
      }
      // The SDK takes only the id from any other kind of event.
      written += `${id ? `id: ${id}\n` : ''}data: ${event === 'message' ? await passOn(data, listener) : ''}\n\n`;
    }
    if (written) yield written;
  }
  listener.onEnd(hasEventIds);
}

/** Takes one message or a batch, and gives it on one line. */
async function passOn(json: string, listener: Listener): Promise<string> {
  if (json.trim() === '') return '';
  const value = await parseJsonAsync(json);
  const passed = (message: Json): Json => (isJsonObject(message) ? listener.onMessage(message) : message);
  return stringifyJson(Array.isArray(value) ? value.map(passed) : passed(value));
}
