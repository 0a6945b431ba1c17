import { isIP } from 'node:net';
import { usageFields } from '#contracts';

/** Turns a variable's text into a value. It throws what the text must be, and never quotes a credential. */
export type Reader<T> = (text: string) => T;

export const text: Reader<string> = (value) => value;

export function integer(min: number, max: number): Reader<number> {
  return (value) => {
    if (/^\d+$/.test(value) && Number(value) >= min && Number(value) <= max) return Number(value);
    throw new Error(`must be a whole number from ${min} to ${max}, not "${value}"`);
  };
}

export const fraction: Reader<number> = (value) => {
  if (Number(value) >= 0 && Number(value) <= 1) return Number(value);
  throw new Error(`must be a number from 0 to 1, not "${value}"`);
};

export function oneOf<const T extends string>(...choices: T[]): Reader<T> {
  return (value) => {
    const choice = choices.find((candidate) => candidate === value.toLowerCase());
    if (choice) return choice;
    throw new Error(`must be one of ${choices.join(', ')}, not "${value}"`);
  };
}

export const flag: Reader<boolean> = (value) => oneOf('true', 'false')(value) === 'true';

export const origin: Reader<string> = (value) => {
  const url = URL.parse(value);
  if (url?.href === `${url?.origin}/`) return url.origin;
  throw new Error(`must hold origins such as https://app.example.com, not "${value}"`);
};

export function listOf<T>(read: Reader<T>): Reader<T[]> {
  return (value) =>
    value
      .split(',')
      .map((entry) => entry.trim())
      .filter(Boolean)
      .map(read);
}

export function key(minLength: number): Reader<string> {
  return (value) => {
    if (value.length >= minLength) return value;
    throw new Error(`needs at least ${minLength} characters in a key; "openssl rand -hex 32" makes one`);
  };
}

export const bearerKey: Reader<string> = (value) => {
  if (/^[!-~]+$/.test(value)) return key(16)(value);
  throw new Error('must be printable ASCII without spaces, because it travels in a header');
};

function isHost(value: string): boolean {
  return isIP(value) !== 0 || (/^[\w-]+(\.[\w-]+)*\.?$/.test(value) && !/^[\d.]+$/.test(value));
}

export const host: Reader<string> = (value) => {
  if (isHost(value)) return value;
  throw new Error(`must be a host name or an IP address without a port, not "${value}"`);
};

export const hostOrRange: Reader<string> = (value) => {
  const [, address = '', bits] = /^(.+)\/(\d+)$/.exec(value) ?? [];
  const isRange = isIP(address) !== 0 && Number(bits) <= (isIP(address) === 4 ? 32 : 128);
  if (isRange || isHost(value.replace(/^\[(.*)\]$/, '$1'))) return value;
  throw new Error(`must list host names, IP addresses or CIDRs such as 10.0.0.0/8, not "${value}"`);
};

function percentDecoded(value: string): string | undefined {
  try {
    return decodeURIComponent(value);
  } catch {
    return undefined;
  }
}

function isUrl(value: string, ...schemes: string[]): boolean {
  return (
    URL.canParse(value) &&
    percentDecoded(value) !== undefined &&
    schemes.includes(new URL(value).protocol.slice(0, -1))
  );
}

export const httpUrl: Reader<string> = (value) => {
  if (isUrl(value, 'http', 'https')) return value;
  throw new Error('must be a URL that starts with http:// or https://');
};

/** Gives it without a final slash, so that a path can be added. */
export const baseUrl: Reader<string> = (value) => {
  const { origin, pathname, href } = new URL(httpUrl(value));
  if (href === origin + pathname) return href.replace(/\/+$/, '');
  throw new Error('must be a URL without credentials, a query or a fragment');
};

export const bucketName: Reader<string> = (value) => {
  if (/^[\w.-]{3,255}$/.test(value)) return value;
  throw new Error("must be a bucket's name, such as toolbus-files, and not a URL or a path");
};

export const region: Reader<string> = (value) => {
  if (/^[A-Za-z0-9][A-Za-z0-9-]{0,62}$/.test(value)) return value;
  throw new Error(`must be a region's name, such as eu-central-1, not "${value}"`);
};

/** Gives it with a final slash. */
export const keyPrefix: Reader<string> = (value) => {
  if (value.length <= 256 && /^[\w-][\w.-]*(\/[\w-][\w.-]*)*\/?$/.test(value))
    return value.replace(/\/?$/, '/');
  throw new Error(
    `must be a path of letters, digits, "_", "-" and ".", such as toolbus/files, not "${value}"`,
  );
};

export const traceUrl: Reader<string> = (value) => {
  if (httpUrl(value).includes('{trace_id}')) return value;
  throw new Error('must hold {trace_id}, as in http://localhost:16686/trace/{trace_id}');
};

export const natsUrls: Reader<string> = (value) => {
  const urls = listOf(text)(value);
  const isServer = (url: string): boolean =>
    isUrl(url.includes('://') ? url : `nats://${url}`, 'nats', 'tls');
  if (urls.length > 0 && urls.every(isServer)) return urls.join(',');
  throw new Error('must list URLs such as nats://user:password@host:4222, with the password percent-encoded');
};

export const postgresUrl: Reader<string> = (value) => {
  // A URL that names a Unix socket in its query has no host.
  if (isUrl(value.replace('@/', '@localhost/'), 'postgres', 'postgresql')) return value;
  throw new Error(
    'must be a URL such as postgres://user:password@host:5432/name, with the password percent-encoded',
  );
};

export const pairs: Reader<Record<string, string>> = (value) => Object.fromEntries(listOf(pair)(value));

function pair(entry: string): [string, string] {
  const [, name, value] = /^([^=]+)=(.*)$/.exec(percentDecoded(entry) ?? '') ?? [];
  if (name === undefined || value === undefined) {
    throw new Error('must list name=value pairs with percent-encoded values');
  }
  return [name.trim(), value.trim()];
}

/** The `event_name` of the meter that each field of usage goes to. */
export const stripeMeters: Reader<Record<string, string>> = (text) => {
  const meters = pairs(text);
  for (const [measure, eventName] of Object.entries(meters)) {
    if (!Object.hasOwn(usageFields, measure)) {
      throw new Error(`must name fields of usage (${Object.keys(usageFields).join(', ')}), not "${measure}"`);
    }
    if (!eventName) throw new Error(`must give the event name of a meter after "${measure}="`);
  }
  return meters;
};
