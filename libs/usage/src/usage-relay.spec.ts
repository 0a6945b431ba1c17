import type { Bus } from '#bus';
import { newId, RecordAudit, RecordUsage, ToolbusError } from '#contracts';
import { type Database, openDatabase } from '#database';
import { stringifyJson } from '#json';
import type { Lifecycle } from '#runtime';
import { createLog } from '#telemetry';
import { createDatabase, type TestDatabase, until } from '#testing';
import { USAGE_OUTBOX_TABLE, UsageRelay } from '.';

const log = createLog('silent');
const tenant_id = newId();
const audit = { action: 'calls.approve', target: newId(), author: { key_id: newId() } };
let server: TestDatabase;
let database: Database;

beforeAll(async () => {
  server = await createDatabase();
  database = await openDatabase({ url: server.url, schema: 'relay', migrations: [], log });
  await database.query(USAGE_OUTBOX_TABLE);
});

afterAll(async () => {
  await database.close();
  await server.drop();
});

async function relayOf(entries: object[], request: jest.Mock = jest.fn()) {
  await database.query('TRUNCATE usage_outbox');
  await database.query('INSERT INTO usage_outbox SELECT * FROM unnest($1::uuid[], $2::text[])', [
    entries.map(() => newId()).sort(),
    entries.map((entry) => stringifyJson(entry)),
  ]);
  const wake = jest.fn();
  const every = jest.fn().mockReturnValue({ wake });
  const relay = new UsageRelay(
    database,
    { request } as unknown as Bus,
    { every } as unknown as Lifecycle,
    log,
  );
  relay.onModuleInit();
  const [relayUsage, relayAudit] = every.mock.calls.map(([, , job]) => job);
  return { relay, relayUsage, relayAudit, request, wake };
}

const left = async () =>
  (await database.query<{ entry: string }>('SELECT entry FROM usage_outbox ORDER BY id')).map(({ entry }) =>
    JSON.parse(entry),
  );

test('a batch ends at 1 MB, and a larger entry is still sent', async () => {
  const { relayUsage, request } = await relayOf(
    [400, 400, 400, 3000, 1, 1].map((size) => ({ size, tool: 'x'.repeat(size * 1024) })),
  );
  expect([await relayUsage(), await relayUsage(), await relayUsage()]).toEqual([true, true, false]);
  const batches = request.mock.calls.map(([, payload]) => payload.entries.map(({ size }) => size));
  expect(batches).toEqual([[400, 400, 400], [3000], [1, 1]]);
  expect(await left()).toEqual([]);
});

test.each([
  ['billing', RecordUsage, { tool: '"audit":{' }, { audit }],
  ['the registry', RecordAudit, { audit }, { tool: '"audit":{' }],
])("a backlog for %s, which is away, does not hold up the other's entry", async (_, away, stuck, other) => {
  const request = jest.fn(async (message) => {
    if (message === away) throw new ToolbusError('unavailable', 'Away');
  });
  const backlog = Array(600).fill(stuck);
  const { relayUsage, relayAudit } = await relayOf([...backlog, other], request);
  await Promise.allSettled([relayUsage(), relayAudit()]);
  expect(request).toHaveBeenCalledWith(
    away === RecordUsage ? RecordAudit : RecordUsage,
    { entries: [other] },
    expect.anything(),
  );
  expect(await left()).toEqual(backlog);
});

test("tells whether it holds a user's or a tenant's entries", async () => {
  const user = 'a"b\\ é%';
  const { relay, relayUsage } = await relayOf([{ tenant_id, user, tool: '"user":"tool"' }]);
  const asked = [
    { tenant_id, user },
    { tenant_id },
    { tenant_id, user: 'a' },
    { tenant_id, user: 'tool' },
    { tenant_id: newId(), user },
  ];
  const answers = () => Promise.all(asked.map((owner) => relay.holds(owner)));
  expect(await answers()).toEqual([true, true, false, false, false]);
  await relayUsage();
  expect(await answers()).not.toContain(true);
});

test("an erasure does not wait for the entries of a user's later work", async () => {
  const entry = { tenant_id, user: 'ann' };
  const addAnother = () =>
    database.query('INSERT INTO usage_outbox VALUES ($1, $2)', [newId(), stringifyJson(entry)]);
  const { relay, relayUsage, wake } = await relayOf([entry], jest.fn(addAnother));
  await until('the relay to catch up', async () => {
    wake.mockImplementationOnce(relayUsage);
    return !(await relay.holds(entry));
  });
  expect(await left()).toContainEqual(entry);
});

test("an erasure drops a user's refused entries, and no others", async () => {
  const entries = ['a', 'b'].map((user) => ({ tenant_id, user }));
  const request = jest.fn().mockRejectedValue(new ToolbusError('invalid_request', 'Invalid'));
  const { relay, relayUsage } = await relayOf(entries, request);
  await relayUsage();
  expect(await relay.holds({ tenant_id, user: 'a' })).toBe(false);
  expect(await left()).toEqual([entries[1]]);
});
