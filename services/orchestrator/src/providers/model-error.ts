import { isJsonObject, type Json, stringifyJson } from '#json';
import { objectIn, textIn } from './json-fields';

type ModelErrorCode =
  'model_error' | 'model_unavailable' | 'model_incomplete' | 'egress_blocked' | 'too_large' | 'aborted';

/** Why an attempt gave no reply. Its message may still hold the API key. */
export class ModelError extends Error {
  constructor(
    readonly code: ModelErrorCode,
    message: string,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }

  get retryable(): boolean {
    return this.code === 'model_unavailable' || this.code === 'model_incomplete';
  }
}

const TRANSIENT_ERRORS = new Set([
  'overloaded_error',
  'api_error',
  'timeout_error',
  'rate_limit_error',
  'rate_limit_exceeded',
]);

function isTransientStatus(status: number): boolean {
  return status === 408 || status === 429 || status >= 500;
}

/** Servers nest their error in `error`, in a list, or not at all. */
function errorIn(body: Json): Json {
  const first = Array.isArray(body) ? (body[0] ?? body) : body;
  return objectIn(first).error ?? first;
}

function messageOf(error: Json): string {
  const message = isJsonObject(error) ? (error.message ?? error.detail ?? error) : error;
  return typeof message === 'string' ? message : stringifyJson(message);
}

export function errorFromStatus(status: number, body: Json, retryAfterMs?: number): ModelError {
  const error = errorIn(body);
  const message = `The model answered ${status}: ${messageOf(error).trim() || 'no reason given'}`;
  // OpenAI reports an empty account as 429, and waiting does not refill it.
  return isTransientStatus(status) && objectIn(error).code !== 'insufficient_quota'
    ? new ModelError('model_unavailable', message, retryAfterMs)
    : new ModelError('model_error', message);
}

/** For an error that arrives under status 200. */
export function errorFromReply(body: Json): ModelError {
  const error = errorIn(body);
  const { type, code } = objectIn(error);
  const isTransient =
    TRANSIENT_ERRORS.has(textIn(type)) ||
    TRANSIENT_ERRORS.has(textIn(code)) ||
    (typeof code === 'number' && code < 600 && isTransientStatus(code));
  return new ModelError(
    isTransient ? 'model_unavailable' : 'model_error',
    `The model failed: ${messageOf(error)}`,
  );
}

export function unrecognisedReply(): ModelError {
  return new ModelError(
    'model_error',
    "The reply is not in this provider's format. Check the model's provider and base_url",
  );
}
