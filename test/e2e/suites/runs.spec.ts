import { gate, until } from '#testing';
import { asking, lastMessage, object, obedient, string, useSuites } from './stage';

// No sweep comes within a test, so events alone must take each run to its end.
const stage = useSuites({ env: { TOOLBUS_SWEEP_MS: '3600000', TOOLBUS_TEST_CONCURRENCY: '3' } });

const refundCase = (name: string, order: string) => ({
  name,
  turns: [
    { input: 'Hello', expect: { calls: [], output_contains: 'Hello' } },
    {
      input: asking(['refund', { order: 'A1' }]),
      expect: { calls: [{ tool: 'refund', arguments: { order } }], output_contains: 'R-7' },
    },
  ],
  results: [{ tool: 'refund', output: { receipt: 'R-7' } }],
});

test('a run gives each case its outcome, and sends nothing', async () => {
  const { api, tool, agent, suite, run } = await stage();
  const endpoint = await tool('refund', { parameters: object({ order: string }) });
  await agent({ tools: ['refund'] }, obedient);
  await suite([refundCase('right', 'A1'), refundCase('wrong', 'B2')]);

  const result = await run();

  expect(result).toMatchObject({
    status: 'failed',
    suite: 'suite',
    suite_version: 1,
    agent: 'agent',
    agent_version: 1,
    passed: 1,
    failed: 1,
    errors: 0,
    progress: { done: 2, total: 2 },
    usage: { model_calls: 6, input_tokens: 60, output_tokens: 30 },
  });
  expect(result.cases).toMatchObject([
    { name: 'right', status: 'passed', pass_rate: 1, reasons: [], differences: [] },
    {
      name: 'wrong',
      status: 'failed',
      pass_rate: 0,
      reasons: ['Turn 2: Expected a call to refund with order "B2", but it had order "A1".'],
      differences: [
        {
          turn: 2,
          check: 'calls',
          step: 1,
          expected: { tool: 'refund', arguments: { order: 'B2' } },
          actual: { tool: 'refund', arguments: { order: 'A1' } },
        },
      ],
    },
  ]);
  expect(endpoint.requests).toEqual([]);
  expect(await api.get(`/v1/suite-runs/${result.id}`)).toEqual(result);
  const conversation = await api.get(`/v1/conversations/${result.cases[0].conversation_id}`);
  expect(conversation.suite_run_id).toBe(result.id);
});

const greeting = (name: string, input = 'Hello') => ({
  name,
  turns: [{ input, expect: { output_contains: 'Hello' } }],
});
const greetings = (count: number, input?: string) =>
  Array.from({ length: count }, (_, index) => greeting(`case ${index}`, input));
const statuses = (items: any[]) => items.map(({ status }) => status);

test('a suite without cases passes at once', async () => {
  const t = await stage();
  await t.agent({}, []);
  await t.suite([]);
  expect(await t.run()).toMatchObject({
    status: 'passed',
    passed: 0,
    cases: [],
    progress: { done: 0, total: 0 },
  });
});

test('with repeats, a case passes only if all its trials do, and shows one that failed', async () => {
  const t = await stage();
  await t.agent({}, ['Hello', 'Hello', 'Hello', 'Go away']);
  await t.suite([greeting('case')]);

  const { cases, ...run } = await t.run({ repeats: 4 });

  expect(run).toMatchObject({ status: 'failed', passed: 0, failed: 1, progress: { done: 4, total: 4 } });
  expect(cases[0]).toMatchObject({
    pass_rate: 0.75,
    differences: [{ expected: 'Hello', actual: 'Go away' }],
  });
  const failed = cases[0].trials.filter(({ status }: any) => status === 'failed');
  expect(failed).toEqual([{ status: 'failed', conversation_id: cases[0].conversation_id }]);
  expect(new Set(cases[0].trials.map((trial: any) => trial.conversation_id)).size).toBe(4);
});

