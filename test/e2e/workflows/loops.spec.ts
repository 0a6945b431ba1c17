import { LIMITS } from '#contracts';
import { gate, until } from '#testing';
import { echo, loopOf, range, useWorkshop } from './workshop';

const workshop = useWorkshop();
const counts = (given: object) => ({
  ...{ pending: 0, open: 0, succeeded: 0, failed: 0, unknown: 0, skipped: 0, cancelled: 0 },
  ...given,
});

test('a loop sends each item once, at most `concurrency` at a time, and gives the outputs in order', async () => {
  const t = await workshop();
  const [slow, window] = [gate(), gate()];
  const endpoint = await t.tool('send', {}, async (request) => {
    await (request.body.at === 0 ? slow : window).wait();
    return echo(request);
  });
  const args = { to: '{item.name}', at: '{index}', text: '{input.value.texts[1]}, {item.name}' };
  await t.save([loopOf('send', { concurrency: 3, arguments: args })]);
  const list = range(7).map((n) => ({ name: `c${n}` }));

  const run = await t.run({ list, value: { texts: ['Bye', 'Hi'] } }, { wait: false });
  await endpoint.received(3);
  expect((await t.read(run)).nodes.each).toEqual({
    status: 'running',
    output: null,
    items: counts({ total: 7, open: 3, pending: 4 }),
  });
  expect((await t.items(run, 'limit=2&status=pending')).map(({ index }) => index)).toEqual([3, 4, 5, 6]);
  window.open();
  await t.runUntil(run, 'all but the first', ({ nodes }) => nodes.each.items.succeeded === 6);
  slow.open();

  const { status, output, calls, calls_omitted } = await t.ended(run);
  const outputs = list.map(({ name }, at) => ({ to: name, at, text: `Hi, ${name}` }));
  expect([status, output, calls_omitted]).toEqual(['succeeded', outputs, undefined]);
  expect(await t.items(run, 'limit=3')).toEqual(
    list.map((item, index) => ({ index, item, status, output: outputs[index], call_id: calls[index].id })),
  );
  expect(new Set(endpoint.requests.map(({ headers }) => headers['idempotency-key'])).size).toBe(7);
  expect(endpoint.requests).toHaveLength(7);
});

test('an empty list succeeds, and anything else that is no fit list fails before a call', async () => {
  const t = await workshop();
  const endpoint = await t.tool('send');
  await t.save([loopOf('send')]);
  expect(await t.run({ list: [] })).toMatchObject({ status: 'succeeded', output: [] });
  for (const [list, code, cause] of [
    [undefined, 'missing_variable', '{input.list} is not set'],
    ['a,b', 'invalid_arguments', '{input.list} is a string'],
    [range(LIMITS.itemsPerLoop + 1), 'too_large', 'may have 10000 items, and {input.list} has 10001'],
  ] as const) {
    expect(await t.run({ list })).toMatchObject({
      status: 'failed',
      calls: [],
      error: { message: expect.stringContaining(cause) },
      nodes: { each: { status: 'failed', error: { code } } },
    });
  }
  expect(endpoint.requests).toEqual([]);
});

