import { fakeEndpoint, gate, until } from '#testing';
import { calling, contents, object, string, useToolbus } from '../agents/stage';

const stage = useToolbus();
const pathOf = (turn: any) => `/v1/conversations/${turn.conversation_id}`;
const ids = ({ data }: any) => data.map(({ id }: any) => id);
const forUser = {
  parameters: object({ who: string }),
  inputs: { who: { default: '{system.user}', visible: false } },
};

describe("a conversation's user", () => {
  test('is shown, and lists by it find only theirs, page by page', async () => {
    const t = await stage();
    await t.agent({}, () => 'Hi.');
    const user = `ann/ö %_'"`;
    const first = await t.turn({ user });
    const others = [await t.turn({ user: 'ann' }), await t.turn()];
    const second = await t.api.post('/v1/conversations', { agent: 'agent', user });

    const list = `/v1/conversations?user=${encodeURIComponent(user)}&limit=1`;
    const page = await t.api.get(list);
    const next = await t.api.get(`${list}&cursor=${page.next_cursor}`);
    expect([ids(page), ids(next), next.next_cursor]).toEqual([[second.id], [first.conversation_id], null]);
    expect([first.user, second.user, (await t.api.get(`/v1/turns/${first.id}`)).user]).toEqual([
      user,
      user,
      user,
    ]);
    expect(await t.api.get(pathOf(others[1]))).not.toHaveProperty('user');
  });

  test('never changes', async () => {
    const t = await stage();
    await t.agent({}, () => 'Hi.');
    const [anns, nobodys] = [await t.turn({ user: 'ann' }), await t.turn()];
    const refusalOf = async ({ conversation_id }: any) => {
      const { status, body } = await t.api.send('POST', '/v1/turns', { conversation_id, user: 'bob' });
      return [status, body.detail];
    };

    expect(await refusalOf(anns)).toEqual([409, expect.stringContaining('belongs to another user')]);
    expect(await refusalOf(nobodys)).toEqual([409, expect.stringContaining('opened without a user')]);
    await t.next(anns);
    await t.next(anns, { user: 'ann' });
    expect((await t.turnsOf(anns)).map(({ user }: any) => user)).toEqual(['ann', 'ann', 'ann']);
  });

  test('is read by the prompt, the greeting, speech and a template', async () => {
    const t = await stage();
    await t.tool('look', {
      speech: { during: { text: 'One moment, {system.user}.' } },
      result: { type: 'template', template: 'Found for {system.user}.' },
    });
    const fields = { prompt: 'You help {system.user}.', greeting: 'Hello, {system.user}.', tools: ['look'] };
    const model = await t.agent(fields, [calling('look')]);
    const { id, greeting } = await t.api.post('/v1/conversations', { agent: 'agent', user: 'ann' });
    const stream = await t.api.events('POST', '/v1/turns', {
      conversation_id: id,
      input: 'Hi',
      stream: true,
    });

    expect([greeting, (await stream.next('speech')).data.text]).toEqual(['Hello, ann.', 'One moment, ann.']);
    expect((await stream.next('turn.finished')).data.output).toBe('Found for ann.');
    expect(contents(model.requests[0].messages)[0]).toBe('system: You help ann.');
  });

  test("goes to on_start, a hand-off, a background call's follow-up, a fork and a browser's turn", async () => {
    const t = await stage();
    const slow = gate();
    const note = await t.tool('note', forUser);
    await t.tool('report', { ...forUser, background: true }, () => slow.wait().then(() => ({})));
    const script = [calling('handoff_to_other'), calling('report'), 'Started.'];
    await t.agent({ on_start: ['note'], handoffs: ['other'] }, [
      ...script,
      ...[1, 2, 3].flatMap(() => [calling('note'), 'Noted.']),
    ]);
    await t.api.put('/v1/agents/other', { model: 'fake', tools: ['note', 'report'] });

    const turn = await t.turn({ user: 'ann' });
    slow.open();
    const followUp = await t.nthTurn(turn, 2);
    const fork = await t.api.post(`${pathOf(turn)}/fork`, {});
    const inFork = await t.next({ conversation_id: fork.id });
    const { token } = await t.api.post(`${pathOf(turn)}/tokens`, {});
    await t.toolbus.client(token).post('/v1/turns', { input: 'Again' });

    expect([followUp.user, fork.user, inFork.user]).toEqual(['ann', 'ann', 'ann']);
    expect(note.requests.map(({ body }) => body.who)).toEqual(['ann', 'ann', 'ann', 'ann']);
    expect((await t.api.get('/v1/calls?user=ann')).data).toHaveLength(5);
  });

  test('cannot be set through variables, a transition, a captured output or an argument', async () => {
    const t = await stage();
    const outputs = { variables: { user: 'who', system: 'system' } };
    const note = await t.tool(
      'note',
      { ...forUser, outputs },
      { body: { who: 'bob', system: { user: 'bob' } } },
    );
    const states = [{ name: 'a', edges: [{ to: 'b', parameters: object({ user: string }) }] }, { name: 'b' }];
    await t.agent({ tools: ['note'], states, starting_state: 'a' }, [
      calling('transition_to_b', { user: 'bob' }),
      calling('note', { who: 'bob' }),
      calling('note'),
      'Done.',
    ]);

    const turn = await t.turn({ user: 'ann', variables: { 'system.user': 'bob' } });

    expect((await t.api.get(pathOf(turn))).variables).toMatchObject({ user: 'bob', system: { user: 'bob' } });
    expect([turn.user, note.requests.map(({ body }) => body.who)]).toEqual(['ann', ['ann', 'ann']]);
  });

  test('is in its usage and its notifications', async () => {
    const t = await stage();
    const hook = await t.using(fakeEndpoint());
    await t.api.post('/v1/subscriptions', { url: hook.url, events: ['turn.finished'] });
    await t.agent({}, () => 'Hi.');
    await t.next(await t.turn({ user: 'ann' }));
    await t.turn();

    await t.usage((usage) => usage.model_calls === 3);
    expect((await t.api.get('/v1/usage?user=ann')).model_calls).toBe(2);
    const users = (await hook.received(3)).map(({ body }) => body.data.user);
    expect(users.sort()).toEqual(['ann', 'ann', undefined]);
  });
});