test('a model that is down makes its case an error, and not a failure', async () => {
  const t = await stage();
  const script = (request: any) =>
    lastMessage(request).content === 'Down' ? { error: { status: 503 } } : 'Hello';
  await t.agent({}, script, { patience_ms: 0 });
  await t.suite([greeting('up'), greeting('down', 'Down')]);

  const run = await t.run();

  expect(run).toMatchObject({ status: 'error', passed: 1, failed: 0, errors: 1 });
  expect(run.cases[1].reasons).toEqual([expect.stringMatching(/^Turn 1: .*model_unavailable/)]);
});

test("a tenant's used-up budget makes an error", async () => {
  const t = await stage({ limits: { tokens_per_month: 0 } });
  await t.agent({}, []);
  expect(await t.outcomeOf(greeting('case'))).toMatchObject({
    status: 'error',
    reasons: [expect.stringContaining('budget_exceeded')],
  });
});

describe('starting', () => {
  test('a repeated request gives the same run, and another body is refused', async () => {
    const t = await stage();
    const model = await t.agent({}, obedient);
    await t.suite([greeting('case')]);
    const send = (fields: object = {}) =>
      t.api.send('POST', '/v1/suite-runs', { suite: 'suite', ...fields }, { 'Idempotency-Key': 'once' });

    const replies = [...(await Promise.all([send(), send()])), await send()];

    expect(new Set(replies.map(({ body }) => `${body.id} ${body.status}`))).toEqual(
      new Set([`${replies[0]!.body.id} passed`]),
    );
    expect(model.requests).toHaveLength(1);
    expect((await send({ repeats: 2 })).body.code).toBe('idempotency_mismatch');
  });

  test.each([
    [{ suite: 'other' }, 404, 'suite "other"'],
    [{ agent_version: 9 }, 404, '9'],
    [{ model: 'other' }, 404, 'model "other"'],
    [{ repeats: 100 }, 400, 'repeats must be at most 98 for 51 cases'],
  ])('refuses %j', async (fields, status, detail) => {
    const t = await stage();
    await t.agent({}, []);
    await t.suite(greetings(51));
    const reply = await t.api.send('POST', '/v1/suite-runs', { suite: 'suite', ...fields });
    expect([reply.status, reply.body.detail]).toEqual([status, expect.stringContaining(detail)]);
    expect((await t.api.get('/v1/suite-runs')).data).toEqual([]);
  });

  test('only a key with `define` can name a version or bring a definition', async () => {
    const t = await stage();
    await t.agent({}, obedient);
    await t.suite([greeting('saved')]);
    const { api_key } = await t.api.post('/v1/keys', { name: 'runner', scopes: ['run'] });
    const send = (fields: object) =>
      t.toolbus.client(api_key).send('POST', '/v1/suite-runs', { suite: 'suite', ...fields });
    const definition = { agent: 'agent', cases: [greeting('brought')] };

    expect(statuses([await send({ agent_version: 1 }), await send({ definition }), await send({})])).toEqual([
      403, 403, 200,
    ]);
    expect(await t.run({ definition })).toMatchObject({ suite_version: null, cases: [{ name: 'brought' }] });
  });

  test("another model can stand in for the agent's own", async () => {
    const t = await stage();
    await t.agent({}, ['Hello']);
    await t.model('other', ['Hello']);
    await t.suite([greeting('case')]);
    expect(await t.run({ model: 'other' })).toMatchObject({ status: 'passed', model: 'other' });
    expect(await t.run({ model: 'fake' })).not.toHaveProperty('model');
  });

  test("the agent's version and the cases stay as they were at the start", async () => {
    const t = await stage();
    const held = gate();
    const model = await t.agent({ prompt: 'First' }, () => ({ text: 'Hello', hold: held }));
    await t.suite(greetings(5));
    const started = await t.start();
    await t.api.put('/v1/agents/agent', { model: 'fake', prompt: 'Second' });
    await t.api.delete('/v1/suites/suite');
    held.open();

    expect(await t.ended(started)).toMatchObject({ status: 'passed', passed: 5, agent_version: 1 });
    expect(model.requests.map(({ messages }) => messages[0].content)).toEqual(Array(5).fill('First'));
  });
});

