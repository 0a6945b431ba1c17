import type { Bus } from '#bus';
import { type CallOrder, CallRequested, newId } from '#contracts';
import { Database } from '#database';
import { gate, type TestTenant, type TestToolbus, until } from '#testing';
import {
  call,
  ended,
  parameters,
  startCall,
  startWithoutOrchestrator,
  times,
  webhookTool,
} from './call-fixtures';

let toolbus: TestToolbus;
let busy: TestTenant;
let quiet: TestTenant;
let bus: Bus;

beforeAll(async () => {
  ({ toolbus, bus } = await startWithoutOrchestrator());
});
afterAll(() => toolbus?.stop());
beforeEach(async () => {
  [busy, quiet] = [await toolbus.tenant(), await toolbus.tenant()];
});

describe('orders that wait for admission memory', () => {
  const { query } = Database.prototype;
  let held: ReturnType<typeof gate>;
  let insertedIds: string[];
  let queries: jest.SpyInstance;

  beforeEach(() => {
    held = gate();
    insertedIds = [];
    queries = jest.spyOn(Database.prototype, 'query');
    queries.mockImplementation(async function (this: Database, sql, params) {
      if (sql.includes('INSERT INTO calls') && params[1].includes(busy.id)) {
        insertedIds.push(...params[0]);
        await held.wait();
      }
      return query.call(this, sql, params);
    });
  });
  afterEach(() => {
    held.open();
    queries.mockRestore();
  });

  /** A small message, whose default grows to 140 KB. */
  function growingOrder({ id }: TestTenant): CallOrder {
    const inputs = { text: { default: '{vars.v}'.repeat(140) } };
    return {
      id: newId(),
      context: { tenant_id: id, limits: {} },
      conversation_id: newId(),
      turn_id: newId(),
      tool_name: 'grows',
      tool: { name: 'grows', version: 1, mode: 'dry_run', parameters: { type: 'object' }, inputs },
      arguments: {},
      scope: { variables: { v: 'x'.repeat(1000) }, system: {} },
      ordered_at: new Date().toISOString(),
    };
  }

  async function missing(orders: CallOrder[]): Promise<CallOrder[]> {
    const ids = orders.map(({ id }) => id);
    const stored = await toolbus.sql('SELECT id FROM executor.calls WHERE id = ANY($1)', [ids]);
    return orders.filter((order) => !stored.some(({ id }) => id === order.id));
  }

  async function orderAndWait(order: CallOrder): Promise<void> {
    await bus.publish(CallRequested, order);
    await until('the call to be stored', async () => (await missing([order])).length === 0);
  }

  test("hold up no other tenant's order, and all run in the end", async () => {
    const orders = Array.from({ length: 300 }, () => growingOrder(busy));
    await Promise.all(orders.map((order) => bus.publish(CallRequested, order)));
    await held.reached;
    await orderAndWait(growingOrder(quiet));

    held.open();
    const sweep = async () => {
      const left = await missing(orders);
      await Promise.all(left.map((order) => bus.publish(CallRequested, order)));
      return left.length === 0;
    };
    await until('every call to be stored, as the orchestrator sends the missing ones again', sweep, 100_000);
    const sql = 'SELECT status, count(*)::int FROM executor.calls WHERE tenant_id = $1 GROUP BY status';
    expect(await toolbus.sql(sql, [busy.id])).toEqual([{ status: 'dry_run', count: 300 }]);
  }, 120_000);

  test('are filled and written once, however often they are sent meanwhile', async () => {
    const order = growingOrder(busy);
    await times(20, () => bus.publish(CallRequested, order));
    await held.reached;
    await orderAndWait(growingOrder(quiet));
    held.open();
    const last = growingOrder(busy);
    await orderAndWait(last);
    expect(insertedIds).toEqual([order.id, last.id]);
  });
});

test("one call that takes more memory than a replica allows leaves room for another tenant's", async () => {
  const held = gate();
  await webhookTool(busy, 'hangs', () => held.wait().then(() => ({})), {
    parameters: parameters({ list: { type: 'array', items: { type: 'integer' } } }),
    timeout_ms: 600_000,
  });
  await webhookTool(quiet, 'large', undefined, { parameters: parameters({ text: { type: 'string' } }) });
  try {
    await startCall(busy, 'hangs', { list: Array(1_500_000).fill(0) });
    await held.reached;
    const large = await startCall(quiet, 'large', { text: 'x'.repeat(100_000) });
    expect((await ended(quiet, large)).status).toBe('succeeded');
  } finally {
    held.open();
  }
}, 120_000);

test("a backlog of large due calls does not come before another tenant's", async () => {
  const arrivals: string[] = [];
  const text = 'x'.repeat(3_000_000);
  for (const [name, tenant, count] of [['busy', busy, 6] as const, ['quiet', quiet, 1] as const]) {
    const fields = { approval: true, parameters: parameters({ text: { type: 'string' } }) };
    await webhookTool(tenant, 'large', () => (arrivals.push(name), {}), fields);
    for (let index = 0; index < count; index++) await call(tenant, 'large', { text });
  }
  const claims = jest.spyOn(Database.prototype, 'query');
  await toolbus.sql(
    `UPDATE executor.calls SET status = 'queued', due_at = created_at WHERE tenant_id = ANY($1)`,
    [[busy.id, quiet.id]],
  );
  await until('every call to be sent', () => arrivals.length === 7);
  const results = claims.mock.calls.flatMap(([sql], index) =>
    sql.includes('AS queue (') ? [claims.mock.results[index]!.value] : [],
  );
  claims.mockRestore();
  const [firstClaim] = await Promise.all(results);
  expect(firstClaim.map(({ tenant_id }: any) => tenant_id).sort()).toEqual(
    [busy.id, busy.id, quiet.id].sort(),
  );
}, 120_000);
