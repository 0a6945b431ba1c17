import type { Readable } from 'node:stream';
import type { S3Client, S3ServiceException } from '@aws-sdk/client-s3';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { Counter } from 'prom-client';
import { Config } from '#config';
import { ToolbusError } from '#contracts';
import { Lifecycle } from '#runtime';
import { Log, Metrics } from '#telemetry';

type Sdk = typeof import('@aws-sdk/client-s3');
type Operation = 'list' | 'put' | 'get' | 'delete';
type Send<T> = (client: S3Client, sdk: Sdk, options: { abortSignal: AbortSignal }) => Promise<T>;

export interface ObjectAddress {
  bucket: string;
  object_key: string;
}

export const PUT_TIMEOUT_MS = 60_000;
/** Within the time that the bus waits for a piece. */
const TIMEOUT_MS = 8000;
/** A refusal repeats for each request, and the log needs it only now and then. */
const LOG_INTERVAL_MS = 60_000;

const WRONG_KEY =
  'refuses its key. The operator must check TOOLBUS_S3_ACCESS_KEY_ID and TOOLBUS_S3_SECRET_ACCESS_KEY.';
const WRONG_REGION = 'is in another region. The operator must check TOOLBUS_S3_REGION.';
/** By S3's error codes, and the name of one of the SDK's own errors. */
const MISCONFIGURATIONS: Record<string, string | undefined> = {
  NoSuchBucket: 'has no such bucket. The operator must create it, or check TOOLBUS_S3_BUCKET.',
  InvalidAccessKeyId: WRONG_KEY,
  SignatureDoesNotMatch: WRONG_KEY,
  CredentialsProviderError:
    'needs a key. The operator must set TOOLBUS_S3_ACCESS_KEY_ID, or give the process a role.',
  AccessDenied: 'denies access. The operator must check TOOLBUS_S3_BUCKET, and what its key is allowed.',
  PermanentRedirect: WRONG_REGION,
  AuthorizationHeaderMalformed: WRONG_REGION,
};

/** Any failure of the store. It is an outage, as the same request succeeds once the store or its settings are mended. */
export class BucketError extends ToolbusError {
  /** The store has answered or was never reached, so the request cannot still take effect. */
  readonly isFinal: boolean;

  constructor(cause: Partial<S3ServiceException> & { code?: string }) {
    // The cause's own message can name hosts and keys, so it goes only to the log.
    const reason = cause.code ?? cause.name ?? 'Error';
    super(
      'unavailable',
      `The file store ${MISCONFIGURATIONS[reason] ?? `is unavailable (${reason}). Try again shortly.`}`,
    );
    this.cause = cause;
    const status = cause.$metadata?.httpStatusCode;
    const isUnsent = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'CredentialsProviderError'].includes(reason);
    this.isFinal = isUnsent || (status !== undefined && status < 500);
  }
}

/** An S3-compatible store. Its SDK is loaded only if one is configured. */
@Injectable()
export class Bucket implements OnModuleInit {
  private connection?: { client: S3Client; sdk: Sdk };
  private loggedAt = -Infinity;
  private readonly requests: Counter<'operation' | 'outcome'>;

  constructor(
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
    private readonly log: Log,
    metrics: Metrics,
  ) {
    const help = 'Requests to the S3-compatible file store.';
    this.requests = metrics.counter('toolbus_file_store_requests_total', help, ['operation', 'outcome']);
  }

  async onModuleInit(): Promise<void> {
    const { s3Bucket, s3Prefix } = this.config;
    if (s3Bucket === undefined) return;
    this.connection = await connect(this.config);
    // A fault shows in the log at once. The service starts anyway, as most of its work needs no file.
    const check = this.send('list', (client, { ListObjectsV2Command }, options) =>
      client.send(new ListObjectsV2Command({ Bucket: s3Bucket, Prefix: s3Prefix, MaxKeys: 1 }), options),
    );
    this.lifecycle.track(check.catch(() => undefined));
  }

  /** Where new bytes go. Nothing if they stay in PostgreSQL. */
  addressFor(tenantId: string, contentId: string): ObjectAddress | undefined {
    const { s3Bucket, s3Prefix = '' } = this.config;
    if (s3Bucket === undefined) return undefined;
    return { bucket: s3Bucket, object_key: `${s3Prefix}${tenantId}/${contentId}` };
  }

