import { text } from 'node:stream/consumers';
import { type Egress, EgressError, type EgressOutcome, type FailureReason, type Progress } from '#egress';
import { isJsonObject, type Json, type JsonObject, parseStoredJson, stringifyJson } from '#json';
import { type OnProgress, readingMessages, withinLimit } from './read-reply';

const END_SESSION_TIMEOUT_MS = 2000;

export type McpFailure =
  /** No usable reply, or one with an error status. */
  | { type: 'http'; exchange: EgressOutcome }
  /** A JSON-RPC error. */
  | { type: 'error'; error: JsonObject };

/**
 * Sends the HTTP requests of one SDK session. The SDK rounds big integers and does not tell whether a request
 * was sent, so the exact values and the cause of a failure are taken from here.
 */
export class SessionHttp {
  /** Rejects at the first failure. */
  readonly stopped: Promise<never>;
  private readonly stopper = new AbortController();
  private failure?: McpFailure;
  private progress: Progress = { sent: false, redirected: false };
  private params?: JsonObject;
  private requestId?: Json;
  private answer?: JsonObject;

  constructor(
    private readonly egress: Egress,
    private readonly onProgress: OnProgress,
  ) {
    this.stopped = new Promise((_, reject) => this.stopper.signal.addEventListener('abort', reject));
    this.stopped.catch(() => undefined);
  }

  /** These replace the parameters that the SDK writes into its next request. */
  setNextParams(params: JsonObject): void {
    this.params = params;
    this.progress = { sent: false, redirected: false };
  }

  result(): JsonObject {
    if (!isJsonObject(this.answer?.result)) throw new Error('The reply holds no result');
    return this.answer.result;
  }

  /** Ends every request in progress, and gives the first failure. */
  stop(reason: FailureReason, message: string): McpFailure {
    const { sent, redirected } = this.progress;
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

  async fetch(url: string | URL, init: RequestInit = {}, given: Record<string, string>): Promise<Response> {
    const headers = new Headers(given);
    new Headers(init.headers).forEach((value, name) => headers.set(name, value));
    const { method } = init;
    if (method === 'DELETE') {
      return this.egress.fetch(url, { method, headers, signal: AbortSignal.timeout(END_SESSION_TIMEOUT_MS) });
    }
    // A stream for the server's own messages is of no use to one call. One that resumes a reply is.
    if (method === 'GET' && !headers.has('last-event-id')) return new Response(null, { status: 405 });

    const { body, isRequest } = this.outgoing(init.body);
    try {
      const { signal } = this.stopper;
      const response = await this.egress.fetch(url, { method, headers, body, signal }, (progress) => {
        if (isRequest) this.progress = progress;
      });
      if (!response.ok) throw await this.refusal(response, isRequest);
      return isRequest || method === 'GET' ? this.readByBoth(response) : response;
    } catch (error) {
      if (error instanceof EgressError) this.stop(error.reason, error.message);
      throw error;
    }
  }

  private outgoing(body: RequestInit['body']): { body?: string; isRequest: boolean } {
    if (typeof body !== 'string') return { isRequest: false };
    const message = parseStoredJson<JsonObject>(body);
    if (message.id === undefined || message.method === undefined) return { body, isRequest: false };
    this.requestId = message.id;
    this.answer = undefined;
    return { body: stringifyJson({ ...message, params: this.params ?? message.params }), isRequest: true };
  }

  private async refusal(response: Response, isRequest: boolean): Promise<Error> {
    const { status } = response;
    // Only the status of the request itself can say that it had no effect.
    if (!isRequest && this.params) {
      await response.body?.cancel();
      return new EgressError('connection_lost', `The server answered ${status} while its reply was awaited`);
    }
    const body = response.body && withinLimit(response.body, this.onProgress);
    const reply = {
      status,
      headers: Object.fromEntries(response.headers),
      redirected: this.progress.redirected,
    };
    const content = { text: body ? await text(body).catch(() => '') : '', truncated: false };
    this.fail({ type: 'http', exchange: { type: 'reply', ...reply, ...content } });
    return new Error(`The server answered ${status}`);
  }

  /** The reply for the SDK to read, from which the answer is taken as it passes. */
  private readByBoth(response: Response): Response {
    return readingMessages(response, {
      onProgress: this.onProgress,
      onMessage: (message) => {
        if (message.id !== this.requestId || message.method !== undefined) return message;
        this.answer ??= message;
        if (isJsonObject(message.error)) this.fail({ type: 'error', error: message.error });
        // The SDK reads only the result of `initialize`, and would take a second to parse and check a large one.
        return this.params && isJsonObject(message.result) ? { ...message, result: {} } : message;
      },
      onFault: this.unlessAnswered(({ reason, message }) => this.stop(reason, message)),
      onEnd: this.unlessAnswered(() => this.stop('connection_lost', 'The reply ended without a result')),
    });
  }

  /** The stream of an answered request may end in any way, also once the next request has begun. */
  private unlessAnswered<A extends unknown[]>(act: (...args: A) => unknown): (...args: A) => void {
    const { requestId } = this;
    return (...args) => {
      if (requestId === this.requestId && !this.answer) act(...args);
    };
  }

  private fail(failure: McpFailure): McpFailure {
    this.failure ??= failure;
    this.stopper.abort();
    return this.failure;
  }
}
