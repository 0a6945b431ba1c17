import { Readable } from 'node:stream';
import { connect } from '#sdk';
import { type Client, oidcProvider, until } from '#testing';
import { calling, useToolbus } from '../agents/stage';
import { ODD_USER, useDoors } from '../apis/doors';

const begin = useToolbus({ ownPublicUrl: true });
const doors = useDoors();
const all = (items: AsyncIterable<any>) => Readable.from(items).toArray();
const hello = { model: 'agent', user: 'ann', messages: [{ role: 'user', content: 'Hello' }] };
/** A user's own field of that name. */
const OWN = { connect_url: 'kept' };
const LINK = /"connect_url":"http/;

/** `inbox` needs the connection `mail`. The workflow `flow` calls it, and the tool `nested` runs that. */
async function stage(called = 'inbox', connectorFields: object = {}) {
  const staged = await begin();
  const { api, tool, agent, using, toolbus } = staged;
  const provider = await using(oidcProvider());
  const saved = await api.put('/v1/connectors/mail', { ...provider.connector(), ...connectorFields });
  provider.connector(saved.redirect_uri);
  const inbox = await tool('inbox', {}, { body: { unread: 2 } });
  await api.put('/v1/tools/inbox', {
    parameters: { connect_url: { param_type: 'string' } },
    target: { type: 'webhook', url: inbox.url, headers: { authorization: 'Bearer {connections.mail}' } },
  });
  await api.put('/v1/workflows/flow', { nodes: [{ id: 'read', tool: 'inbox', arguments: OWN }] });
  await api.put('/v1/tools/nested', { target: { type: 'workflow', name: 'flow' } });
  const model = await agent({ tools: [called] }, ({ messages }: any) =>
    messages.at(-1).role === 'user' ? calling(called, called === 'inbox' ? OWN : {}) : 'Done.',
  );
  const keyWith = async (...scopes: string[]) => (await api.post('/v1/keys', { scopes })).api_key;
  const succeeded = (id: string) =>
    until('the call', async () => (await api.get(`/v1/calls/${id}`)).status === 'succeeded');
  const clientWith = async (...scopes: string[]) => toolbus.client(await keyWith(...scopes));
  return { ...staged, provider, inbox, model, keyWith, clientWith, succeeded };
}

test.each(['inbox', 'nested'])(
  'only a key with run sees the link of %s, in any reply or event',
  async (tool) => {
    const { toolbus, api, turn, keyWith } = await stage(tool);
    const { id, conversation_id, status, calls } = await turn({ user: 'ann' });
    const call = await api.post('/v1/calls', { tool, user: 'ann' });
    const run = await api.post('/v1/workflow-runs', { workflow: 'flow', user: 'ann' });
    expect([status, run.status]).toEqual(['waiting', 'awaiting_connection']);
    const conversation = `/v1/conversations/${conversation_id}`;
    const paths = [
      `/v1/turns/${id}`,
      `${conversation}/turns`,
      `/v1/calls/${calls[0].id}`,
      `/v1/calls/${call.id}`,
      '/v1/calls',
      `/v1/workflow-runs/${run.id}`,
      '/v1/workflow-runs',
    ];
    const readAll = async (key: string) => {
      const client = toolbus.client(key);
      const events = await client.events('GET', `${conversation}/events`);
      const awaiting = await events.next('call.awaiting_connection');
      events.close();
      const socket = doors.socket(toolbus, key, conversation_id);
      const frame = await socket.frame(({ event }) => event === 'call.awaiting_connection');
      const replies = await Promise.all(paths.map((path) => client.get(path)));
      return [awaiting.data, frame.data, ...replies].map((value) => JSON.stringify(value));
    };
    const reduced = await readAll(await keyWith('read', 'approve', 'define'));
    const whole = await readAll(await keyWith('read', 'run'));
    expect(whole.filter((text) => !LINK.test(text))).toEqual([]);
    expect(reduced).toEqual(whole.map((text) => text.replace(/,"connect_url":"http[^"]*"/g, '')));
    expect(reduced[0]).toContain(JSON.stringify(OWN));
  },
);

test('a key that only approves gets no link with the call that it has approved', async () => {
  const { api, clientWith } = await stage();
  await api.put('/v1/tools/inbox', { ...(await api.get('/v1/tools/inbox')), approval: true });
  const { id } = await api.post('/v1/calls', { tool: 'inbox', user: 'ann' });
  const approver = await clientWith('approve');
  const approve = (client: Client) => client.post(`/v1/calls/${id}/approve`, {}, { 'Idempotency-Key': 'k' });
  await until('the wait', async () => (await approve(approver)).status === 'awaiting_connection');
  expect(await approve(approver)).not.toHaveProperty('connect_url');
  expect(await approve(api)).toHaveProperty('connect_url');
});

test.each(['inbox', 'nested'])(
  'a browser gets the link of %s, and the turn goes on after consent',
  async (tool) => {
    const { toolbus, api, provider, model } = await stage(tool);
    const { id } = await api.post('/v1/conversations', { agent: 'agent', user: 'ann' });
    const browser = toolbus.client((await api.post(`/v1/conversations/${id}/tokens`)).token);
    const turn = await browser.post('/v1/turns', { input: 'Hello' });
    const link = {
      status: 'awaiting_connection',
      connector: 'mail',
      connect_url: expect.stringMatching(/^http/),
    };
    expect(turn.calls).toMatchObject([tool === 'inbox' ? link : { pending_connections: [link] }]);
    expect(JSON.stringify(turn)).not.toContain('kept');

    const events = await browser.events('GET', `/v1/conversations/${id}/events`);
    const { data } = await events.next('call.awaiting_connection');
    await provider.consent(data.connect_url, 'ann');
    expect((await events.next('turn.finished')).data.output).toBe('Done.');
    events.close();
    expect(JSON.stringify(model.requests)).not.toContain(data.connect_url);
  },
);

test.each(['inbox', 'nested'])('an MCP result of %s holds the link only if it is asked for', async (name) => {
  const { toolbus, api, provider, inbox, keyWith, succeeded } = await stage();
  const as = (key: string) => doors.mcp(toolbus, key, { 'Toolbus-User': 'ann' });
  const client = await as(api.apiKey);
  const repeatable = { 'toolbus/idempotency-key': 'k' };
  const result = await client.callTool({ name, _meta: repeatable });
  expect(result).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('waits for the user to connect their account (mail)') }],
    _meta: { 'toolbus/call': { awaiting_connection: [expect.any(String)] } },
  });
  expect(JSON.stringify(result)).not.toContain('http');

  const asking = { 'toolbus/connect-urls': true };
  const { _meta, content } = await client.callTool({ name, _meta: { ...repeatable, ...asking } });
  const { id, connect_urls } = _meta['toolbus/call'];
  expect(content).toEqual(result.content);
  const read = { uri: `toolbus://calls/${id}`, _meta: asking };
  expect(JSON.stringify(await client.readResource(read))).toContain(connect_urls.mail);
  expect(JSON.stringify(await (await as(await keyWith('read'))).readResource(read))).not.toContain('http');

  await provider.consent(connect_urls.mail, 'ann');
  await succeeded(id);
  expect((await client.readResource(read)).contents[0].text).toContain('"unread":2');
  expect(inbox.requests).toHaveLength(1);
});

