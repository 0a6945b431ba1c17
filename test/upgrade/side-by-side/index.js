// Today's code runs beside a stand-in for the next release, under the chaos run's load and its checker.
const assert = require('node:assert/strict');
const { freePort, PROJECT_ROOT, until } = require('#testing');
const { startCheckedLoad } = require('../../chaos/checked-load');

const TIMEOUT_MS = 180_000;
const NEXT = require.resolve('./next-release');

/** Rows that show that each version has handled what the other one sent or stored. */
const CROSSINGS = {
  "today's executor to take an order with added fields": `
    SELECT 1 FROM executor.calls
    WHERE spec::json #>> '{tool,target,added_on_bus}' = '1' AND spec NOT LIKE '%added_in_store%'`,
  "the next executor to take an order of today's": `
    SELECT 1 FROM executor.calls WHERE spec NOT LIKE '%added_on_bus%' AND spec LIKE '%added_in_store%'`,
  'the next orchestrator to store a state': `
    SELECT 1 FROM orchestrator.conversations WHERE state LIKE '%added_in_store%'`,
};

/** The load's endpoint refuses some items of loops on purpose, so that their runs are resumed. */
const wasRefused = ({ workflow, calls }) =>
  workflow?.name === 'collect' && calls.some(({ attempts }) => attempts.at(-1)?.http_status === 402);

async function checkSideBySide(installation, _release, check) {
  await installation.serve(PROJECT_ROOT);
  const load = await startCheckedLoad(installation, 'side by side', TIMEOUT_MS);
  const tenant = await installation.tenant({ name: 'Both', limits: { tool_calls_per_month: 10 ** 6 } });
  await tenant.put('/v1/tools/stock', {
    mode: 'mock',
    mock: { output: { count: 3, cost: 1 } },
    outputs: { hidden: ['cost'], variables: { count: 'count' } },
  });
  await tenant.put('/v1/workflows/count', { nodes: [{ id: 'stock', tool: 'stock' }] });
  await load.untilMoreTurns();

  const next = await installation.serve(PROJECT_ROOT, {
    preload: NEXT,
    env: { TOOLBUS_PORT: String(await freePort()) },
  });
  await check("The next release builds its indexes while today's serves", async () => {
    const built = await installation.sql(
      "SELECT indisvalid FROM pg_index JOIN pg_class ON oid = indexrelid WHERE relname = 'added_index'",
    );
    assert.deepEqual(built, [{ indisvalid: true }, { indisvalid: true }]);
  });
  const otherTurns = new Set();
  await check('Each version handles the messages and rows of the other', async () => {
    // The load's tools have no `outputs`, and this one has.
    for (let count = 0; count < 20; count++) {
      const run = await tenant.post('/v1/workflow-runs', { workflow: 'count' });
      otherTurns.add(run.id);
      assert.deepEqual([run.status, run.output], ['succeeded', { count: 3, cost: 1 }]);
    }
    for (let round = 0; round < 4; round++) await load.untilMoreTurns();
    for (const [what, query] of Object.entries(CROSSINGS)) {
      await until(what, async () => (await installation.sql(query)).length > 0);
    }
  });

  await check("After a rollback, today's code goes on with what the next release stored", async () => {
    await next.stop();
    await load.untilMoreTurns();
  });
  await check('No turn failed, no call was repeated, and there is no dead letter', async () => {
    const { turns } = await load.stopAndCheck(otherTurns);
    assert.deepEqual(
      turns.filter(({ finished }) => finished.status === 'failed' && !wasRefused(finished)),
      [],
    );
    assert.deepEqual(await installation.deadLetters(), []);
  });
}

module.exports = { checkSideBySide };
