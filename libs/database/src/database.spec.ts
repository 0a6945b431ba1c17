import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import fc from 'fast-check';
import { EntitySchema, type QueryRunner } from 'typeorm';
import { createLog } from '#telemetry';
import { createDatabase, gate, startPostgres, type TestDatabase, until } from '#testing';
import { type Database, type DatabaseOptions, openDatabase, type SqlType, unnest } from '.';

const UNAVAILABLE = { name: 'ToolbusError', code: 'unavailable' };
const Note = new EntitySchema<any>({
  name: 'notes',
  columns: { id: { type: 'int', primary: true }, text: { type: 'text' } },
});
const migration = (name: string, sql: string) =>
  class {
    name = name;
    up = (runner: QueryRunner) => runner.query(sql);
  };
const Notes = migration('Notes1700000000000', 'CREATE TABLE notes (id int PRIMARY KEY, text text)');

let server: TestDatabase;
let logged: string;
let options: DatabaseOptions;
let schemas = 0;
const cleanUps: (() => unknown)[] = [];

async function open(overrides: Partial<DatabaseOptions> = {}): Promise<Database> {
  const database = await openDatabase({ ...options, ...overrides });
  cleanUps.push(() => database.close());
  return database;
}

beforeAll(async () => void (server = await createDatabase()));
afterAll(() => server.drop());
beforeEach(() => {
  logged = '';
  const log = createLog('info', { write: (line) => (logged += line) });
  options = { url: server.url, schema: `service_${++schemas}`, migrations: [Notes], entities: [Note], log };
});
afterEach(async () => {
  while (cleanUps.length > 0) await cleanUps.pop()!();
});

describe('queries', () => {
  test('give numbers and dates, are prepared once, and keep the schema whatever the URL sets', async () => {
    const database = await open({ url: `${server.url}?options=-c%20work_mem%3D8MB`, poolSize: 1 });
    const sql = 'SELECT count(*), ARRAY[$1::int8] AS list, to_timestamp(0) AS at FROM notes';
    for (const big of [2 ** 40, -1]) {
      expect(await database.query(sql, [big])).toEqual([{ count: 0, list: [big], at: new Date(0) }]);
    }
    expect(await database.query('SELECT statement FROM pg_prepared_statements')).toEqual([
      { statement: sql },
    ]);
  });

  test("a statement's own fault is no outage, and keeps the connection", async () => {
    const database = await open({ poolSize: 1 });
    const backend = () => database.query('SELECT pg_backend_pid()');
    const before = await backend();
    await expect(database.query('INSERT INTO notes VALUES ($1), ($1)', [1])).rejects.toMatchObject({
      code: '23505',
    });
    await expect(database.source.getRepository(Note).insert({ text: 'x' })).rejects.toMatchObject({
      code: '23502',
    });
    const circular: any = {};
    await expect(database.query('SELECT $1::text', [Object.assign(circular, { circular })])).rejects.toThrow(
      'circular',
    );
    expect(await backend()).toEqual(before);
  });

  test('a transaction covers SQL and entities, whole or not at all', async () => {
    const database = await open();
    const write = (end: () => unknown) =>
      database.transaction(async ({ query, manager }) => {
        await query('INSERT INTO notes VALUES ($1)', [1]);
        await manager.insert(Note, { id: 2, text: 'b' });
        return end();
      });
    await expect(write(() => Promise.reject(new Error('no')))).rejects.toThrow('no');
    expect(await database.query('SELECT id FROM notes')).toEqual([]);
    expect(await write(() => 'done')).toBe('done');
    expect(await database.query('SELECT id FROM notes ORDER BY id')).toEqual([{ id: 1 }, { id: 2 }]);
  });

  test('a transaction whose failed statement was caught is not reported as committed', async () => {
    const database = await open();
    const work = database.transaction(async ({ query }) => {
      await query('INSERT INTO notes VALUES (1)');
      await query('INSERT INTO notes VALUES (1)').catch(() => undefined);
    });
    await expect(work).rejects.toThrow('rolled back');
  });

  test('a statement that was planned for an empty table stops scanning it once it has grown', async () => {
    const database = await open({ poolSize: 1 });
    await database.query('ALTER TABLE notes SET (autovacuum_enabled = false); ANALYZE notes');
    const scansIn = (runs: number) =>
      database.transaction(async ({ query }) => {
        const scans = async () =>
          (await query<any>("SELECT pg_stat_get_xact_numscans('notes'::regclass) AS n"))[0].n;
        const before = await scans();
        for (let run = 0; run < runs; run++) {
          await query("UPDATE notes SET text = 'x' FROM unnest($1::int[]) wanted WHERE id = wanted", [
            [...Array(16).keys()],
          ]);
        }
        return (await scans()) - before;
      });
    await scansIn(10);
    await database.query('INSERT INTO notes SELECT generate_series(1, 30000)');
    expect(await scansIn(1)).toBe(1);
    await scansIn(20);
    expect(await scansIn(1)).toBe(0);
  });

  test('a prepared statement recovers when a migration changes its columns', async () => {
    const database = await open({ poolSize: 1 });
    const read = () => database.query('SELECT * FROM notes WHERE id = $1', [1]);
    await read();
    await server.sql(`ALTER TABLE ${options.schema}.notes ADD extra int`);
    await expect(read()).rejects.toMatchObject(UNAVAILABLE);
    expect(await read()).toEqual([]);
  });
});

