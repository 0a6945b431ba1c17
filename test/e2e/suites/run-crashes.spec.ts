import { gate, until } from '#testing';
import { asking, lastMessage, obedient, useSuites } from './stage';

const stage = useSuites({
  replicas: { orchestrator: 2 },
  env: { TOOLBUS_TEST_CONCURRENCY: '3' },
  startPatienceMs: 240_000,
});

const judge = { model: 'judge', criteria: 'Polite.' };
const PASSED = JSON.stringify({ reason: 'Polite.', passed: true });
const cases = (count: number) =>
  Array.from({ length: count }, (_, index) => ({
    name: `case ${index}`,
    turns: [
      { input: asking(['refund']), expect: { calls: [{ tool: 'refund' }], output_contains: 'first', judge } },
      { input: asking(['refund']), expect: { output_contains: 'second' } },
    ],
    results: ['first', 'second'].map((output) => ({ tool: 'refund', output })),
  }));

test('two replicas keep to one bound, and ask each question once', async () => {
  const t = await stage();
  await t.tool('refund');
  let mostRunning = 0;
  const model = await t.agent({ tools: ['refund'] }, async (request) => {
    const running = await t.toolbus.sql(`SELECT FROM orchestrator.suite_trials WHERE status = 'running'`);
    mostRunning = Math.max(mostRunning, running.length);
    return obedient(request);
  });
  const judging = await t.model('judge', () => PASSED);
  await t.suite(cases(5));

  const runs = await Promise.all([t.run(), t.run()]);

  expect(runs).toMatchObject(Array(2).fill({ status: 'passed', usage: { model_calls: 25 } }));
  expect([model.requests.length, judging.requests.length, mostRunning]).toEqual([40, 10, 3]);
});

test('a run goes on after every orchestrator is killed, and no reply is asked for again', async () => {
  const t = await stage();
  const held = gate();
  const endpoint = await t.tool('refund');
  const model = await t.agent({ tools: ['refund'] }, obedient);
  const judging = await t.model('judge', (_, index) => ({
    text: PASSED,
    hold: index < 3 ? held : undefined,
  }));
  await t.suite(cases(5));
  const started = await t.start();
  await until('three judges at work', () => held.arrivals === 3);

  await Promise.all([0, 1].map((replica) => t.toolbus.kill('orchestrator', replica)));
  await t.toolbus.start('orchestrator', 1);
  const run = await t.ended(started);

  expect(run).toMatchObject({ status: 'passed', passed: 5 });
  expect([model.requests.length, judging.requests.length, endpoint.requests]).toEqual([20, 5 + 3, []]);
  expect(model.requests.filter((request) => lastMessage(request).content === 'second')).toHaveLength(5);
  const usage = await t.usage(({ model_calls }) => model_calls >= run.usage.model_calls);
  expect(usage).toMatchObject(run.usage);
}, 300_000);
