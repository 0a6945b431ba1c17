import { Client } from 'pg';
import { newId } from '#contracts';
import { fakeModel, gate, until } from '#testing';
import { ended } from '../calls/call-fixtures';
import { callingInTurn, useRuns } from './no-effect-stage';

const INSERTING = `
  SELECT pid FROM pg_stat_activity
  WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '%WITH given AS%'`;

const stage = useRuns({ processes: true });

test('a workflow in a run outlives its executor, and sends nothing afterwards', async () => {
  const t = await stage();
  const bank = await t.tool('pay', { idempotent: true });
  const thinking = gate();
  const slow = await t.using(fakeModel(async () => (await thinking.wait(), 'Go ahead')));
  await t.api.put('/v1/models/slow', slow.definition);
  await t.api.put('/v1/workflows/flow', {
    nodes: [
      { id: 'ask', model: 'slow', prompt: 'May I?' },
      { id: 'paying', tool: 'pay', arguments: { why: '{nodes.ask}' } },
    ],
  });
  await t.api.put('/v1/tools/flow', { target: { type: 'workflow', name: 'flow' } });
  await t.agent({ tools: ['pay', 'flow'] }, callingInTurn(['pay'], ['flow'], ['pay']));

  const run = await t.startCase({ results: [1, 2, 3, 4].map((output) => ({ tool: 'pay', output })) });
  await thinking.reached;
  await t.toolbus.kill('executor');
  thinking.open();
  await t.toolbus.start('executor');

  const { status, calls } = await t.endedCase(run);
  expect(status).toBe('passed');
  expect(calls.filter(({ tool }) => tool === 'pay').map(({ output }) => output)).toEqual([1, 2, 3]);
  expect(bank.requests).toEqual([]);
}, 300_000);

test('a call whose executor dies before storing its answer gets the same one again', async () => {
  const t = await stage();
  const bank = await t.tool('pay', { idempotent: true });
  await t.agent({ tools: ['pay'] }, callingInTurn(['pay'], ['pay']));
  const blocker = new Client({ connectionString: t.toolbus.databaseUrl });
  await blocker.connect();
  await t.using(Promise.resolve({ stop: () => blocker.end() }));
  await blocker.query('BEGIN; LOCK TABLE executor.calls IN SHARE MODE');

  const run = await t.startCase({ results: [1, 2, 3].map((output) => ({ tool: 'pay', output })) });
  await until('the write of the answer', async () => (await t.toolbus.sql(INSERTING)).length > 0);
  await t.toolbus.kill('executor');
  // PostgreSQL would otherwise finish the dead executor's statement.
  await t.toolbus.sql(`SELECT pg_terminate_backend(pid, 10000) FROM (${INSERTING}) AS inserting`);
  await blocker.query('ROLLBACK');
  expect(await t.toolbus.sql('SELECT id FROM executor.calls WHERE tenant_id = $1', [t.api.id])).toEqual([]);
  await t.toolbus.start('executor');

  expect(await t.endedCase(run)).toMatchObject({ status: 'passed', calls: [{ output: 1 }, { output: 2 }] });
  expect(bank.requests).toEqual([]);
}, 300_000);

test("the sender refuses a test's call that is queued all the same", async () => {
  const t = await stage();
  const bank = await t.tool('pay', { approval: true });
  const [marked, plain] = [
    await t.api.post('/v1/calls', { tool: 'pay' }),
    await t.api.post('/v1/calls', { tool: 'pay' }),
  ];
  const test = JSON.stringify({ run_id: newId(), trial_id: newId() });
  await t.toolbus.sql(
    `UPDATE executor.calls SET progress = replace(progress, '"context":{', $2) WHERE id = $1`,
    [marked.id, `"context":{"test":${test},`],
  );

  for (const { id } of [marked, plain]) await t.api.post(`/v1/calls/${id}/approve`);
  expect(await ended(t.api, marked)).toMatchObject({
    status: 'failed',
    error: { code: 'test_call_not_sent' },
    attempts: [],
  });
  expect((await ended(t.api, plain)).status).toBe('succeeded');
  expect(bank.requests.map(({ headers }) => headers['idempotency-key'])).toEqual([plain.id]);
});