describe('outages', () => {
  test('the loser of a deadlock is unavailable', async () => {
    const database = await open();
    const bothLocked = gate();
    const lock = (first: number, second: number) =>
      database.transaction(async ({ query }) => {
        await query('SELECT pg_advisory_xact_lock($1)', [first]);
        if (bothLocked.arrivals === 1) bothLocked.open();
        await bothLocked.wait();
        await query('SELECT pg_advisory_xact_lock($1)', [second]);
      });
    const results = await Promise.allSettled([lock(1, 2), lock(2, 1)]);
    expect(results.filter(({ status }) => status === 'rejected')).toMatchObject([{ reason: UNAVAILABLE }]);
  });

  test('a slow statement is cancelled', async () => {
    const database = await open({ timeouts: { statementMs: 500 } });
    await expect(database.query('SELECT pg_sleep(60)')).rejects.toMatchObject(UNAVAILABLE);
  });

  test('a client that stalls in a transaction loses its locks and cannot commit', async () => {
    const database = await open({ timeouts: { idleTransactionMs: 500 } });
    const stall = gate();
    const stalled = database.transaction(async ({ query }) => {
      await query("INSERT INTO notes VALUES (1, 'stalled')");
      await stall.wait();
    });
    await stall.reached;
    await database.query("INSERT INTO notes VALUES (1, 'other')");
    stall.open();
    await expect(stalled).rejects.toMatchObject(UNAVAILABLE);
    expect(await database.query('SELECT text FROM notes')).toEqual([{ text: 'other' }]);
  });

  test('a connection that goes silent fails its query and is replaced', async () => {
    const proxy = await proxyTo(server.url);
    const database = await open({ url: proxy.url, poolSize: 1, timeouts: { answerMs: 1500 } });
    for (const read of [
      () => database.query('SELECT * FROM notes'),
      () => database.source.manager.find(Note),
    ]) {
      proxy.silenceOpenConnections();
      await expect(read()).rejects.toMatchObject(UNAVAILABLE);
      expect(await read()).toEqual([]);
    }
  });

  test('waits for the server at start, and recovers after it is killed', async () => {
    const postgres = await startPostgres();
    cleanUps.push(postgres.stop);
    await postgres.kill();
    const opening = open({ url: postgres.url });
    await until('a warning', () => logged.includes('Waiting for PostgreSQL'));
    await postgres.start();
    const database = await opening;
    await Promise.all([1, 2, 3, 4].map((id) => database.query('INSERT INTO notes VALUES ($1)', [id])));

    const sleep = 'SELECT pg_sleep(15)';
    const inFlight = Promise.allSettled([
      database.query(sleep),
      database.transaction(({ query }) => query(sleep)),
    ]);
    await until(
      'both to run',
      async () =>
        (await database.query('SELECT 1 FROM pg_stat_activity WHERE query = $1', [sleep])).length === 2,
    );
    await postgres.kill();
    expect(await inFlight).toMatchObject([{ reason: UNAVAILABLE }, { reason: UNAVAILABLE }]);
    await until('the last backend to end', () =>
      database.query('SELECT 1').then(
        () => false,
        () => true,
      ),
    );
    await expect(database.source.manager.find(Note)).rejects.toMatchObject(UNAVAILABLE);
    await expect(database.transaction(async () => 1)).rejects.toMatchObject(UNAVAILABLE);

    await postgres.start();
    expect(await until('an answer', () => database.source.manager.count(Note).catch(() => 0))).toBe(4);
  });
});

