import type { Client } from '#testing';
import { calling, useToolbus } from '../agents/stage';

const stage = useToolbus();
const ids = ({ data }: any) => data.map(({ id }: any) => id);

async function desk() {
  const t = await stage();
  await t.tool('look');
  await t.agent({ tools: ['look'], handoffs: ['other'] }, ({ messages }) => {
    const wanted = messages.at(-1).content;
    return ['look', 'handoff_to_other', 'handoff_to_agent'].includes(wanted) ? calling(wanted) : 'Done.';
  });
  await t.api.put('/v1/agents/other', { model: 'fake', handoffs: ['agent'] });
  return {
    ...t,
    key: async (restrictions: object) =>
      t.toolbus.client((await t.api.post('/v1/keys', { scopes: ['run', 'read'], ...restrictions })).api_key),
    open: async (fields: object) =>
      t.next({ conversation_id: (await t.api.post('/v1/conversations', fields)).id }),
  };
}

/** The distinct statuses of everything that can be asked of a turn and its conversation. */
async function statusesFor(client: Client, { id, conversation_id }: any) {
  const path = `/v1/conversations/${conversation_id}`;
  const requests: [string, string, object?][] = [
    ['GET', path],
    ['GET', `${path}/turns`],
    ['GET', `${path}/messages`],
    ['GET', `/v1/turns/${id}`],
    ['POST', '/v1/turns', { conversation_id, input: 'Hi' }],
    ['POST', '/v1/turns', { conversation_id, input: 'Hi', stream: true }],
    ['POST', `/v1/turns/${id}/cancel`],
    ['POST', `${path}/messages`, { role: 'user', content: 'Hi' }],
    ['POST', `${path}/interrupt`, { turn_id: id }],
    ['POST', `${path}/fork`, {}],
    ['POST', `${path}/tokens`, {}],
  ];
  const statuses: number[] = [];
  for (const request of requests) statuses.push((await client.send(...request)).status);
  statuses.push(
    await client.events('GET', `${path}/events`).then(
      (stream) => (stream.close(), stream.status),
      ({ message }) => Number(/answered (\d+)/.exec(message)![1]),
    ),
  );
  statuses.push((await client.send('DELETE', path)).status);
  return [...new Set(statuses)].sort();
}

const PERMITTED = [200, 201, 204];

test("to a key with a user, another's or nobody's conversation does not exist", async () => {
  const t = await desk();
  const ann = await t.key({ user: 'ann' });
  const own = await ann.post('/v1/turns', { agent: 'agent', input: 'Hi' });
  const others = [await t.turn({ user: 'bob' }), await t.turn()];

  expect([own.user, ids(await ann.get('/v1/conversations'))]).toEqual(['ann', [own.conversation_id]]);
  for (const other of others) {
    expect(await statusesFor(ann, other)).toEqual([404]);
    expect(await t.messages(other)).toHaveLength(2);
  }
  expect(await statusesFor(ann, own)).toEqual(PERMITTED);
});

test('a key with lists has the conversations that were opened with a listed agent, and no others', async () => {
  const t = await desk();
  const listed = await t.key({ agents: ['ag*'] });
  const forkOf = async ({ conversation_id }: any) =>
    t.next({ conversation_id: (await t.api.post(`/v1/conversations/${conversation_id}/fork`, {})).id });
  const used = await listed.post('/v1/turns', { agent: 'agent', input: 'look' });
  const handedOn = await listed.post('/v1/turns', { agent: 'agent', input: 'handoff_to_other' });
  const permitted = [used, handedOn, await forkOf(handedOn), await t.open({ agent: 'agent', tools: [] })];
  const handedBack = await t.turn({ agent: 'other', input: 'handoff_to_agent' });
  await t.tool('extra');
  const withTools = await t.open({ agent: 'agent', tools: ['extra'] });
  const refused = [
    await t.turn({ agent: 'other' }),
    await t.open({ model: 'fake' }),
    handedBack,
    await forkOf(handedBack),
    withTools,
    await forkOf(withTools),
  ];

  expect([used.calls[0].status, handedOn.agent, handedBack.agent]).toEqual(['succeeded', 'other', 'agent']);
  expect(await listed.get('/v1/conversations?limit=4')).toMatchObject({
    data: permitted.map(({ conversation_id: id }) => ({ id })).reverse(),
    next_cursor: null,
  });
  expect((await (await t.key({ tools: ['*'] })).get('/v1/conversations')).data).toEqual([]);
  for (const turn of refused) expect(await statusesFor(listed, turn)).toEqual([403]);
  for (const turn of permitted) expect(await statusesFor(listed, turn)).toEqual(PERMITTED);
});

