import { randomBytes, randomUUID } from 'node:crypto';
import { FILE_PIECE_BYTES as PIECE } from '#contracts';
import { until } from '#testing';
import { calling } from '../agents/stage';
import { columnsWith, newMark, untilErased } from '../users/erasure-marks';
import { pausedAfter, useFileStore } from './store-stage';

const newStage = useFileStore({ env: { TOOLBUS_RETENTION_DAYS: '30', TOOLBUS_SWEEP_MS: '100' } });
const LONG_AGO = `now() - interval '31 days'`;
const PICTURE = { body: Buffer.from('\x89PNG'), headers: { 'content-type': 'image/png' } };

async function stage() {
  const t = await newStage();
  await t.agent({}, () => 'Seen');
  const holds = () => t.toolbus.sql('SELECT * FROM orchestrator.file_holds WHERE tenant_id = $1', [t.api.id]);
  const partsOf = (files: { id: string }[]) => files.map(({ id }) => ({ type: 'file', file_id: id }));
  const untilGone = (file: { id: string }) => until('the file to go', async () => !(await t.exists(file)));
  return {
    ...t,
    holds,
    partsOf,
    untilGone,
    /** A new conversation whose first message has these files. */
    chatWith: async (...files: { id: string }[]): Promise<string> =>
      (await t.turn({ input: partsOf(files) })).conversation_id,
    emptyChat: async (fields = {}): Promise<string> =>
      (await t.api.post('/v1/conversations', { agent: 'agent', ...fields })).id,
    deleteChat: (id: string) => t.api.delete(`/v1/conversations/${id}`),
    /** Has every hold checked that is ever checked. */
    async checkHolds() {
      await t.update('file_holds', 'check_at = CASE WHEN check_at IS NOT NULL THEN now() END');
      const isPending = ({ check_at }: any) => check_at && check_at.getTime() < Date.now() + 5 * 60_000;
      await until('the checks', async () => !(await holds()).some(isPending));
    },
    /** Lets the retention time pass for files. A file of each kind that nothing holds shows when expiry has run. */
    async expireFiles() {
      const witnesses = [await t.store('w'), await t.store('w', { provisional: true })];
      await t.update('files', `unheld_since = CASE WHEN unheld_since IS NOT NULL THEN ${LONG_AGO} END`);
      for (const witness of witnesses) await untilGone(witness);
    },
    expireChat: (id: string) =>
      t.toolbus.sql(`UPDATE orchestrator.conversations SET updated_at = ${LONG_AGO} WHERE id = $1`, [id]),
  };
}

