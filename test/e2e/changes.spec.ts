import { once } from 'node:events';
import WebSocket from 'ws';
import { fakeModel, gate, startToolbus, type TestTenant, type TestToolbus, until } from '#testing';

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
