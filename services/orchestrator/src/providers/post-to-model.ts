import { type Egress, EgressError } from '#egress';
import { errorFromStatus } from './errors/classify';
import { ModelError, unrecognisedReply } from './model-error';
import type { Provider } from './provider';
import { readErrorBody, readReply } from './reply/read-reply';
import type { ReplyBuilder } from './reply/reply-builder';
import { encodeBody } from './request/encode-body';
import type { HttpRequest } from './request/http-request';

interface PostOptions {
  provider: Provider;
  egress: Egress;
  signal: AbortSignal;
  /** How long the model may send nothing. */
  silenceMs: number;
}

function errorFromEgress({ reason, message }: EgressError, started: boolean): ModelError {
  if (reason === 'blocked') return new ModelError('egress_blocked', message);
  if (reason === 'invalid_request' || reason === 'too_many_redirects' || reason === 'bad_reply') {
    return new ModelError('model_error', message);
  }
  return new ModelError(started ? 'model_incomplete' : 'model_unavailable', message);
}

/** Sends one request and reads the answer into `reply`. Throws a ModelError unless the reply is complete. */
export async function postToModel(
  { url, headers, body }: HttpRequest,
  reply: ReplyBuilder,
  { provider, egress, signal, silenceMs }: PostOptions,
): Promise<void> {
  const encoded = await encodeBody(body);
  const stop = new AbortController();
  const silence = setTimeout(() => {
    const code = reply.started ? 'model_incomplete' : 'model_unavailable';
    stop.abort(new ModelError(code, `The model sent nothing for ${silenceMs / 1000} s`));
  }, silenceMs);
  const onAbort = (): void => stop.abort(new ModelError('aborted', 'The request was stopped'));
  if (signal.aborted) onAbort();
  signal.addEventListener('abort', onAbort);
  try {
    const response = await egress.stream({
      url,
      method: 'POST',
      headers: { accept: 'application/json', 'content-type': 'application/json', ...headers },
      body: encoded,
      signal: stop.signal,
    });
    if (response.status >= 300) {
      throw errorFromStatus(response.status, await readErrorBody(response.body), response.headers);
    }
    reply.started = true;
    if (response.status === 204) throw unrecognisedReply();
    await readReply(response.body, provider.createReader(reply), reply, () => silence.refresh());
    if (!reply.complete)
      throw new ModelError('model_incomplete', "The model's reply ended before it was complete");
  } catch (thrown) {
    const cause: unknown = stop.signal.aborted ? stop.signal.reason : thrown;
    const error = cause instanceof EgressError ? errorFromEgress(cause, reply.started) : cause;
    if (error instanceof ModelError && error.code === 'content_filter') return reply.endByFilter();
    // A stream that breaks after its finish reason has lost only the usage.
    if (!(reply.complete && error instanceof ModelError && error.code === 'model_incomplete')) throw error;
  } finally {
    clearTimeout(silence);
    signal.removeEventListener('abort', onAbort);
  }
}
