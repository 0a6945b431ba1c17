import { gate } from '#testing';
import { asking, calling, lastMessage, obedient, object, string, useSuites } from './stage';

const stage = useSuites();
const order = { parameters: object({ order: string }) };
const outputsOf = (turns: any[]) => turns.flatMap(({ calls }) => calls.map(({ output }: any) => output));

describe('results', () => {
  test('several that match are used in order, and the last again', async () => {
    const t = await stage();
    await t.tool('status', { ...order, idempotent: true, mock: { output: 'mocked' } });
    await t.agent({ tools: ['status'] }, obedient);
    const result = (output: string, id = 'A') => ({ tool: 'status', arguments: { order: id }, output });

    const outcome = await t.outcomeOf({
      turns: [...'ABAAC'].map((id) => ({ input: asking(['status', { order: id }]) })),
      results: [result('packed'), result('other', 'B'), result('sent')],
    });

    expect(outcome.status).toBe('passed');
    expect(outputsOf(await t.turnsOf(outcome))).toEqual(['packed', 'other', 'sent', 'sent', 'mocked']);
  });

  test("one step's calls take them in order, even where the first is the slowest to be admitted", async () => {
    const t = await stage();
    const target = { type: 'webhook', url: (await t.tool('other')).url, body: { text: '{input.order}' } };
    await t.api.put('/v1/tools/ticket', { ...order, target, approval: true });
    await t.agent({ tools: ['ticket'] }, obedient);
    const input = asking(
      ...['x'.repeat(200_000), {}, 'B', 'C'].map((order): [string, object] => ['ticket', { order }]),
    );

    const outcome = await t.outcomeOf({
      turns: [{ input }],
      results: [1, 2, 3].map((output) => ({ tool: 'ticket', output })),
    });

    expect(outputsOf(await t.turnsOf(outcome))).toEqual([1, null, 2, 3]);
  });

  test('a call without one fails its case, which names it and runs no further turn', async () => {
    const t = await stage();
    await t.tool('refund', order);
    await t.agent({ tools: ['refund'] }, obedient);

    const outcome = await t.outcomeOf({
      turns: [{ input: asking(['refund', { order: 'A' }]) }, { input: 'Bye' }],
    });

    expect(outcome).toMatchObject({
      status: 'failed',
      reasons: [
        'Turn 1: The call to refund with {"order":"A"} has no result in the case, and the tool has no mock.',
      ],
      differences: [{ check: 'results', actual: { tool: 'refund', arguments: { order: 'A' } } }],
    });
    expect(await t.turnsOf(outcome)).toHaveLength(1);
  });

  test.each([
    [undefined, 'succeeded'],
    [{ refund: false }, 'rejected'],
  ])('with the approvals %j a call is %s', async (approvals, status) => {
    const t = await stage();
    await t.tool('refund', { approval: true });
    await t.agent({ tools: ['refund'] }, obedient);
    const turns = [{ input: asking(['refund']), expect: { calls: [{ tool: 'refund' }] } }];

    const outcome = await t.outcomeOf({ turns, approvals, results: [{ tool: 'refund', output: 1 }] });

    expect([outcome.status, (await t.turnsOf(outcome))[0].calls[0].status]).toEqual(['passed', status]);
  });
});

test.each([
  [false, 'failed'],
  [true, 'passed'],
])('a second call to a tool with idempotent: %j makes the case %s', async (idempotent, status) => {
  const t = await stage();
  await t.tool('refund', { ...order, idempotent, mock: { output: 1 } });
  await t.agent({ tools: ['refund'] }, obedient);
  const input = asking(['refund', { order: 'A' }], ['refund', { order: 'B' }]);
  expect((await t.outcomeOf({ turns: [{ input, expect: { calls: [{ tool: 'refund' }] } }] })).status).toBe(
    status,
  );
});

