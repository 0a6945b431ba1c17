import { verifyWebhook } from '#sdk';
import {
  type EndpointAnswer,
  type FakeEndpoint,
  fakeEndpoint,
  gate,
  startToolbus,
  type TestToolbus,
  until,
} from '#testing';
import { recordUsage } from './ledger';

let toolbus: TestToolbus;
const endpoints: FakeEndpoint[] = [];

beforeAll(async () => (toolbus = await startToolbus({ env: { TOOLBUS_RETENTION_DAYS: '30' } })));
afterAll(() => Promise.all([toolbus.stop(), ...endpoints.map((each) => each.stop())]));

async function endpoint(answer?: EndpointAnswer) {
  endpoints.push(await fakeEndpoint(answer));
  return endpoints.at(-1);
}

async function subscribe(tenant, events, answer?: EndpointAnswer) {
  const hook = await endpoint(answer);
  return { ...hook, ...(await tenant.post('/v1/subscriptions', { url: hook.url, events })) };
}

async function talkingTenant(options = {}) {
  const tenant = await toolbus.tenant(options);
  await tenant.put('/v1/models/m', {
    provider: 'scripted',
    model: 's',
    options: { replies: [{ text: 'Private.' }] },
  });
  await tenant.put('/v1/agents/desk', { model: 'm' });
  const all = async (query = '') => (await tenant.get(`/v1/notifications?${query}`)).data;
  const newest = (holds) => until('a notification', async () => (await all()).find(holds));
  return { ...tenant, all, newest, talk: () => tenant.post('/v1/turns', { agent: 'desk', input: 'Hi' }) };
}

const hurry = (id) => toolbus.sql('UPDATE billing.notifications SET due_at = now() WHERE id = $1', [id]);
const tried = (count) => (each) => each.attempts[count - 1]?.outcome;

test('a finished turn or run is sent signed, without its text, to those who asked for it', async () => {
  const tenant = await talkingTenant();
  const turns = await subscribe(tenant, ['turn.finished']);
  const runs = await subscribe(tenant, ['workflow_run.finished']);
  await tenant.put('/v1/workflows/flow', { nodes: [{ id: 'a', agent: 'desk', prompt: 'Hi' }] });
  const run = await tenant.post('/v1/workflow-runs', { workflow: 'flow' });
  expect((await runs.received())[0].body.data).toMatchObject({
    run_id: run.id,
    workflow: 'flow',
    status: 'completed',
  });

  const turn = await tenant.talk();
  const [{ headers, text }] = await turns.received();
  expect(verifyWebhook({ secret: turns.secret, headers, body: text })).toEqual({
    type: 'turn.finished',
    timestamp: turn.finished_at,
    tenant_id: tenant.id,
    data: {
      turn_id: turn.id,
      conversation_id: turn.conversation_id,
      agent: 'desk',
      status: 'completed',
      stop_reason: 'answer',
      error_code: null,
      usage: turn.usage,
      trace_id: turn.trace_id,
    },
  });
  expect(() => verifyWebhook({ secret: runs.secret, headers, body: text })).toThrow();
  const page = await tenant.get('/v1/notifications?limit=1');
  const rest = await tenant.get(`/v1/notifications?cursor=${page.next_cursor}`);
  expect([page.data[0].id, rest.data.length]).toEqual([headers['webhook-id'], 1]);

  const tables = await toolbus.sql(`SELECT schema_to_xml('registry', false, false, '')::text AS all`);
  expect(tables[0].all).toContain(turns.id);
  expect(tables[0].all + (await tenant.send('GET', '/v1/subscriptions')).text).not.toContain(
    turns.secret.slice(6),
  );
});