  /** The object has no type of its own, so a bucket that is public by mistake serves no page. */
  async put({ bucket, object_key }: ObjectAddress, size: number, bytes: Readable): Promise<void> {
    const object = { Bucket: bucket, Key: object_key, ContentType: 'application/octet-stream' };
    // The SDK does not notice that a body has failed, and would wait for the rest.
    const broken = new AbortController();
    bytes.on('error', (error) => broken.abort(error));
    try {
      await this.send('put', (client, { PutObjectCommand }, { abortSignal }) =>
        client
          .send(new PutObjectCommand({ ...object, ContentLength: size, Body: bytes }), {
            abortSignal: AbortSignal.any([abortSignal, broken.signal]),
          })
          .catch((error: unknown) => Promise.reject(broken.signal.reason ?? error)),
      );
    } finally {
      bytes.destroy();
    }
  }

  /** Gives nothing if there is no such object. */
  get({ bucket, object_key }: ObjectAddress, offset: number, length: number): Promise<Buffer | undefined> {
    const Range = `bytes=${offset}-${offset + length - 1}`;
    return this.send('get', async (client, { GetObjectCommand }, options) => {
      const reply = await client
        .send(new GetObjectCommand({ Bucket: bucket, Key: object_key, Range }), options)
        .catch(unlessNoSuchKey);
      if (!reply) return undefined;
      const bytes = Buffer.concat(await (reply.Body as Readable).toArray());
      if (bytes.length !== length)
        throw new RangeError(`${length} bytes were asked for, and ${bytes.length} came.`);
      return bytes;
    });
  }

  async delete({ bucket, object_key }: ObjectAddress): Promise<void> {
    // An earlier bucket may have been removed since. If the present one is missing, a setting is wrong.
    const isRetired = (error: Error): boolean =>
      error.name === 'NoSuchBucket' && bucket !== this.config.s3Bucket;
    await this.send('delete', (client, { DeleteObjectCommand }, options) =>
      client
        .send(new DeleteObjectCommand({ Bucket: bucket, Key: object_key }), options)
        .catch((error: Error) => isRetired(error) || unlessNoSuchKey(error)),
    );
  }

  private async send<T>(operation: Operation, send: Send<T>): Promise<T> {
    if (!this.connection) {
      const detail =
        'The file is in a bucket, and none is configured. The operator must set TOOLBUS_S3_BUCKET again.';
      throw new ToolbusError('unavailable', detail);
    }
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), operation === 'put' ? PUT_TIMEOUT_MS : TIMEOUT_MS);
    try {
      const result = await send(this.connection.client, this.connection.sdk, { abortSignal: timeout.signal });
      this.requests.inc({ operation, outcome: 'ok' });
      return result;
    } catch (cause) {
      // It comes from the source of an object's bytes.
      if (cause instanceof ToolbusError) throw cause;
      this.requests.inc({ operation, outcome: 'error' });
      const error = new BucketError(
        timeout.signal.aborted ? { name: 'no answer in time' } : (cause as Error),
      );
      this.report(operation, error, cause as Error);
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  private report(operation: Operation, error: BucketError, cause: Error): void {
    if (performance.now() < this.loggedAt + LOG_INTERVAL_MS) return;
    this.loggedAt = performance.now();
    this.log.warn({ operation, bucket: this.config.s3Bucket, reason: cause.message }, error.message);
  }
}

async function connect(config: Config): Promise<{ client: S3Client; sdk: Sdk }> {
  const { s3Endpoint, s3AccessKeyId: accessKeyId, s3SecretAccessKey: secretAccessKey } = config;
  const sdk = await import('@aws-sdk/client-s3');
  const ignore = (): void => undefined;
  const client = new sdk.S3Client({
    endpoint: s3Endpoint,
    region: config.s3Region,
    forcePathStyle: config.s3PathStyle ?? s3Endpoint !== undefined,
    credentials: accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey } : undefined,
    // Many compatible stores refuse the checksums that the SDK adds by default.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    // Without one, it writes its warnings to the console, between the log's lines of JSON.
    logger: { debug: ignore, info: ignore, warn: ignore, error: ignore },
  });
  return { client, sdk };
}

function unlessNoSuchKey(error: Error): undefined {
  if (error.name !== 'NoSuchKey') throw error;
}
