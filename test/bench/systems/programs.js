const { appendFileSync } = require('node:fs');
const { join } = require('node:path');
const { freePort, ServerProcess } = require('#servers');
const { createDatabase, neutralEnv, startPostgres } = require('#testing');

/** Toolbus tunes V8's garbage collector itself, so the others get the like. */
const COLLECTOR_FLAGS = ['--heap-growing-percent=80', '--no-allocation-site-pretenuring'];

/** Starts a program that ends with the scenario. Its output goes to a log of its name. */
async function startProgram(bench, name, { program = process.execPath, args, env, cwd, readyText }) {
  const log = join(bench.directory, `${name}.log`);
  const server = new ServerProcess({
    name,
    program,
    args,
    readyText,
    prepare: () => ({ cwd, env: { ...neutralEnv(), NODE_ENV: 'production', ...env } }),
    stopSignal: 'SIGTERM',
    abortSignal: 'SIGKILL',
    onOutput: (text) => appendFileSync(log, text),
  });
  bench.atEnd(() => server.kill());
  await server.start();
  return server;
}

/** Starts a script that serves on `PORT`, and prints "Listening" once it does. */
async function startListener(bench, name, script, env) {
  const port = await freePort();
  const args = [...COLLECTOR_FLAGS, script];
  const recipe = { args, env: { ...env, PORT: String(port) }, readyText: 'Listening' };
  return { url: `http://127.0.0.1:${port}`, program: await startProgram(bench, name, recipe) };
}

/** A PostgreSQL for one system alone, so that all its CPU time is that system's. */
async function startDatabase(bench) {
  const postgres = await startPostgres();
  bench.atEnd(postgres.stop);
  const database = await createDatabase(postgres);
  const [{ durable, version }] = await database.sql(
    `SELECT current_setting('fsync') = 'on' AND current_setting('synchronous_commit') = 'on' AS durable,
       split_part(current_setting('server_version'), ' ', 1) AS version`,
  );
  if (!durable) throw new Error('PostgreSQL does not wait for its disk.');
  return {
    ...database,
    postgres,
    version,
    /** Changes settings that need no restart. */
    async configure(settings) {
      for (const [name, value] of Object.entries(settings))
        await database.sql(`ALTER SYSTEM SET ${name} = '${value}'`);
      await database.sql('SELECT pg_reload_conf()');
    },
    /** How much write-ahead log has been written so far. */
    async walBytes() {
      const [{ bytes }] = await database.sql(`SELECT pg_current_wal_insert_lsn() - '0/0' AS bytes`);
      return Number(bytes);
    },
  };
}

module.exports = { startDatabase, startListener, startProgram };