test('an approval request and an unknown call are sent without their values, and the call counts once', async () => {
  const tenant = await toolbus.tenant();
  const hook = await subscribe(tenant, ['call.awaiting_approval', 'call.unknown']);
  const bank = await endpoint({ drop: true });
  await tenant.put('/v1/tools/pay', {
    parameters: { account: { param_type: 'string' } },
    inputs: { account: { default: 'hidden-77', visible: false } },
    approval: true,
    target: { type: 'webhook', url: bank.url },
  });
  const call = await tenant.post('/v1/calls', { tool: 'pay' });
  await tenant.post(`/v1/calls/${call.id}/approve`);
  const bodies = (await hook.received(2))
    .map(({ body }) => body)
    .sort((a, b) => a.type.localeCompare(b.type));
  expect(bodies).toMatchObject([
    {
      type: 'call.awaiting_approval',
      data: { call_id: call.id, tool: 'pay', approval_expires_at: call.approval_expires_at },
    },
    { type: 'call.unknown', data: { call_id: call.id, error_code: 'connection_lost' } },
  ]);
  expect(JSON.stringify(bodies)).not.toContain('hidden-77');
  await until('the usage', async () => (await tenant.get('/v1/usage')).tool_calls);
  expect(await toolbus.sql('SELECT id FROM billing.ledger WHERE tenant_id = $1', [tenant.id])).toEqual([
    { id: call.id },
  ]);
});

test('a tenant without a subscription writes no notice, and its work carries no billing context', async () => {
  await toolbus.sql(`
    CREATE TABLE public.written (entry text);
    CREATE RULE spy AS ON DELETE TO orchestrator.usage_outbox DO ALSO INSERT INTO public.written VALUES (OLD.entry)`);
  const tenant = await talkingTenant();
  await tenant.delete(`/v1/subscriptions/${(await subscribe(tenant, ['turn.finished'])).id}`);
  await tenant.talk();
  const written = () => toolbus.sql(`SELECT entry FROM public.written WHERE entry LIKE '%${tenant.id}%'`);
  await until('the relay', async () => (await written()).length);
  expect((await written()).map(({ entry }) => JSON.parse(entry).amounts.model_calls)).toEqual([1]);
  const [{ state }] = await toolbus.sql('SELECT state FROM orchestrator.conversations WHERE tenant_id = $1', [
    tenant.id,
  ]);
  expect(state).not.toContain('"billing"');
  await toolbus.sql('DROP TABLE public.written CASCADE');
});

test('failures are retried under one id, a redirect is one, and in the end it can be resent', async () => {
  const tenant = await talkingTenant();
  const replies = [
    { status: 429, headers: { 'retry-after': '7200' } },
    { status: 302, headers: { location: '/' } },
    { drop: true },
  ];
  const hook = await subscribe(tenant, ['turn.finished'], ({ index }) => replies[index] ?? {});
  await tenant.talk();
  const { id, next_attempt_at } = await tenant.newest(tried(1));
  expect(Date.parse(next_attempt_at) - Date.now()).toBeGreaterThan(7_000_000);
  await hurry(id);
  await tenant.newest(tried(2));
  await toolbus.sql('UPDATE billing.notifications SET failures = 11, due_at = now() WHERE id = $1', [id]);
  expect((await tenant.newest(tried(3))).status).toBe('failed');
  await tenant.post(`/v1/notifications/${id}/resend`);
  expect(await tenant.newest(tried(4))).toMatchObject({
    status: 'delivered',
    attempts: [
      { http_status: 429 },
      { http_status: 302 },
      { outcome: 'unknown' },
      { number: 4, outcome: 'succeeded' },
    ],
  });
  expect(hook.requests.map(({ headers, text }) => headers['webhook-id'] + text)).toEqual(
    Array(4).fill(id + hook.requests[0].text),
  );
});

