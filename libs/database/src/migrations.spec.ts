import { Client } from 'pg';
import type { QueryRunner } from 'typeorm';
import { createLog } from '#telemetry';
import { createDatabase, type TestDatabase, until } from '#testing';
import {
  blockFormat1Writes,
  createIndexConcurrently,
  type DatabaseOptions,
  type Migration,
  migrateSchema,
  openDatabase,
} from '.';

const migration = (name: string, up: Migration['up'], transaction?: boolean) =>
  class {
    name = name;
    transaction = transaction;
    up = up;
  };
const sql = (text: string) => (runner: QueryRunner) => runner.query(text);
const Notes = migration('Notes1700000000000', sql('CREATE TABLE notes (id int PRIMARY KEY, text text)'));

let server: TestDatabase;
let logged: string;
let options: DatabaseOptions;
let schemas = 0;
const cleanUps: (() => unknown)[] = [];

const migrate = (...later: DatabaseOptions['migrations']) =>
  migrateSchema({ ...options, migrations: [Notes, ...later] });

async function connect(url = server.url): Promise<Client> {
  const client = new Client(url);
  await client.connect();
  cleanUps.push(() => client.end());
  await client.query(`SET search_path = "${options.schema}", public`);
  return client;
}

beforeAll(async () => void (server = await createDatabase()));
afterAll(() => server.drop());
beforeEach(() => {
  logged = '';
  const log = createLog('info', { write: (line) => (logged += line) });
  options = { url: server.url, schema: `service_${++schemas}`, migrations: [Notes], log };
});
afterEach(async () => {
  while (cleanUps.length > 0) await cleanUps.pop()!();
});

test("replicas that start together apply each migration once, in the service's schema", async () => {
  const applied = await Promise.all([1, 2, 3, 4].map(() => migrate()));
  expect(applied.flat()).toEqual(['Notes1700000000000']);
  expect(await server.sql(`SELECT * FROM ${options.schema}.notes`)).toEqual([]);
});

test('a migration that fails is rolled back, and those before it stay applied', async () => {
  const Broken = migration('Broken1700000000001', async (runner) => {
    await runner.query('INSERT INTO notes VALUES (1)');
    await runner.query('SELECT missing');
  });
  await expect(migrate(Broken)).rejects.toThrow('"missing" does not exist');
  expect(JSON.parse(logged)).toMatchObject({
    level: 'error',
    msg: expect.stringContaining('Broken1700000000001'),
  });
  expect(await server.sql(`SELECT * FROM ${options.schema}.notes`)).toEqual([]);
  expect(await migrate()).toEqual([]);
});

test.each([
  ['password', 'wrong', 'password authentication failed'],
  ['pathname', 'nowhere', 'database "nowhere" does not exist'],
])('a wrong %s fails at once', async (part, value, reason) => {
  const url = Object.assign(new URL(server.url), { [part]: value }).href;
  await expect(openDatabase({ ...options, url })).rejects.toThrow(
    `PostgreSQL refused DATABASE_URL: ${reason}`,
  );
});

describe('a concurrent index build', () => {
  const build = (runner: QueryRunner) => createIndexConcurrently(runner, 'notes_by_text', 'notes (text)');
  const Index = migration('Index1700000000001', build, false);
  const index = () =>
    server.sql(
      `SELECT indisvalid FROM pg_index WHERE indexrelid = '${options.schema}.notes_by_text'::regclass`,
    );
  const backends = (query: string, condition = 'true') =>
    server.sql(
      `SELECT pid FROM pg_stat_activity WHERE application_name = 'toolbus-${options.schema}'
       AND query LIKE '${query}%' AND ${condition}`,
    );
  const blockedBuild = () =>
    until('the build to wait', async () => (await backends('CREATE INDEX', "wait_event_type = 'Lock'"))[0]);

  /** An open write holds the build up until it commits. */
  async function openWrite(): Promise<Client> {
    await migrate();
    const writer = await connect();
    await writer.query('BEGIN; INSERT INTO notes VALUES (1)');
    return writer;
  }

  test('blocks no write, and does not deadlock with replicas that wait for their turn', async () => {
    const writer = await openWrite();
    const replicas = Promise.all([1, 2, 3].map(() => migrate(Index)));
    await blockedBuild();
    await until('two replicas to wait', async () => (await backends('SELECT pg_%advisory')).length === 2);
    await server.sql(`INSERT INTO ${options.schema}.notes VALUES (2)`);
    await writer.query('COMMIT');
    expect((await replicas).flat()).toEqual(['Index1700000000001']);
    expect(await index()).toEqual([{ indisvalid: true }]);
    expect(logged).not.toContain('Waiting for PostgreSQL');
  });

  test('replaces the invalid index that an interrupted build left', async () => {
    const writer = await openWrite();
    const migrating = migrate(Index);
    const { pid } = await blockedBuild();
    await server.sql(`SELECT pg_terminate_backend(${pid}, 10000)`);
    expect(await index()).toEqual([{ indisvalid: false }]);
    await writer.query('COMMIT');
    expect(await migrating).toEqual(['Index1700000000001']);
    expect(await index()).toEqual([{ indisvalid: true }]);
  });

  test('accepts an index that was finished but not recorded', async () => {
    const Again = migration('Again1700000000002', build, false);
    expect(await migrate(Index, Again)).toHaveLength(3);
  });
});

describe('after blockFormat1Writes', () => {
  const Block = migration('Block1700000000001', blockFormat1Writes);
  const WRITES = ['INSERT INTO notes VALUES (1)', "UPDATE notes SET text = 'x'", 'DELETE FROM notes'];
  const FORMAT_1_SETTINGS = `
    SET timezone = 'UTC'; SET jit = off; SET random_page_cost = 1.1; SET statement_timeout = 20000;
    SET idle_in_transaction_session_timeout = 10000; SET tcp_user_timeout = 30000`;

  test.each(['', '?application_name=mine&options=-c%20jit%3Don&statement_timeout=5000'])(
    'an open connection of format 1 can only read, with URL parameters "%s"',
    async (parameters) => {
      await migrate();
      const old = await connect(server.url + parameters);
      await old.query(FORMAT_1_SETTINGS);
      await old.query('INSERT INTO notes VALUES (7)');
      await migrate(Block);
      for (const write of WRITES) await expect(old.query(write)).rejects.toMatchObject({ code: '25006' });
      expect((await old.query('SELECT id FROM notes')).rows).toEqual([{ id: 7 }]);
    },
  );

  test("today's code and an operator can write", async () => {
    const database = await openDatabase({ ...options, migrations: [Notes, Block] });
    cleanUps.push(() => database.close());
    const operator = await connect();
    for (const write of WRITES) expect(await database.query(`${write} RETURNING id`)).toEqual([{ id: 1 }]);
    for (const write of WRITES) expect((await operator.query(write)).rowCount).toBe(1);
  });
});
