// The orchestrator's share of an erasure, asked for as the registry does.
import { Client } from 'pg';
import { connectBus } from '#bus';
import { USER_DATA } from '#contracts';
import { createLog, Tracing } from '#telemetry';
import { gate, type TestToolbus, until } from '#testing';
import { calling, object, string, useToolbus } from '../agents/stage';

const stage = useToolbus({ processes: true });
const { listUsers, eraseUser, eraseTenant } = USER_DATA.orchestrator;

async function office() {
  const t = await stage();
  const { natsUrl } = t.toolbus;
  const connection = await connectBus({
    natsUrl,
    service: 'registry',
    log: createLog('silent'),
    tracing: new Tracing(),
    config: { natsReplicas: 1 },
  });
  await t.using(Promise.resolve({ stop: () => connection.close() }));
  const { bus } = connection;
  const tenant_id = t.api.id;
  const isErased = async (user: string) => (await bus.request(eraseUser, { tenant_id, user })).done;
  return {
    ...t,
    isErased,
    erase: (user: string) => until('the erasure', () => isErased(user)),
    eraseTenant: () => until('the erasure', async () => (await bus.request(eraseTenant, { tenant_id })).done),
    users: async (fields: object = {}) =>
      (await bus.request(listUsers, { tenant_id, limit: 100, ...fields })).users,
  };
}

/** The orchestrator's tables that hold the text. */
async function tablesWith({ sql }: TestToolbus, text: string) {
  const tables = await sql(`SELECT tablename FROM pg_tables WHERE schemaname = 'orchestrator' ORDER BY 1`);
  const found: string[] = [];
  for (const { tablename } of tables) {
    const rows = await sql(
      `SELECT FROM orchestrator.${tablename} row WHERE strpos(row::text, $1) > 0 LIMIT 1`,
      [text],
    );
    if (rows.length > 0) found.push(tablename);
  }
  return found;
}

/** Leaves finished, waiting and running work of every kind, all with the user's id in what it says. */
async function leaveWork(t: Awaited<ReturnType<typeof office>>, user: string) {
  const [generation, attempt] = [gate(), gate()];
  const parameters = object({ note: string });
  const refund = await t.tool('refund', { parameters, approval: true });
  await t.tool('slow', { parameters }, () => attempt.wait().then(() => ({ body: user })));
  await t.api.put('/v1/workflows/flow', {
    nodes: [{ id: 'a', tool: 'refund', arguments: { note: '{system.user}' } }],
  });
  await t.api.put('/v1/tools/run_flow', { target: { type: 'workflow', name: 'flow' } });
  await t.agent(
    { greeting: 'Hello, {system.user}.', tools: ['refund', 'slow', 'run_flow'] },
    ({ messages }) => {
      const wanted = messages.at(-1).content;
      if (wanted === 'think') return { text: `About ${user}`, hold: generation };
      return ['refund', 'slow', 'run_flow'].includes(wanted)
        ? calling(wanted, { note: user })
        : `Bye, ${user}.`;
    },
  );

  const variables = { note: user.repeat(40) };
  const finished = await t.turn({ user, variables });
  const path = `/v1/conversations/${finished.conversation_id}`;
  await t.api.post(`${path}/messages`, { role: 'user', content: user }, { 'idempotency-key': 'note' });
  await t.api.post(`${path}/fork`, {});
  await t.api.post('/openai/v1/chat/completions', {
    model: 'agent',
    user,
    messages: [{ role: 'user', content: user }],
  });
  await t.api.post('/v1/workflow-runs', { workflow: 'flow', user, variables });
  await t.api.post('/v1/calls', { tool: 'run_flow', user, wait: false });
  for (const input of ['refund', 'run_flow']) await t.turn({ user, input });
  const deleted = await t.turn({ user, input: 'slow', wait: false });
  await attempt.reached;
  await t.api.delete(`/v1/conversations/${deleted.conversation_id}`);
  const thinking = await t.turn({ user, input: 'think', wait: false });
  await generation.reached;
  await t.next(thinking, { input: user, wait: false });
  await until(
    'the approvals',
    async () => (await t.api.get('/v1/calls?status=awaiting_approval')).data.length === 4,
  );
  return { refund, attempt, generation };
}

test('users are listed once each, in the order of their bytes', async () => {
  const [t, other] = [await office(), await office()];
  for (const each of [t, other]) await each.agent({}, []);
  const users = ['B', 'a', 'a%', 'a%b', 'a_', 'ab', 'b', 'é', '～', '😀'];
  for (const user of [...users, ...users, undefined].reverse())
    await t.api.post('/v1/conversations', { agent: 'agent', user });
  await other.api.post('/v1/conversations', { agent: 'agent', user: 'aa' });

  expect(await t.users()).toEqual(users);
  expect(await t.users({ after: 'a', limit: 2 })).toEqual(['a%', 'a%b']);
  expect(await t.users({ prefix: 'a%' })).toEqual(['a%', 'a%b']);
  expect(await t.users({ prefix: 'a', after: 'a%b' })).toEqual(['a_', 'ab']);
  expect(await t.users({ prefix: 'c' })).toEqual([]);
});

