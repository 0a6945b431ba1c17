import { CREDENTIAL_HEADER, invalidField, REDACTED } from '#contracts';
import { checkHeaderValue } from '../../definitions/field-checks';

type Headers = Record<string, string>;

const HEADER_NAME = /^[!#$%&'*+.^_`|~0-9A-Za-z-]+$/;
const SET_BY_TOOLBUS = new Set([
  'connection',
  'content-length',
  'expect',
  'host',
  'idempotency-key',
  'keep-alive',
  'toolbus-callback-url',
  'traceparent',
  'transfer-encoding',
  'upgrade',
  'webhook-id',
  'webhook-signature',
  'webhook-timestamp',
]);

export function checkHeaders(headers: Headers, field: string): void {
  const seen = new Set<string>();
  for (const [name, value] of Object.entries(headers)) {
    const at = `${field}.${name}`;
    const lowered = name.toLowerCase();
    if (!HEADER_NAME.test(name)) throw invalidField(at, 'is not a header name; use letters, digits and "-"');
    if (SET_BY_TOOLBUS.has(lowered)) throw invalidField(at, 'is set by Toolbus; leave it out');
    if (seen.has(lowered)) throw invalidField(at, 'is given twice, as header names ignore case; keep one');
    seen.add(lowered);
    checkHeaderValue(value, at);
  }
}

/** A stored value is kept by its header's name, so one that was renamed would send the marker itself. */
export function checkNoneRedacted(headers: Headers = {}, field: string): void {
  for (const [name, value] of Object.entries(headers)) {
    if (CREDENTIAL_HEADER.test(name) || !value.includes(REDACTED)) continue;
    const message = `is "${REDACTED}", but no value is stored for it; send the real value or a {secrets.NAME}`;
    throw invalidField(`${field}.${name}`, message);
  }
}

export function isSetByToolbus(name: string): boolean {
  return SET_BY_TOOLBUS.has(name.toLowerCase());
}

export function hasHeader(headers: Headers, name: string): boolean {
  return Object.keys(headers).some((given) => given.toLowerCase() === name.toLowerCase());
}

export function mergeHeaders(base: Headers, overrides: Headers): Headers {
  const kept = Object.entries(base).filter(([name]) => !hasHeader(overrides, name));
  return { ...Object.fromEntries(kept), ...overrides };
}