test('410 disables a subscription and cancels what waits, until it is enabled again', async () => {
  const tenant = await talkingTenant();
  const replies = [{ status: 503, headers: { 'retry-after': '600' } }, { status: 410 }];
  const hook = await subscribe(tenant, ['turn.finished'], ({ index }) => replies[index] ?? {});
  await tenant.talk();
  const waiting = await tenant.newest(tried(1));
  await tenant.talk();
  await tenant.newest(({ status }) => status === 'failed');
  const path = `/v1/subscriptions/${hook.id}`;
  expect(await tenant.get(path)).toMatchObject({ enabled: false, gone_at: expect.any(String) });
  await hurry(waiting.id);
  await tenant.newest(({ status }) => status === 'cancelled');
  expect((await tenant.send('POST', `/v1/notifications/${waiting.id}/resend`)).status).toBe(409);
  expect(await tenant.patch(path, { enabled: true })).not.toHaveProperty('gone_at');
  const turn = await tenant.talk();
  expect((await hook.received(3))[2].body.data.turn_id).toBe(turn.id);
});

test('a subscriber that hangs holds up no other', async () => {
  const tenant = await talkingTenant();
  const hanging = gate();
  const slow = await subscribe(tenant, ['turn.finished'], () => hanging.wait().then(() => ({})));
  const quick = await subscribe(tenant, ['turn.finished']);
  await Promise.all(Array.from({ length: 20 }, tenant.talk));
  await Promise.all([quick.received(20), slow.received(16)]);
  expect(slow.requests.filter(({ aborted }) => !aborted)).toHaveLength(16);
  hanging.open();
  await slow.received(20);
});

test('80% and 100% of a limit are each sent once, even after retention, and again for a new limit', async () => {
  const tenant = await talkingTenant({ limits: { tool_calls_per_month: 10, spend_micros_per_month: 1000 } });
  const hook = await subscribe(tenant, ['limit.approaching', 'limit.reached']);
  await recordUsage(toolbus, tenant.id, [{ tool_calls: 8, tool_cost_micros: 799 }]);
  const { id } = await tenant.newest(({ status }) => status === 'delivered');
  await toolbus.sql(
    `UPDATE billing.notifications SET finished_at = now() - interval '31 days' WHERE id = $1`,
    [id],
  );
  await until('its expiry', async () => (await tenant.all()).length === 0);
  await recordUsage(toolbus, tenant.id, [{ tool_calls: 2 }]);
  await hook.received(2);
  await toolbus.operator.patch(`/v1/tenants/${tenant.id}`, { limits: { tool_calls_per_month: 12 } });
  expect((await hook.received(3)).map(({ body }) => body)).toMatchObject([
    { type: 'limit.approaching', data: { limit: 'tool_calls_per_month', percent: 80, allowed: 10, used: 8 } },
    { type: 'limit.reached', data: { percent: 100, allowed: 10, used: 10 } },
    { type: 'limit.approaching', data: { allowed: 12 } },
  ]);
});

test('a token limit is reached when it refuses work, just short of 100%', async () => {
  const tenant = await talkingTenant({ limits: { tokens_per_month: 1000 } });
  const hook = await subscribe(tenant, ['limit.reached']);
  await recordUsage(toolbus, tenant.id, [{ input_tokens: 999 }]);
  expect((await tenant.talk()).error.code).toBe('budget_exceeded');
  expect((await hook.received())[0].body.data).toMatchObject({ limit: 'tokens_per_month', used: 999 });
});

test('a faulty subscription, or an eleventh, is refused', async () => {
  const tenant = await toolbus.tenant();
  const valid = { url: (await endpoint()).url, events: ['turn.finished'] };
  const create = (fields) => tenant.send('POST', '/v1/subscriptions', { ...valid, ...fields });
  for (const url of ['file:///a', 'hook', valid.url.replace('//', '//a:b@'), `${valid.url}/{secrets.A}`]) {
    expect((await create({ url })).body.errors[0].field).toBe('url');
  }
  for (const events of [[], ['turn.started']]) expect((await create({ events })).status).toBe(400);
  const replies = await Promise.all(Array.from({ length: 11 }, () => create({})));
  expect(replies.map(({ status }) => status).sort()).toEqual([...Array(10).fill(201), 409]);
});
