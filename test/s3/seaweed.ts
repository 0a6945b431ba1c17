import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import {
  CreateBucketCommand,
  GetObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import { freePort, ServerProcess } from '#servers';
import { temporaryDirectory, until } from '#testing';

const BUCKET = 'toolbus-files';
const PORTS = ['master', 'volume', 'filer', 's3'].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);

export type Seaweed = Awaited<ReturnType<typeof startSeaweed>>;

/** SeaweedFS on loopback, with one bucket. Toolbus's key may use that bucket, and may create none. */
export async function startSeaweed() {
  const home = temporaryDirectory();
  const newKey = () => ({ accessKey: randomUUID(), secretKey: randomUUID() });
  const [admin, own] = [newKey(), newKey()];
  const identities = [
    { name: 'admin', credentials: [admin], actions: ['Admin'] },
    { name: 'toolbus', credentials: [own], actions: ['Read', 'Write', 'List'] },
  ];
  writeFileSync(join(home.path, 's3.json'), JSON.stringify({ identities }));
  const ports = new Map<string, number>();
  for (const name of PORTS) ports.set(name, await freePort());
  const server = new ServerProcess({
    name: 'SeaweedFS',
    program: 'weed',
    args: [
      ...['server', '-ip=127.0.0.1', '-ip.bind=127.0.0.1', '-master.telemetry=false', '-dir=.'],
      ...['-master.volumeSizeLimitMB=512', '-volume.max=64', '-volume.minFreeSpace=0'],
      ...['-s3', '-s3.config=s3.json', '-s3.port.iceberg=0'],
      ...['-s3.localSocket=s3.sock', '-filer.localSocket=filer.sock'],
      ...[...ports].map(([name, port]) => `-${name}=${port}`),
    ],
    prepare: () => ({ cwd: home.path }),
    stopSignal: 'SIGKILL',
    abortSignal: 'SIGKILL',
  });
  const endpoint = `http://127.0.0.1:${ports.get('s3.port')}`;
  const client = new S3Client({
    endpoint,
    region: 'us-east-1',
    forcePathStyle: true,
    credentials: { accessKeyId: admin.accessKey, secretAccessKey: admin.secretKey },
  });
  const succeeds = (request: Promise<unknown>) => request.then(Boolean, () => false);
  const start = async () => {
    await server.start();
    await until('SeaweedFS to store an object', async () => {
      await succeeds(client.send(new CreateBucketCommand({ Bucket: BUCKET })));
      return succeeds(
        client.send(new PutObjectCommand({ Bucket: BUCKET, Key: 'probe', Body: randomUUID() })),
      );
    });
  };
  await start();
  return {
    server,
    client,
    start,
    bucket: BUCKET,
    settings: {
      TOOLBUS_S3_BUCKET: BUCKET,
      TOOLBUS_S3_ENDPOINT: endpoint,
      TOOLBUS_S3_PREFIX: 'files',
      TOOLBUS_S3_ACCESS_KEY_ID: own.accessKey,
      TOOLBUS_S3_SECRET_ACCESS_KEY: own.secretKey,
    },
    async keysOf(tenantId: string): Promise<string[]> {
      const page = await client.send(
        new ListObjectsV2Command({ Bucket: BUCKET, Prefix: `files/${tenantId}/` }),
      );
      return (page.Contents ?? []).map(({ Key }) => Key!);
    },
    async bytesAt(Key: string): Promise<Uint8Array> {
      return (await client.send(new GetObjectCommand({ Bucket: BUCKET, Key }))).Body!.transformToByteArray();
    },
    async stop() {
      client.destroy();
      await server.stop();
      await home.remove();
    },
  };
}

/** Passes requests on to the store, but answers the first upload with 500, as a busy store now and then does. */
export async function startFlakyProxy(endpoint: string) {
  let uploads = 0;
  const server = createServer((incoming, response) => {
    const { method, url, headers } = incoming;
    if (method === 'PUT' && uploads++ === 0)
      return void incoming.resume().once('end', () => response.writeHead(500).end());
    const passed = request(endpoint + url, { method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
    );
    incoming.pipe(passed.once('error', () => response.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop: () => server.close().closeAllConnections(),
  };
}
