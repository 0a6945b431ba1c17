import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { LIMITS } from '#contracts';
import { until } from '#testing';
import { useToolbus } from '../agents/stage';
import { bearer } from '../apis/api-client';

jest.setTimeout(400_000);
const MB = 1_000_000;
const UPLOADS = 20;

/** Makes a process log, on SIGUSR2, how much it holds after a full collection. Bytes are outside the heap's limit. */
const PROBE = `import v8 from 'node:v8'; import vm from 'node:vm';
  v8.setFlagsFromString('--expose-gc');
  const gc = vm.runInNewContext('gc');
  process.on('SIGUSR2', () => {
    gc(); gc();
    const { heapUsed, external } = process.memoryUsage();
    console.log('holds ' + (heapUsed + external) + ' bytes');
  });`;

const begin = useToolbus({
  processes: true,
  env: { NODE_OPTIONS: `--max-old-space-size=512 --import=data:text/javascript;base64,${btoa(PROBE)}` },
});

test('twenty files of 25 MiB go up and down at once in 512 MB heaps, and none is held whole', async () => {
  const { toolbus, api } = await begin();
  async function megabytesOf(service: 'gateway' | 'orchestrator'): Promise<number> {
    const reports = () => [...toolbus.logs().matchAll(/holds (\d+) bytes/g)];
    const count = reports().length;
    process.kill(toolbus.pid(service)!, 'SIGUSR2');
    return Number((await until('the memory report', () => reports()[count]))[1]) / MB;
  }
  const held = async () => (await megabytesOf('gateway')) + (await megabytesOf('orchestrator'));
  const before = await held();
  const bytes = randomBytes(LIMITS.fileBytes);
  const options = { headers: bearer(api.apiKey), agent: false };

  // All twenty lack only their last byte when the memory is measured.
  const uploads = Array.from({ length: UPLOADS }, () =>
    request(`${api.url}/v1/files`, { ...options, method: 'POST' }).setHeader('content-length', bytes.length),
  );
  const replies = Promise.all(uploads.map(async (sent) => json((await once(sent, 'response'))[0])));
  await Promise.all(
    uploads.map((sent) => new Promise((resolve) => sent.write(bytes.subarray(0, -1), resolve))),
  );
  expect((await held()) - before).toBeLessThan(150);
  expect(await api.get('/v1/tools')).toMatchObject({ data: [] });
  for (const sent of uploads) sent.end(bytes.subarray(-1));
  const files = (await replies) as { id: string }[];
  expect(files).toMatchObject(Array(UPLOADS).fill({ size: bytes.length }));

  const downloads = await Promise.all(
    files.map(
      async ({ id }) =>
        (await once(request(`${api.url}/v1/files/${id}/content`, options).end(), 'response'))[0],
    ),
  );
  expect((await held()) - before).toBeLessThan(150);
  const digests = downloads.map(async (response) => {
    const hash = createHash('sha256');
    for await (const chunk of response) hash.update(chunk);
    return hash.digest('hex');
  });
  expect(await Promise.all(digests)).toEqual(
    Array(UPLOADS).fill(createHash('sha256').update(bytes).digest('hex')),
  );
});
