/* eslint-disable @typescript-eslint/no-unsafe-declaration-merging -- the fields come from SETTINGS */
import type { ServiceName } from '#contracts';
import { keyMatchesCertificate, readTextFile } from './files';
import { type Setting, SETTINGS, type SettingValues } from './settings';

export type Environment = Readonly<Record<string, string | undefined>>;

const VARIABLES = Object.values<Setting>(SETTINGS).map(({ variable }) => variable);

interface FileValues {
  /** With each `NAME_FILE` replaced by `NAME`. */
  env: Environment;
  /** By the `NAME` that could not be filled in. */
  faults: Map<string, string>;
}

/** Any setting may be kept in a file, as containers' secrets are. */
function readFileValues(given: Environment): FileValues {
  const env = { ...given };
  const faults = new Map<string, string>();
  for (const variable of VARIABLES) {
    const pointer = `${variable}_FILE`;
    const path = env[pointer]?.trim();
    if (!path || VARIABLES.includes(pointer)) continue;
    delete env[pointer];
    try {
      if (env[variable]?.trim()) throw new Error(`must not be set together with ${variable}`);
      env[variable] = readTextFile(path);
    } catch (error) {
      faults.set(variable, `${pointer} ${(error as Error).message}.`);
    }
  }
  return { env, faults };
}

export interface Config extends SettingValues {
  readonly grpcPort: number;
}

/** The checked settings of a process. It is a class so that it can be injected. */
export class Config {}

export class ConfigError extends Error {
  constructor(readonly faults: string[]) {
    super(['The configuration is invalid:', ...faults.map((fault) => `  - ${fault}`)].join('\n'));
    this.name = 'ConfigError';
  }
}

/** Checks every setting that is given, and requires those that the services need. */
export function readConfig(env: Environment, services: readonly ServiceName[]): Config {
  return read(env, ({ requiredBy = [] }) => services.filter((service) => requiredBy.includes(service)));
}

export function readMigrationConfig(env: Environment): Config {
  return read(env, (setting) => (setting === SETTINGS.databaseUrl ? ['migrate'] : []));
}

/** For code that looks at the environment itself: each `NAME_FILE` is replaced by `NAME`. */
export function withFileValues(given: Environment): Environment {
  const { env, faults } = readFileValues(given);
  if (faults.size > 0) throw new ConfigError([...faults.values()]);
  return env;
}

function read(given: Environment, usersOf: (setting: Setting) => string[]): Config {
  const { env, faults: fileFaults } = readFileValues(given);
  const values: Record<string, unknown> = {};
  const faults = [...fileFaults.values()];
  for (const [name, setting] of Object.entries<Setting>(SETTINGS)) {
    if (fileFaults.has(setting.variable)) continue;
    // Compose and Helm pass an unset value as an empty one, and a mounted secret ends with a line break.
    const text = env[setting.variable]?.trim();
    const users = usersOf(setting);
    try {
      if (text) values[name] = setting.read(setting.keepsIndentation ? env[setting.variable]! : text);
      else if (users.length > 0) throw new Error(`must be set for ${users.join(', ')}`);
      else if (setting.requiredBy) throwWhenRead(values, name, setting);
      else values[name] = setting.fallback;
    } catch (error) {
      faults.push(`${setting.variable} ${(error as Error).message}.`);
    }
  }

  const { port } = values;
  if (typeof port === 'number') {
    values.grpcPort ??= port === 0 ? 0 : port + 1;
    if (port !== 0 && (values.grpcPort === port || values.grpcPort === 65536)) {
      faults.push('TOOLBUS_GRPC_PORT must be set to a port other than TOOLBUS_PORT.');
    }
  }
  values.connectUrl ??= values.publicUrl;
  faults.push(...tlsFaults(values));
  if (!values.stripeKey !== !values.stripeMeters && faults.length === 0) {
    faults.push('TOOLBUS_STRIPE_KEY and TOOLBUS_STRIPE_METERS must be set together.');
  }
  if (faults.length === 0) faults.push(...s3Faults(values));
  if (faults.length > 0) throw new ConfigError(faults);
  if (env.DATABASE_URL?.trim()) values.databaseUrl = withTlsFiles(values.databaseUrl as string, values);
  return Object.setPrototypeOf(values, Config.prototype) as Config;
}

/** Reading an unset required setting throws, since an empty key could match an empty credential. */
function throwWhenRead(values: object, name: string, { variable }: Setting): void {
  Object.defineProperty(values, name, {
    get() {
      throw new Error(`${variable} is not set, and no service in this process is listed as needing it.`);
    },
  });
}

function* s3Faults({
  s3Bucket,
  s3Endpoint,
  s3AccessKeyId,
  s3SecretAccessKey,
}: Partial<SettingValues>): Iterable<string> {
  if (!s3AccessKeyId !== !s3SecretAccessKey)
    yield 'TOOLBUS_S3_ACCESS_KEY_ID and TOOLBUS_S3_SECRET_ACCESS_KEY must be set together.';
  if (!s3Bucket && (s3Endpoint ?? s3AccessKeyId))
    yield 'TOOLBUS_S3_BUCKET must be set with the other TOOLBUS_S3_ settings, or files would stay in PostgreSQL.';
}

const CLIENT_CERTIFICATES = [
  ['natsCertFile', 'natsKeyFile'],
  ['databaseCertFile', 'databaseKeyFile'],
] as const;

/** Checks that certificates and keys come in matching pairs. An invalid setting is absent from `values`. */
function* tlsFaults(values: Partial<SettingValues>): Iterable<string> {
  for (const [certName, keyName] of CLIENT_CERTIFICATES) {
    if (!(certName in values && keyName in values)) continue;
    const [cert, key] = [values[certName], values[keyName]];
    const [certVariable, keyVariable] = [SETTINGS[certName].variable, SETTINGS[keyName].variable];
    if (!cert !== !key) yield `${certVariable} and ${keyVariable} must be set together.`;
    if (cert && key && !keyMatchesCertificate(cert, key)) {
      yield `${keyVariable} must hold the key of the certificate in ${certVariable}.`;
    }
  }
}

/** The driver takes TLS settings from the URL alone, and reads the files for each connection. */
function withTlsFiles(databaseUrl: string, values: Partial<SettingValues>): string {
  const files = Object.entries({
    sslrootcert: values.databaseCaFile,
    sslcert: values.databaseCertFile,
    sslkey: values.databaseKeyFile,
  }).filter((entry): entry is [string, string] => entry[1] !== undefined);
  if (files.length === 0) return databaseUrl;

  const [, address, givenQuery] = /^([^?]*)\??(.*)$/s.exec(databaseUrl) ?? [];
  const query = new URLSearchParams(givenQuery);
  for (const [name, path] of files) query.set(name, path);
  // Whatever the URL says, a certificate that was given is not left unused.
  query.set('sslmode', 'verify-full');
  return `${address}?${query}`;
}
