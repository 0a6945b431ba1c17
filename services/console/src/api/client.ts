import { v4 as randomUUID } from 'uuid';
import { LIMITS } from '#contracts';
import { parseStoredJson, stringifyJson } from '#json';
import { ToolbusError } from '#sdk/errors';
import type { Conditions } from '#sdk/http/transport';
import { errorOfReply } from '#sdk/http/problem';
import { currentActor } from '../session/actor-store';
import { currentKey, dropRefusedKey } from '../session/key-store';
import { hasCode } from './problems';

/** An empty value is left out. */
export type Query = Record<string, string | number | boolean | null | undefined>;
type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

export interface RequestOptions extends Conditions {
  query?: Query;
  signal?: AbortSignal;
  /** Default: a new one, kept until the same request has had a definite answer. */
  idempotencyKey?: string;
  /** Default: the key that is signed in. */
  key?: string;
}

const LONGEST_RATE_WAIT_MS = 5000;

/** The Idempotency-Keys of changes that are under way or may have been accepted, so that a repeat joins them. */
const unanswered = new Map<string, string>();

const lowPriority = new WeakMap<AbortSignal, { requests: number }>();

/** Has the server refuse the signal's requests before they could use up the tenant's limit. Gives their tally. */
export function withLowPriority(signal: AbortSignal): { requests: number } {
  const tally = { requests: 0 };
  lowPriority.set(signal, tally);
  return tally;
}

export const api = {
  get: <T>(path: string, options?: RequestOptions): Promise<T> => request('GET', path, undefined, options),
  post: <T>(path: string, body: unknown = {}, options?: RequestOptions): Promise<T> =>
    change('POST', path, body, options),
  put: <T>(path: string, body: unknown, options?: RequestOptions): Promise<T> =>
    change('PUT', path, body, options),
  patch: <T>(path: string, body: unknown, options?: RequestOptions): Promise<T> =>
    change('PATCH', path, body, options),
  delete: (path: string, options?: RequestOptions): Promise<void> =>
    change('DELETE', path, undefined, options),
  /** A deletion that may outlast its request, which then gets a 202. */
  erase: async (path: string): Promise<'erased' | 'erasing'> =>
    (await open('DELETE', path, undefined, {})).status === 202 ? 'erasing' : 'erased',
};

/** Encodes what is inserted: path`/v1/tools/${name}`. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

async function change<T>(
  method: Method,
  path: string,
  body: unknown,
  options: RequestOptions = {},
): Promise<T> {
  const sameRequest = stringifyJson([
    method,
    path,
    options.query,
    options.ifMatch,
    options.ifNoneMatch,
    body,
  ]);
  const idempotencyKey = options.idempotencyKey ?? unanswered.get(sameRequest) ?? randomUUID();
  const isRepeat = unanswered.has(sameRequest);
  unanswered.set(sameRequest, idempotencyKey);
  try {
    const reply = await withinRate(() => request<T>(method, path, body, { ...options, idempotencyKey }));
    unanswered.delete(sameRequest);
    return reply;
  } catch (error) {
    // A refusal for the rate says nothing of an earlier sending.
    if (!mayHaveBeenAccepted(error) && !(isRepeat && isTemporary(error))) unanswered.delete(sameRequest);
    // The first sending has deleted it.
    if (method === 'DELETE' && isRepeat && hasCode(error, 'not_found')) return undefined as T;
    throw error;
  }
}

/** Waits out a short refusal. A long wait is reported, since the person may no longer want the change by then. */
async function withinRate<T>(send: () => Promise<T>): Promise<T> {
  for (let leftMs = LONGEST_RATE_WAIT_MS; ;) {
    try {
      return await send();
    } catch (error) {
      const waitMs = isTemporary(error) && error.code === 'rate_limited' && error.retryAfterMs;
      if (!waitMs || waitMs > leftMs) throw error;
      leftMs -= waitMs;
      await new Promise((resolve) => setTimeout(resolve, waitMs));
    }
  }
}