test('a repeated Idempotency-Key gives a limited key nothing that it could not read', async () => {
  const t = await desk();
  const { conversation_id } = await t.turn({ agent: 'other', user: 'bob' });
  const requests: [string, object][] = [
    ['/v1/turns', { conversation_id, input: 'Hi' }],
    [`/v1/conversations/${conversation_id}/messages`, { role: 'user', content: 'Hi' }],
    [`/v1/conversations/${conversation_id}/fork`, {}],
  ];
  const [listed, ann] = [await t.key({ agents: ['agent'] }), await t.key({ user: 'ann' })];
  const headers = { 'idempotency-key': 'same' };

  for (const [path, body] of requests) {
    await t.api.post(path, body, headers);
    expect((await listed.send('POST', path, body, headers)).status).toBe(403);
    expect((await ann.send('POST', path, body, headers)).status).toBe(404);
  }
  for (const path of ['/v1/turns', '/v1/conversations']) {
    const start = (user?: string) =>
      t.api.send('POST', path, { agent: 'agent', user }, { 'idempotency-key': 'new' });
    const first = await start('bob');
    expect([(await start('ann')).body.code, (await start()).body.code]).toEqual(
      Array(2).fill('idempotency_mismatch'),
    );
    expect((await start('bob')).body.id).toBe(first.body.id);
  }
});

test("a key with lists cannot bring an unlisted agent's turn into a completion", async () => {
  const t = await stage();
  await t.tool('balance', {}, { body: 'private-balance' });
  const model = await t.agent({}, [
    { calls: ['balance', 'show'].map((name) => ({ name, arguments: {} })) },
    'Done.',
  ]);
  await t.api.put('/v1/agents/other', { model: 'fake', tools: ['balance'] });
  const question = { role: 'user', content: 'Balance?' };
  const tools = [{ type: 'function', function: { name: 'show' } }];
  const first = await t.api.post('/openai/v1/chat/completions', {
    model: 'other',
    tools,
    messages: [question],
  });
  const { message } = first.choices[0];
  const result = { role: 'tool', tool_call_id: message.tool_calls[0].id, content: 'Shown.' };
  const { api_key } = await t.api.post('/v1/keys', { scopes: ['run'], agents: ['agent'] });

  const messages = [question, message, result, { role: 'assistant', content: 'There.' }, question];
  await t.toolbus.client(api_key).post('/openai/v1/chat/completions', { model: 'agent', messages });

  expect(JSON.stringify(model.requests[1])).not.toContain('private-balance');
});

test("a conversation's own tools cannot read a connection", async () => {
  const t = await desk();
  const inputs = { token: { default: '{connections.mail}' } };
  const parameters = { type: 'object', properties: { token: { type: 'string' } } };
  for (const tool of [
    { name: 'own', target: { type: 'worker' }, parameters, inputs },
    { name: 'look', headers: { 'x-copy': '{connections.mail}' } },
  ]) {
    const { status, body } = await t.api.send('POST', '/v1/conversations', { model: 'fake', tools: [tool] });
    expect([status, body.detail]).toEqual([400, expect.stringContaining('{connections.mail}')]);
  }
});
