// Billing's part in users' limits and erasure. The test stands where the executor and the orchestrator would.
import { Client } from 'pg';
import { type BusConnection, connectBus } from '#bus';
import { AdmitRequest, AdmitUserRequest, CheckBudget, newId, RecordUsage } from '#contracts';
import { ReserveBudget, USER_DATA } from '#contracts';
import { createLog, Tracing } from '#telemetry';
import { fakeEndpoint, startToolbus, type TestTenant, type TestToolbus, until } from '#testing';

let toolbus: TestToolbus;
let connection: BusConnection;
let api: TestTenant;

beforeAll(async () => {
  toolbus = await startToolbus({ services: ['gateway', 'registry', 'billing'], replicas: { billing: 2 } });
  connection = await connectBus({
    natsUrl: toolbus.natsUrl,
    service: 'executor',
    log: createLog('silent'),
    tracing: new Tracing(),
    config: { natsReplicas: 1 },
  });
}, 300_000);
afterAll(async () => {
  await connection?.close();
  await toolbus?.stop();
});
beforeEach(async () => void (api = await toolbus.tenant()));

const times = <T>(count: number, work: (n: number) => T) =>
  Promise.all(Array.from({ length: count }, (_, n) => work(n)));
const ask = (request, payload) => connection.bus.request(request, { tenant_id: api.id, ...payload });
const outcome = (request: Promise<unknown>) =>
  request.then(
    () => 'ok',
    (error) => error.message,
  );
const passed = (outcomes: string[]) => outcomes.filter((each) => each === 'ok').length;
const reserve = (user, wanted, limits = {}) =>
  outcome(ask(ReserveBudget, { id: newId(), user, limits, ...wanted }));
const entry = (user, amounts, rest = {}) => ({
  id: newId(),
  tenant_id: api.id,
  user,
  occurred_at: '2020-02-03T10:00:00Z',
  amounts,
  ...rest,
});
const now = () => ({ occurred_at: new Date().toISOString() });
const record = (...entries) => connection.bus.request(RecordUsage, { entries });
const setDefaults = (limits) => api.put('/v1/user-defaults', { limits });

describe('a reservation', () => {
  test.each([
    ['tool_calls_per_month', 'tool_calls'],
    ['tokens_per_month', 'tokens'],
    ['spend_micros_per_month', 'spend_micros'],
  ])("is held to the user's and the tenant's %s across replicas", async (limit, amount) => {
    await setDefaults({ [limit]: 20 });
    await api.put('/v1/users/ann', { limits: { [limit]: 60 } });
    const burst = async (user: string) => {
      const outcomes: string[] = [];
      // Several streams of small batches reach both replicas.
      await times(8, async () => {
        for (let round = 0; round < 3; round++) {
          outcomes.push(...(await times(2, () => reserve(user, { [amount]: 2 }, { [limit]: 90 }))));
        }
      });
      return outcomes;
    };
    const [ofUser, ofTenant, wanted] =
      limit === 'spend_micros_per_month'
        ? [
            `monthly spend limit of 0.00002 (${limit})`,
            `monthly spend limit of 0.00009 (${limit})`,
            '0.000002',
          ]
        : [`limit ${limit} of 20`, `limit ${limit} of 90`, '2'];
    const [ann, bob] = await Promise.all([burst('ann'), burst('bob')]);
    expect([passed(ann), passed(bob)]).toEqual([30, 10]);
    expect(bob.find((each) => each !== 'ok')).toContain(
      `This user's ${ofUser} has no room for the ${wanted}`,
    );

    // The refused ones hold nothing of the tenant's, and one that the tenant's limit refuses nothing of the user's.
    const cy = await burst('cy');
    expect(passed(cy)).toBe(5);
    expect(cy.find((each) => each !== 'ok')).toContain(`The ${ofTenant}`);
    expect(await reserve('cy', { [amount]: 10 })).toBe('ok');
    expect(await reserve('cy', { [amount]: 1 })).toContain(`This user's ${ofUser} is used up`);
  });

  test('counts once when repeated, and gives way to what was really used', async () => {
    await setDefaults({ tokens_per_month: 100 });
    const id = newId();
    expect(await times(3, () => reserve('ann', { id, tokens: 100 }))).toEqual(['ok', 'ok', 'ok']);
    const check = (user) => outcome(ask(CheckBudget, { user, limits: {} }));
    expect([await check('ann'), await check('bob')]).toEqual([expect.stringContaining("This user's"), 'ok']);
    await record(entry('ann', { input_tokens: 30, output_tokens: 10 }, { id, ...now() }));
    await record(entry('ann', { input_tokens: 1000 }));
    expect(await check('ann')).toBe('ok');
    expect(await reserve('ann', { tokens: 61 })).not.toBe('ok');
    expect(await reserve('ann', { tokens: 60 })).toBe('ok');
  });

  test("that a user's limit refuses is not the tenant's limit being reached", async () => {
    const limits = { tokens_per_month: 100 };
    await toolbus.operator.patch(`/v1/tenants/${api.id}`, { limits });
    await setDefaults({ ...limits, spend_micros_per_month: 0 });
    await record(entry('ann', { input_tokens: 90 }, now()));
    expect(await reserve('ann', { tokens: 50 }, limits)).toContain("This user's");
    // Refusals are written in order, so once this later one is there, the user's would be too.
    await times(20, () => reserve('bob', { tokens: 50 }, { tokens_per_month: 101 }));
    const refusals = () =>
      toolbus.sql('SELECT allowed::int FROM billing.limit_refusals WHERE tenant_id = $1', [api.id]);
    await until("the tenant's refusal", async () => (await refusals()).length);
    expect(await refusals()).toEqual([{ allowed: 101 }]);
  });
});

