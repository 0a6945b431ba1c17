import { SERVICES, type ServiceName } from '#contracts';
import { certificateFile, privateKeyFile } from './files';
import { DEFAULT_PLANS, readPlans } from './plans';
import * as read from './readers';

export interface Setting<T = unknown> {
  variable: string;
  read: read.Reader<T>;
  fallback?: T;
  /** For YAML, whose meaning would change if only its first line lost its indentation. */
  keepsIndentation?: boolean;
  /** The services that cannot start without it. */
  requiredBy?: readonly ServiceName[];
}

function setting<T>(variable: string, reader: read.Reader<T>, fallback: NoInfer<T>): Setting<T> {
  return { variable, read: reader, fallback };
}

function optional<T>(variable: string, reader: read.Reader<T>): Setting<T | undefined> {
  return { variable, read: reader };
}

function required<T>(variable: string, reader: read.Reader<T>, by: readonly ServiceName[]): Setting<T> {
  return { variable, read: reader, requiredBy: by };
}

const HOUR_MS = 3_600_000;
const WITH_DATABASE = ['registry', 'orchestrator', 'executor', 'billing'] as const;

const port = read.integer(0, 65535);
const secretKey = read.key(32);
const logLevel = read.oneOf('trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent');
const protocol = read.oneOf('http/protobuf', 'http/json', 'grpc');
const sampler = read.oneOf(
  'always_on',
  'always_off',
  'traceidratio',
  'parentbased_always_on',
  'parentbased_always_off',
  'parentbased_traceidratio',
);
const contentCapture: read.Reader<boolean> = (value) =>
  ['true', 'span_only', 'span_and_event'].includes(
    read.oneOf('true', 'false', 'no_content', 'span_only', 'event_only', 'span_and_event')(value),
  );

