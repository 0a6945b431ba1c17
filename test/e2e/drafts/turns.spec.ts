import { gate } from '#testing';
import { calling, offered, useToolbus } from '../agents/stage';
import { withKey } from '../calls/call-fixtures';

const stage = useToolbus();
const promptOf = ({ messages }) => messages[0].content;

/** Version 1 serves, and version 2 is a draft. The model answers with its prompt, unless `script` gives more. */
async function withDraft(fields: object = {}, script: (request: any) => any = () => undefined) {
  const t = await stage();
  await t.agent({ prompt: 'Serving' }, async (request) => (await script(request)) ?? promptOf(request));
  const saveDraft = (more: object) =>
    t.api.put('/v1/agents/agent?draft=true', { model: 'fake', prompt: 'Draft', ...more });
  await saveDraft(fields);
  return { ...t, saveDraft };
}

test('a conversation keeps to its version in later turns, queued turns and forks, whatever is published', async () => {
  const held = gate();
  const t = await withDraft({}, ({ messages }) =>
    messages.at(-1).content === 'Wait' ? held.wait() : undefined,
  );
  const first = await t.turn({ agent_version: 2 });
  expect([first.output, (await t.turn()).output]).toEqual(['Draft', 'Serving']);
  await t.api.put('/v1/agents/agent', { model: 'fake', prompt: 'Newer' });
  expect([(await t.next(first)).output, (await t.turn()).output]).toEqual(['Draft', 'Newer']);

  await t.next(first, { input: 'Wait', wait: false });
  await held.reached;
  const queued = await t.next(first, { wait: false });
  expect(queued.status).toBe('queued');
  held.open();
  expect((await t.finished(queued)).output).toBe('Draft');

  const fork = await t.api.post(`/v1/conversations/${first.conversation_id}/fork`);
  expect(fork.agent_version).toBe(2);
  expect((await t.next({ conversation_id: fork.id })).output).toBe('Draft');
});

test('a conversation opens on a draft with its greeting, and a key without define or a browser can go on with it', async () => {
  const t = await withDraft({ greeting: 'Hello from the draft' });
  const opened = await t.api.post('/v1/conversations', { agent: 'agent', agent_version: 2 });
  expect(opened).toMatchObject({ agent_version: 2, greeting: 'Hello from the draft' });
  const browser = t.toolbus.client((await t.api.post(`/v1/conversations/${opened.id}/tokens`)).token);
  for (const client of [await withKey(t, {}), browser])
    expect((await client.post('/v1/turns', { conversation_id: opened.id, input: 'Hi' })).output).toBe(
      'Draft',
    );
  expect(await t.api.post('/v1/conversations', { agent: 'agent' })).not.toHaveProperty('agent_version');
});

test("a turn on a draft searches the draft's tools, and has real effects", async () => {
  const t = await withDraft({}, (request) =>
    offered(request).includes('refund') && request.messages.at(-1).role === 'user'
      ? calling('refund')
      : undefined,
  );
  const bank = await t.tool('refund', { description: 'Refund an order' });
  const { version } = await t.saveDraft({ tools: [{ match: 'ref*', search: true }] });
  await t.saveDraft({ prompt: 'A later draft' });
  const turn = await t.turn({ agent_version: version, input: 'Refund my order' });
  expect(turn.calls).toMatchObject([{ tool: 'refund', status: 'succeeded', agent: 'agent', model: 'fake' }]);
  expect(bank.requests).toHaveLength(1);
});

test('a hand-off goes to the serving version, also on the way back, and an earlier fork keeps the draft', async () => {
  const t = await withDraft({ handoffs: ['other'] }, ({ messages }) => {
    const [, agent] = /^To (\w+)/.exec(messages.at(-1).content) ?? [];
    return agent && calling(`handoff_to_${agent}`);
  });
  await t.api.put('/v1/agents/other', { model: 'fake', prompt: 'Other', handoffs: ['agent'] });
  await t.api.put('/v1/agents/other?draft=true', { model: 'fake', prompt: "The other's draft" });
  const first = await t.turn({ agent_version: 2 });
  const path = `/v1/conversations/${first.conversation_id}`;

  expect((await t.next(first, { input: 'To other' })).output).toBe('Other');
  expect(await t.api.get(path)).not.toHaveProperty('agent_version');
  expect((await t.next(first, { input: 'To agent' })).output).toBe('Serving');
  const fork = await t.api.post(`${path}/fork`, { after_turn: first.id });
  expect((await t.next({ conversation_id: fork.id })).output).toBe('Draft');
});

test('an agent that has only a draft can be tried by its version, and no other way', async () => {
  const t = await withDraft();
  await t.api.put('/v1/agents/new?draft=true', { model: 'fake', prompt: 'New' });
  const first = await t.turn({ agent: 'new', agent_version: 1 });
  expect([first.output, (await t.next(first)).output]).toEqual(['New', 'New']);
  expect((await t.api.send('POST', '/v1/turns', { agent: 'new', input: 'Hi' })).status).toBe(404);
});

test('a version cannot be chosen without define, nor with a conversation or a bare model', async () => {
  const t = await withDraft();
  const { conversation_id } = await t.turn();
  const runner = await withKey(t, {});
  const browser = t.toolbus.client((await t.api.post(`/v1/conversations/${conversation_id}/tokens`)).token);
  for (const [client, path, body, status, cause] of [
    [runner, '/v1/turns', { agent: 'agent' }, 403, '"define"'],
    [runner, '/v1/conversations', { agent: 'agent' }, 403, '"define"'],
    [browser, '/v1/turns', {}, 403, 'cannot set agent_version'],
    [t.api, '/v1/turns', { conversation_id }, 400, 'conversation_id'],
    [t.api, '/v1/conversations', { model: 'fake' }, 400, 'bare model'],
    [t.api, '/v1/turns', { agent: 'agent', agent_version: 9 }, 404, 'version 9'],
  ] as const) {
    const reply = await client.send('POST', path, { agent_version: 2, ...body });
    expect([reply.status, reply.body.detail]).toEqual([status, expect.stringContaining(cause)]);
  }
});

test('a namesake does not take the place of a deleted version', async () => {
  const t = await withDraft();
  const { conversation_id } = await t.turn({ agent_version: 2 });
  const next = async () => (await t.api.send('POST', '/v1/turns', { conversation_id, input: 'Hi' })).body;
  await t.api.delete('/v1/agents/agent');
  expect(await next()).toMatchObject({ status: 404, detail: expect.stringContaining('version 2') });
  await t.api.put('/v1/agents/agent', { model: 'fake', prompt: 'Namesake' });
  await t.saveDraft({ prompt: "The namesake's draft" });
  expect(await next()).toMatchObject({
    status: 404,
    detail: expect.stringContaining('deleted and made again'),
  });
});
