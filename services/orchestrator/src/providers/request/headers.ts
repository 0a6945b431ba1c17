import { CREDENTIAL_HEADER, type Model } from '#contracts';
import { MIN_SECRET_CHARS } from '#placeholders';
import { unusableModel } from '../model-error';
import type { ModelRequest } from '../types';

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const PRINTABLE = /^[ -~]*$/;
const CONNECTION_HEADER = /^(host|connection|keep-alive|upgrade|expect|transfer-encoding|content-length)$/i;
const AUTH_SCHEME = /^(bearer|basic|token|api-?key) +/i;
/** Its value is a list, to which both Toolbus and the user add. */
const BETA_HEADER = 'anthropic-beta';

/** A pasted secret often ends in a line break. */
function checkedValue(field: string, given: string): string {
  const value = given.trim();
  if (PRINTABLE.test(value)) return value;
  throw unusableModel(`The model's ${field} may hold only printable ASCII characters`);
}

export function apiKeyOf({ api_key = '' }: Model): string | undefined {
  return checkedValue('api_key', api_key) || undefined;
}

/** The model's own headers, with their names in lower case. */
export function headersOf({ headers = {} }: Model): [string, string][] {
  return Object.entries(headers).map(([name, value]) => {
    if (!HEADER_NAME.test(name) || CONNECTION_HEADER.test(name)) {
      throw unusableModel(`The model's headers cannot set ${JSON.stringify(name)}`);
    }
    return [name.toLowerCase(), checkedValue(`header ${name}`, value)];
  });
}

/** The model's headers override the provider's. */
export function mergedHeaders(
  ours: Record<string, string>,
  given: [string, string][],
): Record<string, string> {
  const merged = new Map(Object.entries(ours));
  for (const [name, value] of given) {
    const betas = name === BETA_HEADER ? `${merged.get(name) ?? ''},${value}`.match(/[^\s,]+/g) : null;
    merged.set(name, betas ? [...new Set(betas)].join(',') : value);
  }
  return Object.fromEntries(merged);
}

/** Every credential that the request carries to the provider. */
export function credentialsOf({ model, secrets = [] }: ModelRequest): string[] {
  const inHeaders = Object.entries(model.headers ?? {})
    .filter(([name, value]) => CREDENTIAL_HEADER.test(name) && value.length >= MIN_SECRET_CHARS)
    .map(([, value]) => value);
  const credentials = [model.api_key ?? '', ...inHeaders, ...secrets].map((value) => value.trim());
  // The redactor decodes a Basic credential only if it is given the scheme too.
  const forms = credentials.flatMap((value) => {
    const bare = value.replace(AUTH_SCHEME, '');
    return /^basic /i.test(value) ? [value, bare] : [bare];
  });
  return [...new Set(forms)].filter((value) => value !== '');
}
