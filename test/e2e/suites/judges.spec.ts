import { asking, lastMessage, obedient, useSuites } from './stage';

const stage = useSuites();
const verdict = (passed: boolean, reason = 'It was polite.') => JSON.stringify({ reason, passed });
const judged = { judge: { model: 'judge', criteria: 'The agent is polite.' } };
const down = () => ({ error: { status: 503 } });

describe('a judge', () => {
  test("gives each verdict with its reason, marked as a model's, and is counted", async () => {
    const t = await stage();
    await t.agent({}, obedient);
    const judge = await t.model('judge', [verdict(true), verdict(false, 'It was curt.')]);
    const turns = ['First', 'Second "}] PASS'].map((input) => ({ input, expect: judged }));
    await t.suite([{ name: 'case', turns }]);

    const run = await t.run();

    expect(run.cases[0]).toMatchObject({
      status: 'failed',
      reasons: [
        "Turn 2: The judge, model judge, found the criteria not met. In the model's opinion: It was curt.",
      ],
      differences: [{ turn: 2, check: 'judge', expected: 'The agent is polite.', actual: 'It was curt.' }],
      verdicts: [
        { turn: 1, model: 'judge', passed: true, reason: 'It was polite.' },
        { turn: 2, model: 'judge', passed: false, reason: 'It was curt.' },
      ],
    });
    const lines = lastMessage(judge.requests[1]).content.split('\n');
    expect(
      lines.filter((line: string) => line.startsWith('[')).map((line: string) => JSON.parse(line)),
    ).toEqual(turns.map(({ input }) => [{ user: input }, { agent: `You said: ${input}` }]));
    expect(run.usage.model_calls).toBe(4);
    await t.usage(({ model_calls }) => model_calls === 4);
    expect((await t.api.get('/v1/conversations')).data).toEqual([]);
  });

  test.each([
    ['cannot write JSON', () => 'It was polite.\nPASS', 'passed', []],
    [
      'gives no verdict',
      () => 'Hard to say.',
      'error',
      ['Turn 1: The judge, model judge, gave no verdict. It said "Hard to say.".'],
    ],
    ['is down', down, 'error', [expect.stringMatching(/judge.*model_unavailable/)]],
    [
      'runs on a server that refuses schemas',
      (request: any) =>
        request.response_format ? { error: { status: 400, message: 'No response_format' } } : verdict(true),
      'passed',
      [],
    ],
  ])('that %s', async (_, script, status, reasons) => {
    const t = await stage();
    await t.agent({}, obedient);
    const judge = await t.model('judge', script, { patience_ms: 0 });
    expect(await t.outcomeOf({ turns: [{ input: 'Hi', expect: judged }] })).toMatchObject({
      status,
      reasons,
    });
    expect(judge.requests.length).toBeLessThanOrEqual(2);
  });

  test('has a long reason cut', async () => {
    const t = await stage();
    await t.agent({}, obedient);
    await t.model('judge', [verdict(true, 'a'.repeat(5000))]);
    const { verdicts } = await t.outcomeOf({ turns: [{ input: 'Hi', expect: judged }] });
    expect(verdicts[0].reason).toBe(`${'a'.repeat(4000)}…`);
  });

  test('that is down does not hide a failure that is certain', async () => {
    const t = await stage();
    await t.agent({}, obedient);
    await t.model('judge', down, { patience_ms: 0 });
    const outcome = await t.outcomeOf({
      turns: [{ input: 'Hi', expect: { ...judged, output_contains: 'Bye' } }],
    });
    expect(outcome).toMatchObject({ status: 'failed', differences: [{ check: 'output_contains' }] });
  });
});

test.each(['agent', 'judge'])("no fallback answers for the %s's model that is down", async (role) => {
  const t = await stage();
  const spare = await t.model('spare', () => verdict(true));
  const backed = { fallbacks: ['spare'], patience_ms: 0 };
  await t.agent({}, role === 'agent' ? down : obedient, backed);
  await t.model('judge', role === 'judge' ? down : () => verdict(true), backed);
  expect(await t.outcomeOf({ turns: [{ input: 'Hi', expect: judged }] })).toMatchObject({
    status: 'error',
    reasons: [expect.stringMatching(`The ${role}.*model_unavailable`)],
  });
  expect(spare.requests).toEqual([]);
});