/** Stands for a network that drops packets without closing anything. */
async function proxyTo(databaseUrl: string) {
  const url = new URL(databaseUrl);
  const upstream = { host: url.hostname, port: Number(url.port) };
  const sockets: Socket[] = [];
  const proxy = createServer((client) => {
    const backend = connect(upstream);
    for (const socket of [client, backend]) sockets.push(socket.on('error', () => undefined));
    client.pipe(backend).pipe(client);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  cleanUps.push(
    () => proxy.close(),
    () => sockets.forEach((socket) => socket.destroy()),
  );
  url.port = String((proxy.address() as AddressInfo).port);
  return { url: url.href, silenceOpenConnections: () => sockets.forEach((socket) => socket.unpipe()) };
}

async function roundTrip(database: Database, type: SqlType, items: unknown[]) {
  const given = unnest<{ value: unknown }>('given', { value: type });
  const rows = await database.query(
    `SELECT value FROM ${given.sql(1)}`,
    given.parameters(items.map((value) => ({ value }))),
  );
  return rows.map(({ value }) => value);
}

test('unnest gives rows with named columns, after other parameters', async () => {
  const database = await open();
  const given = unnest<{ id: number; note?: string }>('given', { id: 'int', note: 'text' });
  expect([given.sql(2), given.width]).toEqual(['unnest($2::int[], $3::text[]) AS given (id, note)', 2]);
  const parameters = [0, ...given.parameters([{ note: 'a', id: 1 }, { id: 2 }])];
  expect(await database.query(`SELECT * FROM ${given.sql(2)} WHERE id > $1`, parameters)).toEqual([
    { id: 1, note: 'a' },
    { id: 2, note: null },
  ]);
});

test('other arrays arrive as given, and no item can spill into the next', async () => {
  const database = await open();
  const read = (type: SqlType, items: unknown[]) => roundTrip(database, type, items);
  const id = '01a2b151-bec5-7519-8528-a2e6e583a574';
  const time = new Date('2030-01-02T03:04:05.678Z');
  expect(await read('uuid', [id, null, undefined])).toEqual([id, null, null]);
  expect(await read('timestamptz', [time, time.toISOString()])).toEqual([time, time]);
  expect(await read('float8', [0, -1.5, 1e21])).toEqual([0, -1.5, 1e21]);
  expect(await read('bool', [true, false])).toEqual([true, false]);
  expect(await read('int', [])).toEqual([]);
  for (const joint of [',', '","']) {
    await expect(read('uuid', [id + joint + id])).rejects.toThrow('invalid input syntax for type uuid');
  }
});

test('a binary text array arrives as it was given', async () => {
  const database = await open();
  const text = fc.string({ unit: 'binary' }).filter((each) => !each.includes('\0'));
  const items = fc.array(fc.oneof(text, fc.constantFrom(null, '', 'NULL', '{"a\\":[1]}')));
  const property = fc.asyncProperty(items, async (given) => {
    expect(await roundTrip(database, 'text', given)).toEqual(given);
  });
  await fc.assert(property, { seed: 1, examples: [[[]]] });
});
