import { placeholdersIn } from './placeholder';

/** The scheme may be a secret. URL parsers read a backslash as a slash, and take any number after the scheme. */
const ORIGIN = /^(?:[^/\\?#]*:[/\\]*)?[^/\\?#]*/;
const VARIABLE = /^(?:vars|system)\./;
const FIXED_DOMAIN = /\.[^.{}]+\.[^.{}]+$/;

export interface UrlOrigin {
  /** The start of the template, up to its path. */
  origin: string;
  /** The placeholders that vary a subdomain of a fixed domain. Each must be filled with one label. */
  subdomains: string[];
  /** The first placeholder that would let a caller or a model choose the server. */
  forbidden?: string;
}

/**
 * A secret is the tool's author's own, and may be any part of a URL. A variable may only choose a subdomain. A
 * connection's value can come from an end user, and so chooses nothing.
 */
export function originOfUrl(template: string): UrlOrigin {
  const origin = ORIGIN.exec(template)?.[0] ?? '';
  const chosen = placeholdersIn(origin).filter((path) => !path.startsWith('secrets.'));
  const subdomains = FIXED_DOMAIN.test(origin) ? chosen.filter((path) => VARIABLE.test(path)) : [];
  return { origin, subdomains, forbidden: chosen.find((path) => !subdomains.includes(path)) };
}