test("a user's rate is exact across replicas, and their refused requests leave the tenant's to others", async () => {
  await setDefaults({ requests_per_minute: 5 });
  const admit = (user: string) =>
    outcome(ask(AdmitRequest, { requests_per_minute: 30 }).then(() => ask(AdmitUserRequest, { user })));
  const ann: string[] = [];
  await times(10, async () => {
    for (let round = 0; round < 10; round++) ann.push(await admit('ann'));
  });
  expect(passed(ann)).toBe(5);
  expect(ann.at(-1)).toMatch(/^This user's limit requests_per_minute of 5 is reached/);
  expect(passed(await times(40, (n) => admit(`user ${n}`)))).toBe(25);

  await toolbus.sql(`UPDATE billing.recent_user_requests SET expires_at = now() WHERE user_id = 'ann'`);
  expect(await outcome(ask(AdmitUserRequest, { user: 'ann' }))).toBe('ok');
});

test("usage and its breakdown give one user's share, and count a repeated entry once", async () => {
  const twice = entry('ann', { tool_calls: 1, tool_cost_micros: 7 }, { tool: 'mail' });
  const later = { occurred_at: '2020-02-04T10:00:00Z', model: 'm', estimated: true };
  await record(
    twice,
    twice,
    entry('bob', { tool_calls: 1 }, { tool: 'mail' }),
    entry(undefined, { tool_calls: 1 }),
  );
  await times(4, () => record(twice));
  await record(entry('ann', { model_calls: 1, input_tokens: 5 }, later), entry('released', {}));

  const usage = (query = '') => api.get(`/v1/usage?month=2020-02${query}`);
  expect(await usage()).toMatchObject({ tool_calls: 3, model_calls: 1 });
  expect(await usage('&user=ann')).toMatchObject({ tool_calls: 1, tool_cost_micros: 7, input_tokens: 5 });
  expect(await usage('&user=nobody')).toMatchObject({ tool_calls: 0, input_tokens: 0 });
  const path = '/usage/breakdown?month=2020-02&group_by=day,tool&user=ann&limit=1';
  const first = await api.get(`/v1${path}`);
  expect(first.data).toMatchObject([{ day: '2020-02-03', tool: 'mail', tool_calls: 1 }]);
  expect(
    await toolbus.operator.get(`/v1/tenants/${api.id}${path}&cursor=${first.next_cursor}`),
  ).toMatchObject({
    data: [{ day: '2020-02-04', tool: null, estimated_model_calls: 1, input_tokens: 5 }],
    next_cursor: null,
  });
  expect(await ask(USER_DATA.billing.listUsers, { limit: 10 })).toEqual({ users: ['ann', 'bob'] });
});

test('entries that are delivered again after an erasure bring nothing back', async () => {
  const hook = await fakeEndpoint();
  const { id } = await api.post('/v1/subscriptions', { url: hook.url, events: ['turn.finished'] });
  const notice = { type: 'turn.finished', subscriptions: [id], data: { user: 'ann' } };
  const entries = [entry('ann', { tool_calls: 1 }), entry('ann', {}, { notice })];
  await record(...entries);
  await hook.received();
  await hook.stop();
  await setDefaults({ tokens_per_month: 10 });
  const open = newId();
  await reserve('ann', { id: open, tokens: 10 });

  expect(await ask(USER_DATA.billing.eraseUser, { user: 'ann' })).toEqual({ done: true });
  await record(...entries);
  expect((await api.get('/v1/notifications')).data).toEqual([]);
  expect((await api.get('/v1/usage?month=2020-02')).tool_calls).toBe(1);
  expect(await ask(USER_DATA.billing.listUsers, { limit: 10 })).toEqual({ users: [] });

  // What was reserved stays the tenant's until it is settled, and is no longer the user's.
  expect(await reserve('ann', { tokens: 10 }, { tokens_per_month: 19 })).toContain('The limit');
  await record(entry(undefined, {}, { id: open }));
  expect(await reserve('ann', { tokens: 10 }, { tokens_per_month: 19 })).toBe('ok');
  expect(await reserve('ann', { tokens: 1 })).toContain("This user's");
});

test('a notice that is delivered again while its erasure commits does not come back', async () => {
  const notice = { type: 'turn.finished', subscriptions: [newId()], data: { user: 'ann' } };
  const twice = entry('ann', {}, { notice });
  await record(twice);
  await until(
    'the notification to end',
    async () => (await api.get('/v1/notifications?status=cancelled')).data.length,
  );

  // The trigger holds the erasure between its delete and its commit.
  const locker = new Client(toolbus.databaseUrl);
  await locker.connect();
  await locker.query(`
    SELECT pg_advisory_lock(1);
    CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
    CREATE TRIGGER pause AFTER DELETE ON billing.notifications FOR EACH ROW EXECUTE FUNCTION pause()`);
  const blocked = async () =>
    (
      await toolbus.sql(
        `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`,
      )
    ).length;
  const erasing = ask(USER_DATA.billing.eraseUser, { user: 'ann' });
  await until('the erasure to pause', blocked);
  let isRecorded = false;
  const recording = record(twice).then(() => (isRecorded = true));
  await until('the second delivery', async () => isRecorded || (await blocked()) === 2);
  await locker.end();
  await Promise.all([erasing, recording]);
  expect((await api.get('/v1/notifications')).data).toEqual([]);
});