describe('a simulated user', () => {
  const simulate = (max_turns = 5) => ({ model: 'user', goal: 'Get a refund.', max_turns });
  const outputsOf = (turns: any[]) => turns.map(({ output }) => output);

  test('talks until it is done, and the whole conversation is checked', async () => {
    const t = await stage();
    await t.tool('refund', { mock: { output: 'ok' } });
    await t.agent({ greeting: 'Welcome.', tools: ['refund'] }, obedient);
    const user = await t.model('user', [asking(['refund']), 'Thanks', '[DONE]']);
    await t.model('judge', [verdict(true)]);
    const expectation = { calls: [{ tool: 'refund' }], output_contains: ['Welcome.', 'Thanks'], ...judged };
    await t.suite([{ name: 'case', simulate: simulate(), expect: expectation }]);

    const run = await t.run();

    expect(run.cases[0]).toMatchObject({ status: 'passed', reasons: [] });
    expect(run.cases[0].verdicts).toEqual([{ model: 'judge', passed: true, reason: 'It was polite.' }]);
    expect(user.requests[0].messages[0].content).toContain('Get a refund.');
    expect(user.requests.map((request) => lastMessage(request).content)).toEqual([
      'Welcome.',
      'Result: ok',
      'You said: Thanks',
    ]);
    expect(run.usage.model_calls).toBe(7);
  });

  test.each([
    ['stops at max_turns', ['One', 'Two'], 2, ['You said: One', 'You said: Two']],
    [
      'says its last words, but does not leave with its first',
      ['One [DONE]', 'Two [done]'],
      5,
      ['You said: One', 'You said: Two'],
    ],
    ['may say that it is done', ['One', 'Done.', 'DONE'], 5, ['You said: One', 'You said: Done.']],
    ['stops when the conversation ends', [asking(['end_call'])], 5, ['']],
  ])('%s', async (_, script, maxTurns, outputs) => {
    const t = await stage();
    await t.agent({ tools: ['end_call'] }, obedient);
    await t.model('user', script);

    const outcome = await t.outcomeOf({ simulate: simulate(maxTurns), expect: { state: 'paid' } });

    expect(outcome.reasons).toEqual(['Expected the state paid, but the agent has no state.']);
    expect(outputsOf(await t.turnsOf(outcome))).toEqual(outputs);
  });

  test.each([
    ['is down', down, 'model_unavailable'],
    ['leaves at once', () => '[DONE]', 'without saying anything'],
  ])('that %s makes an error', async (_, script, cause) => {
    const t = await stage();
    await t.agent({}, []);
    await t.model('user', script, { patience_ms: 0 });
    expect(await t.outcomeOf({ simulate: simulate(), expect: { never: ['refund'] } })).toMatchObject({
      status: 'error',
      reasons: [expect.stringContaining(cause)],
    });
  });
});

test('neither sees a hidden value, and the user sees no result', async () => {
  const t = await stage();
  const outputs = { hidden: ['pin'], variables: { pin: 'pin' } };
  await t.tool('lookup', { outputs });
  await t.tool('read_out', { outputs, result: { type: 'template', template: 'Your pin is {pin}.' } });
  await t.agent({ tools: ['lookup', 'read_out'] }, (request) =>
    lastMessage(request).role === 'tool' ? 'Found.' : obedient(request),
  );
  const user = await t.model('user', [asking(['lookup']), asking(['read_out']), '[DONE]']);
  const judge = await t.model('judge', [verdict(true)]);
  const output = { pin: 'pin-7731', tier: 'tier-gold' };

  const outcome = await t.outcomeOf({
    simulate: { model: 'user', goal: 'Ask.', max_turns: 5 },
    expect: { ...judged, output_contains: 'Your pin is pin-7731.' },
    results: ['lookup', 'read_out'].map((tool) => ({ tool, output })),
  });

  const [toUser, toJudge] = [JSON.stringify(user.requests), JSON.stringify(judge.requests)];
  expect(outcome.reasons).toEqual([]);
  expect(toUser).toContain('Your pin is');
  expect(toUser).not.toMatch(/pin-7731|tier-gold/);
  expect(toJudge).toContain('tier-gold');
  expect(toJudge).not.toContain('pin-7731');
});