describe('with conversations', () => {
  test('a file goes with the last one that holds it, and others stay', async () => {
    const t = await stage();
    const [shared, own, unused] = [await t.store('shared'), await t.store('own'), await t.store('unused')];
    const [first, second] = [await t.chatWith(shared, own), await t.chatWith(shared)];
    expect((await t.api.get(`/v1/files?conversation_id=${first}`)).data).toEqual([own, shared]);

    await t.deleteChat(first);
    expect((await t.api.get('/v1/files')).data).toEqual([unused, shared]);
    await t.deleteChat(second);
    expect((await t.api.get('/v1/files')).data).toEqual([unused]);
    expect(await t.api.get('/v1/usage/files')).toMatchObject({ files: 1, bytes: 6 });
    await t.untilContents(1);
  });

  test('a fork keeps the files that its history names, and no later one', async () => {
    const t = await stage();
    const [early, late] = [await t.store('early'), await t.store('late')];
    const turn = await t.turn({ input: t.partsOf([early]) });
    await t.next(turn, { input: t.partsOf([late]) });
    const fork = await t.api.post(`/v1/conversations/${turn.conversation_id}/fork`, { after_turn: turn.id });

    await t.deleteChat(turn.conversation_id);
    await t.checkHolds();
    await t.expireFiles();
    expect((await t.api.get('/v1/files')).data).toEqual([early]);
    await t.deleteChat(fork.id);
    await t.untilContents(0);
  });

  test('a hold by one that never begins lapses, and leaves the file as it was', async () => {
    const t = await stage();
    const [uploaded, inline] = [await t.store('uploaded'), await t.store('inline', { provisional: true })];
    await t.files.attach(t.access, [uploaded.id, inline.id], randomUUID());
    await t.checkHolds();

    expect(await t.holds()).toEqual([]);
    await t.update('files', `unheld_since = now() - interval '1 day'`);
    await t.untilGone(inline);
    expect(await t.exists(uploaded)).toBe(true);
  });

  test('a file whose conversation has gone waits for a hold that is in doubt, and goes when that lapses', async () => {
    const t = await stage();
    const file = await t.store('file');
    const chat = await t.chatWith(file);
    await t.files.attach(t.access, [file.id], randomUUID());
    await t.deleteChat(chat);
    expect(await t.exists(file)).toBe(true);
    await t.checkHolds();
    await t.untilContents(0);
  });

  test('one that is deleted takes no file, not even one that was on its way', async () => {
    const t = await stage();
    const [conversation_id, { pause, bytes }] = [await t.emptyChat(), pausedAfter(randomBytes(PIECE))];
    const storing = t.store(bytes, { conversation_id });
    await pause.reached;
    await t.deleteChat(conversation_id);
    pause.open();

    const notFound = { code: 'not_found' };
    await expect(storing).rejects.toMatchObject(notFound);
    await expect(t.store('late', { conversation_id })).rejects.toMatchObject(notFound);
    await expect(t.store('lost', { conversation_id: randomUUID() })).rejects.toMatchObject(notFound);
    await t.untilContents(0);
  });

  test('deletions that race with holds lose no held file and leave no other', async () => {
    const t = await stage();
    for (let round = 0; round < 8; round++) {
      const files = await Promise.all(
        Array.from({ length: 6 }, () => t.store('x', { user: `u${round % 3}` })),
      );
      const ids = files.map(({ id }) => id);
      const chats = await Promise.all(Array.from({ length: 5 }, () => t.emptyChat()));
      const [keeper, newcomer, ...holders] = chats as [string, string, ...string[]];
      for (const holder of holders) await t.files.attach(t.access, ids, holder);

      const attachLater = async (chat: string, wanted: string[]) => {
        for (let trip = 0; trip < round; trip++) await t.exists(files[0]!);
        return t.files.attach(t.access, wanted, chat);
      };
      const [kept] = await Promise.all([
        attachLater(keeper, ids.slice(0, 3)),
        attachLater(newcomer, ids.toReversed()).catch((error) => expect(error.code).toBe('not_found')),
        ...[newcomer, ...holders].map(t.deleteChat),
      ]);
      expect(await t.files.describe(t.access, ids)).toEqual(kept);
      await t.deleteChat(keeper);
      expect(await t.api.get('/v1/usage/files')).toMatchObject({ files: 0, bytes: 0 });
    }
    await t.untilContents(0);
    expect(t.toolbus.logs()).not.toMatch(/40P01|deadlock/);
  });
});

describe('by retention', () => {
  test('a held file lasts as long as its conversation, however old it is', async () => {
    const t = await stage();
    const files = [await t.store('old'), await t.store('inline', { provisional: true })];
    const chat = await t.chatWith(...files);
    // Once before the holds of the new conversation are confirmed, and once after.
    await t.expireFiles();
    await t.checkHolds();
    await t.expireFiles();
    expect((await t.api.get('/v1/files')).data).toHaveLength(2);

    await t.expireChat(chat);
    await t.untilContents(0);
    expect(await t.holds()).toEqual([]);
  });

  test("a standalone call's files last as long as the call", async () => {
    const t = await stage();
    await t.tool('chart', {}, PICTURE);
    const call = await t.api.post('/v1/calls', { tool: 'chart' });
    const given = await t.store('given');
    await t.files.attach(t.access, [given.id], call.id);
    await t.checkHolds();
    await t.expireFiles();
    expect([await t.exists(call.output.file), await t.exists(given)]).toEqual([true, true]);

    await t.toolbus.sql(`UPDATE executor.calls SET finished_at = ${LONG_AGO} WHERE id = $1`, [call.id]);
    await until(
      'the call to go',
      async () => (await t.api.send('GET', `/v1/calls/${call.id}`)).status === 404,
    );
    await t.checkHolds();
    expect([await t.exists(call.output.file), await t.exists(given)]).toEqual([false, true]);
    await t.expireFiles();
    await t.untilContents(0);
  });
});

