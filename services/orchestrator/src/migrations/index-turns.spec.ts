import { newId } from '#contracts';
import { migrateSchema } from '#database';
import { createLog } from '#telemetry';
import { createDatabase, type TestDatabase } from '#testing';
import { migrations } from '.';
import { IndexTurns1799400000001 } from './index-turns';

const AT = '2020-01-02T03:04:05.678Z';
/** What PostgreSQL refuses in JSON, and what only looks like it. */
const ODD = 'a\u0000b\ud800c\\u0000 "status":"x" \\';
const tenantId = newId();
let server: TestDatabase;

beforeAll(async () => void (server = await createDatabase()));
afterAll(() => server.drop());

const migrate = (some: typeof migrations) =>
  migrateSchema({ url: server.url, schema: 'old', migrations: some, log: createLog('silent') });

async function conversation(kind: string, state: object = {}): Promise<string> {
  const id = newId();
  await server.sql(
    `INSERT INTO old.conversations (id, tenant_id, revision, agent, kind, deleted, created_at, updated_at, state)
     VALUES ($1, $2, 1, 'current', $3, false, now(), now(), $4)`,
    [id, tenantId, kind, JSON.stringify(state)],
  );
  return id;
}

async function turn(conversationId: string, id: string, copy?: object, eventId?: number): Promise<void> {
  await server.sql(
    `INSERT INTO old.turns (id, tenant_id, conversation_id, events_after, finished_turn, finished_event, checkpoint)
     VALUES ($1, $2, $3, 0, $4, $5, $6)`,
    [id, tenantId, conversationId, copy && JSON.stringify(copy), eventId, (copy ?? eventId) && '{}'],
  );
}

test('makes the turns that earlier releases stored listable', async () => {
  await migrate(migrations.filter((each) => each !== IndexTurns1799400000001));
  const finished = {
    output: ODD,
    calls: [{ status: 'x', error: { code: 'x' } }],
    agent: 'first',
    created_at: AT,
  };
  const [running, waiting, queued] = [newId(), newId(), newId()];
  const busy = await conversation('chat', {
    turn: { id: running, createdAt: AT, output: ODD },
    queue: [{ id: queued, createdAt: AT }],
    calls: [{ order: { turn_id: running } }, { order: { turn_id: running }, awaitsApproval: true }],
  });
  const asking = await conversation('chat', {
    turn: { id: waiting, createdAt: AT },
    queue: [],
    calls: [{ order: { turn_id: waiting }, awaitsApproval: true }],
  });
  await turn(busy, newId(), { ...finished, status: 'failed', error: { code: 'timeout' } });
  await turn(busy, newId(), undefined, 1);
  const event = JSON.stringify({ data: { ...finished, status: 'completed', model: 'small' } });
  await server.sql('INSERT INTO old.events VALUES ($1, 1, $2)', [busy, event]);
  await turn(busy, running);
  await turn(busy, queued);
  await turn(asking, waiting);
  await turn(await conversation('run'), newId(), { ...finished, status: 'completed' });

  await migrate(migrations);

  const rows = await server.sql(
    'SELECT created_at, status, agent, model, error_code FROM old.turns ORDER BY number',
  );
  expect(JSON.parse(JSON.stringify(rows.map(Object.values)))).toEqual([
    [AT, 'failed', 'first', null, 'timeout'],
    [AT, 'completed', 'first', 'small', null],
    [AT, 'running', 'current', null, null],
    [AT, 'queued', 'current', null, null],
    [AT, 'waiting', 'current', null, null],
    [null, null, null, null, null],
  ]);
});