test('runs are listed newest first, by page and by filter, and only to their tenant', async () => {
  const [t, other] = [await stage(), await stage()];
  await t.agent({}, []);
  await t.suite([]);
  await t.suite([], 'second');
  const [first, second] = [await t.run(), await t.run({ suite: 'second' })];
  await t.api.put('/v1/agents/agent', { model: 'fake', prompt: 'New' });
  const { cases, ...third } = await t.run();
  const ids = async (query: string) =>
    (await t.api.get(`/v1/suite-runs?${query}`)).data.map(({ id }: any) => id);

  const page = await t.api.get('/v1/suite-runs?limit=1');

  expect(page.data).toEqual([third]);
  expect(await ids(`cursor=${page.next_cursor}`)).toEqual([second.id, first.id]);
  expect(await ids('suite=suite&agent=agent&agent_version=1')).toEqual([first.id]);
  expect((await other.api.get('/v1/suite-runs')).data).toEqual([]);
  expect((await other.api.send('GET', `/v1/suite-runs/${first.id}`)).status).toBe(404);
  expect((await other.api.send('POST', `/v1/suite-runs/${first.id}/cancel`)).status).toBe(404);
});

test("a run fills only its tenant's slots, and gives the next free one to another run", async () => {
  const [t, other] = [await stage(), await stage()];
  const [first, rest] = [gate(), gate()];
  await t.agent({}, (request, index) => ({
    text: 'Hello',
    hold: lastMessage(request).content === 'Large' ? (index === 0 ? first : rest) : undefined,
  }));
  await t.suite(greetings(6, 'Large'));
  await t.suite(greetings(1), 'small');
  await other.agent({}, obedient);
  await other.suite(greetings(1));

  const large = await t.start();
  await until('three trials', () => first.arrivals + rest.arrivals === 3);
  const small = await t.start({ suite: 'small' });

  expect(statuses(large.cases)).toEqual(['running', 'running', 'running', 'queued', 'queued', 'queued']);
  expect(small.cases).toMatchObject([{ status: 'queued', conversation_id: null }]);
  expect([(await t.turn()).status, (await other.run()).status]).toEqual(['completed', 'passed']);

  first.open();
  expect((await t.ended(small)).status).toBe('passed');
  expect(await t.api.get(`/v1/suite-runs/${large.id}`)).toMatchObject({
    status: 'running',
    passed: 1,
    progress: { done: 1, total: 6 },
  });
  rest.open();
  expect((await t.ended(large)).passed).toBe(6);
});

test('a cancel stops the running trials, starts no more, and keeps what has been decided', async () => {
  const t = await stage();
  const held = gate();
  const model = await t.agent({}, (request) => ({
    text: 'Hello',
    hold: lastMessage(request).content === 'Slow' ? held : undefined,
  }));
  await t.suite([greeting('quick'), ...greetings(5, 'Slow')]);
  const waiting = t.run();
  await until('three held trials', () => held.arrivals === 3);
  const [{ id }] = (await t.api.get('/v1/suite-runs')).data;

  const cancelled = await t.api.post(`/v1/suite-runs/${id}/cancel`);

  expect(cancelled).toMatchObject({
    status: 'cancelled',
    passed: 1,
    failed: 0,
    errors: 0,
    progress: { done: 1 },
  });
  expect(statuses(cancelled.cases)).toEqual(['passed', ...Array(5).fill('cancelled')]);
  expect((await waiting).status).toBe('cancelled');
  await t.runWhen(cancelled, ({ usage }) => usage.model_calls === 4);
  expect(statuses(await t.turnsOf(cancelled.cases[1]))).toEqual(['cancelled']);
  expect(model.requests).toHaveLength(4);

  await t.suite(greetings(1));
  const next = await t.run();
  expect(await t.api.post(`/v1/suite-runs/${next.id}/cancel`)).toEqual({ ...next, status: 'passed' });
});
