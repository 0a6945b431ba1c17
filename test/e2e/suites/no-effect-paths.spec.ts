import { fakeModel } from '#testing';
import { calling, object, string } from '../agents/stage';
import { callingInTurn, useRuns } from './no-effect-stage';

const stage = useRuns();
const PAID = { results: [{ tool: 'pay', output: { paid: true } }] };
const summaryOf = (calls: any[]) => calls.map(({ tool, status }) => `${tool} ${status}`);

describe('a run reaches no target', () => {
  test('through a workflow in a workflow, whose node is an agent', async () => {
    const t = await stage();
    const bank = await t.tool('pay');
    const clerk = await t.using(fakeModel(callingInTurn(['pay'])));
    await t.api.put('/v1/models/clerk', clerk.definition);
    await t.api.put('/v1/agents/clerk', { model: 'clerk', tools: ['pay'] });
    // The node has the tool's name, and must not take its result.
    await t.api.put('/v1/workflows/inner', { nodes: [{ id: 'pay', agent: 'clerk', prompt: 'Pay' }] });
    await t.api.put('/v1/tools/inner', { target: { type: 'workflow', name: 'inner' } });
    await t.api.put('/v1/workflows/outer', { nodes: [{ id: 'only', tool: 'inner' }] });
    await t.api.put('/v1/tools/outer', { target: { type: 'workflow', name: 'outer' } });
    await t.agent({ tools: ['outer'] }, callingInTurn(['outer']));

    const { status, calls } = await t.runCase(PAID);
    expect(status).toBe('passed');
    expect(calls).toMatchObject([
      { tool: 'outer', output: 'Done.', agent: 'agent', model: 'fake' },
      { tool: 'inner', output: 'Done.' },
      { tool: 'pay', output: 'Done.' },
      { tool: 'pay', output: { paid: true }, agent: 'clerk', model: 'clerk' },
    ]);
    expect(bank.requests).toEqual([]);
    await t.turn();
    expect(bank.requests).toHaveLength(1);
  });

  test('through an agent that is a workflow', async () => {
    const t = await stage();
    const bank = await t.tool('pay');
    await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'only', tool: 'pay' }] });
    await t.api.put('/v1/agents/agent', { workflow: 'flow' });
    expect(summaryOf((await t.runCase(PAID)).calls)).toEqual(['pay succeeded']);
    expect(bank.requests).toEqual([]);
    await t.turn();
    expect(bank.requests).toHaveLength(1);
  });

  test('after a hand-off', async () => {
    const t = await stage();
    const bank = await t.tool('pay');
    await t.agent({ handoffs: ['billing'] }, callingInTurn(['handoff_to_billing'], ['pay']));
    await t.api.put('/v1/agents/billing', { model: 'fake', tools: ['pay'] });
    expect(await t.runCase(PAID)).toMatchObject({ status: 'passed', calls: [{ agent: 'billing' }] });
    expect(bank.requests).toEqual([]);
    await t.turn();
    expect(bank.requests).toHaveLength(1);
  });

  test('from on_start, whose result still fills the greeting', async () => {
    const t = await stage();
    const crm = await t.tool('who', { outputs: { variables: { name: 'name' } } });
    await t.agent({ on_start: ['who'], greeting: 'Hello, {vars.name}.' }, () => 'Yes.');
    const outcome = await t.runCase({ results: [{ tool: 'who', output: { name: 'Ann' } }] });
    expect((await t.api.get(`/v1/conversations/${outcome.conversation_id}`)).greeting).toBe('Hello, Ann.');
    expect(outcome.calls[0].model).toBeUndefined();
    expect(crm.requests).toEqual([]);
    await t.turn();
    expect(crm.requests).toHaveLength(1);
  });

  test('in the background', async () => {
    const t = await stage();
    const bank = await t.tool('pay', { background: true });
    await t.agent({ tools: ['pay'] }, ({ messages }) => (messages.length === 1 ? calling('pay') : 'Done.'));
    expect(summaryOf((await t.runCase(PAID)).calls)).toEqual(['pay succeeded']);
    expect(bank.requests).toEqual([]);
    await t.turn();
    expect(await bank.received()).toHaveLength(1);
  });

  test('of a tool that is found by search, or that speaks while it runs', async () => {
    const t = await stage();
    const bank = await t.tool('pay', { description: 'Pay a bill', speech: { during: { prompt: 'Say so' } } });
    const script = callingInTurn(['search_tools', { query: 'pay a bill' }], ['pay']);
    await t.agent({ tools: [{ match: 'p*', search: true }] }, (request) =>
      request.tool_choice === 'none' ? 'One moment.' : script(request),
    );
    expect(summaryOf((await t.runCase(PAID)).calls)).toEqual(['pay succeeded']);
    expect(bank.requests).toEqual([]);
    await t.turn();
    expect(bank.requests).toHaveLength(1);
  });
});

