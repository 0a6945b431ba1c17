import { fakeEndpoint, until } from '#testing';
import { calling, object, string, useToolbus } from '../agents/stage';
import { call, ended, times, withKey } from './call-fixtures';

const stage = useToolbus();
const ANN = { user: 'ann' };
const BOB = { user: 'bob' };
const idsOf = async (api, query = '') => (await api.get(`/v1/calls?${query}`)).data.map(({ id }) => id);

describe("a call's user", () => {
  test('is shown, listed, read by placeholders and kept by a retry and by nested work', async () => {
    const t = await stage();
    const shop = await t.tool(
      'order',
      {
        parameters: object({ buyer: string }),
        inputs: { buyer: { default: '{system.user}', visible: false } },
      },
      ({ index }) => ({ status: index === 0 ? 400 : 200 }),
    );
    await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'order', tool: 'order' }] });
    await t.api.put('/v1/tools/flow', { target: { type: 'workflow', name: 'flow' } });
    const user = 'Ünï %_ "{vars.x}" 😀';

    const failed = await call(t.api, 'order', { buyer: 'somebody else' }, { user });
    const retry = await t.api.post(`/v1/calls/${failed.id}/retry`);
    await call(t.api, 'flow', {}, BOB);
    const nobodys = await call(t.api, 'order');

    expect([failed.user, retry.user]).toEqual([user, user]);
    expect(shop.requests.map(({ body }) => body.buyer)).toEqual([user, user, 'bob']);
    expect(nobodys).not.toHaveProperty('user');
    expect(nobodys.error.code).toBe('missing_variable');
    expect(await idsOf(t.api, `user=${encodeURIComponent(user)}`)).toEqual([retry.id, failed.id]);
    expect(await idsOf(t.api, 'user=bob')).toHaveLength(2);
  });

  test('reaches a worker, and a notification', async () => {
    const t = await stage();
    const subscriber = await t.using(fakeEndpoint());
    await t.api.post('/v1/subscriptions', { url: subscriber.url, events: ['call.awaiting_approval'] });
    await t.api.put('/v1/tools/job', { target: { type: 'worker' }, approval: true });
    const stream = await t.api.events('GET', '/v1/worker/calls?tools=job');
    const { id } = await call(t.api, 'job', {}, ANN);
    await t.api.post(`/v1/calls/${id}/approve`);
    const { data: sent } = await stream.next('call');
    await t.api.post(`/v1/calls/${id}/result`, { token: sent.token });
    stream.close();

    expect(sent.user).toBe('ann');
    expect((await subscriber.received())[0]!.body.data).toMatchObject({ call_id: id, user: 'ann' });
  });

  test("has limits that are exact, and leave other users' alone", async () => {
    const t = await stage();
    const shop = await t.tool('order');
    await t.api.put('/v1/users/ann', { limits: { tool_calls_per_month: 5 } });
    await t.api.put('/v1/users/bob', { limits: { requests_per_minute: 1 } });
    const send = async (fields) =>
      (await t.api.send('POST', '/v1/calls', { tool: 'order', ...fields })).status;

    const statuses = await times(20, () => send(ANN));
    expect(statuses.sort()).toEqual([...Array(5).fill(200), ...Array(15).fill(402)]);
    expect([await send(BOB), await send(BOB), await send({ user: 'cy' })]).toEqual([200, 429, 200]);
    expect(shop.requests).toHaveLength(7);
    await t.usage(({ tool_calls }) => tool_calls === 7);
    expect((await t.api.get('/v1/usage?user=ann')).tool_calls).toBe(5);
  });
});

describe('a key with a user', () => {
  test("finds no call of another user's or of nobody's, whatever it asks", async () => {
    const t = await stage();
    await t.tool('refund', { approval: true });
    const ann = await withKey(t, ANN);
    const own = await call(ann, 'refund');
    const others = [await call(t.api, 'refund', {}, BOB), await call(t.api, 'refund')];

    for (const { id } of others) {
      const replies = await Promise.all([
        ann.send('GET', `/v1/calls/${id}`),
        ...['retry', 'cancel', 'approve', 'reject'].map((verb) =>
          ann.send('POST', `/v1/calls/${id}/${verb}`),
        ),
        ann.send('POST', `/v1/calls/${id}/resolve`, { outcome: 'failed' }),
        ann.send('POST', `/v1/calls/${id}/result`, { token: id }),
      ]);
      expect(replies.map(({ status }) => status)).toEqual(Array(7).fill(404));
    }
    expect(await idsOf(ann)).toEqual([own.id]);
    expect(await idsOf(t.api, 'status=awaiting_approval')).toHaveLength(3);
  });

  test("does not get another user's call by its Idempotency-Key", async () => {
    const t = await stage();
    await t.tool('balance', {}, { body: { balance: 4711 } });
    const send = (api) => api.send('POST', '/v1/calls', { tool: 'balance' }, { 'idempotency-key': 'same' });
    const ann = await withKey(t, ANN);
    const first = await send(ann);

    expect((await send(ann)).body.id).toBe(first.body.id);
    for (const other of [await withKey(t, BOB), t.api])
      expect((await send(other)).text).not.toContain(first.body.id);
  });
});