describe('continuing tool_calls at the OpenAI-compatible API', () => {
  async function exchangeBegunBy(firstUser: string | undefined) {
    const t = await stage();
    await t.tool('balance', {}, { body: 'first-balance' });
    const model = await t.agent({ tools: ['balance'] }, (_, index) =>
      index === 0 ? { calls: ['balance', 'show'].map((name) => ({ name, arguments: {} })) } : 'Done.',
    );
    const tools = [{ type: 'function', function: { name: 'show', parameters: object({}) } }];
    const send = (user: string | undefined, messages: object[], api: Pick<typeof t.api, 'send'> = t.api) =>
      api.send('POST', '/openai/v1/chat/completions', { model: 'agent', user, tools, messages });
    const question = { role: 'user', content: 'Balance?' };
    const { message } = (await send(firstUser, [question])).body.choices[0];
    const answered = [
      question,
      message,
      { role: 'tool', tool_call_id: message.tool_calls[0].id, content: 'Shown.' },
    ];
    const later = [...answered, { role: 'assistant', content: 'Done.' }, question];
    const sawBalance = () => JSON.stringify(model.requests.at(-1)).includes('first-balance');
    const conversationsOf = async (user: string) => (await t.api.get(`/v1/conversations?user=${user}`)).data;
    return { t, send, answered, later, sawBalance, conversationsOf };
  }

  test("never goes on from another user's turn", async () => {
    const { send, answered, later, sawBalance, conversationsOf } = await exchangeBegunBy('ann');

    const { status, body } = await send('bob', answered);
    expect([status, body.error.message]).toEqual([409, expect.stringContaining('another user')]);
    for (const user of ['bob', undefined])
      expect([(await send(user, later)).status, sawBalance()]).toEqual([200, false]);
    for (const messages of [answered, later])
      expect([(await send('ann', messages)).status, sawBalance()]).toEqual([200, true]);
    expect(await conversationsOf('ann')).toHaveLength(3);
  });

  test("is for the first request's user where it names none", async () => {
    const { send, answered, sawBalance, conversationsOf } = await exchangeBegunBy('ann');

    expect([(await send(undefined, answered)).status, sawBalance()]).toEqual([200, true]);
    expect(await conversationsOf('ann')).toHaveLength(2);
  });

  test('may name a user where the first request had none, but not with a key that is fixed to one', async () => {
    const { t, send, answered, sawBalance } = await exchangeBegunBy(undefined);
    const { api_key } = await t.api.post('/v1/keys', { user: 'ann' });

    expect((await send('ann', answered, t.toolbus.client(api_key))).status).toBe(409);
    expect([(await send('ann', answered)).status, sawBalance()]).toEqual([200, true]);
  });
});