describe("a case's result", () => {
  test('is shaped as a real one: hidden outputs, variables and templates', async () => {
    const t = await stage();
    await t.tool('find', { outputs: { hidden: ['card'], variables: { card: 'card' } } });
    await t.tool('pay', {
      parameters: object({ card: string }),
      inputs: { card: { default: '{vars.card}', visible: false } },
      result: { type: 'template', template: 'Paid {output.sum}.' },
    });
    const model = await t.agent({ tools: ['find', 'pay'] }, callingInTurn(['find'], ['pay']));
    const outcome = await t.runCase({
      turns: [{ input: 'Pay', expect: { output_contains: 'Paid 12.' } }],
      results: [
        { tool: 'find', output: { name: 'Ann', card: '4111-2222' } },
        { tool: 'pay', arguments: { card: '4111-2222' }, output: { sum: 12 } },
      ],
    });
    expect(outcome.status).toBe('passed');
    expect(JSON.stringify(model.requests)).toContain('Ann');
    expect(JSON.stringify(model.requests)).not.toContain('4111-2222');
  });

  test.each([
    [{ error: 'No funds' }, { status: 'failed', error: { code: 'tool_error', message: 'No funds' } }],
    [
      { error: { code: 'http_error', message: 'It answered 402.', body: { left: 0 } } },
      { status: 'failed', error: { code: 'http_error' }, output: { left: 0 } },
    ],
    [{ error: { message: 'No reply.', status: 'unknown' } }, { status: 'unknown' }],
    [{ output: { paid: 'maybe' } }, { status: 'failed', error: { code: 'invalid_output' } }],
  ])('%j comes before the mock, and gives %j', async (result, expected) => {
    const t = await stage();
    const outputs = { schema: object({ paid: { type: 'boolean' } }) };
    await t.tool('pay', { outputs, mode: 'mock', mock: { output: { paid: true } } });
    await t.agent({ tools: ['pay'] }, callingInTurn(['pay']));
    expect((await t.runCase({ results: [{ tool: 'pay', ...result }] })).calls).toMatchObject([expected]);
  });

  test("that is unknown bars the model's repeat, as a real one does", async () => {
    const t = await stage();
    await t.tool('pay');
    await t.agent({ tools: ['pay'] }, callingInTurn(['pay'], ['pay']));
    const lost = { tool: 'pay', error: { message: 'No reply.', status: 'unknown' } };
    expect((await t.runCase({ results: [lost, ...PAID.results] })).calls).toMatchObject([
      { status: 'unknown' },
      { status: 'failed', error: { code: 'repeated_call' } },
    ]);
  });

  test('goes to the calls of one step in their order', async () => {
    const t = await stage();
    await t.tool('look', { idempotent: true, parameters: object({ n: { type: 'integer' } }) });
    const numbers = Array.from({ length: 40 }, (_, n) => n);
    await t.agent({ tools: ['look'] }, [
      { calls: numbers.map((n) => ({ name: 'look', arguments: { n } })) },
      'Done.',
    ]);
    const outcome = await t.runCase({ results: numbers.map((output) => ({ tool: 'look', output })) });
    expect((await t.turnsOf(outcome))[0].calls.map(({ output }) => output)).toEqual(numbers);
  });

  test('is not used for invalid arguments or a dry run', async () => {
    const t = await stage();
    const bank = await t.tool('pay', { mode: 'dry_run', parameters: object({ to: string }, ['to']) });
    await t.agent({ tools: ['pay'] }, callingInTurn(['pay'], ['pay', { to: 'Ann' }]));
    expect((await t.runCase(PAID)).calls).toMatchObject([
      { status: 'failed', error: { code: 'invalid_arguments' }, refused_parameters: ['to'] },
      { status: 'dry_run', output: null },
    ]);
    expect(bank.requests).toEqual([]);
  });
});