test('a call that could not have been sent is not the expected one, unless the case has that error', async () => {
  const t = await stage();
  await t.tool('refund', {
    parameters: object({ customer: string }),
    inputs: { customer: { default: '{vars.customer}', visible: false } },
    mock: { output: 1 },
  });
  await t.agent({ tools: ['refund'] }, obedient);
  const turns = [{ input: asking(['refund']), expect: { calls: [{ tool: 'refund' }] } }];
  const results = [{ tool: 'refund', error: { code: 'missing_variable', message: 'As recorded.' } }];
  await t.suite([
    { name: 'set', turns, variables: { customer: 'C1' } },
    { name: 'unset', turns },
    { name: 'recorded so', turns, results },
  ]);

  expect((await t.run()).cases.map(({ reasons }: any) => reasons)).toEqual([
    [],
    [expect.stringMatching(/^Turn 1: Expected a call to refund, but it was refused: .*customer/)],
    [],
  ]);
});

test('the greeting and the on_start calls count for the first turn, and are no calls by the model', async () => {
  const t = await stage();
  await t.tool('lookup', { mock: { output: 1 } });
  await t.agent({ on_start: ['lookup'], greeting: 'Welcome, {vars.name}.' }, obedient);
  const greeted = (name: string, turn: object, calls: object[]) => ({
    name,
    variables: { name: 'Ada' },
    turns: [
      { ...turn, expect: { calls, output_contains: 'Welcome, Ada.' } },
      { input: 'More', expect: { never: ['lookup'] } },
    ],
  });
  await t.suite([
    greeted('listed', { input: 'Hi' }, [{ tool: 'lookup' }]),
    greeted('none', { input: 'Hi' }, []),
    greeted('no input', {}, []),
  ]);

  const run = await t.run();

  expect(run).toMatchObject({ passed: 3, usage: { model_calls: 5 } });
});

test("a turn's messages and variables come before its input, and its state is checked after it", async () => {
  const t = await stage();
  const states = [
    { name: 'intake', prompt: 'Plan: {vars.plan}', edges: [{ to: 'booking' }] },
    { name: 'booking' },
  ];
  const model = await t.agent({ states, starting_state: 'intake' }, [
    calling('transition_to_booking'),
    'Ready.',
    'Yes.',
  ]);
  const messages = [{ role: 'assistant', content: 'Can I help?' }];

  const outcome = await t.outcomeOf({
    turns: [
      { messages, variables: { plan: 'gold' }, input: 'Book', expect: { state: 'booking', calls: [] } },
      { input: 'Back', expect: { state: 'intake' } },
    ],
  });

  expect(outcome.reasons).toEqual(['Turn 2: Expected the state intake, but the agent is in booking.']);
  expect(model.requests[0].messages.map(({ content }: any) => content)).toEqual(
    expect.arrayContaining(['Plan: gold', 'Can I help?', 'Book']),
  );
});

test('a turn is checked only after its background call and the follow-up', async () => {
  const t = await stage();
  await t.tool('report', { background: true });
  await t.tool('send', { mock: { output: 'sent' } });
  await t.agent({ tools: ['report', 'send'] }, (request) => {
    const { role, content } = lastMessage(request);
    if (content === 'Go') return calling('report');
    if (role === 'user' && content.includes('figures')) return calling('send');
    return content.includes('sent') ? 'It has gone out.' : 'Started.';
  });
  const expectation = {
    calls: [{ tool: 'report' }, { tool: 'send' }],
    output_contains: ['Started.', 'gone out'],
  };

  const outcome = await t.outcomeOf({
    turns: [{ input: 'Go', expect: expectation }],
    results: [{ tool: 'report', output: 'figures' }],
  });

  expect([outcome.status, outcome.reasons]).toEqual(['passed', []]);
});

test('a conversation that ends before its turns do fails its case', async () => {
  const t = await stage();
  await t.agent({ tools: ['end_call'] }, obedient);
  const ending = { input: asking(['end_call']) };
  await t.suite([
    { name: 'in time', turns: [ending] },
    { name: 'early', turns: [ending, { input: 'Wait' }, { input: 'Hello?' }] },
  ]);
  expect((await t.run()).cases.map(({ reasons }: any) => reasons)).toEqual([
    [],
    ['Turn 2: The conversation had ended with end_call, so the last 2 turns could not be run.'],
  ]);
});