describe('with their user', () => {
  test("go their files, their upload and what only their conversation held, and nobody else's", async () => {
    const t = await stage();
    const user = newMark();
    const theirs = await t.store(`${user} wrote this`, { user, name: `${user}.txt` });
    const [bobs, lent, shared] = [
      await t.store('b', { user: 'bob' }),
      await t.store('l'),
      await t.store('s'),
    ];
    await t.turn({ user, input: t.partsOf([theirs, lent, shared]) });
    await t.files.attach(t.access, [theirs.id, shared.id], await t.emptyChat());
    const { pause, bytes } = pausedAfter(Buffer.alloc(PIECE, user));
    const storing = t.store(bytes, { user });
    await pause.reached;

    await t.api.delete(`/v1/users/${user}`);
    await untilErased(t, user);
    expect(await columnsWith(t.toolbus, user)).toEqual([]);
    pause.open();
    await expect(storing).rejects.toMatchObject({ code: 'conflict' });
    expect((await t.api.get('/v1/files')).data).toEqual([shared, bobs]);
    expect(await t.api.get('/v1/usage/files')).toMatchObject({ files: 2, bytes: 2 });
    await t.untilContents(2);
  });

  test('goes a file that their call stores while they are erased, or afterwards', async () => {
    const t = await stage();
    const user = newMark();
    const { pause } = pausedAfter(Buffer.alloc(0));
    const chart = await t.tool('chart', {}, async () => (await pause.wait(), PICTURE));
    await t.agent({ tools: ['chart'] }, () => calling('chart'));
    const call = await t.api.post('/v1/calls', { tool: 'chart', user, wait: false });
    await t.turn({ user, wait: false });
    await chart.received(2);

    const erasing = t.api.delete(`/v1/users/${user}`);
    await until('the erasure to begin', async () => (await t.api.get('/v1/conversations')).data.length === 0);
    pause.open();
    await erasing;
    await untilErased(t, user);
    expect(await columnsWith(t.toolbus, user)).toEqual([]);
    // As an executor would that has lost its lease.
    await expect(t.store('late', { user, conversation_id: call.id })).rejects.toMatchObject({
      code: 'not_found',
    });
    await t.untilContents(0);
  });

  test('is listed one who has only a file', async () => {
    const t = await stage();
    const file = await t.store('x', { user: 'bob' });
    await t.emptyChat({ user: 'ann' });
    await t.emptyChat({ user: 'cy' });
    const users = async (query = '') => (await t.api.get(`/v1/users${query}`)).data.map(({ id }: any) => id);
    expect([await users(), await users('?limit=2')]).toEqual([
      ['ann', 'bob', 'cy'],
      ['ann', 'bob'],
    ]);
    await t.api.delete(`/v1/files/${file.id}`);
    expect(await users()).toEqual(['ann', 'cy']);
  });
});

test("a tenant's deletion takes all its files, and no other tenant's", async () => {
  const [t, other] = [await stage(), await stage()];
  const kept = await other.store('kept');
  await t.chatWith(await t.store('held', { id: kept.id }));
  await Promise.all(Array.from({ length: 50 }, (_, index) => t.store('x', { user: `user ${index % 5}` })));

  await t.toolbus.operator.delete(`/v1/tenants/${t.api.id}`);
  const columns = async () => (await columnsWith(t.toolbus, t.api.id)).filter((name) => /\.file/.test(name));
  await until('the files to go', async () => (await columns()).length === 0);
  expect((await other.read(kept.id)).toString()).toBe('kept');
});