describe('a key with lists', () => {
  test('acts on the calls of its tools, and of the workflows behind them', async () => {
    const t = await stage();
    await t.tool('pay', { approval: true });
    await t.api.put('/v1/workflows/inner', { nodes: [{ id: 'pay', tool: 'pay' }] });
    await t.api.put('/v1/tools/inner', { target: { type: 'workflow', name: 'inner' } });
    await t.api.put('/v1/workflows/outer', { nodes: [{ id: 'inner', tool: 'inner' }] });
    await t.api.put('/v1/tools/shop_flow', { target: { type: 'workflow', name: 'outer' } });
    await t.tool('shopXflow');
    const shop = await withKey(t, { tools: ['shop_*'] });
    const direct = await call(t.api, 'pay');
    await call(t.api, 'shopXflow');

    const flow = await call(shop, 'shop_flow');
    await shop.post(`/v1/calls/${flow.pending_approvals[0].id}/approve`);
    expect((await ended(shop, flow)).status).toBe('succeeded');
    expect(await idsOf(shop)).toHaveLength(3);
    expect((await shop.send('POST', '/v1/calls', { tool: 'pay' })).status).toBe(403);
    expect((await shop.send('GET', `/v1/calls/${direct.id}`)).status).toBe(403);
    expect((await shop.send('POST', `/v1/calls/${direct.id}/approve`)).status).toBe(403);
  });

  test('acts on the calls of its agents, also after a hand-off', async () => {
    const t = await stage();
    await t.tool('pay', { approval: true });
    await t.agent({}, ({ tools, messages }) =>
      messages.at(-1).content === '{"ok":true}' ? 'Paid' : calling(tools[0].function.name),
    );
    await t.api.put('/v1/agents/billing', { model: 'fake', tools: ['pay'] });
    await t.api.put('/v1/agents/agent', { model: 'fake', handoffs: ['billing'] });
    const [front, stranger] = [
      await withKey(t, { agents: ['agent'] }),
      await withKey(t, { agents: ['other'] }),
    ];

    const turn = await front.post('/v1/turns', { agent: 'agent', input: 'Pay' });
    const [{ id }] = turn.calls;
    expect([await idsOf(front), await idsOf(stranger)]).toEqual([[id], []]);
    expect((await stranger.send('POST', `/v1/calls/${id}/approve`)).status).toBe(403);
    await front.post(`/v1/calls/${id}/approve`);
    expect((await t.finished(turn)).output).toBe('Paid');
  });
});

test('decisions, resolutions and retries name their key, and enter the audit log once and without their text', async () => {
  const t = await stage();
  await t.tool('refund', { approval: true }, { status: 400 });
  const desk = await withKey(t, { name: 'desk' });
  const twice = async (path: string, body?: object) => {
    const headers = { 'toolbus-actor': 'clerk-7', 'idempotency-key': path };
    return (await times(2, () => desk.post(path, body, headers)))[1];
  };
  const [approved, rejected] = await times(2, () => call(t.api, 'refund', {}, ANN));

  await twice(`/v1/calls/${approved.id}/approve`);
  const { decision } = await twice(`/v1/calls/${rejected.id}/reject`, { reason: 'Private words' });
  expect(decision).toEqual({
    approved: false,
    at: expect.any(String),
    key_id: expect.any(String),
    key_name: 'desk',
    actor: 'clerk-7',
    reason: 'Private words',
  });
  expect((await ended(t.api, approved)).decision.approved).toBe(true);
  const retry = await twice(`/v1/calls/${approved.id}/retry`);
  await twice(`/v1/calls/${approved.id}/resolve`, { outcome: 'failed', note: 'Private words' });
  expect(retry.decision).toBeUndefined();

  await until(
    'the outbox to empty',
    async () => !(await t.toolbus.sql('TABLE executor.usage_outbox')).length,
  );
  const { data } = await t.api.get('/v1/audit?actor=clerk-7&user=ann');
  expect(data.map(({ action, target }) => [action, target]).sort()).toEqual([
    ['calls.approve', approved.id],
    ['calls.reject', rejected.id],
    ['calls.resolve', approved.id],
    ['calls.retry', approved.id],
  ]);
  expect(JSON.stringify(data)).not.toContain('Private');
});