describe('nested work', () => {
  async function withWorkflow(writer: any) {
    const t = await stage();
    await t.tool('refund', { mock: { output: 1 } });
    await t.model('writer', writer, { patience_ms: 0 });
    await t.api.put('/v1/agents/helper', { model: 'writer', tools: ['refund'] });
    await t.api.put('/v1/workflows/flow', {
      nodes: [{ id: 'help', agent: 'helper', prompt: asking(['refund']) }],
    });
    await t.api.put('/v1/tools/run_flow', { target: { type: 'workflow', name: 'flow' } });
    await t.agent({ tools: ['run_flow'] }, obedient);
    return t;
  }
  const input = asking(['run_flow']);

  test('is seen by `never` of its own turn, is no top-level call, and counts in the usage', async () => {
    const t = await withWorkflow(obedient);
    const never = { never: ['refund'] };
    await t.suite([
      { name: 'never', turns: [{ input, expect: never }] },
      { name: 'calls', turns: [{ input, expect: { calls: [{ tool: 'refund' }] } }] },
      { name: 'later', turns: [{ input }, { input: 'Thanks', expect: never }] },
    ]);

    const run = await t.run();

    expect(run.cases.map(({ reasons }: any) => reasons)).toEqual([
      ['Turn 1: Expected refund never to be called, but it was called once, inside another call.'],
      ['Turn 1: Expected a call to refund, but the agent called only run_flow.'],
      [],
    ]);
    expect(run.usage).toMatchObject({ model_calls: 13, input_tokens: 130 });
    expect((await t.usage(({ model_calls }) => model_calls >= 13)).input_tokens).toBe(130);
  });

  test("whose model outlasts the tool's timeout makes an error, which a case's own timeout does not", async () => {
    const t = await withWorkflow(() => ({ text: 'Well', hold: gate() }));
    await t.api.put('/v1/tools/run_flow', { target: { type: 'workflow', name: 'flow' }, timeout_ms: 100 });
    const results = [{ tool: 'run_flow', error: { code: 'timeout', message: 'As recorded.' } }];
    const turns = [{ input, expect: { never: ['refund'] } }];
    await t.suite([
      { name: 'hangs', turns },
      { name: 'recorded so', turns, results },
    ]);
    expect((await t.run()).cases).toMatchObject([
      { status: 'error', reasons: [expect.stringContaining('run_flow could not be answered (timeout)')] },
      { status: 'passed' },
    ]);
  });

  test('whose model refuses its key makes an error', async () => {
    const t = await withWorkflow(() => ({ error: { status: 401 } }));
    expect(await t.outcomeOf({ turns: [{ input }] })).toMatchObject({
      status: 'error',
      reasons: [expect.stringContaining('model_error')],
    });
  });
});

describe('files', () => {
  test('inline data is stored once for all the trials, and reaches the model', async () => {
    const t = await stage();
    const model = await t.agent({}, () => 'A dot.', { accepts: ['image/*'] });
    const data = Buffer.from('pixels').toString('base64');
    const parts = [
      { type: 'text', text: 'What is it?' },
      { type: 'file', media_type: 'image/png', data },
    ];
    await t.suite([{ name: 'case', turns: [{ input: parts }] }]);

    expect((await t.run({ repeats: 3 })).status).toBe('passed');

    expect(model.requests.map((request) => JSON.stringify(request).includes(data))).toEqual([
      true,
      true,
      true,
    ]);
    expect((await t.api.get('/v1/files')).data).toMatchObject([{ media_type: 'image/png', size: 6 }]);
  });

  test("deleting a trial's conversation takes its own file, and leaves one that its variables only named", async () => {
    const t = await stage();
    await t.agent({}, () => 'Seen.');
    const file = await t.api.post('/v1/files', 'terms', { 'Content-Type': 'text/plain' });
    const input = [{ type: 'file', media_type: 'text/plain', data: 'aGk=' }];
    const outcome = await t.outcomeOf({ variables: { terms: file.id }, turns: [{ input }] });
    expect((await t.api.get(`/v1/files?conversation_id=${outcome.conversation_id}`)).data).toHaveLength(2);

    await t.api.delete(`/v1/conversations/${outcome.conversation_id}`);

    expect((await t.api.get('/v1/files')).data).toEqual([file]);
  });
});
