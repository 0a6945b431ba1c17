import type { Dispatcher } from 'undici';
import { LIMITS } from '#contracts';
import type { RawReply } from './dispatch-hop';
import { EgressError, toEgressError } from './egress-error';
import { Exchange } from './exchange';
import { firstHop, type Hop } from './hop';

/** Rejects, as does reading its reply, with an EgressError or the signal's reason. Always follows redirects. */
export type GuardedFetch = (
  input: string | URL | Request,
  init?: RequestInit,
  /** Is handed a live view of how far the request has come. */
  watch?: (progress: Progress) => void,
) => Promise<Response>;

export type Progress = Readonly<Pick<Exchange, 'sent' | 'redirected'>>;

async function hopOf(input: string | URL | Request, init: RequestInit): Promise<Hop> {
  const { body = null, method = 'GET' } = init;
  // Building a Request costs more than the rest of a call, and the usual text body needs none.
  if (!(input instanceof Request) && (body === null || typeof body === 'string')) {
    const { headers } = init;
    const pairs = headers instanceof Headers || Array.isArray(headers) ? headers : new Headers(headers);
    return firstHop(
      String(input),
      method.toUpperCase(),
      pairs as Iterable<[string, string]>,
      body ?? undefined,
    );
  }
  const request = new Request(input, init);
  const bytes = request.body ? new Uint8Array(await request.arrayBuffer()) : undefined;
  return firstHop(request.url, request.method, request.headers, bytes);
}

export function guardedFetch(dispatcher: Dispatcher): GuardedFetch {
  return async (input, init = {}, watch) => {
    const signal = init.signal ?? (input instanceof Request ? input.signal : undefined);
    const exchange = new Exchange(dispatcher, signal);
    watch?.(exchange);
    const hop = await hopOf(input, init).catch((error: unknown) => {
      // The standard classes quote the URL or header value that they refuse.
      throw error instanceof EgressError
        ? error
        : new EgressError('invalid_request', 'The URL, a header or the body of the request is not valid');
    });
    const { status, headers, body } = await openStream(exchange, hop, signal);
    if ([204, 205, 304].includes(status)) return new Response(null, { status, headers });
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

export async function openStream(exchange: Exchange, hop: Hop, signal?: AbortSignal): Promise<RawReply> {
  const explain = (error: unknown): unknown =>
    signal?.aborted ? signal.reason : toEgressError(error, exchange.sent);
  const { status, headers, body } = await exchange.open(hop).catch((error: unknown) => {
    throw explain(error);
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
      if (size <= LIMITS.modelReplyBytes) return chunk;
      throw new EgressError('bad_reply', `The reply is larger than ${LIMITS.modelReplyBytes} bytes`);
    } catch (error) {
      body.cancel();
      throw explain(error);
    }
  };
  return { status, headers, body: { read, cancel: () => body.cancel() } };
}
