import { unescape } from 'node:querystring';
import { EgressError } from './egress-error';

/** A body that is too large to hold. It is opened once more for each redirect that repeats it. */
export interface StreamedBody {
  size: number;
  open(): AsyncIterable<Uint8Array>;
}

export type RequestBody = string | Uint8Array | StreamedBody;

export function isStreamed(body: RequestBody | undefined): body is StreamedBody {
  return typeof body === 'object' && 'open' in body;
}

/** One request of an exchange. Header names are in lower case. */
export interface HttpRequest {
  url: URL;
  method: string;
  headers: Map<string, string>;
  body?: RequestBody;
}

const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);
const HEADERS_FOR_ANY_ORIGIN = new Set([
  'accept',
  'accept-encoding',
  'content-length',
  'content-type',
  'user-agent',
]);

function httpUrl(text: string, base?: URL): URL | undefined {
  const url = URL.parse(text, base?.href);
  return url?.protocol === 'http:' || url?.protocol === 'https:' ? url : undefined;
}

export function firstRequest(
  address: string,
  method: string,
  given: Iterable<[string, string]>,
  body: HttpRequest['body'],
): HttpRequest {
  const url = httpUrl(address);
  if (!url) throw new EgressError('invalid_request', 'The URL must be a valid http or https address');
  const headers = new Map([
    ['user-agent', 'Toolbus'],
    ['accept-encoding', 'gzip, deflate, br'],
  ]);
  if (url.username || url.password) {
    const credentials = `${unescape(url.username)}:${unescape(url.password)}`;
    headers.set('authorization', `Basic ${Buffer.from(credentials).toString('base64')}`);
  }
  for (const [name, value] of given) headers.set(name.toLowerCase(), value);
  headers.delete('content-length');
  if (isStreamed(body)) headers.set('content-length', String(body.size));
  return { url, method, headers, body };
}

export function isRedirect(status: number): boolean {
  return REDIRECT_STATUSES.has(status);
}

export function redirectedRequest(request: HttpRequest, status: number, location: string): HttpRequest {
  const url = httpUrl(location, request.url);
  if (!url) throw new EgressError('bad_reply', `${request.url.host} redirected to an invalid address`);
  const repeats = status === 307 || status === 308 || request.method === 'HEAD';
  const headers = [...request.headers]
    .filter(([name]) => url.origin === request.url.origin || HEADERS_FOR_ANY_ORIGIN.has(name))
    .filter(([name]) => repeats || !name.startsWith('content-'));
  return repeats
    ? { ...request, url, headers: new Map(headers) }
    : { url, method: 'GET', headers: new Map(headers) };
}
