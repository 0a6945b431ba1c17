import { gate, until } from '#testing';
import { calling, contents, object, offered, string, useToolbus } from './stage';

const stage = useToolbus({ env: { TOOLBUS_RETENTION_DAYS: '30', TOOLBUS_SWEEP_MS: '150' } });
const pathOf = (turn: any) => `/v1/conversations/${turn.conversation_id}`;

test('a conversation can run a bare model with tools of its own', async () => {
  const t = await stage();
  await t.tool('a');
  const model = await t.agent({ prompt: 'Unused' }, [calling('a'), 'Done.']);
  const conversation = await t.api.post('/v1/conversations', { model: 'fake', tools: ['a'] });
  const turn = await t.next({ conversation_id: conversation.id });
  expect([conversation.agent, conversation.model, turn.output]).toEqual([null, 'fake', 'Done.']);
  expect([offered(model.requests[0]), contents(model.requests[0].messages)]).toEqual([
    ['a'],
    ['user: Go on'],
  ]);
});

test('a scripted model needs no options', async () => {
  const t = await stage();
  await t.api.put('/v1/models/demo', { provider: 'scripted', model: 'demo' });
  const { id } = await t.api.post('/v1/conversations', { model: 'demo' });
  expect((await t.next({ conversation_id: id })).output).toBe('This is a scripted reply.');
});

test('a message can be appended just as it was read', async () => {
  const t = await stage();
  await t.agent({}, ['Hi.']);
  const [, answer] = await t.messages(await t.turn());
  const { id } = await t.api.post('/v1/conversations', { agent: 'agent' });
  const appended = await t.api.post(`/v1/conversations/${id}/messages`, answer);
  expect(appended).toEqual({ role: 'assistant', content: 'Hi.', created_at: expect.any(String) });
});

test('a message is appended once for its key, and during a turn waits for its end', async () => {
  const t = await stage();
  const hold = gate();
  await t.agent({}, [{ text: 'First.', hold }]);
  const turn = await t.turn({ wait: false });
  const append = (content: string) =>
    t.api.send(
      'POST',
      `${pathOf(turn)}/messages`,
      { role: 'system', content },
      { 'idempotency-key': 'note' },
    );
  const replies = await Promise.all([append('Be kind'), append('Be kind'), append('Be kind')]);
  expect([...replies, await append('Other')].map(({ status }) => status)).toEqual([201, 201, 201, 422]);
  hold.open();
  await t.finished(turn);
  expect(contents(await t.messages(turn))).toEqual(['user: Hello', 'assistant: First.', 'system: Be kind']);
});

test('a fork takes the history, state and variables as they were after a turn', async () => {
  const t = await stage();
  const states = [{ name: 'a', edges: [{ to: 'b' }] }, { name: 'b' }];
  await t.agent({ states, starting_state: 'a' }, ['One.', calling('transition_to_b'), 'Two.']);
  const first = await t.turn({ variables: { n: 1 } });
  await t.next(first, { variables: { n: 2 } });

  const early = await t.api.post(`${pathOf(first)}/fork`, { after_turn: first.id });
  const late = await t.api.post(`${pathOf(first)}/fork`);

  expect(early).toMatchObject({ state: 'a', variables: { n: 1 }, forked_from: first.conversation_id });
  expect(late).toMatchObject({ state: 'b', variables: { n: 2 } });
  expect(contents(await t.messages({ conversation_id: early.id }))).toEqual([
    'user: Hello',
    'assistant: One.',
  ]);
  expect(await t.messages({ conversation_id: late.id })).toEqual(await t.messages(first));
  expect(
    (await t.api.send('POST', `/v1/conversations/${early.id}/fork`, { after_turn: first.id })).status,
  ).toBe(400);
});

test('conversations, turns and messages come in pages', async () => {
  const t = await stage();
  await t.agent({}, () => 'Hi.');
  const turns = [await t.turn(), await t.turn(), await t.turn()];
  const later = [await t.next(turns[0]), await t.next(turns[0])];
  const pages = async (path: string, cursor = ''): Promise<any[][]> => {
    const { data, next_cursor } = await t.api.get(`${path}?limit=2${cursor}`);
    return [data, ...(next_cursor ? await pages(path, `&cursor=${next_cursor}`) : [])];
  };
  const ids = async (path: string) => (await pages(path)).map((page) => page.map(({ id }) => id));

  const [a, b, c] = turns.map((turn) => turn.conversation_id);
  expect(await ids('/v1/conversations')).toEqual([[c, b], [a]]);
  expect(await ids(`${pathOf(turns[0])}/turns`)).toEqual([[turns[0].id, later[0].id], [later[1].id]]);
  expect((await pages(`${pathOf(turns[0])}/messages`)).map((page) => page.length)).toEqual([2, 2, 2]);
  expect((await t.api.get('/v1/conversations?agent=other')).data).toEqual([]);
});

