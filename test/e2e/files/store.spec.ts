import { randomBytes, randomUUID } from 'node:crypto';
import { FILE_PIECE_BYTES as PIECE, LIMITS } from '#contracts';
import { sha256, useFileStore } from './store-stage';

const stage = useFileStore();

test.each([0, 1, PIECE - 1, PIECE, PIECE + 1, 3 * PIECE, LIMITS.fileBytes])(
  'a file of %d bytes is read as it was stored, from any offset',
  async (size) => {
    const t = await stage();
    const bytes = randomBytes(size);
    const file = await t.store(bytes, { name: 'Zürich.bin', user: 'ann' });

    expect(file).toMatchObject({ size, name: 'Zürich.bin', user: 'ann' });
    expect(await t.api.get(`/v1/files/${file.id}`)).toEqual(file);
    for (const offset of [0, Math.floor(size * 0.9), size])
      expect(sha256(await t.read(file.id, offset))).toBe(sha256(bytes.subarray(offset)));
    await expect(t.read(file.id, size + 1)).rejects.toMatchObject({ code: 'invalid_request' });
  },
);

test('each kind of access reaches only its files', async () => {
  const t = await stage();
  const files = [
    await t.store('a', { user: 'ann' }),
    await t.store('b', { user: 'bob' }),
    await t.store('n'),
  ];
  const [anns, bobs, nobodys] = files.map(({ id }) => id) as [string, string, string];
  const foreign = await (await stage()).store('x');
  const ids = [anns, bobs.toUpperCase(), nobodys, anns, foreign.id, randomUUID(), 'plain text'];
  const reached = async (rule: object) =>
    (await t.files.describe({ ...t.access, ...rule }, ids)).map(({ id }) => id);
  const conversation_id = randomUUID();
  await t.files.attach({ ...t.access, user: 'bob', exact_user: true }, ids, conversation_id);

  expect(await reached({})).toEqual([anns, bobs, nobodys]);
  expect(await reached({ user: 'ann' })).toEqual([anns, nobodys]);
  expect(await reached({ user: 'ann', exact_user: true })).toEqual([anns]);
  expect(await reached({ exact_user: true })).toEqual([nobodys]);
  expect(await reached({ conversation_id })).toEqual([bobs]);
  await expect(t.files.open({ ...t.access, user: 'ann' }, bobs)).rejects.toMatchObject({ code: 'not_found' });
});

test('files are listed by page, counted and deleted', async () => {
  const t = await stage({ limits: { storage_bytes: 1000 } });
  const first = await t.store('12345', { user: 'ann' });
  const [second, third] = [await t.store('123'), await t.store('1', { user: 'ann' })];

  const page = await t.api.get('/v1/files?limit=2');
  expect(page.data).toEqual([third, second]);
  expect(await t.api.get(`/v1/files?cursor=${page.next_cursor}`)).toEqual({
    data: [first],
    next_cursor: null,
  });
  expect((await t.api.get('/v1/files?user=ann')).data).toEqual([third, first]);
  expect(await t.api.get('/v1/usage/files')).toEqual({ files: 3, bytes: 9, limit_bytes: 1000 });

  await t.api.delete(`/v1/files/${first.id}`);
  expect((await t.api.send('DELETE', `/v1/files/${first.id}`)).status).toBe(404);
  expect(await t.api.get('/v1/usage/files?user=ann')).toEqual({ files: 1, bytes: 1 });
});

test('one id is one file, counted once, however many store it at once', async () => {
  const t = await stage({ limits: { storage_bytes: 2 * PIECE } });
  const [bytes, fields] = [randomBytes(2 * PIECE), { id: randomUUID(), fingerprint: 'f' }];
  const stored = await Promise.all(Array.from({ length: 8 }, () => t.store(bytes, fields)));

  expect(stored).toEqual(Array(8).fill(await t.store(bytes, fields)));
  expect(await t.api.get('/v1/usage/files')).toMatchObject({ files: 1, bytes: 2 * PIECE });
  const mismatch = { code: 'idempotency_mismatch' };
  await expect(t.store(randomBytes(2 * PIECE), fields)).rejects.toMatchObject(mismatch);
  await expect(t.store(bytes, { ...fields, name: 'other' })).rejects.toMatchObject(mismatch);
  await expect(t.store(bytes, { ...fields, user: 'bob' })).rejects.toMatchObject(mismatch);
  expect(await t.store('without a fingerprint', { id: fields.id })).toEqual(stored[0]);
});
