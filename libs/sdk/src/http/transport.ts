import { randomUUID } from 'node:crypto';
import { type IncomingMessage, request as httpRequest } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { isLongWait, LIMITS, type PageOf } from '#contracts';
import { parseJson } from '#json';
import { ConnectionError, ToolbusError } from '../errors';
import { type RawEvent, readEvents } from './event-reader';
import { stringifyJson } from './json-body';
import { errorOfReply } from './problem';
import { Retries } from './retries';

/** A stream that misses three of the server's heartbeats is treated as broken. */
const SILENCE_MS = 45_000;
const REPEAT_PAUSE_MS = 1000;

export interface RequestOptions {
  /** Default: a new one for each request, kept over its retries. */
  idempotencyKey?: string;
  /** Aborts the request. Work that Toolbus has accepted goes on. */
  signal?: AbortSignal;
}

/** For a change of a definition. If one does not hold, the change fails with `version_conflict`. */
export interface Conditions {
  /** Only if nobody has saved or deleted it since. Take it from `etagOf`. */
  ifMatch?: string;
  /** With `*`, only if it is new. */
  ifNoneMatch?: string;
}

export type Query = Record<string, string | number | boolean | undefined>;

export interface Request extends RequestOptions, Conditions {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Query;
  body?: unknown;
  /** In place of a `body`. */
  file?: { bytes: Uint8Array; media_type: string };
  /** The answer comes only when the work has ended, however long that takes. */
  waits?: boolean;
  /** It does not keep the process alive. */
  passive?: boolean;
  patienceMs?: number;
}

/** Built on node:http, as `fetch` cannot leave a stream open and still let the process end. */
export class Transport {
  constructor(
    private readonly url: URL,
    private readonly apiKey: string,
    readonly patienceMs: number,
    private readonly actor?: string,
  ) {}

  withActor(actor: string): Transport {
    return new Transport(this.url, this.apiKey, this.patienceMs, actor);
  }

  /** Retries through an outage, so use it only for requests that are safe to repeat with one Idempotency-Key. */
  async json<T>(given: Request): Promise<T> {
    const request = { ...given, idempotencyKey: given.idempotencyKey ?? randomUUID() };
    const retries = new Retries(request.patienceMs ?? this.patienceMs, { signal: request.signal });
    for (let isRepeat = false; ; isRepeat = true) {
      try {
        const response = await this.open(request);
        const body = await text(this.chunksOf(response));
        if (response.statusCode === 204) return undefined as T;
        assertType(response, 'application/json');
        const reply = parseJson(body, { maxDepth: Infinity });
        if (!request.waits || response.statusCode !== 202) return reply as T;
        // A 202 comes for a run that waits for a distant time, and from a gateway that is stopping.
        const { wait_until } = reply as { wait_until?: string };
        if (isLongWait(wait_until, new Date())) return reply as T;
        // The server's clock may take the time for a distant one.
        if (wait_until !== undefined) await sleep(REPEAT_PAUSE_MS, undefined, { signal: request.signal });
        retries.reset();
      } catch (error) {
        const isGone = error instanceof ToolbusError && error.code === 'not_found';
        if (isGone && isRepeat && request.method === 'DELETE') return undefined as T;
        await retries.after(error);
      }
    }
  }

  async *pages<T>(path: string, query: Query = {}): AsyncGenerator<T> {
    let cursor: string | undefined;
    do {
      const page: PageOf<T> = await this.json({ method: 'GET', path, query: { ...query, cursor } });
      yield* page.data;
      cursor = page.next_cursor ?? undefined;
    } while (cursor);
  }

  /** A download, over as many connections as it takes. */
  async *bytes(request: Request): AsyncGenerator<Uint8Array> {
    const retries = new Retries(this.patienceMs, { signal: request.signal });
    for (let offset = 0; ;) {
      try {
        for await (const chunk of this.chunksOf(await this.open({ ...request, query: { offset } }))) {
          retries.reset();
          offset += chunk.length;
          yield chunk;
        }
        return;
      } catch (error) {
        await retries.after(error);
      }
    }
  }

  /** One connection's events. Its end is thrown as a `ConnectionError`: a reader that has enough stops first. */
  async *events(request: Request, onOpen?: () => void): AsyncGenerator<RawEvent, never> {
    const response = await this.open(request);
    try {
      assertType(response, 'text/event-stream');
      onOpen?.();
      yield* readEvents(this.chunksOf(response));
    } finally {
      if (!response.complete) response.destroy();
    }
    throw new ConnectionError(this.url.origin, new Error('the stream ended'));
  }

  private async *chunksOf(response: IncomingMessage): AsyncGenerator<Uint8Array> {
    try {
      yield* response as AsyncIterable<Uint8Array>;
    } catch (error) {
      throw new ConnectionError(this.url.origin, error as Error);
    }
  }

  private async open(request: Request): Promise<IncomingMessage> {
    const response = await this.send(request);
    const { statusCode = 0, headers } = response;
    if (statusCode < 300) return response;
    throw errorOfReply(statusCode, headers, await text(this.chunksOf(response)));
  }

  private send(request: Request): Promise<IncomingMessage> {
    const { method, signal, idempotencyKey, ifMatch, ifNoneMatch, waits, passive } = request;
    const takesKey = method === 'POST' || (ifMatch ?? ifNoneMatch) !== undefined;
    const body = request.body === undefined ? request.file?.bytes : encode(request.body);
    const headers = {
      authorization: `Bearer ${this.apiKey}`,
      ...(this.actor !== undefined && { 'toolbus-actor': `UTF-8''${encodeURIComponent(this.actor)}` }),
      ...(body && { 'content-type': request.file?.media_type ?? 'application/json' }),
      ...(idempotencyKey !== undefined && takesKey && { 'idempotency-key': idempotencyKey }),
      ...(ifMatch !== undefined && { 'if-match': ifMatch }),
      ...(ifNoneMatch !== undefined && { 'if-none-match': ifNoneMatch }),
    };
    const options = { method, path: this.pathOf(request), headers, signal, ...(passive && { agent: false }) };
    return new Promise((resolve, reject) => {
      const sent = (this.url.protocol === 'https:' ? httpsRequest : httpRequest)(this.url, options, resolve);
      sent.on('error', (error) => reject(new ConnectionError(this.url.origin, error)));
      if (passive) sent.on('socket', (socket) => socket.unref());
      if (!waits) sent.setTimeout(SILENCE_MS, () => sent.destroy(new Error('it has fallen silent')));
      sent.end(body);
    });
  }

  private pathOf({ path, query = {} }: Request): string {
    const search = new URLSearchParams();
    for (const [name, value] of Object.entries(query)) if (value !== undefined) search.set(name, `${value}`);
    return `${this.url.pathname.replace(/\/$/, '')}${path}${search.size > 0 ? `?${search}` : ''}`;
  }
}

/** A server cuts off a body that is too long, which would look like an outage. */
function encode(body: unknown): Buffer {
  const bytes = Buffer.from(stringifyJson(body));
  if (bytes.length <= LIMITS.requestBytes) return bytes;
  throw new ToolbusError('too_large', `A request must be at most ${LIMITS.requestBytes} bytes as JSON.`);
}

function assertType({ statusCode = 0, headers }: IncomingMessage, type: string): void {
  if (!headers['content-type']?.startsWith(type)) throw errorOfReply(statusCode, headers, '');
}