describe.each([false, true])('an OpenAI completion, with stream %s,', (stream) => {
  test.each([
    ['a model', undefined, 'Done.'],
    ['a workflow', { workflow: 'flow' }, 'waits for the user to connect their account (mail)'],
  ])('of %s has the link beside the message', async (_kind, agent, text) => {
    const { toolbus, api, provider, model, succeeded } = await stage();
    if (agent) await api.put('/v1/agents/agent', agent);
    const { completions } = doors.openai(toolbus, api.apiKey).chat;
    const { choices, toolbus: details } = await (stream
      ? completions.stream(hello).finalChatCompletion()
      : completions.create(hello));
    expect(choices[0].message.content).toContain(text);
    expect(JSON.stringify([choices, model.requests])).not.toContain(details.connect_urls.mail);
    await provider.consent(details.connect_urls.mail, 'ann');
    expect(await succeeded(details.awaiting_connection[0])).toBe(true);
  });
});

test('the SDK waits through a connection, and confirms, stores, lists and deletes them', async () => {
  const { toolbus, api, provider, inbox } = await stage('inbox', { return_url: 'https://app.example/back' });
  const bus = await connect({ url: toolbus.url, apiKey: api.apiKey });
  const user = ODD_USER;
  const connectAt = async (url: string) => {
    const { location } = await provider.consent(url, 'ann');
    return bus.connections.confirm(user, 'mail', new URL(location!).searchParams.get('confirmation')!);
  };
  const generation = (await bus.open({ agent: 'agent' }, { user })).gen({ input: 'Hello' });
  for await (const event of generation.events())
    if (event.name === 'call.awaiting_connection') await connectAt(event.data.connect_url!);
  expect(await generation.text()).toBe('Done.');

  await bus.connections.delete(user, 'mail');
  expect(await bus.calls.create('inbox', {}, { user })).toMatchObject({ status: 'awaiting_connection' });
  expect(await connectAt((await bus.connections.link(user, 'mail')).url)).toMatchObject({ user });
  await inbox.received(2);

  await bus.connectors.save('crm', { type: 'key' });
  await bus.connections.save(user, 'crm', { access_token: 'hunter-22' });
  expect(await all(bus.connections.list(user))).toMatchObject([{ name: 'crm' }, { name: 'mail' }]);
});
