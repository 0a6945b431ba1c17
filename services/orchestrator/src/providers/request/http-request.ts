import { entriesOf, type JsonObject, mergeObjects, objectOf, withoutKeys } from '#json';
import type { RequestBody } from './encode-body';
import type { Workaround } from './workarounds';

export interface HttpRequest {
  url: string;
  headers: Record<string, string>;
  body: RequestBody;
  /** The workarounds that would change this request. */
  workarounds: Workaround[];
}

/** Keeps the base URL's query, which Azure needs. */
export function urlUnder(baseUrl: URL, path: string): string {
  const url = new URL(baseUrl);
  url.pathname = url.pathname.replace(/(?<!\/)\/*$/, '') + path;
  return url.href;
}

export function bearerHeader(apiKey: string | undefined): Record<string, string> {
  return apiKey ? { authorization: `Bearer ${apiKey}` } : {};
}

/**
 * The user's options override the defaults, and `null` removes one. They never override what is `fixed`, which comes
 * last and in its own order, so that a body can begin with what stays the same from one request to the next.
 */
export function bodyOf(defaults: object, options: JsonObject, fixed: object): RequestBody {
  const settings = withoutKeys(mergeObjects({ stream: true, ...defaults }, options), Object.keys(fixed));
  const merged = mergeObjects(settings, fixed as JsonObject);
  return objectOf(entriesOf(merged).filter(([, value]) => value !== null && value !== undefined));
}