test("a user's work of every kind is cancelled and erased, and its usage stays counted", async () => {
  const t = await office();
  const { refund, attempt, generation } = await leaveWork(t, 'ann-4471');
  const bobs = await t.api.post('/v1/conversations', { agent: 'agent', user: 'bob' });
  expect(await tablesWith(t.toolbus, 'ann-4471')).toEqual(
    expect.arrayContaining(['conversations', 'events', 'messages', 'payloads', 'receipts']),
  );

  await t.erase('ann-4471');

  expect([await tablesWith(t.toolbus, 'ann-4471'), await t.users()]).toEqual([[], ['bob']]);
  expect((await t.api.get('/v1/conversations')).data).toMatchObject([
    { id: bobs.id, greeting: 'Hello, bob.' },
  ]);
  expect((await t.api.get('/v1/usage')).model_calls).toBe(6);
  attempt.open();
  generation.open();
  await until('the calls to end', async () =>
    (await t.api.get('/v1/calls')).data.every((call) => call.finished_at),
  );
  expect([await tablesWith(t.toolbus, 'ann-4471'), refund.requests]).toEqual([[], []]);
});

test('a repeated request cannot open an erased conversation again', async () => {
  const t = await office();
  const model = await t.agent({}, ['Hi.']);
  const start = () =>
    t.api.send('POST', '/v1/turns', { agent: 'agent', input: 'Hi', user: 'ann' }, { 'idempotency-key': 'k' });
  await start();
  await t.erase('ann');
  expect([(await start()).status, model.requests.length, await t.users()]).toEqual([409, 1, []]);
});

test('a deleted conversation forgets its user, after its last generation has been counted as theirs', async () => {
  const t = await office();
  const hold = gate();
  await t.agent({}, [{ text: 'Hi.', hold }]);
  const turn = await t.turn({ user: 'ann-5582', wait: false });
  await hold.reached;
  await t.api.delete(`/v1/conversations/${turn.conversation_id}`);

  await until('their usage', async () => (await t.api.get('/v1/usage?user=ann-5582')).model_calls === 1);
  await until('the id to go', async () => (await tablesWith(t.toolbus, 'ann-5582')).length === 0);
  expect(await t.users()).toEqual([]);
});

test('the erasure of many conversations, one very long, survives a crash with a generation in flight', async () => {
  const t = await office();
  const hold = gate();
  await t.agent({ greeting: 'Hello, {system.user}.' }, () => ({ text: 'Hi.', hold }));
  const open = () => t.api.post('/v1/conversations', { agent: 'agent', user: 'ann-6693', wait: false });
  for (let round = 0; round < 20; round++) await Promise.all(Array.from({ length: 50 }, open));
  await t.toolbus.sql(
    `INSERT INTO orchestrator.messages SELECT $1, position, 'ann-6693' FROM generate_series(1, 12000) position`,
    [(await open()).id],
  );
  await t.turn({ user: 'ann-6693', wait: false });
  await hold.reached;

  // The lock stops the erasure after it has marked its first conversations.
  const marked = 'SELECT FROM orchestrator.conversations WHERE user_id = $1 AND deleted';
  const locker = new Client(t.toolbus.databaseUrl);
  await locker.connect();
  await locker.query('BEGIN; LOCK orchestrator.receipts');
  const interrupted = t.isErased('ann-6693').catch(() => false);
  await until('the first marks', async () => (await t.toolbus.sql(marked, ['ann-6693'])).length > 0);
  await t.toolbus.kill('orchestrator');
  await locker.end();
  await t.toolbus.start('orchestrator');

  await t.erase('ann-6693');
  expect([await interrupted, await tablesWith(t.toolbus, 'ann-6693')]).toEqual([false, []]);
});

test("a tenant's erasure leaves no row of theirs, and starts no nested work again", async () => {
  const [t, other] = [await office(), await office()];
  await other.agent({}, ['Kept.']);
  const kept = await other.turn();
  const { refund, attempt } = await leaveWork(t, 'ann-7704');
  await t.turn({ input: 'ann-7704' });

  await t.eraseTenant();
  attempt.open();

  await until('the calls to end', async () =>
    (await t.api.get('/v1/calls')).data.every((call) => call.finished_at),
  );
  expect([await tablesWith(t.toolbus, t.api.id), await tablesWith(t.toolbus, 'ann-7704')]).toEqual([[], []]);
  expect([refund.requests, (await other.messages(kept)).length]).toEqual([[], 2]);
});
