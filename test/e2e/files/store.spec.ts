import { randomBytes, randomUUID } from 'node:crypto';
import { FILE_PIECE_BYTES as PIECE, LIMITS } from '#contracts';
import { metricsAddresses, scrape, until } from '#testing';
import { pausedAfter, sha256, useFileStore } from './store-stage';

const stage = useFileStore({ env: { TOOLBUS_DATABASE_POOL: '3', TOOLBUS_METRICS_PORT: '0' } });

const unread: AsyncIterable<Uint8Array> = {
  [Symbol.asyncIterator]() {
    throw new Error('The bytes were read.');
  },
};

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
  await t.untilContents(2);
  const audited = await until('the entry', async () => (await t.api.get('/v1/audit?user=ann')).data[0]);
  expect(audited).toMatchObject({ action: 'files.delete', target: first.id });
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
  await t.untilContents(1);
});

test('a reader is told when its file is deleted, and never gets the rest of another under that id', async () => {
  const t = await stage();
  const { id } = await t.store(randomBytes(2 * PIECE));
  const pieces = (await t.files.open(t.access, id)).bytes[Symbol.asyncIterator]();
  await pieces.next();
  await t.api.delete(`/v1/files/${id}`);
  await t.store(randomBytes(2 * PIECE), { id });
  await expect(pieces.next()).rejects.toMatchObject({ code: 'not_found' });
});

describe('an upload that does not end well leaves nothing', () => {
  test('when its sender fails', async () => {
    const t = await stage();
    const cut = new Error('cut');
    async function* bytes() {
      yield randomBytes(PIECE + 1);
      throw cut;
    }
    await expect(t.store(bytes())).rejects.toBe(cut);
    await t.untilContents(0);
    expect(await t.api.get('/v1/usage/files')).toMatchObject({ files: 0, bytes: 0 });
  });

  test('when it is too large, or not of the size that was announced', async () => {
    const t = await stage();
    let sent = 0;
    async function* endless() {
      for (; ; sent += PIECE) yield Buffer.alloc(PIECE);
    }
    await expect(t.store(unread, { size: LIMITS.fileBytes + 1 })).rejects.toMatchObject({
      code: 'too_large',
    });
    await expect(t.store(endless())).rejects.toMatchObject({ code: 'too_large' });
    expect(sent).toBe(LIMITS.fileBytes);
    const { pause, bytes } = pausedAfter(Buffer.from('ab'));
    pause.open();
    await expect(t.store(bytes, { size: 9 })).rejects.toThrow('has 5 bytes, and 9 were announced');
    await t.untilContents(0);
  });

  test('when it is abandoned', async () => {
    const t = await stage();
    const [id, { pause, bytes }] = [randomUUID(), pausedAfter(randomBytes(PIECE))];
    const storing = t.store(bytes, { id });
    await pause.reached;
    expect(await t.exists({ id })).toBe(false);
    await t.update('file_contents', 'due_at = now()');
    await t.untilContents(0);
    pause.open();
    await expect(storing).rejects.toMatchObject({ code: 'conflict' });
    expect(await t.exists({ id })).toBe(false);
  });

  test('when the database has lost a piece', async () => {
    const t = await stage();
    const { pause, bytes } = pausedAfter(randomBytes(PIECE));
    const storing = t.store(bytes);
    await pause.reached;
    const [{ id }] = await t.contents();
    for (const table of ['file_pieces', 'staged_file_pieces'])
      await t.toolbus.sql(`DELETE FROM orchestrator.${table} WHERE content_id = $1`, [id]);
    pause.open();
    await expect(storing).rejects.toThrow('has lost part of the upload');
    await t.untilContents(0);
  });

  test("when the tenant's unfinished uploads hold too much, which keeps no small file out", async () => {
    const t = await stage();
    const stalled = [1, 2, 3].map(() => pausedAfter(Buffer.from('a')));
    const storing = stalled.map(({ bytes }) => t.store(bytes));
    await Promise.all(stalled.map(({ pause }) => pause.reached));
    await t.update('file_contents', 'size = 2e9');

    await expect(t.store(randomBytes(2 * PIECE))).rejects.toMatchObject({ code: 'rate_limited' });
    await t.store('small');
    for (const { pause } of stalled) pause.open();
    await Promise.all(storing);
    await t.untilContents(4);
  });
});