test('variables past the limit are refused, and nothing is changed', async () => {
  const t = await stage();
  await t.agent({}, ['Hi.']);
  const half = 'x'.repeat(150_000);
  const { conversation_id } = await t.turn({ variables: { a: half } });
  const reply = await t.api.send('POST', '/v1/turns', { conversation_id, variables: { b: half } });
  expect([reply.status, reply.body.code]).toEqual([413, 'too_large']);
  expect(await t.turnsOf({ conversation_id })).toHaveLength(1);
});

describe('erasing', () => {
  /** Looks in every table of the two services. */
  async function isStored({ toolbus }: any, text: string) {
    const tables = await toolbus.sql(
      `SELECT schemaname || '.' || tablename AS name FROM pg_tables WHERE schemaname IN ('orchestrator', 'executor')`,
    );
    const found = await Promise.all(
      tables.map(({ name }: any) =>
        toolbus.sql(`SELECT FROM ${name} row WHERE strpos(row::text, $1) > 0`, [text]),
      ),
    );
    return found.flat().length > 0;
  }

  test("deleting leaves none of a call's repairs, which quote the model", async () => {
    const t = await stage();
    await t.tool('hire', { parameters: object({ bike_size: string }, ['bike_size']) });
    await t.agent({ tools: ['hire'] }, [calling('hire', { BikeSize: 'M' }), 'Done.'], { repair: true });
    const turn = await t.turn();
    expect(turn.calls[0].repairs).toEqual([{ path: 'bike_size', message: 'It was named "BikeSize".' }]);
    expect(await isStored(t, 'BikeSize')).toBe(true);

    await t.api.delete(pathOf(turn));
    await until('the repairs to be erased', async () => !(await isStored(t, 'BikeSize')));
  });

  test('deleting cancels the work and leaves none of its contents, also of a call that was in flight', async () => {
    const t = await stage();
    const slow = gate();
    await t.tool('hire', {}, () => slow.wait().then(() => ({ body: 'private-9' })));
    const refund = await t.tool('refund', { approval: true });
    const calls = ['hire', 'refund'].map((name) => ({ name, arguments: { note: 'private-9' } }));
    await t.agent({ tools: ['hire', 'refund'] }, [{ calls }]);
    const turn = await t.turn({ wait: false, input: 'private-9', variables: { note: 'private-9' } });
    await slow.reached;
    expect(await isStored(t, 'private-9')).toBe(true);

    await t.api.delete(pathOf(turn));
    slow.open();

    for (const path of [pathOf(turn), `${pathOf(turn)}/messages`, `/v1/turns/${turn.id}`]) {
      expect((await t.api.send('GET', path)).status).toBe(404);
    }
    await until('the erasure', async () => !(await isStored(t, 'private-9')));
    expect([refund.requests, (await t.api.get('/v1/conversations')).data]).toEqual([[], []]);
    await t.usage((usage) => usage.tool_calls === 1 && usage.model_calls === 1);
  });

  test('retention removes idle conversations, and keeps one with open work', async () => {
    const t = await stage();
    await t.tool('refund', { approval: true });
    await t.agent({ tools: ['refund'] }, ['old-answer-3', calling('refund'), 'Recent.']);
    const [idle, waiting, recent] = [await t.turn(), await t.turn(), await t.turn()];
    await t.toolbus.sql(
      `UPDATE orchestrator.conversations SET updated_at = now() - interval '31 days' WHERE id = ANY ($1)`,
      [[idle.conversation_id, waiting.conversation_id]],
    );

    await until('the expiry', async () => !(await isStored(t, 'old-answer-3')));

    const { data } = await t.api.get('/v1/conversations');
    expect(data.map(({ id }: any) => id)).toEqual([recent.conversation_id, waiting.conversation_id]);
    expect((await t.api.send('POST', '/v1/turns', { conversation_id: idle.conversation_id })).status).toBe(
      404,
    );
  });
});