/** Only a refusal of the request itself shows that a change was not made. */
export function mayHaveBeenAccepted(error: unknown): boolean {
  if (!(error instanceof ToolbusError)) return true;
  return error.code === 'no_connection' || error.code === 'bad_reply' || (error.status ?? 0) >= 500;
}

export function isTemporary(error: unknown): error is ToolbusError {
  return error instanceof ToolbusError && error.isTemporary;
}

async function request<T>(
  method: Method,
  path: string,
  body: unknown,
  options: RequestOptions = {},
): Promise<T> {
  const response = await open(method, path, body, options);
  if (response.status === 204) return undefined as T;
  if (!response.headers.get('content-type')?.startsWith('application/json'))
    throw errorOfReply(response.status, {}, '');
  return parseStoredJson<T>(await connected(response.text(), options.signal));
}

/** Gives a reply of success, with its body unread. */
export async function open(
  method: Method,
  path: string,
  body: unknown,
  options: RequestOptions,
): Promise<Response> {
  const { query = {}, signal, key = currentKey() } = options;
  const tally = signal && lowPriority.get(signal);
  if (tally) tally.requests++;
  const headers = {
    ...headersOf(method, { ...options, key }),
    ...(body !== undefined && { 'content-type': 'application/json' }),
    ...(tally && { 'toolbus-priority': 'low' }),
  };
  const sent = fetch(path + searchOf(query), {
    method,
    headers,
    signal,
    body: encode(body),
    cache: 'no-store',
  });
  const response = await connected(sent, signal);
  if (response.ok) return response;
  throw refusalIn(
    response.status,
    response.headers.get('retry-after'),
    await connected(response.text(), signal),
    key,
  );
}

/** Reads a reply's bytes as `type`, whatever the server calls them. */
export async function readBlob(path: string, type: string, options: RequestOptions): Promise<Blob> {
  const response = await open('GET', path, undefined, options);
  return new Blob([await connected(response.blob(), options.signal)], { type });
}

export function headersOf(
  method: Method,
  { key, idempotencyKey, ifMatch, ifNoneMatch }: RequestOptions,
): Record<string, string> {
  const actor = method === 'GET' ? '' : currentActor();
  return {
    authorization: `Bearer ${key}`,
    // `fetch` takes only Latin-1 in a header, so the gateway also reads this form, from RFC 8187.
    ...(actor && { 'toolbus-actor': `UTF-8''${encodeURIComponent(actor)}` }),
    ...(idempotencyKey && { 'idempotency-key': idempotencyKey }),
    ...(ifMatch && { 'if-match': ifMatch }),
    ...(ifNoneMatch && { 'if-none-match': ifNoneMatch }),
  };
}

/** Also signs out where the key itself was refused. */
export function refusalIn(
  status: number,
  retryAfter: string | null,
  body: string,
  key: string | undefined,
): ToolbusError {
  if (status === 401) dropRefusedKey(key);
  return errorOfReply(status, { 'retry-after': retryAfter ?? undefined }, body);
}

export async function connected<T>(transfer: Promise<T>, signal?: AbortSignal): Promise<T> {
  try {
    return await transfer;
  } catch (cause) {
    signal?.throwIfAborted();
    throw new ToolbusError('no_connection', 'Toolbus does not answer. Check that it is running.', { cause });
  }
}

export function searchOf(query: Query): string {
  const given = Object.entries(query).filter(([, value]) => (value ?? '') !== '');
  return given.length > 0
    ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`
    : '';
}

/** A server cuts off a body that is too long, which would look like an outage. */
function encode(body: unknown): Uint8Array<ArrayBuffer> | undefined {
  if (body === undefined) return undefined;
  const bytes = new TextEncoder().encode(stringifyJson(body));
  if (bytes.length <= LIMITS.requestBytes) return bytes;
  throw new ToolbusError('too_large', `A request must be at most ${LIMITS.requestBytes} bytes as JSON.`);
}
