import type { TSchema } from '@sinclair/typebox';
import { invalidField, LIMITS, ToolbusError } from '#contracts';
import { entriesOf, isJsonObject, type Json } from '#json';
import { connectionNamesIn, hasMorePlaceholdersThan, placeholderFault, secretNamesIn } from '#placeholders';
import { contractChecker, describeProblems } from '#schema';

export function checkShape(shape: TSchema, value: unknown, field: string): void {
  const errors = contractChecker(shape)(value).map((problem) => ({
    field: [field, problem.field].filter(Boolean).join('.'),
    message: problem.message,
  }));
  if (errors.length > 0) throw new ToolbusError('invalid_request', describeProblems(errors), { errors });
}

export function checkNoConnections(value: unknown, field: string): void {
  const [name] = value === undefined ? [] : connectionNamesIn(value as Json);
  if (name === undefined) return;
  throw invalidField(
    field,
    `cannot use {connections.${name}}; connections work in a saved tool's target, an agent's headers or config, and a hidden input's default`,
  );
}

/** A connection's token counts as a secret. */
export function checkNoSecrets(value: unknown, field: string): void {
  checkNoConnections(value, field);
  const [name] = value === undefined ? [] : secretNamesIn(value as Json);
  if (name === undefined) return;
  throw invalidField(
    field,
    `cannot use {secrets.${name}}; secrets work in a target, an agent's headers, a hidden input's default, a model's api_key and a phone line's auth_token`,
  );
}

/** For a value that is filled and then sent. The message never quotes it, since it may be a credential. */
export function checkPlaceholders(value: unknown, field: string): void {
  const fault = typeof value === 'string' && placeholderFault(value);
  if (fault) throw invalidField(field, fault);
  if (Array.isArray(value)) value.forEach((item, index) => checkPlaceholders(item, `${field}[${index}]`));
  else if (isJsonObject(value))
    for (const [key, member] of entriesOf(value)) checkPlaceholders(member, `${field}.${key}`);
}

/** Each filling reads all of a text's placeholders in one piece. */
export function checkPlaceholderCount(definition: unknown): void {
  const limit = LIMITS.placeholdersPerDefinition;
  if (!hasMorePlaceholdersThan(limit, definition as Json)) return;
  throw new ToolbusError('too_large', `A definition may hold ${limit} placeholders. Use fewer.`);
}

export function checkHttpUrl(text: string, field: string): URL {
  const url = /^https?:\/\/[^\s/\\]/i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  if (!url || /\p{Cc}/u.test(text))
    throw invalidField(field, 'must be a URL that starts with http:// or https://');
  if (url.username || url.password) {
    throw invalidField(
      field,
      'must not hold a user name or password; send credentials in api_key or a header',
    );
  }
  return url;
}

/** The message never quotes the value, which may be a credential. */
export function checkHeaderValue(value: string | undefined, field: string): void {
  if (value === undefined || !/(?!\t)\p{Cc}/u.test(value)) return;
  throw invalidField(
    field,
    'goes into an HTTP header, so it cannot hold a line break or another control character',
  );
}

export function checkTimeZone(timeZone: string, field: string): void {
  try {
    new Intl.DateTimeFormat('en', { timeZone });
  } catch {
    throw invalidField(field, 'must be an IANA time zone, such as Europe/Oslo');
  }
}

export function choicesOf(names: Iterable<string>): string {
  return [...names].join(', ') || 'none';
}
