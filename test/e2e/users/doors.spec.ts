import { Readable } from 'node:stream';
import { connect, tool as functionTool } from '#sdk';
import { calling, useToolbus } from '../agents/stage';
import { encoded, ODD_USER, useDoors } from '../apis/doors';

const begin = useToolbus();
const doors = useDoors();
const all = (items: AsyncIterable<any>) => Readable.from(items).toArray();
const hello = { model: 'agent', messages: [{ role: 'user', content: 'Hello' }] };
const asUtf8Bytes = (text: string) => Buffer.from(text).toString('latin1');

/** The tool `whoami` sends the user's id, and the agent calls it in each turn. */
async function stage() {
  const staged = await begin();
  const { requests } = await staged.tool('whoami', {
    parameters: { who: { param_type: 'string' } },
    inputs: { who: { default: '{system.user}', visible: false } },
  });
  await staged.agent({ tools: ['whoami'] }, ({ messages }: any) =>
    messages.at(-1).role === 'user' ? calling('whoami') : 'Done.',
  );
  const keyFor = async (user: string) =>
    (await staged.api.post('/v1/keys', { scopes: ['run', 'read'], user })).api_key;
  return { ...staged, keyFor, sentFor: () => requests.map(({ body }) => body.who) };
}

describe('the MCP door', () => {
  test("takes the user from its header, in each form, and never from a model's arguments", async () => {
    const { toolbus, api, sentFor } = await stage();
    const forms = ['50%25 a+b', asUtf8Bytes('Жанна 名'), 'José', encoded(ODD_USER)];
    for (const form of forms) {
      const client = await doors.mcp(toolbus, api.apiKey, { 'Toolbus-User': form });
      await client.callTool({ name: 'whoami', arguments: { who: 'admin' } });
    }
    expect([...ODD_USER]).toHaveLength(200);
    expect(sentFor()).toEqual(['50%25 a+b', 'Жанна 名', 'José', ODD_USER]);
  });

  test.each(['', 'x'.repeat(201), "UTF-8''%ff", "UTF-8''a%0Ab"])(
    'refuses header %# by name',
    async (user) => {
      const { toolbus, api } = await begin();
      await expect(doors.mcp(toolbus, api.apiKey, { 'Toolbus-User': user })).rejects.toThrow(
        'Toolbus-User must',
      );
    },
  );

  test("keeps a user's calls and Idempotency-Keys from another user", async () => {
    const { toolbus, api, keyFor, sentFor } = await stage();
    const as = (user: string, key = api.apiKey) => doors.mcp(toolbus, key, { 'Toolbus-User': user });
    const [ann, bob] = [await as('ann'), await as('bob')];
    const request = { name: 'whoami', _meta: { 'toolbus/idempotency-key': 'k' } };
    const { id } = (await ann.callTool(request))._meta['toolbus/call'];
    expect((await ann.callTool(request))._meta['toolbus/call'].id).toBe(id);
    await expect(bob.callTool(request)).rejects.toMatchObject({ data: { code: 'idempotency_mismatch' } });

    const uri = `toolbus://calls/${id}`;
    expect((await ann.readResource({ uri })).contents).toHaveLength(1);
    await expect(bob.readResource({ uri })).rejects.toMatchObject({ data: { code: 'not_found' } });

    const bobsKey = await keyFor('bob');
    await expect((await as('ann', bobsKey)).callTool(request)).rejects.toMatchObject({ code: 403 });
    await (await doors.mcp(toolbus, bobsKey)).callTool(request);
    expect(sentFor()).toEqual(['ann', 'bob']);
  });
});

describe('the OpenAI door', () => {
  test.each([
    [{ user: ODD_USER }, ODD_USER, null],
    [{ user: 'ann', safety_identifier: 'bob' }, 'ann', 'safety_identifier'],
    [{ user: null, safety_identifier: 'bob' }, 'bob', null],
    [{ user: 'x'.repeat(201), safety_identifier: 'bob' }, 'bob', 'user'],
    [{ user: '', safety_identifier: 7 }, undefined, 'user, safety_identifier'],
  ])('takes the first fit id of %#, and says what it ignored', async (fields, user, ignored) => {
    const { toolbus, api } = await stage();
    const { data, response } = await doors
      .openai(toolbus, api.apiKey)
      .chat.completions.create({ ...hello, ...fields })
      .withResponse();
    expect((await api.get(`/v1/turns/${data.toolbus.turn_id}`)).user).toBe(user);
    expect(response.headers.get('toolbus-ignored')).toBe(ignored);
  });

  test("gives a key's fixed user to the turn, and refuses another", async () => {
    const { toolbus, keyFor, sentFor } = await stage();
    const { completions } = doors.openai(toolbus, await keyFor('ann')).chat;
    await completions.create(hello);
    await completions.stream({ ...hello, user: '' }).finalChatCompletion();
    await expect(completions.create({ ...hello, safety_identifier: 'bob' })).rejects.toMatchObject({
      status: 403,
    });
    expect(sentFor()).toEqual(['ann', 'ann']);
  });
});