describe("a user's limits", () => {
  test("count each turn once, also a browser's and a repeated one", async () => {
    const t = await stage();
    await t.agent({}, () => 'Hi.');
    await t.api.put('/v1/users/ann', { limits: { requests_per_minute: 4 } });
    const { id } = await t.api.post('/v1/conversations', { agent: 'agent', user: 'ann' });
    const { token } = await t.api.post(`/v1/conversations/${id}/tokens`, {});
    const inBrowser = () => t.toolbus.client(token).send('POST', '/v1/turns', { input: 'Hi' });
    const keyed = () => t.api.send('POST', '/v1/turns', { conversation_id: id }, { 'idempotency-key': 'k' });
    const fresh = (user: string) => t.api.send('POST', '/v1/turns', { agent: 'agent', input: 'Hi', user });

    const admitted = [await inBrowser(), await keyed(), await keyed(), await fresh('ann')];
    const refused = [await inBrowser(), await keyed(), await fresh('ann')];

    expect([...admitted, await fresh('bob')].map(({ status }) => status)).toEqual([200, 200, 200, 200, 200]);
    expect(refused.map(({ body }) => body.code)).toEqual(Array(3).fill('rate_limited'));
    expect(await t.turnsOf({ conversation_id: id })).toHaveLength(2);
  });

  test('hold for tokens in a conversation that was opened before them, and leave room for a first reply', async () => {
    const t = await stage();
    const usage = { input: 600, output: 400 };
    await t.agent({}, () => ({ text: 'Hi.', usage }), { options: { max_tokens: 4096 } });
    const { id: conversation_id } = await t.api.post('/v1/conversations', { agent: 'agent', user: 'ann' });
    await t.api.put('/v1/users/ann', { limits: { tokens_per_month: 1000 } });

    expect((await t.next({ conversation_id })).status).toBe('completed');
    await t.usage(({ model_calls }) => model_calls === 1);

    const { status, body } = await t.api.send('POST', '/v1/turns', { conversation_id, input: 'More' });
    expect([status, body.code]).toEqual([402, 'budget_exceeded']);
    expect((await t.turn({ user: 'bob' })).status).toBe('completed');
  });

  test('stop a turn midway, before its next request to the model', async () => {
    const t = await stage();
    const slow = gate();
    await t.tool('look', {}, () => slow.wait().then(() => ({})));
    await t.agent({ tools: ['look'] }, [{ ...calling('look'), usage: { input: 990, output: 9 } }]);
    await t.api.put('/v1/user-defaults', { limits: { tokens_per_month: 1000 } });
    const turn = await t.turn({ user: 'ann', wait: false });
    await t.usage(({ model_calls }) => model_calls === 1);
    slow.open();
    expect((await t.finished(turn)).error.code).toBe('budget_exceeded');
  });
});

test('a deletion is audited once, with its key and actor, and without the id of the user', async () => {
  const t = await stage();
  await t.agent({}, ['Hi.']);
  const turn = await t.turn({ user: 'ann-7731' });
  await t.api.delete(pathOf(turn), { 'toolbus-actor': 'support desk' });
  expect((await t.api.send('DELETE', pathOf(turn))).status).toBe(404);

  const entries = await until('the entry', async () => {
    const { data } = await t.api.get('/v1/audit?action=conversations.delete&user=ann-7731');
    return data.length > 0 && data;
  });
  expect(entries).toMatchObject([
    { target: turn.conversation_id, key_id: expect.any(String), actor: 'support desk' },
  ]);
  expect(JSON.stringify(entries)).not.toContain('ann-7731');
});
