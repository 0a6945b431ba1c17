import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CommandError } from './command-error';

/** What `up` leaves in its data directory for other commands. */
export const URL_FILE = 'url';
export const DEMO_KEY = 'keys/demo';

export interface ServerOptions {
  url?: string;
  key?: string;
  dataDir: string;
}

export interface Server {
  url: string;
  apiKey: string;
}

export function findServer({ url: givenUrl, key, dataDir }: ServerOptions): Server {
  const kept = (name: string): string | undefined => {
    const path = join(dataDir, name);
    return existsSync(path) ? readFileSync(path, 'utf8').trim() : undefined;
  };
  const url = (givenUrl?.trim() || kept(URL_FILE))?.replace(/\/+$/, '');
  if (!url) {
    throw new CommandError(
      'invalid_request',
      `No server is known. Give --url or TOOLBUS_URL, or the --data-dir of a \`toolbus up\`; none has used ${dataDir}.`,
    );
  }
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new CommandError(
      'invalid_request',
      `The URL must start with http:// or https://, and is "${url}".`,
    );
  }
  // A key from the data directory is sent only to the server that made it.
  const apiKey = key?.trim() || (url === kept(URL_FILE) && kept(DEMO_KEY));
  if (!apiKey) {
    throw new CommandError(
      'unauthenticated',
      `No key is known for ${url}. Give a tenant's key in TOOLBUS_API_KEY or --key; POST /v1/tenants makes one.`,
    );
  }
  if (/[^!-~]/.test(apiKey)) {
    throw new CommandError('unauthenticated', 'The key holds a space or another character that no key has.');
  }
  return { url, apiKey };
}
