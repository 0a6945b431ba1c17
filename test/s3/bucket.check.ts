import { randomBytes } from 'node:crypto';
import { DeleteObjectCommand } from '@aws-sdk/client-s3';
import { FILE_PIECE_BYTES as PIECE, LIMITS } from '#contracts';
import { until } from '#testing';
import { sha256, useFileStore } from '../e2e/files/store-stage';
import { columnsWith, newMark, untilErased } from '../e2e/users/erasure-marks';
import { startFlakyProxy } from './seaweed';
import { seaweed } from './with-bucket';

const stage = useFileStore({
  processes: true,
  env: { TOOLBUS_PATIENCE_MS: '500', NODE_OPTIONS: '--max-old-space-size=512' },
});
type Stage = Awaited<ReturnType<typeof stage>>;

const NO_BUCKET = Object.fromEntries(
  ['BUCKET', 'ENDPOINT', 'ACCESS_KEY_ID', 'SECRET_ACCESS_KEY'].map((name) => [`TOOLBUS_S3_${name}`, '']),
);
const upload = (t: Stage, bytes: Uint8Array) =>
  t.api.send('POST', '/v1/files', bytes, { 'content-type': 'application/pdf' });
const download = (t: Stage, { id }: { id: string }) => t.api.send('GET', `/v1/files/${id}/content`);

async function withSettings<T>(
  t: Stage,
  settings: Record<string, string>,
  work: () => Promise<T>,
): Promise<T> {
  await t.toolbus.restart('orchestrator', 0, settings);
  try {
    return await work();
  } finally {
    await t.toolbus.restart('orchestrator');
  }
}

test('twenty files of 25 MiB at once become one object each, and none of their bytes stays in PostgreSQL', async () => {
  const t = await stage();
  const bytes = randomBytes(LIMITS.fileBytes);
  const replies = await Promise.all(Array.from({ length: 20 }, () => upload(t, bytes)));

  expect(replies.map(({ status }) => status)).toEqual(Array(20).fill(201));
  const keys = await seaweed.keysOf(t.api.id);
  expect(keys).toHaveLength(20);
  expect(sha256(await seaweed.bytesAt(keys[0]!))).toBe(sha256(bytes));
  expect(sha256(await t.read(replies[19]!.body.id))).toBe(sha256(bytes));
  const pieces = 'SELECT FROM orchestrator.file_pieces UNION ALL SELECT FROM orchestrator.staged_file_pieces';
  expect(await t.toolbus.sql(pieces)).toEqual([]);

  for (const { body } of replies) await t.api.delete(`/v1/files/${body.id}`);
  await t.untilContents(0);
  expect(await seaweed.keysOf(t.api.id)).toEqual([]);
});

test('an upload that the store fails once is sent again, and leaves nothing once its file is deleted', async () => {
  const t = await stage();
  const proxy = await startFlakyProxy(seaweed.settings.TOOLBUS_S3_ENDPOINT);
  await withSettings(t, { TOOLBUS_S3_ENDPOINT: proxy.url }, async () => {
    const { status, body: file } = await upload(t, Buffer.from('second try'));
    expect([status, (await download(t, file)).text]).toEqual([201, 'second try']);
    expect(await t.contents()).toMatchObject([{ has_object: true, open_puts: 1 }]);

    await t.api.delete(`/v1/files/${file.id}`);
    await t.untilContents(0);
    expect(await seaweed.keysOf(t.api.id)).toEqual([]);
  }).finally(proxy.stop);
});

test('files from before the switch stay readable, and one in the bucket says when that is no longer set', async () => {
  const t = await stage();
  const inBucket = await t.store('in the bucket');
  const before = await withSettings(t, NO_BUCKET, async () => {
    const reply = await download(t, inBucket);
    expect([reply.status, reply.body.detail]).toEqual([503, expect.stringContaining('TOOLBUS_S3_BUCKET')]);
    return t.store('in the database');
  });

  expect((await download(t, before)).text).toBe('in the database');
  expect((await download(t, inBucket)).text).toBe('in the bucket');
  await t.api.delete(`/v1/files/${before.id}`);
  await t.untilContents(1);
  expect(await seaweed.keysOf(t.api.id)).toHaveLength(1);
});