/** Every setting, under its name in `Config`. A test holds docs/configuration.md to this list. */
export const SETTINGS = {
  host: setting('TOOLBUS_HOST', read.host, '127.0.0.1'),
  port: setting('TOOLBUS_PORT', port, 8080),
  grpcPort: optional('TOOLBUS_GRPC_PORT', port),
  publicUrl: optional('TOOLBUS_PUBLIC_URL', read.baseUrl),
  /** Where users' browsers reach the gateway. Default: `publicUrl`. */
  connectUrl: optional('TOOLBUS_CONNECT_URL', read.baseUrl),
  traceUrl: optional('TOOLBUS_TRACE_URL', read.traceUrl),
  natsPort: optional('TOOLBUS_NATS_PORT', port),
  dataDir: setting('TOOLBUS_DATA_DIR', read.text, '.toolbus'),
  natsUrl: required('NATS_URL', read.natsUrls, SERVICES),
  natsReplicas: setting('TOOLBUS_NATS_REPLICAS', read.integer(1, 5), 1),
  natsCaFile: optional('TOOLBUS_NATS_CA_FILE', certificateFile),
  natsCertFile: optional('TOOLBUS_NATS_CERT_FILE', certificateFile),
  natsKeyFile: optional('TOOLBUS_NATS_KEY_FILE', privateKeyFile),
  databaseUrl: required('DATABASE_URL', read.postgresUrl, WITH_DATABASE),
  databasePool: setting('TOOLBUS_DATABASE_POOL', read.integer(2, 1000), 10),
  databaseCaFile: optional('TOOLBUS_DATABASE_CA_FILE', certificateFile),
  databaseCertFile: optional('TOOLBUS_DATABASE_CERT_FILE', certificateFile),
  databaseKeyFile: optional('TOOLBUS_DATABASE_KEY_FILE', privateKeyFile),

  adminKey: required('TOOLBUS_ADMIN_KEY', read.bearerKey, ['gateway']),
  secretKey: required('TOOLBUS_SECRET_KEY', secretKey, ['registry']),
  previousSecretKeys: setting('TOOLBUS_PREVIOUS_SECRET_KEYS', read.listOf(secretKey), []),
  mcpOrigins: setting('TOOLBUS_MCP_ORIGINS', read.listOf(read.origin), []),
  egressAllow: setting('TOOLBUS_EGRESS_ALLOW', read.listOf(read.hostOrRange), []),

  retentionDays: optional('TOOLBUS_RETENTION_DAYS', read.integer(1, 36_500)),
  drainMs: setting('TOOLBUS_DRAIN_MS', read.integer(0, HOUR_MS), 25_000),
  tunesCollector: setting('TOOLBUS_TUNE_GC', read.flag, true),
  leaseMs: setting('TOOLBUS_LEASE_MS', read.integer(100, HOUR_MS), 6000),
  sweepMs: setting('TOOLBUS_SWEEP_MS', read.integer(10, HOUR_MS), 3000),
  /** How long the gateway keeps asking a service that is unavailable. */
  patienceMs: setting('TOOLBUS_PATIENCE_MS', read.integer(0, HOUR_MS), 10_000),
  toolConcurrency: setting('TOOLBUS_TOOL_CONCURRENCY', read.integer(1, 100_000), 64),
  tenantConcurrency: setting('TOOLBUS_TENANT_CONCURRENCY', read.integer(1, 100_000), 256),
  acceptConcurrency: setting('TOOLBUS_ACCEPT_CONCURRENCY', read.integer(1, 1_000_000), 64),
  tenantWaits: setting('TOOLBUS_TENANT_WAITS', read.integer(1, 1_000_000), 5000),
  testConcurrency: setting('TOOLBUS_TEST_CONCURRENCY', read.integer(1, 256), 8),
  testTurnTimeoutMs: setting('TOOLBUS_TEST_TURN_TIMEOUT_MS', read.integer(100, 24 * HOUR_MS), HOUR_MS / 4),

  /** For a tenant that has no `storage_bytes`, neither its own nor its plan's. */
  storageBytes: setting('TOOLBUS_STORAGE_BYTES', read.integer(0, Number.MAX_SAFE_INTEGER), 10 * 1024 ** 3),
  s3Bucket: optional('TOOLBUS_S3_BUCKET', read.bucketName),
  s3Endpoint: optional('TOOLBUS_S3_ENDPOINT', read.baseUrl),
  s3Region: setting('TOOLBUS_S3_REGION', read.region, 'us-east-1'),
  s3Prefix: optional('TOOLBUS_S3_PREFIX', read.keyPrefix),
  /** Default: where there is an `s3Endpoint`. */
  s3PathStyle: optional('TOOLBUS_S3_PATH_STYLE', read.flag),
  s3AccessKeyId: optional('TOOLBUS_S3_ACCESS_KEY_ID', read.text),
  s3SecretAccessKey: optional('TOOLBUS_S3_SECRET_ACCESS_KEY', read.text),

  plans: { ...setting('TOOLBUS_PLANS', readPlans, DEFAULT_PLANS), keepsIndentation: true },
  stripeKey: optional('TOOLBUS_STRIPE_KEY', read.bearerKey),
  stripeMeters: optional('TOOLBUS_STRIPE_METERS', read.stripeMeters),
  stripeIntervalMs: setting('TOOLBUS_STRIPE_INTERVAL_MS', read.integer(100, HOUR_MS / 2), 60_000),
  stripeUrl: setting('TOOLBUS_STRIPE_URL', read.baseUrl, 'https://api.stripe.com'),

  metricsPort: optional('TOOLBUS_METRICS_PORT', port),
  metricsNames: setting('TOOLBUS_METRICS_NAMES', read.integer(0, 10_000), 100),
  logLevel: setting('TOOLBUS_LOG_LEVEL', logLevel, 'info'),
  captureContent: setting('OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT', contentCapture, false),
  otelDisabled: setting('OTEL_SDK_DISABLED', read.flag, false),
  otelServiceName: optional('OTEL_SERVICE_NAME', read.text),
  resourceAttributes: setting('OTEL_RESOURCE_ATTRIBUTES', read.pairs, {}),
  tracesExporter: optional('OTEL_TRACES_EXPORTER', read.oneOf('otlp', 'none')),
  sampler: setting('OTEL_TRACES_SAMPLER', sampler, 'parentbased_always_on'),
  samplerRatio: setting('OTEL_TRACES_SAMPLER_ARG', read.fraction, 1),
  // The usual 5 s would have spans outlive the young generation, and double the garbage collector's work.
  exportDelayMs: setting('OTEL_BSP_SCHEDULE_DELAY', read.integer(0, HOUR_MS), 100),
  otlpEndpoint: optional('OTEL_EXPORTER_OTLP_ENDPOINT', read.httpUrl),
  otlpProtocol: setting('OTEL_EXPORTER_OTLP_PROTOCOL', protocol, 'http/protobuf'),
  otlpHeaders: setting('OTEL_EXPORTER_OTLP_HEADERS', read.pairs, {}),
  otlpTracesEndpoint: optional('OTEL_EXPORTER_OTLP_TRACES_ENDPOINT', read.httpUrl),
  otlpTracesProtocol: optional('OTEL_EXPORTER_OTLP_TRACES_PROTOCOL', protocol),
  otlpTracesHeaders: setting('OTEL_EXPORTER_OTLP_TRACES_HEADERS', read.pairs, {}),
};

export type SettingValues = {
  readonly [Name in keyof typeof SETTINGS]: ReturnType<(typeof SETTINGS)[Name]['read']>;
};
