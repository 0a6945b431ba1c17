import { text } from 'node:stream/consumers';
import { LIMITS } from '#contracts';
import { type Egress, EgressError, type EgressOutcome, type FailureReason, type Progress } from '#egress';
import {
  isJsonObject,
  type Json,
  type JsonObject,
  parseJsonAsync,
  parseStoredJson,
  stringifyJson,
} from '#json';
import { counted, isEventStream, type OnChunk, readingMessages } from './read-reply';
import type { Dialect } from './dialect';

const FAREWELL_TIMEOUT_MS = 2000;

export type McpFailure =
  /** No usable reply, or one with an error status. */
  | { type: 'http'; exchange: EgressOutcome }
  /** A JSON-RPC error. `status` is set if it came with an error status. */
  | { type: 'error'; error: JsonObject; status?: number };

export function statusOf(failure: McpFailure): number | undefined {
  if (failure.type === 'error') return failure.status;
  return failure.exchange.type === 'reply' ? failure.exchange.status : undefined;
}

/** A request of the caller's, as against those with which the SDK opens a session. */
interface OwnRequest {
  params: JsonObject;
  resolve(result: JsonObject): void;
  /** It goes on with a call that the server has begun. */
  isContinuation: boolean;
}

/**
 * Sends the HTTP requests of one SDK session. The SDK rounds big integers and does not tell whether a request
 * was sent, so the exact values and the cause of a failure are taken from here.
 */
export class SessionHttp {
  /** Rejects at the first failure. */
  readonly stopped: Promise<never>;
  /** The server has opened the stream of the `sse` dialect. */
  hasStream = false;
  private readonly stopper = new AbortController();
  private failure?: McpFailure;
  private progress: Progress = { sent: false, redirected: false };
  private own?: OwnRequest;
  private requestId?: Json;
  private isAnswered = false;
  private replyBytes = 0;

  constructor(
    private readonly dialect: Dialect,
    private readonly egress: Egress,
    private readonly headers: Record<string, string>,
    private readonly onProgress: (bytesSoFar: number) => Promise<void> | undefined,
  ) {
    this.stopped = new Promise((_, reject) => this.stopper.signal.addEventListener('abort', reject));
    this.stopped.catch(() => undefined);
  }

  get hasSent(): boolean {
    return this.progress.sent;
  }

  /** Puts these parameters into the SDK's next request, and gives that request's result. */
  nextRequest(params: JsonObject): Promise<JsonObject> {
    this.progress = { sent: false, redirected: false };
    this.requestId = undefined;
    this.isAnswered = false;
    return new Promise(
      (resolve) => (this.own = { params, resolve, isContinuation: 'requestState' in params }),
    );
  }

  /** The id of the caller's request, if the server may still be working on it. */
  unansweredId(): Json | undefined {
    const isRefused = this.failure && statusOf(this.failure) !== undefined;
    return this.own && this.hasSent && !this.isAnswered && !isRefused ? this.requestId : undefined;
  }

  /** Ends every request in progress, and gives the first failure. */
  stop(reason: FailureReason, message: string): McpFailure {
    const { redirected } = this.progress;
    const sent = this.hasSent || Boolean(this.own?.isContinuation);
    const isUnreached = !sent && (reason === 'timeout' || reason === 'connection_lost');
    const exchange = {
      type: 'failure' as const,
      reason: isUnreached ? 'no_connection' : reason,
      sent,
      redirected,
      message,
    };
    return this.fail({ type: 'http', exchange });
  }

  async fetch(url: string | URL, init: RequestInit = {}): Promise<Response> {
    const { method = 'GET' } = init;
    const message = typeof init.body === 'string' ? parseStoredJson<JsonObject>(init.body) : undefined;
    const isStream = method === 'GET' && this.dialect === 'sse';
    const isRequest = message?.id !== undefined && message.method !== undefined;
    try {
      const headers = this.headersWith(init.headers);
      if (method === 'DELETE' || message?.method === 'notifications/cancelled') {
        const signal = AbortSignal.timeout(FAREWELL_TIMEOUT_MS);
        return await this.egress.fetch(url, { method, headers, body: init.body, signal });
      }
      // A stream for the server's own messages is of no use to one call. One that resumes a reply is.
      if (method === 'GET' && !isStream && !headers.has('last-event-id'))
        return new Response(null, { status: 405 });

      const { signal } = this.stopper;
      signal.throwIfAborted();
      const body = isRequest ? this.beginRequest(message) : init.body;
      const response = await this.egress.fetch(url, { method, headers, body, signal }, (progress) => {
        if (isRequest || isStream) this.progress = progress;
      });
      if (!response.ok) throw await this.refusal(response, isRequest);
      if (isStream) return this.readStream(response);
      if (method === 'GET' || (isRequest && this.dialect !== 'sse')) return this.readReply(response);
      await response.body?.cancel();
      return new Response(null, { status: response.status });
    } catch (error) {
      if (error instanceof EgressError) this.stop(error.reason, error.message);
      throw error;
    }
  }

