import { Readable } from 'node:stream';
import type { Dispatcher } from 'undici';
import { LIMITS } from '#contracts';
import { EgressError, toEgressError } from './egress-error';
import { IncomingBody, type ReplyBody } from './reply-body';
import { type HttpRequest, isRedirect, isStreamed, redirectedRequest } from './request';

export interface StreamedReply {
  status: number;
  /** Names are in lower case, and repeated values are joined by commas. */
  headers: Record<string, string>;
  body: ReplyBody;
}

function joinRepeated(headers: Record<string, string | string[] | undefined>): Record<string, string> {
  for (const [name, value] of Object.entries(headers)) {
    if (Array.isArray(value)) headers[name] = value.join(', ');
  }
  return headers as Record<string, string>;
}

/** One request with the redirects that follow it. */
export class Exchange {
  /** Whether any byte can have reached an endpoint. */
  sent = false;
  redirected = false;

  constructor(
    private readonly dispatcher: Dispatcher,
    private readonly signal: AbortSignal | undefined,
    private readonly followsRedirects = true,
  ) {}

  /** Gives the final reply as soon as its headers have come. Errors are passed on as undici gives them. */
  async open(first: HttpRequest): Promise<StreamedReply> {
    let request = first;
    for (let followed = 0; ; followed++) {
      const reply = await this.dispatch(request);
      const { location } = reply.headers;
      if (!this.followsRedirects || !isRedirect(reply.status) || location === undefined) return reply;
      reply.body.cancel();
      this.redirected = true;
      if (followed === LIMITS.redirects) {
        throw new EgressError('too_many_redirects', `There were more than ${LIMITS.redirects} redirects`);
      }
      request = redirectedRequest(request, reply.status, location);
    }
  }

  /** As `open`, but the body fails past `maxBytes`, and every error is an EgressError or the signal's reason. */
  async openBounded(request: HttpRequest, maxBytes: number): Promise<StreamedReply> {
    const { status, headers, body } = await this.open(request).catch((error: unknown) => {
      throw this.explain(error);
    });
    if (status > 599) {
      body.cancel();
      throw new EgressError('bad_reply', `The reply has the invalid status ${status}`);
    }
    let size = 0;
    const read = async (): Promise<Buffer | undefined> => {
      try {
        const chunk = await body.read();
        size += chunk?.length ?? 0;
        if (size <= maxBytes) return chunk;
        throw new EgressError('bad_reply', `The reply is larger than ${maxBytes} bytes`);
      } catch (error) {
        body.cancel();
        throw this.explain(error);
      }
    };
    return { status, headers, body: { read, cancel: () => body.cancel() } };
  }

  private explain(error: unknown): unknown {
    return this.signal?.aborted ? this.signal.reason : toEgressError(error, this.sent);
  }

  /** Sends one request, at most once. It uses undici's `dispatch`, since `request` does not tell whether it sent anything. */
  private dispatch({ url, method, headers, body: given }: HttpRequest): Promise<StreamedReply> {
    const { signal } = this;
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const body = isStreamed(given) ? Readable.from(given.open(), { objectMode: false }) : given;
      let running: Dispatcher.DispatchController | undefined;
      let replyBody: IncomingBody | undefined;
      let hasEnded = false;

      const onAbort = (): void => end(signal?.reason as Error);
      function end(error?: Error): void {
        if (hasEnded) return;
        hasEnded = true;
        signal?.removeEventListener('abort', onAbort);
        replyBody?.end(error);
        if (!error) return;
        reject(error);
        running?.abort(error);
      }

      signal?.addEventListener('abort', onAbort);
      this.dispatcher.dispatch(
        { origin: url.origin, path: url.pathname + url.search, method, headers, body, idempotent: false },
        {
          onRequestStart: (controller) => {
            // undici starts a request even if it was given up while connecting, and again after some resets.
            if (hasEnded || running) {
              controller.abort(new EgressError('connection_lost', 'The connection was lost'));
              return;
            }
            running = controller;
            this.sent = true;
          },
          onResponseStart(controller, status, given) {
            if (status < 200) return;
            const replyHeaders = joinRepeated(given);
            replyBody = new IncomingBody(controller, replyHeaders, signal);
            resolve({ status, headers: replyHeaders, body: replyBody });
          },
          onResponseData: (_controller, chunk) => replyBody?.push(chunk),
          onResponseEnd: () => end(),
          onResponseError: (_controller, error) => end(error),
        },
      );
    });
  }
}
