// The less usual ways in which a user leaves something behind, or holds an erasure open.
import { fakeEndpoint, oidcProvider, until } from '#testing';
import { calling, object, string, useToolbus } from '../agents/stage';
import { columnsWith, newMark, untilErased, untilOutboxesAreEmpty, userPath } from './erasure-marks';

const stage = useToolbus({ ownPublicUrl: true });
const HOUR_MS = 3_600_000;
const parameters = object({ text: string });

test('calls that would wait an hour for a callback, a worker or a retry do not hold the erasure', async () => {
  const t = await stage();
  const { api, toolbus } = t;
  const user = newMark();
  await api.put('/v1/user-defaults', { limits: { tool_calls_per_month: 100 } });
  const jobs = await t.using(fakeEndpoint());
  await api.put('/v1/tools/job', { parameters, target: { type: 'webhook', url: jobs.url, callback: {} } });
  await api.put('/v1/tools/work', { parameters, target: { type: 'worker' }, timeout_ms: HOUR_MS });
  const busy = await t.tool('busy', { parameters }, { status: 429, headers: { 'retry-after': '3000' } });
  const tools = ['job', 'work', 'busy'];
  await t.agent({ tools }, ({ messages }) => calling(messages.at(-1).content, { text: user }));
  for (const tool of tools) {
    await api.put(`/v1/workflows/${tool}`, {
      nodes: [{ id: 'a', tool, arguments: { text: '{system.user}' } }],
    });
    await api.put(`/v1/tools/nested_${tool}`, { target: { type: 'workflow', name: tool } });
    await api.post('/v1/calls', { user, tool, arguments: { text: user }, wait: false });
    await api.post('/v1/calls', { user, tool: `nested_${tool}`, wait: false });
    await t.turn({ user, input: tool, wait: false });
  }
  await Promise.all([jobs.received(3), busy.received()]);
  await until('every call', async () => (await api.get(`/v1/calls?user=${user}`)).data.length === 12);

  await api.delete(userPath(user));
  await untilErased(t, user);
  expect(await columnsWith(toolbus, user)).toEqual([]);
  expect(await toolbus.sql('SELECT FROM billing.reservations WHERE tenant_id = $1', [api.id])).toEqual([]);
});

test('drafts, nested agents, deleted conversations, links and unconfirmed consents go too', async () => {
  const t = await stage();
  const { api, toolbus } = t;
  const user = newMark();
  const { api_key } = await api.post('/v1/keys', { user });
  const asUser = toolbus.client(api_key);
  await t.tool('echo', { parameters }, { body: user });
  await t.agent({ tools: ['echo'] }, ({ messages }) =>
    messages.at(-1).role === 'user' ? calling('echo', { text: user }) : user,
  );
  await api.put('/v1/workflows/ask', { nodes: [{ id: 'a', agent: 'agent', prompt: '{system.user}' }] });
  await asUser.post('/v1/workflow-runs', { workflow: 'ask' });
  await asUser.post('/v1/workflows/ask/nodes/a/test', {});
  await api.send('POST', '/v1/tool-drafts', { model: 'fake', description: 'A tool' });
  await asUser.send('POST', '/v1/tool-drafts', { model: 'fake', description: user });
  const { conversation_id } = await t.turn({ user });
  const fork = await asUser.post(`/v1/conversations/${conversation_id}/fork`, {});
  await api.delete(`/v1/conversations/${conversation_id}`);
  const { token } = await asUser.post(`/v1/conversations/${fork.id}/tokens`, {});
  await toolbus.client(token).post('/v1/turns', { conversation_id: fork.id, input: user });

  const provider = await t.using(oidcProvider());
  const connector = { ...provider.connector(), return_url: 'https://shop.example/back' };
  provider.connector((await api.put('/v1/connectors/mail', connector)).redirect_uri);
  const { url } = await api.post(`${userPath(user)}/connections/mail/link`, {});
  const confirmation = new URL((await provider.consent(url, 'ann')).location!).searchParams.get(
    'confirmation',
  );
  await api.put('/v1/connectors/notes', provider.connector());
  const source = { name: 'notes', url: provider.issuer, api_key: '{connections.notes}', user };
  expect((await api.send('POST', '/v1/imports/mcp', source)).status).toBe(409);

  await api.delete(userPath(user));
  await untilErased(t, user);
  expect(await columnsWith(toolbus, user)).toEqual([]);
  expect(await toolbus.sql('SELECT FROM registry.consents WHERE tenant_id = $1', [api.id])).toEqual([]);
  const confirmed = await api.send('POST', `${userPath(user)}/connections/mail/confirm`, { confirmation });
  expect(confirmed.status).toBe(404);
});

test("repeating an erased user's requests has no effect, and brings nothing of them back", async () => {
  const t = await stage();
  const { api, toolbus } = t;
  const user = newMark();
  const pay = await t.tool('pay', { parameters });
  await t.agent({ tools: ['pay'] }, ({ messages }) =>
    messages.at(-1).role === 'user' ? calling('pay', { text: user }) : 'Paid.',
  );
  await api.put('/v1/agents/opener', { model: 'fake', on_start: ['pay'], greeting: 'Hello.' });
  await api.put('/v1/workflows/flow', { nodes: [{ id: 'a', tool: 'pay' }] });
  const { id: conversation_id } = await api.post('/v1/conversations', { agent: 'agent', user });
  const requests: [string, object][] = [
    ['/v1/calls', { user, tool: 'pay' }],
    ['/v1/turns', { user, agent: 'agent', input: user }],
    ['/v1/turns', { conversation_id, input: user }],
    ['/v1/conversations', { user, agent: 'opener' }],
    ['/v1/workflow-runs', { user, workflow: 'flow' }],
    ['/openai/v1/chat/completions', { user, model: 'agent', messages: [{ role: 'user', content: user }] }],
    [`/v1/conversations/${conversation_id}/fork`, {}],
  ];
  async function sendAll() {
    const statuses: number[] = [];
    for (const [index, [path, body]] of requests.entries())
      statuses.push((await api.send('POST', path, body, { 'idempotency-key': `key ${index}` })).status);
    return statuses;
  }
  expect((await sendAll()).filter((status) => status >= 300)).toEqual([]);
  await pay.received(6);
  await api.delete(userPath(user));
  await untilErased(t, user);

  expect(await sendAll()).toEqual([409, 409, 404, 409, 409, 409, 404]);
  await untilOutboxesAreEmpty(toolbus);
  expect([pay.requests.length, await columnsWith(toolbus, user)]).toEqual([6, []]);
});

test("an erasure leaves the receipt of a save that only mentions the user's id", async () => {
  const { api } = await stage();
  const save = (output: object, headers = {}) =>
    api.put('/v1/tools/whoami', { mode: 'mock', mock: { output } }, headers);
  const first = () => save({ user: 'ann' }, { 'if-none-match': '*', 'idempotency-key': 'first' });
  const saved = await first();
  await api.delete(userPath('ann'));
  expect(await first()).toEqual(saved);
});
