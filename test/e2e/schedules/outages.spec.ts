import { until } from '#testing';
import { useToolbus } from '../agents/stage';
import { EVERY_SECOND, lastRun, makeDue, rarely, runsOf, untilIdle } from './stage';

const stage = useToolbus({ processes: true, env: { TOOLBUS_LEASE_MS: '1000' } });
const JOB = '/v1/schedules/job';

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
  await toolbus.kill('registry');
  await until('two more due times', () => Date.now() > Date.parse(held.due_at) + 2000);
  await Promise.all([toolbus.start('registry'), toolbus.start('orchestrator')]);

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