test("a case's now is the time wherever it is told", async () => {
  const t = await stage();
  const now = '2031-03-04T10:30:00+01:00';
  await t.tool('note', {
    description: 'Note it at {system.now}',
    parameters: object({ at: string, given: string }),
    inputs: { at: { default: '{system.now}', visible: false } },
    speech: { during: { text: 'Noting at {system.now}' } },
    result: { type: 'template', template: 'Noted at {system.now}' },
    mock: { output: {} },
  });
  await t.api.put('/v1/workflows/flow', {
    nodes: [{ id: 'only', tool: 'note', arguments: { given: '{system.now}' } }],
  });
  await t.api.put('/v1/tools/flow', { target: { type: 'workflow', name: 'flow' } });
  await t.api.put('/v1/tools/clock', { target: { type: 'builtin', name: 'get_time' } });
  const model = await t.agent(
    {
      time_zone: 'Europe/Oslo',
      prompt: 'It is {system.now}',
      greeting: 'Hi at {system.now}',
      tools: ['clock', 'flow', 'note'],
    },
    callingInTurn(['clock'], ['flow'], ['note']),
  );

  const outcome = await t.runCase({ now: '2031-03-04T09:30:00Z' });
  expect(outcome.calls).toMatchObject([
    { tool: 'clock', output: { time: now } },
    { tool: 'flow' },
    { tool: 'note', arguments: { given: now, at: now } },
    { tool: 'note', arguments: { at: now }, text: `Noted at ${now}` },
  ]);
  const path = `/v1/conversations/${outcome.conversation_id}`;
  expect((await t.api.get(path)).greeting).toBe(`Hi at ${now}`);
  const events = await t.api.events('GET', `${path}/events`, undefined, { 'last-event-id': '0' });
  expect((await events.next('speech')).data.text).toBe(`Noting at ${now}`);
  events.close();
  const { messages, tools } = model.requests.at(-1);
  expect(messages.filter(({ role }) => role === 'system').map(({ content }) => content)).toEqual([
    `It is ${now}`,
  ]);
  expect(tools.at(-1).function.description).toBe(`Note it at ${now}`);
});

test("a client can read and delete a test's work, and cannot go on with it", async () => {
  const t = await stage();
  const bank = await t.tool('pay');
  await t.agent({ tools: ['pay'] }, callingInTurn(['pay']));
  const outcome = await t.runCase({
    results: [{ tool: 'pay', error: { message: 'No reply.', status: 'unknown' } }],
  });
  const { conversation_id, run, calls } = outcome;
  const [path, callPath] = [`/v1/conversations/${conversation_id}`, `/v1/calls/${calls[0].id}`];
  const marked = { suite_run_id: run.id };
  expect([await t.api.get(path), await t.api.get(callPath), ...(await t.turnsOf(outcome))]).toMatchObject([
    marked,
    marked,
    marked,
  ]);

  for (const [to, body] of [
    ['/v1/turns', { conversation_id, input: 'Again' }],
    [`${path}/messages`, { role: 'user', content: 'Again' }],
    [`${path}/fork`, {}],
    [`${path}/interrupt`, {}],
    [`${callPath}/retry`, {}],
    [`${callPath}/resolve`, { outcome: 'failed' }],
  ] as const) {
    const { status, body: problem } = await t.api.send('POST', to, body);
    expect([to, status, problem.detail]).toEqual([to, 409, expect.stringContaining(`suite's run ${run.id}`)]);
  }
  const browser = t.toolbus.client((await t.api.post(`${path}/tokens`)).token);
  expect((await browser.send('POST', '/v1/turns', { input: 'Again' })).status).toBe(409);
  expect(bank.requests).toEqual([]);

  await t.api.delete(path);
  expect((await t.api.send('GET', path)).status).toBe(404);
  expect((await t.api.send('GET', callPath)).status).toBe(404);
});

test("a client cannot pass its own work off as a test's", async () => {
  const t = await stage();
  await t.agent({}, []);
  const test = { run_id: t.api.id, trial_id: t.api.id };
  expect((await t.api.send('POST', '/v1/turns', { agent: 'agent', input: 'Hi', test })).status).toBe(400);
});
