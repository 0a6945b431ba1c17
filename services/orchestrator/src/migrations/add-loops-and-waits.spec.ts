import { newId } from '#contracts';
import { migrateSchema } from '#database';
import { createLog } from '#telemetry';
import { createDatabase, type TestDatabase } from '#testing';
import { migrations } from '.';
import { AddLoopsAndWaits1799600000000 } from './add-loops-and-waits';

let server: TestDatabase;
beforeAll(async () => void (server = await createDatabase()));
afterAll(() => server.drop());

const migrate = (some: typeof migrations) =>
  migrateSchema({ url: server.url, schema: 'old', migrations: some, log: createLog('silent') });
/** Beside its name is what PostgreSQL refuses in JSON. */
const named = (name: string) => ({ workflow: { name, output: 'a\u0000b\ud800' } });

async function store(kind: string, rows: { run?: object; payload?: object; event?: object; copy?: object }) {
  const id = newId();
  const { run, payload, event, copy } = rows;
  await server.sql(
    `INSERT INTO old.conversations (id, tenant_id, revision, kind, deleted, created_at, updated_at, state)
     VALUES ($1, $1, 1, $2, false, now(), now(), $3)`,
    [id, kind, JSON.stringify({ turn: run && { run } })],
  );
  await server.sql(
    `INSERT INTO old.turns (id, tenant_id, conversation_id, events_after, finished_turn, finished_event)
     VALUES ($1, $1, $1, 0, $2, $3)`,
    [id, copy && JSON.stringify(copy), event && 1],
  );
  await server.sql('INSERT INTO old.events VALUES ($1, 1, $2)', [id, JSON.stringify({ data: event })]);
  await server.sql('INSERT INTO old.payloads VALUES ($1, 7, $2)', [id, JSON.stringify({ value: payload })]);
}

test('names the workflow of each run that an earlier release stored', async () => {
  await migrate(migrations.filter((each) => each !== AddLoopsAndWaits1799600000000));
  await store('run', { copy: named('finished_1') });
  await store('run', { event: named('finished_2') });
  await store('run', { run: named('open_1') });
  await store('run', { run: { plan: { payload: 7 } }, payload: named('open_2') });
  await store('run', { run: { plan: { value: named('open_small') } } });
  await store('chat', { event: named('of_an_agent') });

  await migrate(migrations);

  const rows = await server.sql('SELECT workflow FROM old.conversations ORDER BY created_at');
  expect(rows.map(({ workflow }) => workflow)).toEqual([
    ...['finished_1', 'finished_2', 'open_1', 'open_2', 'open_small', null],
  ]);
});