  private headersWith(sdkHeaders: RequestInit['headers']): Headers {
    try {
      const headers = new Headers(this.headers);
      new Headers(sdkHeaders).forEach((value, name) => headers.set(name, value));
      return headers;
    } catch {
      // The standard class quotes the value that it refuses, which may be a secret.
      throw new EgressError('invalid_request', 'A header of the request is not valid');
    }
  }

  private beginRequest(message: JsonObject): string {
    this.requestId = message.id;
    this.isAnswered = false;
    this.replyBytes = 0;
    if (!this.own) return stringifyJson(message);
    const { params } = this.own;
    const meta = { ...((message.params as JsonObject)._meta as JsonObject), ...(params._meta as JsonObject) };
    return stringifyJson({
      ...message,
      params: Object.keys(meta).length > 0 ? { ...params, _meta: meta } : params,
    });
  }

  private async refusal(response: Response, isRequest: boolean): Promise<Error> {
    const { status } = response;
    // Only the status of the request that began a call can say that it had no effect.
    if (this.own && (!isRequest || this.own.isContinuation)) {
      await response.body?.cancel();
      return new EgressError('connection_lost', `The server answered ${status} while its reply was awaited`);
    }
    const { redirected } = this.progress;
    const body = response.body ? await text(counted(response.body, this.onChunk)).catch(() => '') : '';
    const error = this.dialect === 'stateless' ? await protocolErrorIn(status, body) : undefined;
    const headers = Object.fromEntries(response.headers);
    const exchange = { type: 'reply' as const, status, headers, redirected, text: body, truncated: false };
    this.fail(error && !redirected ? { type: 'error', error, status } : { type: 'http', exchange });
    return new Error(`The server answered ${status}`);
  }

  /** The reply to one request. Once that is answered it may end in any way, also after the next has begun. */
  private readReply(response: Response): Response {
    const { requestId } = this;
    const stop = (reason: FailureReason, message: string): void => {
      if (requestId === this.requestId && !this.isAnswered) this.stop(reason, message);
    };
    return readingMessages(response, {
      onChunk: this.onChunk,
      onMessage: this.onMessage,
      onFault: ({ reason, message }) => stop(reason, message),
      onEnd: (hasEventIds) => {
        const isResumable = hasEventIds && this.dialect === 'streamable';
        if (!isResumable) stop('connection_lost', 'The reply ended without a result');
      },
    });
  }

  /** The stream that carries every reply in the `sse` dialect. Its session ends with it. */
  private readStream(response: Response): Response {
    this.hasStream = isEventStream(response);
    return readingMessages(response, {
      onChunk: this.onChunk,
      onMessage: this.onMessage,
      onFault: ({ reason, message }) => this.stop(reason, message),
      onEnd: () => this.stop('connection_lost', 'The stream ended without a result'),
    });
  }

  private readonly onChunk: OnChunk = (bytes) => {
    this.replyBytes += bytes;
    if (this.replyBytes <= LIMITS.toolReplyBytes) return this.onProgress(this.replyBytes);
    throw new EgressError('bad_reply', `The reply is larger than ${LIMITS.toolReplyBytes} bytes`);
  };

  private readonly onMessage = (message: JsonObject): JsonObject => {
    const { id, method, error, result } = message;
    if (id === undefined || id !== this.requestId || method !== undefined) return message;
    this.isAnswered = true;
    if (isJsonObject(error)) this.fail({ type: 'error', error });
    else if (!isJsonObject(result)) this.stop('bad_reply', 'The reply holds no result');
    else if (this.own) {
      this.own.resolve(result);
      // The SDK would take a second to parse and check a large result.
      return { ...message, result: {} };
    }
    return message;
  };

  private fail(failure: McpFailure): McpFailure {
    this.failure ??= failure;
    this.stopper.abort();
    return this.failure;
  }
}

/** Since 2026-07-28, some JSON-RPC errors come with the status 400 or 404. */
async function protocolErrorIn(status: number, body: string): Promise<JsonObject | undefined> {
  if (status !== 400 && status !== 404) return undefined;
  const message = await parseJsonAsync(body).catch(() => null);
  return isJsonObject(message) && message.jsonrpc && isJsonObject(message.error) ? message.error : undefined;
}
