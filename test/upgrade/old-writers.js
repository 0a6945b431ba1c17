// A process of format 1 that is left running, or started again, must be unable to write.
const assert = require('node:assert/strict');
const { join } = require('node:path');
const { fakeEndpoint, fakeModel, PROJECT_ROOT } = require('#testing');

const SCHEMAS = ['registry', 'orchestrator', 'executor', 'billing'];

async function checkOldWriters(installation, release, check) {
  const [endpoint, model] = [await fakeEndpoint(), await fakeModel(() => 'Hello')];
  const old = await installation.serve(release, { env: { TOOLBUS_PATIENCE_MS: '0' } });
  const tenant = await installation.tenant({ name: 'Old' });
  await tenant.put('/v1/models/main', model.definition);
  await tenant.put('/v1/agents/desk', { model: 'main' });
  await tenant.put('/v1/tools/book', { target: { type: 'webhook', url: endpoint.url } });
  const write = async () => {
    const replies = [
      await tenant.send('PUT', '/v1/secrets/KEY', { value: 'a value' }),
      await tenant.send('POST', '/v1/calls', { tool: 'book' }),
      await tenant.send('POST', '/v1/turns', { agent: 'desk', input: 'Hi' }),
    ];
    return replies.map(({ status }) => (status < 300 ? 'written' : status));
  };
  const ALL_WRITTEN = ['written', 'written', 'written'];
  assert.deepEqual(await write(), ALL_WRITTEN);
  const listTables = () =>
    installation.sql(
      "SELECT schemaname || '.' || tablename AS name FROM pg_tables WHERE schemaname = ANY($1) AND tablename <> 'migrations'",
      [SCHEMAS],
    );
  const oldTables = (await listTables()).map(({ name }) => name);

  const migration = await installation.spawn(PROJECT_ROOT, ['migrate']);
  assert.equal(await migration.ended, 'exit code 0');

  await check('A running process of the release answers 503 to writes, and sends nothing', async () => {
    assert.deepEqual(await write(), [503, 503, 503]);
    assert.deepEqual([endpoint.requests.length, model.requests.length], [1, 1]);
  });
  await old.kill();

  await check("A new connection by the release's code can write to none of its tables", async () => {
    const { openDatabase } = require(join(release, 'dist/libs/database/src'));
    const log = require(join(release, 'dist/libs/telemetry/src')).createLog('error');
    const tables = (await listTables()).filter(({ name }) => oldTables.includes(name));
    for (const schema of SCHEMAS) {
      const database = await openDatabase({
        url: installation.env.DATABASE_URL,
        schema,
        migrations: [],
        log,
      });
      for (const { name } of tables.filter((table) => table.name.startsWith(`${schema}.`))) {
        for (const statement of [`INSERT INTO ${name} DEFAULT VALUES`, `DELETE FROM ${name}`]) {
          await assert.rejects(database.query(statement), ({ cause }) => /format 2/.test(cause), statement);
        }
      }
      await database.close();
    }
  });

  await installation.serve(PROJECT_ROOT);
  await check("Today's code can write", async () => assert.deepEqual(await write(), ALL_WRITTEN));
  await Promise.all([endpoint.stop(), model.stop()]);
}

module.exports = { checkOldWriters };
