import { randomBytes } from 'node:crypto';
import type { Environment } from '#config';
import { SetupError } from '#servers';
import type { DataDirectory } from './data-directory';

export const OPERATOR_KEY = 'keys/operator';
const SECRET_KEY = 'keys/secret';
const SECRET_KEY_IS_GIVEN = 'keys/secret-is-given';

/** The key kept under this name, made on first use. */
export function storedKey(data: DataDirectory, name: string): string {
  const kept = data.read(name);
  if (kept) return kept;
  const key = randomBytes(32).toString('hex');
  data.write(name, key);
  return key;
}

/** The settings for keys: those given in `env`, and otherwise the kept ones. */
export function keySettings(data: DataDirectory, env: Environment): Environment {
  return {
    TOOLBUS_ADMIN_KEY: env.TOOLBUS_ADMIN_KEY?.trim() || storedKey(data, OPERATOR_KEY),
    ...(env.TOOLBUS_SECRET_KEY?.trim() ? withGivenSecretKey(data, env) : withStoredSecretKey(data)),
  };
}

/** What the kept key has encrypted stays readable. */
function withGivenSecretKey(data: DataDirectory, env: Environment): Environment {
  data.write(SECRET_KEY_IS_GIVEN, 'TOOLBUS_SECRET_KEY encrypts the secrets here. It is not kept.');
  const previous = [env.TOOLBUS_PREVIOUS_SECRET_KEYS, data.read(SECRET_KEY)];
  return { TOOLBUS_PREVIOUS_SECRET_KEYS: previous.filter(Boolean).join(',') };
}

function withStoredSecretKey(data: DataDirectory): Environment {
  if (data.has(SECRET_KEY_IS_GIVEN)) {
    throw new SetupError(
      `The secrets in ${data.path()} are encrypted with a TOOLBUS_SECRET_KEY that is not set now. Set it again.`,
    );
  }
  assertNotLost(data, SECRET_KEY);
  return { TOOLBUS_SECRET_KEY: storedKey(data, SECRET_KEY) };
}

/** A new key would not open a database that already exists. */
export function assertNotLost(data: DataDirectory, name: string): void {
  if (data.read(name) || !data.has('postgres/data')) return;
  throw new SetupError(
    `${data.path(name)} is missing, and the stored data needs it. ` +
      'Restore it from a backup, or set TOOLBUS_DATA_DIR to a new directory to start afresh.',
  );
}
