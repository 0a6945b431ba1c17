import type { Dispatcher } from 'undici';
import { LIMITS } from '#contracts';
import { EgressError } from './egress-error';
import { Exchange } from './exchange';
import { firstRequest, type HttpRequest } from './request';

/**
 * The standard `fetch`, for libraries that need one. It always follows redirects. It rejects, as does reading its
 * reply, with an EgressError or the signal's reason.
 */
export type GuardedFetch = (
  input: string | URL | Request,
  init?: RequestInit,
  /** Is given an object that shows from then on how far the request has come. */
  watch?: (progress: Progress) => void,
) => Promise<Response>;

export type Progress = Readonly<Pick<Exchange, 'sent' | 'redirected'>>;

const STATUSES_WITHOUT_BODY = new Set([204, 205, 304]);

async function requestOf(input: string | URL | Request, init: RequestInit): Promise<HttpRequest> {
  try {
    // A Request refuses credentials in its URL, so it is given another.
    const isRequest = input instanceof Request;
    const request = new Request(isRequest ? input : 'http://unused.invalid', init);
    const body = request.body ? new Uint8Array(await request.arrayBuffer()) : undefined;
    return firstRequest(isRequest ? input.url : String(input), request.method, request.headers, body);
  } catch (error) {
    if (error instanceof EgressError) throw error;
    // The standard classes quote the value that they refuse, which may be a secret.
    throw new EgressError('invalid_request', 'The URL, a header or the body of the request is not valid');
  }
}

export function guardedFetch(dispatcher: Dispatcher): GuardedFetch {
  return async (input, init = {}, watch) => {
    const signal = init.signal ?? (input instanceof Request ? input.signal : undefined);
    const exchange = new Exchange(dispatcher, signal);
    watch?.(exchange);
    const request = await requestOf(input, { ...init, signal: null });
    const { status, headers, body } = await exchange.openBounded(request, LIMITS.modelReplyBytes);
    if (STATUSES_WITHOUT_BODY.has(status)) return new Response(null, { status, headers });
    const stream = new ReadableStream<Uint8Array>({
      async pull(controller) {
        const chunk = await body.read();
        if (chunk) controller.enqueue(chunk);
        else controller.close();
      },
      cancel: () => body.cancel(),
    });
    return new Response(stream, { status, headers });
  };
}
