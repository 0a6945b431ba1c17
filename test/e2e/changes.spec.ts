import { once } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import WebSocket from 'ws';
import {
  fakeEndpoint,
  fakeModel,
  gate,
  startToolbus,
  type TestTenant,
  type TestToolbus,
  until,
} from '#testing';
import { watchOf } from '../../services/console/src/api/live/watched-paths';

let toolbus: TestToolbus;
let api: TestTenant;
const cleanUps: (() => unknown)[] = [];

beforeAll(async () => {
  toolbus = await startToolbus();
});
afterAll(() => toolbus?.stop());
beforeEach(async () => {
  api = await toolbus.tenant();
});
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

const MOCK = { mode: 'mock', mock: { output: {} } };

async function follow(key: string) {
  const socket = new WebSocket(`${toolbus.url.replace('http', 'ws')}/v1/changes/socket`, [
    'toolbus.v1',
    `bearer.${key}`,
  ]);
  const frames: any[] = [];
  socket.on('message', (bytes) => frames.push(JSON.parse(String(bytes))));
  const closed = once(socket, 'close').then(([code]) => code);
  cleanUps.push(() => socket.terminate());
  await until('the first message', () => frames.length > 0);
  const kinds = () => [...new Set(frames.flatMap(({ data }) => data?.kinds ?? []))];
  const hears = (kind: string) => until(`a hint of ${kind}`, () => kinds().includes(kind));
  return { socket, frames, closed, kinds, hears };
}

test('each kind of change is hinted, without content, and to no other tenant', async () => {
  const stranger = await toolbus.tenant();
  const [own, other] = [await follow(api.apiKey), await follow(stranger.apiKey)];
  await api.put('/v1/tools/look', MOCK);
  await own.hears('definitions');
  await api.post('/v1/calls', { tool: 'look' });
  await own.hears('calls');
  const model = await fakeModel(['Hello.']);
  cleanUps.push(model.stop);
  await api.put('/v1/models/main', model.definition);
  const { id } = await api.post('/v1/conversations', { model: 'main' });
  await api.post('/v1/turns', { conversation_id: id, input: 'Hi' });
  await own.hears('conversations');
  await own.hears('usage');
  await api.put('/v1/workflows/tour', { nodes: [{ id: 'first', tool: 'look' }] });
  await api.post('/v1/workflow-runs', { workflow: 'tour' });
  await own.hears('workflow_runs');
  await api.put('/v1/users/ann', { limits: { tool_calls_per_month: 1 } });
  await own.hears('users');
  await toolbus.operator.patch(`/v1/tenants/${api.id}`, { limits: { tool_calls_per_month: 5 } });
  await own.hears('account');
  await api.delete('/v1/users/ann');
  await own.hears('files');

  const [ready, ...events] = own.frames;
  expect(ready).toEqual({ type: 'ready' });
  for (const event of events)
    expect(event).toEqual({ type: 'event', event: 'changed', data: { kinds: expect.any(Array) } });
  await stranger.put('/v1/tools/fence', MOCK);
  await other.hears('definitions');
  expect(other.kinds()).toEqual(['definitions']);
});

/** Reads as the console does: once, and then only after a hint that it takes to concern the path. */
async function mirror(path: string) {
  const { frames } = await follow(api.apiKey);
  const concerns = ({ data }) => watchOf(path).kinds.some((kind) => data?.kinds?.includes(kind));
  let shown = await api.get(path);
  return (isWanted: (shown: any) => unknown) =>
    until(`a hint that brings ${path} up to date`, async () => {
      if (frames.splice(0).some(concerns)) shown = await api.get(path);
      return isWanted(shown);
    });
}

/** An endpoint that answers once it is let. */
async function heldEndpoint(answer: (body: any) => object) {
  const held = gate();
  const { url, stop } = await fakeEndpoint(({ body }) => held.wait().then(() => answer(body)));
  cleanUps.push(stop);
  return { url, held };
}