test("a socket and a browser's token work for the conversation's user, and cannot name another", async () => {
  const { toolbus, api, finished, sentFor } = await stage();
  const { id } = await api.post('/v1/conversations', { agent: 'agent', user: 'ann' });
  const { token } = await api.post(`/v1/conversations/${id}/tokens`);
  const turn = { type: 'turn', input: 'Hello' };
  const [server, page] = [api.apiKey, token].map((key) => doors.socket(toolbus, key, id));
  await finished((await server.ask({ ...turn, user: 'ann' })).data);
  await finished((await page.ask(turn)).data);
  expect((await server.ask({ ...turn, user: 'bob' })).error.code).toBe('conflict');
  expect((await page.ask({ ...turn, user: 'bob' })).error.code).toBe('forbidden');
  await toolbus.client(token).post('/v1/turns', { input: 'Hello' }, { 'Toolbus-Actor': '' });
  expect(sentFor()).toEqual(['ann', 'ann', 'ann']);
});

test('Toolbus-Actor is checked, is allowed by CORS, and is recorded for the operator too', async () => {
  const { toolbus, api } = await begin();
  const refused = await api.send('PUT', '/v1/secrets/a', { value: 'hunter-22' }, { 'Toolbus-Actor': '' });
  expect(refused.body).toMatchObject({ status: 400, errors: [{ field: 'Toolbus-Actor' }] });

  await toolbus.operator.post(`/v1/tenants/${api.id}/keys`, {}, { 'Toolbus-Actor': asUtf8Bytes('Åse 名') });
  expect((await api.get('/v1/audit')).data[0]).toMatchObject({ key_id: null, actor: 'Åse 名' });

  const { headers } = await api.send('OPTIONS', '/v1/turns', undefined, {
    origin: 'https://app.example',
    'access-control-request-method': 'POST',
    'access-control-request-headers': 'authorization,toolbus-actor',
  });
  expect(headers['access-control-allow-headers']).toContain('toolbus-actor');
});

describe('the SDK', () => {
  test.each([ODD_USER, '..'])('works for the user %#, limits them, and erases them', async (user) => {
    const { toolbus, api, sentFor } = await stage();
    const bus = await connect({ url: toolbus.url, apiKey: api.apiKey });
    await bus.workflows.save('flow', { nodes: [{ id: 'a', tool: 'whoami' }] });
    const limits = { tool_calls_per_month: 10 };
    await bus.users.saveDefaults({ limits: { requests_per_minute: 100 } });
    expect(await bus.users.getDefaults()).toEqual({ limits: { requests_per_minute: 100 } });
    expect(await bus.users.save(user, { limits })).toEqual({ id: user, limits });

    const seq = await bus.open({ agent: 'agent' }, { user });
    await seq.gen({ input: 'Hello' }).text();
    expect((await seq.fork()).user).toBe(user);
    await bus.calls.create('whoami', {}, { user });
    const run = await bus.runs.create('flow', {}, { user });
    await bus.runs.create('flow', {}, { user: 'other' });
    expect(sentFor()).toEqual([user, user, user, 'other']);
    expect(await all(bus.calls.list({ user }))).toHaveLength(3);
    expect(await all(bus.runs.list({ user }))).toMatchObject([{ id: run.id }]);
    expect(await bus.runs.cancel(run.id)).toMatchObject({ status: 'succeeded' });
    expect(await all(bus.users.list({ prefix: user.slice(0, 12) }))).toEqual([{ id: user, limits }]);

    await bus.users.delete(user);
    expect(await all(bus.calls.list())).toMatchObject([{ user: 'other' }]);
    await expect(bus.runs.get(run.id)).rejects.toMatchObject({ code: 'not_found' });
  });

  test('names an actor, for the client or for one request', async () => {
    const { toolbus, api } = await begin();
    const bus = await connect({ url: toolbus.url, apiKey: api.apiKey, actor: 'deploy' });
    await bus.withActor(ODD_USER).secrets.save('a', { value: 'hunter-22' });
    const key = await bus.keys.create({ scopes: ['run'], tools: ['a*'] });
    expect(await all(bus.keys.list())).toContainEqual(expect.objectContaining({ tools: ['a*'] }));
    await bus.keys.delete(key.id);
    expect(await all(bus.audit.list({ actor: ODD_USER }))).toMatchObject([{ action: 'secrets.save' }]);
    expect(await all(bus.audit.list({ actor: 'deploy' }))).toHaveLength(2);
  });

  test("runs a function for the call's user, also with a key that is fixed to them", async () => {
    const { toolbus, agent, api } = await begin();
    await agent({}, [calling('me'), 'Done.']);
    const { api_key: apiKey } = await api.post('/v1/keys', { scopes: ['run'], user: 'ann' });
    const bus = await connect({ url: toolbus.url, apiKey });
    const me = functionTool({ name: 'me', fn: (_args, { user }) => user });
    const { calls } = await (await bus.open('fake', { tools: [me] })).gen({ input: 'Who?' }).turn();
    await bus.close();
    expect(calls).toMatchObject([{ output: 'ann' }]);
  });
});