test.each([
  ['TOOLBUS_S3_BUCKET', 'no-such-bucket'],
  ['TOOLBUS_S3_ACCESS_KEY_ID', 'no-such-key'],
  ['TOOLBUS_S3_SECRET_ACCESS_KEY', 'wrong-secret'],
])('a wrong %s is named, in the log at start and to the client', async (variable, value) => {
  const t = await stage();
  const logged = t.toolbus.logs().length;
  await withSettings(t, { [variable]: value }, async () => {
    await until('the warning', () => t.toolbus.logs().slice(logged).includes(variable));
    const { status, body } = await upload(t, randomBytes(PIECE + 1));
    expect([status, body.detail]).toEqual([503, expect.stringContaining(variable)]);
    expect(body.detail).not.toMatch(new RegExp(`${value}|127.0.0.1`));
    await t.untilContents(0);
  });
  expect(t.toolbus.logs()).not.toMatch(
    new RegExp(`wrong-secret|${seaweed.settings.TOOLBUS_S3_SECRET_ACCESS_KEY}`),
  );
});

test('an object that is missing is reported as that, and its file can be deleted', async () => {
  const t = await stage();
  const file = await t.store('lost');
  const [Key] = await seaweed.keysOf(t.api.id);
  await seaweed.client.send(new DeleteObjectCommand({ Bucket: seaweed.bucket, Key }));

  const { status, body } = await download(t, file);
  expect([status, body.detail]).toEqual([404, expect.stringContaining('missing from the file store')]);
  await t.api.delete(`/v1/files/${file.id}`);
  await t.untilContents(0);
});

test('an outage is 503 for bytes alone, and an erasure ends only once its objects are gone, also after a crash', async () => {
  const t = await stage();
  const user = newMark();
  await t.agent({}, () => 'Hi');
  await t.tool('look');
  await t.api.post('/v1/calls', { tool: 'look', user });
  const [kept, deleted] = [
    await t.store('kept'),
    await t.store('deleted'),
    await t.store('erased', { user }),
  ];

  await seaweed.server.kill();
  try {
    for (const { status, body } of [await upload(t, randomBytes(9)), await download(t, kept)])
      expect([status, body.code]).toEqual([503, 'unavailable']);
    expect(await t.turn()).toMatchObject({ status: 'completed' });
    await t.api.delete(`/v1/files/${deleted.id}`);
    expect((await t.api.send('DELETE', `/v1/users/${user}`)).status).toBe(202);
    const left = ['orchestrator.file_contents.user_id', 'registry.erasures.user_id'];
    await until('all else to be erased', async () => `${await columnsWith(t.toolbus, user)}` === `${left}`);
    await t.toolbus.restart('orchestrator');
    expect(await t.api.get(`/v1/users/${user}`)).toMatchObject({ erasing: true });
  } finally {
    await seaweed.start();
  }

  await untilErased(t, user);
  expect(await columnsWith(t.toolbus, user)).toEqual([]);
  // The upload may have met a connection that was still open, and its object is then waited for.
  await t.update('file_contents', 'puts_end_at = now()');
  await t.untilContents(1);
  expect(await seaweed.keysOf(t.api.id)).toHaveLength(1);
  expect((await download(t, kept)).text).toBe('kept');
});

test('an upload survives a crash in its last step, and its object is not deleted while the first may still arrive', async () => {
  const t = await stage();
  seaweed.server.signal('SIGSTOP');
  const storing = t.store('late');
  try {
    await until('the request', async () => (await t.contents())[0]?.open_puts > 0);
    await t.toolbus.restart('orchestrator');
  } finally {
    seaweed.server.signal('SIGCONT');
  }
  const file = await storing;
  expect((await download(t, file)).text).toBe('late');

  await t.api.delete(`/v1/files/${file.id}`);
  // A later deletion shows that the purger has passed that row over.
  await t.api.delete(`/v1/files/${(await t.store('witness')).id}`);
  await until('the later file to go', async () => (await t.contents()).length === 1);
  expect(await seaweed.keysOf(t.api.id)).toHaveLength(1);
  await t.untilContents(0);
  expect(await seaweed.keysOf(t.api.id)).toEqual([]);
});