describe('what a service changes on its own reaches a page that reads only after hints', () => {
  const newest = (status: string) => (page: any) => page.data[0]?.status === status;

  test('an approval that expires, its delivery, a receiver that is gone, and the ledger', async () => {
    const { url, held } = await heldEndpoint(() => ({ status: 410 }));
    await api.post('/v1/subscriptions', { url, events: ['call.awaiting_approval'] });
    await api.put('/v1/tools/pay', { ...MOCK, approval: { timeout_ms: 700 } });
    const [calls, deliveries, subscriptions] = await Promise.all(
      ['/v1/calls', '/v1/notifications', '/v1/subscriptions'].map(mirror),
    );
    await api.post('/v1/calls', { tool: 'pay', wait: false });
    await calls(newest('rejected'));
    await deliveries(newest('pending'));
    await held.reached;
    held.open();
    await deliveries(({ data }) => data[0].status !== 'pending');
    await subscriptions(({ data }) => data[0].gone_at);
  });

  test("a schedule's run from its start to its end, and its usage", async () => {
    const { url, held } = await heldEndpoint(() => ({ body: {} }));
    await api.put('/v1/tools/ping', { target: { type: 'webhook', url } });
    const [schedules, usage] = await Promise.all(['/v1/schedules', '/v1/usage'].map(mirror));
    const unused = JSON.stringify(await api.get('/v1/usage'));
    await api.put('/v1/schedules/often', { cron: '* * * * * *', tool: 'ping' });
    await schedules(({ data }) => data[0]?.last_run);
    await held.reached;
    await api.put('/v1/schedules/often', { cron: '* * * * * *', tool: 'ping', paused: true });
    const runs = await mirror('/v1/schedules/often/runs');
    held.open();
    await runs(({ data }) => data.some(({ status }) => status === 'succeeded'));
    await usage((shown) => JSON.stringify(shown) !== unused);
  });

  test.each([
    ['a run', '/v1/workflow-runs', { workflow: 'nap' }],
    ["an agent's turn", '/v1/turns', { agent: 'sleeper', input: 'Hi' }],
  ])('a wait that ends in %s', async (_, path, body) => {
    await api.put('/v1/workflows/nap', { nodes: [{ id: 'rest', wait: { ms: 1000 } }] });
    await api.put('/v1/agents/sleeper', { workflow: 'nap' });
    const { id } = await api.post(path, { ...body, wait: false });
    const run = await mirror(`/v1/workflow-runs/${id}`);
    await run(({ status }) => status === 'succeeded');
  });

  test("a trial's conversation, and the end of a suite's run", async () => {
    const held = gate();
    const model = await fakeModel([{ text: 'Hello.', hold: held }]);
    cleanUps.push(model.stop);
    await api.put('/v1/models/main', model.definition);
    await api.put('/v1/agents/desk', { model: 'main' });
    await api.put('/v1/suites/checks', { agent: 'desk', cases: [{ name: 'a', turns: [{ input: 'Hi' }] }] });
    const { id } = await api.post('/v1/suite-runs', { suite: 'checks', wait: false });
    const run = await mirror(`/v1/suite-runs/${id}`);
    await run(({ cases }) => /"conversation_id":"/.test(JSON.stringify(cases)));
    held.open();
    await run(({ finished_at }) => finished_at);
  });

  test('the embedding of tools', async () => {
    const { url, held } = await heldEndpoint(() => ({ body: { data: [{ index: 0, embedding: [1, 0] }] } }));
    await api.put('/v1/tools/look', MOCK);
    await api.put('/v1/models/embedder', { provider: 'openai-compatible', model: 'small', base_url: url });
    const settings = await mirror('/v1/tool-search/settings');
    await api.put('/v1/tool-search/settings', { embedding_model: 'embedder' });
    await settings(({ embeddings }) => embeddings?.pending === 1);
    held.open();
    await settings(({ embeddings }) => embeddings.pending === 0);
  });

  test.each([
    [
      'refreshed',
      { body: { access_token: 'new', token_type: 'Bearer', expires_in: 3600, scope: 'mail' } },
      { scopes: ['mail'] },
    ],
    ['ended', { status: 400, body: { error: 'invalid_grant' } }, { status: 'needs_consent' }],
  ])('a connection that is %s', async (_, reply, expected) => {
    const { url, held } = await heldEndpoint(() => reply);
    const tool = await fakeEndpoint();
    cleanUps.push(tool.stop);
    await api.put('/v1/connectors/mail', {
      type: 'oauth2',
      authorization_url: url,
      token_url: url,
      client_id: 'client',
      client_secret: 'client-secret',
    });
    await api.put('/v1/tools/send', {
      target: { type: 'webhook', url: tool.url, api_key: '{connections.mail}' },
    });
    await api.put('/v1/users/ann/connections/mail', {
      access_token: 'old',
      refresh_token: 'r',
      expires_in: 0,
    });
    await api.post('/v1/calls', { tool: 'send', user: 'ann', wait: false });
    await held.reached;
    const connections = await mirror('/v1/users/ann/connections');
    held.open();
    await connections(({ data }) => isDeepStrictEqual({ ...data[0], ...expected }, data[0]));
  });

  test("a user's erasure, and a key that the operator issues", async () => {
    await api.put('/v1/tools/look', MOCK);
    await api.post('/v1/calls', { tool: 'look', user: 'ann' });
    const calls = await mirror('/v1/calls');
    await api.delete('/v1/users/ann');
    await calls(({ data }) => data.length === 0);
    const keys = await mirror('/v1/keys');
    await toolbus.operator.post(`/v1/tenants/${api.id}/keys`, {});
    await keys(({ data }) => data.length === 2);
  });
});

test('the feed is closed to limited keys, takes no messages, and ends with its key', async () => {
  for (const limits of [{ user: 'ann' }, { tools: ['look'] }, { scopes: ['run'] }]) {
    const { api_key } = await api.post('/v1/keys', { scopes: ['read'], ...limits });
    expect(await (await follow(api_key)).closed).toBe(4403);
  }
  const { id, api_key } = await api.post('/v1/keys', { scopes: ['read', 'run'] });
  const { socket, frames, closed } = await follow(api_key);
  socket.send('{"type": "interrupt"}');
  await until('the refusal', () => frames.some(({ error }) => error?.code === 'invalid_request'));
  await api.delete(`/v1/keys/${id}`);
  expect(await closed).toBe(4401);
});

test('requests of low priority leave a third of the limit to the others', async () => {
  const limited = await toolbus.tenant({ limits: { requests_per_minute: 6 } });
  const statuses: number[] = [];
  for (const priority of [...Array(6).fill('low'), ...Array(3).fill('normal')]) {
    const headers = { authorization: `Bearer ${limited.apiKey}`, 'toolbus-priority': priority };
    statuses.push((await fetch(`${toolbus.url}/v1/account`, { headers })).status);
  }
  expect(statuses).toEqual([200, 200, 200, 200, 429, 429, 200, 200, 429]);
});

test('a conversation shows its queued turns, but not to a browser', async () => {
  const thinking = gate();
  const model = await fakeModel([{ text: 'One', hold: thinking }, 'Two', 'Three']);
  cleanUps.push(model.stop);
  await api.put('/v1/models/main', model.definition);
  const { id } = await api.post('/v1/conversations', { model: 'main' });
  const send = (input: string) => api.post('/v1/turns', { conversation_id: id, input, wait: false });
  const [, short, long] = [await send('First'), await send('Second'), await send('x'.repeat(70_000))];
  const read = (client: Pick<TestTenant, 'get'> = api) => client.get(`/v1/conversations/${id}`);
  expect((await read()).queued_turns).toEqual([
    { id: short.id, message: expect.objectContaining({ role: 'user', content: 'Second' }) },
    { id: long.id, message_omitted: true },
  ]);
  const { token } = await api.post(`/v1/conversations/${id}/tokens`);
  expect(await read(toolbus.client(token))).not.toHaveProperty('queued_turns');
  thinking.open();
  await until('an empty queue', async () => (await read()).queued_turns === undefined);
});

test('open feeds do not hold up a shutdown', async () => {
  await toolbus.stop();
  toolbus = await startToolbus({ processes: true, services: ['gateway', 'registry'] });
  api = await toolbus.tenant();
  const { closed } = await follow(api.apiKey);
  const events = await fetch(`${toolbus.url}/v1/changes`, {
    headers: { authorization: `Bearer ${api.apiKey}` },
  });
  expect(await toolbus.terminate('gateway')).toBe('exit code 0');
  expect(await closed).not.toBe(1006);
  expect(await events.text()).toContain('event: ready');
});