test('stalled uploads take no connection and no room, so turns and other uploads go on', async () => {
  const t = await stage({ limits: { storage_bytes: PIECE + 3 } });
  await t.agent({}, () => 'Hi');
  const stalled = Array.from({ length: 40 }, () => pausedAfter(Buffer.alloc(PIECE)));
  const ended = Promise.allSettled(stalled.map(({ bytes }) => t.store(bytes, { size: PIECE + 3 })));
  await Promise.all(stalled.map(({ pause }) => pause.reached));

  expect(await t.turn()).toMatchObject({ status: 'completed' });
  expect(await t.store('a')).toMatchObject({ size: 1 });
  for (const { pause } of stalled) pause.open();
  expect((await ended).map((each: any) => each.reason?.code)).toEqual(Array(40).fill('budget_exceeded'));
  await t.untilContents(1);
});

test('the gauges give the stored bytes, and the age of a deletion that waits', async () => {
  const t = await stage();
  const read = () => scrape(metricsAddresses(t.toolbus));
  const before = (await read()).sum('toolbus_stored_file_bytes');
  await t.store('12345', { user: 'ann' });
  expect((await read()).sum('toolbus_stored_file_bytes')).toBe(before + 5);

  await t.update('file_contents', `status = 'discarded', discarded_at = now() - interval '1 hour'`);
  const age = (await read()).sum('toolbus_backlog_age_seconds', { queue: 'file_deletions' });
  expect(age).toBeGreaterThanOrEqual(3600);
});

describe('storage_bytes', () => {
  const storedOf = async (uploads: Promise<unknown>[]) => {
    const ended = await Promise.allSettled(uploads);
    for (const each of ended)
      if (each.status === 'rejected') expect(each.reason.code).toBe('budget_exceeded');
    return ended.filter(({ status }) => status === 'fulfilled').length;
  };

  test('is exact under concurrent uploads, and a deletion makes room', async () => {
    const t = await stage({ limits: { storage_bytes: 35 } });
    expect(await storedOf(Array.from({ length: 30 }, () => t.store('0123456789')))).toBe(3);
    await expect(t.store(unread, { size: 6 })).rejects.toThrow(
      'The limit storage_bytes of 35 has no room for a file of 6 bytes, as 30 are in use.',
    );
    const last = await t.store('01234');
    await expect(t.store(unread)).rejects.toMatchObject({ code: 'budget_exceeded' });
    await t.api.delete(`/v1/files/${last.id}`);
    await t.store('01234');
    await t.untilContents(4);
  });

  test("holds for each user, by their own limit or the default, beside the tenant's", async () => {
    const t = await stage();
    await t.api.put('/v1/user-defaults', { limits: { storage_bytes: 2 } });
    await t.api.put('/v1/users/ann', { limits: { storage_bytes: 4 } });
    const fill = (user?: string) => {
      const context = { ...t.access, user, limits: { storage_bytes: 9 }, billing: { limits_users: true } };
      return storedOf(Array.from({ length: 10 }, () => t.store('x', { context })));
    };
    expect([await fill('ann'), await fill('bob'), await fill(), await fill('eve')]).toEqual([4, 2, 3, 0]);
    expect(await t.api.get('/v1/usage/files?user=bob')).toEqual({ files: 2, bytes: 2, limit_bytes: 2 });
  });

  test("is the server's for a tenant that has none", async () => {
    const t = await stage();
    expect(await t.api.get('/v1/usage/files')).toEqual({ files: 0, bytes: 0, limit_bytes: 10 * 1024 ** 3 });
    await t.store('a');
    await t.update('file_usage', `bytes = ${10 * 1024 ** 3}`);
    await expect(t.store('b')).rejects.toMatchObject({ code: 'budget_exceeded' });
  });

  test('refuses no turn or call when it is used up, and reserves nothing', async () => {
    const t = await stage({ limits: { storage_bytes: 0 } });
    await t.api.put('/v1/user-defaults', { limits: { storage_bytes: 0 } });
    await t.agent({}, () => 'Hi');
    const reservations = () =>
      t.toolbus.sql('SELECT FROM billing.reservations WHERE tenant_id = $1', [t.api.id]);
    await t.tool('look', {}, async () => ({ body: { reserved: (await reservations()).length } }));

    await expect(t.store('')).rejects.toMatchObject({ code: 'budget_exceeded' });
    expect(await t.turn({ user: 'ann' })).toMatchObject({ status: 'completed' });
    expect(await t.api.post('/v1/calls', { tool: 'look', user: 'ann' })).toMatchObject({
      output: { reserved: 0 },
    });
  });
});
