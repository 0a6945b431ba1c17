import { until } from '#testing';
import { useToolbus } from '../agents/stage';
import { EVERY_SECOND, lastRun, makeDue, rarely, runsOf, untilIdle } from './stage';

const stage = useToolbus({ replicas: { registry: 2 }, env: { TOOLBUS_LEASE_MS: '1000' } });
const REPLICAS = [0, 1];
const JOB = '/v1/schedules/job';

test('two replicas start each of many due schedules once', async () => {
  const t = await stage();
  await t.api.put('/v1/tools/ping', { mode: 'mock', mock: { output: 1 } });
  const schedules = Array.from({ length: 100 }, (_, index) => ({
    name: `job${index}`,
    cron: rarely(),
    tool: 'ping',
  }));
  await t.api.post('/v1/import', { bundle: { format: 1, schedules } });
  await makeDue(t);
  await untilIdle(t);
  const started = await until('every last run', async () => {
    const ids = (await t.api.get('/v1/schedules?limit=200')).data.map(({ last_run }) => last_run?.id);
    return ids.every(Boolean) && ids;
  });
  const calls = (await t.api.get('/v1/calls?limit=200')).data.map(({ id }) => id);
  expect(calls.sort()).toEqual(started.sort());
});

test('a start outlasts an outage, a crash and an edit, and one that is overtaken is dropped', async () => {
  const t = await stage();
  const { api, toolbus } = t;
  const [first, second, often] = [await t.tool('first'), await t.tool('second'), await t.tool('often')];
  await api.put('/v1/workflows/flow', { nodes: [{ id: 'a', tool: 'first' }] });
  await api.put('/v1/workflows/often', { nodes: [{ id: 'a', tool: 'often' }] });
  await api.put(JOB, { cron: rarely(), workflow: 'flow' });
  await toolbus.kill('orchestrator');
  await makeDue(t);
  await api.put('/v1/schedules/often', { cron: EVERY_SECOND, workflow: 'often' });
  const [held] = await until('both starts to be held up', async () => {
    const runs = [...(await runsOf(api, 'often')), ...(await runsOf(api))];
    return runs.length === 2 && runs;
  });
  expect(held.status).toBe('starting');
  await api.put(JOB, { cron: rarely(), tool: 'second', user: 'ann' });
  await Promise.all(REPLICAS.map((replica) => toolbus.kill('registry', replica)));
  await until('two more due times', () => Date.now() > Date.parse(held.due_at) + 2000);
  await Promise.all([
    ...REPLICAS.map((replica) => toolbus.start('registry', replica)),
    toolbus.start('orchestrator'),
  ]);

  expect(await lastRun(api, 'succeeded')).toMatchObject({ type: 'workflow_run', workflow: 'flow' });
  await often.received(1);
  const [missed, latest] = (await runsOf(api, 'often')).reverse();
  expect(missed).toMatchObject({ due_at: held.due_at, status: 'skipped', error: { code: 'missed' } });
  expect(Date.parse(latest.due_at)).toBeGreaterThan(Date.parse(held.due_at) + 1000);
  await api.delete('/v1/schedules/often');
  expect([first.requests.length, second.requests.length]).toEqual([1, 0]);
});

test('a start that was accepted but not recorded is found, and not made again', async () => {
  const t = await stage();
  const endpoint = await t.tool('ping');
  await t.api.put(JOB, { cron: rarely(), tool: 'ping' });
  await makeDue(t);
  const run = await lastRun(t.api, 'succeeded');
  await untilIdle(t);
  // As a replica leaves it that dies before it records the start.
  await t.toolbus.sql(
    `WITH run AS (UPDATE registry.schedule_runs SET status = 'starting', is_started = false WHERE tenant_id = $1)
     UPDATE registry.schedule_timers SET lease = gen_random_uuid(), wake_at = now() WHERE tenant_id = $1`,
    [t.api.id],
  );
  await untilIdle(t);
  expect(await runsOf(t.api)).toEqual([run]);
  expect(endpoint.requests).toHaveLength(1);
});