describe('an item that does not succeed', () => {
  const answer = (request: any) => [{ status: 400 }, { drop: true }][request.body.n - 1] ?? echo(request);

  test('lets the others go on with `continue`, and stays in the counts', async () => {
    const t = await workshop();
    await t.tool('send', {}, answer);
    const when = { value: '{item}', matches: { not: { const: 3 } } };
    await t.save([loopOf('send', { on_error: 'continue', when })]);
    const run = await t.run({ list: range(5) });
    expect([run.status, run.output]).toEqual(['succeeded', [{ n: 0 }, null, null, null, { n: 4 }]]);
    expect(run.nodes.each.items).toEqual(
      counts({ total: 5, succeeded: 2, failed: 1, unknown: 1, skipped: 1 }),
    );
    expect(await t.items(run, 'status=unknown')).toMatchObject([{ index: 2, error: expect.anything() }]);
  });

  test('otherwise starts no more, and the run waits for those that were sent', async () => {
    const t = await workshop();
    const sent = gate();
    const endpoint = await t.tool('send', {}, async (request) => {
      await (request.body.n === 0 ? sent.wait() : sent.reached);
      return answer(request);
    });
    await t.save([loopOf('send', { concurrency: 2 })]);
    const run = await t.run({ list: range(5) }, { wait: false });
    const failing = await t.runUntil(run, 'the failure', ({ nodes }) => nodes.each.items.failed);
    expect(failing.status).toBe('running');
    sent.open();

    const { status, error, nodes } = await t.ended(run);
    expect([status, nodes.each.status, endpoint.requests.length]).toEqual(['failed', 'failed', 2]);
    expect(nodes.each.items).toEqual(counts({ total: 5, succeeded: 1, failed: 1, cancelled: 3 }));
    expect(error.message).toMatch(/at index 1.*each \(1 of 5 items\)\. Resume this run/s);
    expect((await t.items(run)).map((item) => item.status)).toEqual([
      ...['succeeded', 'failed', 'cancelled', 'cancelled', 'cancelled'],
    ]);
  });
});

test('a large loop omits calls, but never the one that is in doubt', async () => {
  const t = await workshop();
  await t.tool('send', {}, (request) => (request.body.n === 0 ? { drop: true } : echo(request)));
  const when = { value: '{item}', matches: { maximum: 30 } };
  await t.save([loopOf('send', { concurrency: 1, when })]);
  const run = await t.run({ list: range(LIMITS.listedItems + 1).reverse() });
  expect([run.status, run.calls.length, run.calls_omitted]).toEqual(['unknown', 21, 10]);
  expect(run.nodes.each.items).toEqual(counts({ total: 501, skipped: 470, succeeded: 30, unknown: 1 }));
});

test('a loop whose outputs are too large to keep still sends every item', async () => {
  const t = await workshop();
  const endpoint = await t.tool('send', {}, { body: 'x'.repeat(LIMITS.turnCallsBytes / 5) });
  await t.save([loopOf('send', { concurrency: 1 })], { output: '{nodes.each[0]}' });
  const run = await t.ended(await t.run({ list: range(6) }, { wait: false }));
  expect([run.error.code, endpoint.requests.length]).toEqual(['too_large', 6]);
  expect(run.nodes.each).toMatchObject({ status: 'succeeded', output: null, output_omitted: true });
  expect((await t.items(run)).map((item) => item.output_omitted)).toEqual([...Array(4), true, true]);
});

test('items await approval, and cancelling ends the rest unsent', async () => {
  const t = await workshop();
  const endpoint = await t.tool('send', { approval: true });
  await t.save([loopOf('send', { concurrency: 2 })]);
  const run = await t.run({ list: range(4) });
  expect([run.status, run.nodes.each.status]).toEqual(['awaiting_approval', 'awaiting_approval']);
  await t.api.post(`/v1/calls/${run.calls[1].id}/approve`, {});
  await until('the next item', async () => (await t.items(run))[2].status === 'awaiting_approval');

  await t.api.post(`/v1/workflow-runs/${run.id}/cancel`, {});
  const { status, nodes } = await t.ended(run);
  expect([status, nodes.each.status]).toEqual(['cancelled', 'cancelled']);
  expect(nodes.each.items).toEqual(counts({ total: 4, succeeded: 1, cancelled: 3 }));
  expect(endpoint.requests.map(({ body }) => body)).toEqual([{ n: 1 }]);
});

