import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SERVICES } from '#contracts';
import { Config, ConfigError, readConfig, readMigrationConfig, type Setting, SETTINGS } from '.';

const NATS_URL = 'nats://127.0.0.1:4222';
const read = (env = {}) => readConfig({ NATS_URL, ...env }, ['synthesizer']);

function faultsOf(work: () => unknown): string[] {
  try {
    work();
    return [];
  } catch (error) {
    if (error instanceof ConfigError) return error.faults;
    throw error;
  }
}

test('gives defaults', () => {
  expect(read()).toBeInstanceOf(Config);
  expect(read()).toMatchObject({ host: '127.0.0.1', port: 8080, grpcPort: 8081, egressAllow: [] });
  expect(read()).toMatchObject({ captureContent: false, retentionDays: undefined });
});

test('requires only what the named services need, and lists every fault at once', () => {
  expect(faultsOf(() => readConfig({ TOOLBUS_PORT: 'http' }, ['gateway', 'executor']))).toEqual([
    'TOOLBUS_PORT must be a whole number from 0 to 65535, not "http".',
    'NATS_URL must be set for gateway, executor.',
    'DATABASE_URL must be set for executor.',
    'TOOLBUS_ADMIN_KEY must be set for gateway.',
  ]);
  expect(faultsOf(() => readConfig({}, SERVICES))).toContain('TOOLBUS_SECRET_KEY must be set for registry.');
  expect(faultsOf(() => readMigrationConfig({}))).toEqual(['DATABASE_URL must be set for migrate.']);
});

test('a key that was neither needed nor set cannot be read as empty', () => {
  expect(() => read().adminKey).toThrow('TOOLBUS_ADMIN_KEY is not set');
});

test.each([
  ['TOOLBUS_PORT', '', { port: 8080 }],
  ['TOOLBUS_PORT', '\uFEFF9000\r\n', { port: 9000, grpcPort: 9001 }],
  ['TOOLBUS_PORT', '0', { port: 0, grpcPort: 0 }],
  ['TOOLBUS_HOST', '::', { host: '::' }],
  ['TOOLBUS_PUBLIC_URL', 'https://Bus.example:443/a/', { publicUrl: 'https://bus.example/a' }],
  ['TOOLBUS_LOG_LEVEL', 'WARN', { logLevel: 'warn' }],
  ['TOOLBUS_EGRESS_ALLOW', 'crm.lan, fd00::/8,[::1],', { egressAllow: ['crm.lan', 'fd00::/8', '[::1]'] }],
  ['NATS_URL', 'a:4222, tls://u:p%40@b,', { natsUrl: 'a:4222,tls://u:p%40@b' }],
  ['DATABASE_URL', 'postgres://u@/db?host=/run/pg', { databaseUrl: 'postgres://u@/db?host=/run/pg' }],
  ['OTEL_EXPORTER_OTLP_HEADERS', 'auth=Basic%20YQ==, b=c', { otlpHeaders: { auth: 'Basic YQ==', b: 'c' } }],
  ['OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT', 'SPAN_ONLY', { captureContent: true }],
  ['OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT', 'no_content', { captureContent: false }],
])('reads %s=%j', (variable, value, expected) => {
  expect(read({ [variable]: value })).toMatchObject(expected);
});

test.each([
  ['TOOLBUS_PORT', '65536'],
  ['TOOLBUS_GRPC_PORT', '8080'],
  ['TOOLBUS_HOST', 'localhost:8080'],
  ['TOOLBUS_PUBLIC_URL', 'https://bus.example/?a=1'],
  ['TOOLBUS_DRAIN_MS', '30s'],
  ['TOOLBUS_RETENTION_DAYS', '0'],
  ['TOOLBUS_EGRESS_ALLOW', '10.0.0.0/33'],
  ['TOOLBUS_EGRESS_ALLOW', '10.0.0.256'],
  ['TOOLBUS_EGRESS_ALLOW', 'http://crm.lan'],
  ['TOOLBUS_EGRESS_ALLOW', '*.lan'],
  ['OTEL_EXPORTER_OTLP_ENDPOINT', 'collector:4318'],
  ['OTEL_EXPORTER_OTLP_PROTOCOL', 'http'],
  ['OTEL_TRACES_SAMPLER_ARG', '50'],
])('refuses %s=%j by name', (variable, value) => {
  expect(faultsOf(() => read({ [variable]: value }))).toEqual([expect.stringMatching(`^${variable} must`)]);
});

test.each([
  ['TOOLBUS_ADMIN_KEY', 'hunter2'],
  ['TOOLBUS_ADMIN_KEY', 'hunter2 with spaces in it'],
  ['TOOLBUS_SECRET_KEY', 'hunter2'],
  ['TOOLBUS_PREVIOUS_SECRET_KEYS', `${'k'.repeat(32)},hunter2`],
  ['DATABASE_URL', 'mysql://u:hunter2@host/db'],
  ['DATABASE_URL', 'postgres://u:hunter2#@host/db'],
  ['NATS_URL', 'http://u:hunter2@host'],
  ['NATS_URL', 'nats://u:hunter2%@host'],
  ['OTEL_EXPORTER_OTLP_HEADERS', 'Bearer hunter2'],
  ['OTEL_EXPORTER_OTLP_HEADERS', 'auth=hunter2%ff'],
])('refuses %s=%j without quoting it', (variable, value) => {
  const faults = faultsOf(() => read({ [variable]: value }));
  expect(faults).toEqual([expect.stringMatching(`^${variable} (must|needs)`)]);
  expect(faults[0]).not.toContain('hunter2');
});

test('the manual lists exactly these settings, with their defaults', () => {
  const page = readFileSync(join(__dirname, '../../../docs/configuration.md'), 'utf8');
  const rows = new Map(
    [...page.matchAll(/^\| `([A-Z0-9_]+)` +\| (.+?) +\|/gm)].map((row) => [row[1], row[2]]),
  );
  const settings = Object.values<Setting>(SETTINGS);
  expect([...rows.keys()].sort()).toEqual(settings.map(({ variable }) => variable).sort());
  for (const { variable, fallback } of settings) {
    if (fallback === undefined || typeof fallback === 'object') continue;
    expect([variable, rows.get(variable)]).toEqual([variable, `\`${fallback}\``]);
  }
});

test("reads a bucket's settings, and refuses those that would leave files in PostgreSQL unnoticed", () => {
  const TOOLBUS_S3_BUCKET = 'files';
  expect(read({ TOOLBUS_S3_BUCKET, TOOLBUS_S3_PREFIX: 'a/b.c' })).toMatchObject({ s3Prefix: 'a/b.c/' });
  for (const [env, fault] of [
    [{ TOOLBUS_S3_ENDPOINT: 'http://127.0.0.1:8333' }, 'TOOLBUS_S3_BUCKET must be set with'],
    [{ TOOLBUS_S3_BUCKET, TOOLBUS_S3_ACCESS_KEY_ID: 'id' }, 'must be set together'],
    [{ TOOLBUS_S3_BUCKET: 's3://files' }, 'not a URL or a path'],
    [{ TOOLBUS_S3_BUCKET, TOOLBUS_S3_PREFIX: 'a/../b' }, 'TOOLBUS_S3_PREFIX must be a path'],
    [{ TOOLBUS_S3_BUCKET, TOOLBUS_S3_REGION: 'eu central' }, "must be a region's name"],
  ] as const)
    expect(faultsOf(() => read(env))).toEqual([expect.stringContaining(fault)]);
});
