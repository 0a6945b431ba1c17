import { Client } from 'pg';
import { until } from '#testing';
import { useToolbus } from '../agents/stage';
import { billOf, columnsWith, furnish, newMark, plant, untilErased, userPath } from './erasure-marks';

const stage = useToolbus({ ownPublicUrl: true, processes: true });

const BLOCKED = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`;

/** Stops an erasure at its first write to the table, until the returned function is called. */
async function block(databaseUrl: string, table: string) {
  const client = new Client({ connectionString: databaseUrl });
  await client.connect();
  await client.query(`BEGIN; SELECT FROM ${table} FOR SHARE`);
  return () => client.end();
}

test.each([
  ['orchestrator', 'orchestrator.conversations'],
  ['executor', 'executor.calls'],
  ['billing', 'billing.user_daily_totals'],
  ['registry', 'registry.connections'],
  ['registry', 'billing.user_daily_totals'],
  ['gateway', 'registry.connections'],
] as const)('an erasure finishes though the %s is killed as it reaches %s', async (service, table) => {
  const t = await furnish(await stage());
  const { toolbus } = t;
  const mark = newMark();
  await plant(t, mark, mark);
  const before = await billOf(t);
  expect(await columnsWith(toolbus, mark)).not.toEqual([]);

  const unblock = await block(toolbus.databaseUrl, table);
  const deleting = t.api.send('DELETE', userPath(mark)).catch(() => 'cut off');
  await until('the erasure to be recorded', async () => (await t.api.get(userPath(mark))).erasing);
  await until('the erasure to be blocked', async () => (await toolbus.sql(BLOCKED)).length);
  await toolbus.kill(service);
  await unblock();
  await toolbus.start(service);
  await deleting;

  await untilErased(t, mark);
  expect(await columnsWith(toolbus, mark)).toEqual([]);
  expect(await billOf(t)).toEqual(before);
  expect((await t.api.get('/v1/audit?action=users.delete')).data).toHaveLength(1);
});

test('usage that waits in an outbox holds the erasure open, and is then counted without the user', async () => {
  const t = await furnish(await stage());
  const { toolbus, api } = t;
  const mark = newMark();
  await api.put('/v1/user-defaults', { limits: {} });
  await toolbus.kill('billing');
  await t.turn({ user: mark, input: 'use echo' });
  expect((await api.send('DELETE', userPath(mark))).status).toBe(202);
  expect(await api.get(userPath(mark))).toEqual({ id: mark, limits: {}, erasing: true });
  expect(await columnsWith(toolbus, mark)).toContain('orchestrator.usage_outbox.entry');

  await toolbus.start('billing');
  await untilErased(t, mark);
  expect(await columnsWith(toolbus, mark)).toEqual([]);
  expect(await api.get('/v1/usage')).toMatchObject({ tool_calls: 1, model_calls: 2 });
});

test('a second request covers new work in a service that the first has finished with', async () => {
  const t = await stage();
  const { toolbus, api } = t;
  const mark = newMark();
  await t.agent({}, []);
  await toolbus.kill('billing');
  expect((await api.send('DELETE', userPath(mark))).status).toBe(202);
  const isPastOrchestrator = 'SELECT FROM registry.erasures WHERE user_id = $1 AND step > 4';
  await until('the erasure to move on', async () => (await toolbus.sql(isPastOrchestrator, [mark])).length);

  await api.post('/v1/conversations', { agent: 'agent', user: mark });
  expect((await api.send('DELETE', userPath(mark))).status).toBe(202);
  await toolbus.start('billing');
  await untilErased(t, mark);
  expect(await columnsWith(toolbus, mark)).toEqual([]);
});

test('a deleted tenant is shut out at once, and is erased after a crash of the registry', async () => {
  const t = await furnish(await stage());
  const { toolbus, api } = t;
  const mark = newMark();
  await plant(t, mark, mark);
  const path = `/v1/tenants/${api.id}`;
  await toolbus.kill('executor');
  expect((await toolbus.operator.send('DELETE', path)).status).toBe(202);
  expect((await api.send('GET', '/v1/tools')).status).toBe(401);
  expect(await toolbus.operator.get(path)).toMatchObject({ erasing: true });
  expect((await toolbus.operator.send('POST', `${path}/keys`, {})).status).toBe(404);

  await toolbus.restart('registry');
  await toolbus.start('executor');
  await until('the tenant to go', async () => (await toolbus.operator.send('GET', path)).status === 404);
  expect(await columnsWith(toolbus, mark)).toEqual([]);
});