test('what is hidden in a list or in outputs reaches tools, and no prompt', async () => {
  const t = await workshop();
  const people = ['Ada', 'Bo'].map((name) => ({ name, card: `card-of-${name}` }));
  await t.tool(
    'find',
    { outputs: { hidden: ['people[].card', 'vault'] } },
    { body: { people, vault: people } },
  );
  const endpoint = await t.tool('pay', {}, echo);
  const model = await t.agent({}, () => ({ text: 'Noted.' }));
  await t.save([
    { id: 'find', tool: 'find' },
    loopOf('pay', {
      for_each: '{nodes.find.people}',
      arguments: { who: '{item.name}', card: '{item.card}' },
    }),
    { id: 'part', model: 'fake', for_each: '{nodes.find.people}', prompt: '{index}: {item}' },
    { id: 'whole', model: 'fake', for_each: '{nodes.find.vault}', prompt: '{item} {item.card}' },
    { id: 'after', model: 'fake', prompt: 'Paid: {nodes.each}' },
  ]);
  const run = await t.run();
  expect([run.status, run.nodes.part.output]).toEqual(['succeeded', ['Noted.', 'Noted.']]);
  expect(endpoint.requests.map(({ body }) => body.card).sort()).toEqual(['card-of-Ada', 'card-of-Bo']);
  const prompts = model.requests.map(({ messages }: any) => messages.at(-1).content);
  expect(prompts).toEqual(expect.arrayContaining(['1: {"name":"Bo"}', expect.stringMatching(/^Paid.*Ada/)]));
  expect([prompts.length, prompts.join()]).toEqual([5, expect.not.stringContaining('card-of')]);
});

test('a loop runs in a nested workflow, in an agent and in a node test', async () => {
  const t = await workshop();
  await t.tool('send', {}, echo);
  await t.save([loopOf('send')], {}, 'inner');
  await t.api.put('/v1/tools/inner', { target: { type: 'workflow', name: 'inner' } });
  await t.save([loopOf('inner', { arguments: { list: '{item}' } })]);
  await t.api.put('/v1/agents/agent', { workflow: 'flow' });
  const [list, output] = [
    [[1, 2], [], [3]],
    [[{ n: 1 }, { n: 2 }], [], [{ n: 3 }]],
  ];

  const turn = await t.turn({ variables: { list } });
  expect([turn.workflow.output, (await t.items(turn)).length]).toEqual([output, 3]);
  expect((await t.api.post('/v1/workflows/flow/nodes/each/test', { input: { list } })).output).toEqual(
    output,
  );
});

test('dry runs skip what follows, and `once` sends equal items once', async () => {
  const t = await workshop();
  await t.tool('dry', { mode: 'dry_run' });
  const endpoint = await t.tool('pay', { once: { per: 'conversation' } }, echo);
  await t.save([loopOf('dry'), { id: 'after', tool: 'pay', needs: ['each'] }, loopOf('pay', { id: 'paid' })]);
  const { nodes } = await t.run({ list: [1, 1, 2] });
  expect([nodes.each.status, nodes.after.status]).toEqual(['skipped', 'skipped']);
  expect([nodes.paid.output, endpoint.requests.length]).toEqual([[{ n: 1 }, { n: 1 }, { n: 2 }], 2]);
});

test("runs are listed by workflow, and their items are their user's alone and are erased with them", async () => {
  const t = await workshop();
  await t.tool('send', {}, echo);
  for (const name of ['flow', 'other']) await t.save([loopOf('send')], {}, name);
  const run = await t.run({ list: [1] }, { user: 'ada' });
  await t.run({ list: [] }, { workflow: 'other', user: 'ada' });
  for (const query of ['workflow=flow', 'workflow=flow&user=ada'])
    expect((await t.api.get(`/v1/workflow-runs?${query}`)).data).toMatchObject([{ id: run.id }]);

  const path = `/v1/workflow-runs/${run.id}/nodes/each/items`;
  const statusFor = async (user: string) =>
    (await t.toolbus.client((await t.api.post('/v1/keys', { user })).api_key).send('GET', path)).status;
  expect([await statusFor('ada'), await statusFor('bo')]).toEqual([200, 404]);
  await t.api.send('DELETE', `/v1/conversations/${run.conversation_id}`);
  expect((await t.api.send('GET', path)).status).toBe(404);
  const rows = `SELECT FROM orchestrator.loop_items WHERE conversation_id = '${run.conversation_id}'`;
  await until('the rows to go', async () => (await t.toolbus.sql(rows)).length === 0);
});
