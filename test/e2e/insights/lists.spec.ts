import { gate, until } from '#testing';
import { calling, useToolbus } from '../agents/stage';
import { call, times, withKey } from '../calls/call-fixtures';
import { idsOf, insights, listed, pathOf } from './stage';

const stage = useToolbus();

test('pages turns across conversations, newest first, while more are made', async () => {
  const t = await stage();
  await t.agent({}, () => 'Hi.');
  const turns = await times(12, () => t.turn());
  turns.push(await t.next(turns[0]));

  const first = await t.api.get('/v1/turns?limit=5');
  await t.turn();
  const rest = await listed(t.api, 'turns', { limit: 3, cursor: first.next_cursor });

  const keyOf = ({ created_at, id }: any) => created_at + id;
  expect([...first.data, ...rest]).toEqual(turns.sort((a, b) => (keyOf(a) < keyOf(b) ? 1 : -1)));
  expect(await listed((await stage()).api, 'turns')).toEqual([]);
});

test("follows an open turn's status through a queue, a wait and its end", async () => {
  const t = await stage();
  const [thinking, answering] = [gate(), gate()];
  await t.tool('refund', { approval: true });
  const script = [{ text: 'Hi.', hold: thinking }, calling('refund'), { text: 'Done.', hold: answering }];
  await t.agent({ tools: ['refund'] }, script);
  const having = async (query: object) => idsOf(await listed(t.api, 'turns', { agent: 'agent', ...query }));
  const first = await t.turn({ wait: false });
  const second = await t.next(first, { wait: false });

  expect([await having({ status: 'running' }), await having({ status: 'queued' })]).toEqual([
    [first.id],
    [second.id],
  ]);
  thinking.open();
  await until('the wait', async () => (await having({ status: 'waiting' })).length === 1);
  expect([await having({ ended: true }), await having({ ended: false })]).toEqual([[first.id], [second.id]]);
  const [waiting] = await listed(t.api, 'turns', { status: 'waiting' });
  await t.api.post(`/v1/calls/${waiting.calls[0].id}/approve`, {});
  await answering.reached;
  expect([await having({ status: 'running' }), await having({ status: 'waiting' })]).toEqual([
    [second.id],
    [],
  ]);
  await t.api.post(`/v1/turns/${second.id}/cancel`, {});
  await t.finished(second);
  answering.open();

  expect([await having({ status: 'cancelled' }), await having({ ended: false })]).toEqual([[second.id], []]);
  expect((await insights(t.api)).totals).toMatchObject({
    turns: { outcomes: { completed: 1, cancelled: 1 } },
    model_calls: { outcomes: { succeeded: 2, cancelled: 1 } },
  });
});

test('shows a restricted key only its own turns, also after a hand-off', async () => {
  const t = await stage();
  await t.agent({}, (request) =>
    request.tools ? { calls: [{ name: request.tools[0].function.name }] } : 'Hi.',
  );
  await t.api.put('/v1/agents/front', { model: 'fake', handoffs: ['agent'] });
  const anns = await t.turn({ user: 'ann' });
  const bobs = await t.turn({ user: 'bob', agent: 'front' });
  const seenBy = async (key: object, query = {}) =>
    idsOf(await listed(await withKey(t, key), 'turns', query));

  expect(idsOf(await listed(t.api, 'turns', { agent: 'agent' }))).toEqual([bobs.id, anns.id]);
  expect(idsOf(await listed(t.api, 'turns', { user: 'bob' }))).toEqual([bobs.id]);
  expect(await seenBy({ user: 'ann' })).toEqual([anns.id]);
  expect(await seenBy({ agents: ['fr*'] })).toEqual([bobs.id]);
  expect(await seenBy({ agents: ['agent'] }, { agent: 'agent' })).toEqual([anns.id]);
  expect(await seenBy({ tools: ['*'] })).toEqual([]);
  expect((await (await withKey(t, { user: 'ann' })).send('GET', '/v1/insights')).status).toBe(403);
});

test('leaves out the turns of a deleted conversation, and counts those of a fork once', async () => {
  const t = await stage();
  await t.agent({}, () => 'Hi.');
  const first = await t.turn();
  const fork = await t.api.post(`/v1/conversations/${first.conversation_id}/fork`, {});
  const second = await t.next({ conversation_id: fork.id });

  await t.api.delete(`/v1/conversations/${first.conversation_id}`);

  expect(idsOf(await listed(t.api, 'turns'))).toEqual([second.id]);
  expect((await insights(t.api)).totals.turns.count).toBe(2);
});

test('cuts a page of large turns short, and loses none', async () => {
  const t = await stage();
  await t.agent({}, () => 'x'.repeat(3 * 1024 * 1024));
  for (let made = 0; made < 5; made++) await t.turn();

  expect((await t.api.get('/v1/turns')).data).toHaveLength(2);
  expect(new Set(idsOf(await listed(t.api, 'turns'))).size).toBe(5);
});

test('finds a refused parameter by its whole path, whatever characters that has', async () => {
  const t = await stage();
  const required = ['id', 'order_id', 'a "b"\nc'];
  const properties = Object.fromEntries(required.map((name) => [name, { type: 'string' }]));
  await t.tool('odd', { parameters: { type: 'object', properties, required } });
  await t.agent({ tools: ['odd'] }, [calling('odd', { id: '1' }), 'Sorry.']);
  const [refused] = (await t.turn()).calls;
  await call(t.api, 'odd', Object.fromEntries(required.map((name) => [name, '1'])));

  expect(refused.refused_parameters).toHaveLength(2);
  for (const refused_parameter of refused.refused_parameters)
    expect(idsOf(await listed(t.api, 'calls', { refused_parameter }))).toEqual([refused.id]);
  for (const refused_parameter of ['id', '%', '\u0000'])
    expect((await t.api.get(pathOf('calls', { refused_parameter }))).data).toEqual([]);
});
