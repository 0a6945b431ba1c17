import { gate, until } from '#testing';
import { columnsWith, newMark, untilErased, userPath } from '../users/erasure-marks';
import { lastMessage, obedient, useSuites } from './stage';

const stage = useSuites({
  env: { TOOLBUS_RETENTION_DAYS: '30', TOOLBUS_SWEEP_MS: '150', TOOLBUS_TEST_CONCURRENCY: '2' },
});
type Stage = Awaited<ReturnType<typeof stage>>;

/** Its agent never finishes an answer to "Slow". */
async function withSlowAgent() {
  const t = await stage();
  const held = gate();
  await t.agent({}, (request) =>
    lastMessage(request).content.startsWith('Slow') ? { text: 'Well', hold: held } : obedient(request),
  );
  return { ...t, held };
}
const saying = (input: string, fields: object = {}) => ({ name: input, turns: [{ input }], ...fields });
const slotsAreFree = ({ toolbus, api }: Stage) =>
  until('free slots', async () => {
    const held = 'SELECT FROM orchestrator.suite_trials WHERE tenant_id = $1 AND check_at IS NOT NULL';
    return (await toolbus.sql(held, [api.id])).length === 0;
  });

test('a turn that takes too long makes an error and is stopped, and the run goes on', async () => {
  const t = await withSlowAgent();
  await t.suite([saying('Slow 1'), saying('Slow 2'), saying('Quick')]);
  const started = await t.start();
  await until('two held trials', () => t.held.arrivals === 2);

  await t.toolbus.sql(
    `UPDATE orchestrator.suite_trials SET progressed_at = now() - interval '16 minutes' WHERE run_id = $1 AND status = 'running'`,
    [started.id],
  );

  const run = await t.ended(started);
  expect(run).toMatchObject({ status: 'error', errors: 2, passed: 1 });
  expect(run.cases[0].reasons).toEqual([
    'Turn 1: It had not ended after 900000 ms (TOOLBUS_TEST_TURN_TIMEOUT_MS).',
  ]);
  expect((await t.nthTurn(run.cases[0], 0)).status).toBe('cancelled');
  await t.runWhen(run, ({ usage }) => usage.model_calls === 3);
});

test("deleting a trial's conversation, or cancelling its turn, makes an error", async () => {
  const t = await withSlowAgent();
  await t.suite([saying('Slow 1'), saying('Slow 2')]);
  const started = await t.start();
  await until('two held trials', () => t.held.arrivals === 2);
  const { cases } = await t.runWhen(started, (run) => run.cases.every((each: any) => each.conversation_id));

  await t.api.delete(`/v1/conversations/${cases[0].conversation_id}`);
  await t.api.post(`/v1/turns/${(await t.turnsOf(cases[1]))[0].id}/cancel`);

  expect((await t.ended(started)).cases).toMatchObject([
    { status: 'error', reasons: ['Its conversation was deleted.'] },
    { status: 'error', reasons: ['Turn 1: The turn was cancelled.'] },
  ]);
  await slotsAreFree(t);
});

test('erasing a user empties their cases in every run, and turns no run into a pass', async () => {
  const t = await withSlowAgent();
  const [user, mark] = [newMark(), newMark()];
  await t.model('judge', () => JSON.stringify({ reason: mark, passed: false }));
  const judged = [{ input: mark, expect: { judge: { model: 'judge', criteria: mark } } }];
  const runOf = (...cases: object[]) => t.start({ definition: { agent: 'agent', cases } });
  const failed = await t.ended(await runOf(saying('Kept'), saying(mark, { user, turns: judged })));
  const theirs = [1, 2, 3].map((index) => saying(`Slow ${mark} ${index}`, { user }));
  const running = await runOf(...theirs, saying('Kept'));
  await until('two held trials', () => t.held.arrivals === 2);
  expect(await columnsWith(t.toolbus, mark)).toContain('orchestrator.suite_trials.findings');

  await t.api.delete(userPath(user));
  await untilErased(t, user);

  const erased = { reasons: ['The case was erased with its user.'], verdicts: [], conversation_id: null };
  expect(await t.ended(failed)).toMatchObject({
    status: 'failed',
    cases: [failed.cases[0], { name: 'Erased case 2', status: 'failed', ...erased }],
  });
  expect(await t.ended(running)).toMatchObject({
    status: 'error',
    passed: 1,
    errors: 3,
    cases: [erased, erased, erased, { name: 'Kept' }],
  });
  await slotsAreFree(t);
  expect(await columnsWith(t.toolbus, mark)).toEqual([]);
  expect((await columnsWith(t.toolbus, user)).filter((column) => column.startsWith('orchestrator'))).toEqual(
    [],
  );
  expect(t.held.arrivals).toBe(2);
});

test('deleting a tenant stops and removes its runs', async () => {
  const t = await withSlowAgent();
  await t.suite([1, 2, 3].map((index) => saying(`Slow ${index}`)));
  const { id } = await t.start();
  await until('two held trials', () => t.held.arrivals === 2);

  await t.toolbus.operator.delete(`/v1/tenants/${t.api.id}`);

  await until('the run to go', async () => (await columnsWith(t.toolbus, id)).length === 0);
  expect(t.held.arrivals).toBe(2);
});

test('retention removes a run that ended long ago, and keeps one that is under way', async () => {
  const t = await withSlowAgent();
  await t.suite([saying('Quick')]);
  await t.suite([saying('Slow')], 'slow');
  const [old, running, recent] = [await t.run(), await t.start({ suite: 'slow' }), await t.run()];

  await t.toolbus.sql(
    `UPDATE orchestrator.suite_runs
     SET created_at = created_at - interval '31 days', finished_at = finished_at - interval '31 days' WHERE id = ANY ($1)`,
    [[old.id, running.id]],
  );

  await until('the expiry', async () => (await t.api.send('GET', `/v1/suite-runs/${old.id}`)).status === 404);
  expect((await t.api.get('/v1/suite-runs')).data.map(({ id }: any) => id)).toEqual([recent.id, running.id]);
  t.held.open();
  expect((await t.ended(running)).status).toBe('passed');
});
