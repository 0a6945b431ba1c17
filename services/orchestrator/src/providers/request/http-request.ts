import { entriesOf, type JsonObject, mergeObjects, objectOf } from '#json';
import type { RequestBody } from './encode-body';

export interface HttpRequest {
  url: string;
  headers: Record<string, string>;
  body: RequestBody;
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

/** The user's options override the defaults, and `null` removes one. They never override what is `fixed`. */
export function bodyOf(defaults: object, options: JsonObject, fixed: object): RequestBody {
  const merged = mergeObjects({ stream: true, ...defaults }, options, fixed as JsonObject);
  return objectOf(entriesOf(merged).filter(([, value]) => value !== null && value !== undefined));
}
