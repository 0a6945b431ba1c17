import { migrateSchema } from '#database';
import { createLog } from '#telemetry';
import { createDatabase, type TestDatabase } from '#testing';
import { migrations } from '.';
import { IndexCallsForFilters1799400000001 } from './index-calls-for-filters';

let server: TestDatabase;

beforeAll(async () => void (server = await createDatabase()));
afterAll(() => server.drop());

const migrate = (some: typeof migrations) =>
  migrateSchema({ url: server.url, schema: 'old', migrations: some, log: createLog('silent') });

const store = (copies: number, status: string, spec?: object, progress?: object) =>
  server.sql(
    `INSERT INTO old.calls (id, tenant_id, tool, status, revision, created_at, spec, progress)
     SELECT gen_random_uuid(), gen_random_uuid(), 'refund', $2, 1, now(), $3, $4 FROM generate_series(1, $1)`,
    [copies, status, JSON.stringify(spec), JSON.stringify(progress)],
  );

test('gives the calls that earlier releases stored their agent and error code', async () => {
  await migrate(migrations.filter((each) => each !== IndexCallsForFilters1799400000001));
  const lookalike = { agent: 'x', error: { code: 'x' }, text: 'a\u0000b\udc00' };
  const attempts = [{ error: { code: 'http_error' } }];
  await store(2500, 'succeeded', { arguments: lookalike, agent: 'desk' }, { attempts, output: lookalike });
  await store(
    3,
    'failed',
    { arguments: lookalike },
    { attempts, output: lookalike, error: { code: 'timeout' } },
  );
  await store(2, 'failed');

  await migrate(migrations);

  const rows = await server.sql(
    'SELECT agent, error_code, count(*)::int FROM old.calls GROUP BY 1, 2 ORDER BY 3',
  );
  expect(rows.map(Object.values)).toEqual([
    [null, null, 2],
    [null, 'timeout', 3],
    ['desk', null, 2500],
  ]);
});
