import { parse } from 'csv-parse/sync';
import { newId } from '#contracts';
import { fakeEndpoint, startToolbus, type TestToolbus, until } from '#testing';
import { bearer } from '../apis/api-client';
import { openGrpc } from '../apis/grpc-client';
import { recordUsage } from './ledger';

const PLANS = `
  free:
  paid:
    custom_tools: 1
    limits: { tool_calls_per_month: 50, spend_micros_per_month: 1000 }
    monthly_fee_micros: 31000000
    call_prices: { custom_micros: 300, builtin_micros: { calculate: 7 } }
  master: {}`;
const MONTH = new Date().toISOString().slice(0, 7);
const MOST = Number.MAX_SAFE_INTEGER;

let toolbus: TestToolbus;
beforeAll(async () => (toolbus = await startToolbus({ env: { TOOLBUS_PLANS: PLANS } })));
afterAll(() => toolbus.stop());

async function tenantWithHistory(name = 'Shop') {
  const tenant = await toolbus.tenant({ name });
  const chat = { agent: 'desk', model: 'small', model_calls: 1, input_tokens: 10, model_cost_micros: MOST };
  await recordUsage(toolbus, tenant.id, [
    { occurred_at: '2024-01-31T23:59:59.999Z', tool: 'early', tool_calls: 1 },
    { occurred_at: '2024-02-01T00:00:00Z', agent: 'desk', tool: '-1', tool_calls: 1, tool_cost_micros: 5 },
    { occurred_at: '2024-02-01T12:00:00Z', tool: '=1+1,"a"', tool_calls: 1 },
    { occurred_at: '2024-02-01T13:00:00Z', tool: 'released' },
    { occurred_at: '2024-02-29T23:59:59.999Z', ...chat },
    { occurred_at: '2024-02-29T01:00:00Z', ...chat, estimated: true },
    { occurred_at: '2024-03-01T00:00:00Z', tool: 'late', tool_calls: 1 },
  ]);
  await recordUsage(toolbus, tenant.id, [{ occurred_at: '2024-02-29T02:00:00Z', ...chat }]);
  return tenant;
}

test('usage is broken down by any dimensions, page by page', async () => {
  const tenant = await tenantWithHistory();
  const read = (query) => tenant.get(`/v1/usage/breakdown?${query}`);
  expect((await read('month=2024-02')).data).toMatchObject([
    { day: '2024-02-01', tool_calls: 2, model_calls: 0 },
    { day: '2024-02-29', model_calls: 3, estimated_model_calls: 1, input_tokens: 30 },
  ]);
  expect((await read('from=2024-02-29&group_by=tool')).data).toMatchObject([
    { tool: null },
    { tool: 'late' },
  ]);
  expect((await read('')).data).toEqual([]);

  const query = 'from=2024-01-31&to=2024-03-01&group_by=agent,day,tool,model';
  const { data } = await read(query);
  expect(data.map(({ tool }) => tool)).toEqual(['early', '=1+1,"a"', 'late', '-1', null]);
  const paged = [];
  for (let cursor = ''; cursor !== null;) {
    const page = await read(`${query}&limit=2&cursor=${cursor}`);
    paged.push(...page.data);
    cursor = page.next_cursor;
  }
  expect(paged).toEqual(data);
  expect((await toolbus.operator.get(`/v1/tenants/${tenant.id}/usage/breakdown?${query}`)).data).toEqual(
    data,
  );
});

test.each([
  ['group_by=week', 'group_by'],
  ['from=2023-02-29', 'from'],
  ['to=2024-02-01', 'from'],
  ['from=2024-02-02&to=2024-02-01', 'to'],
  ['month=2024-02&from=2024-02-01', 'month'],
  ['cursor=W10', 'cursor'],
])('a breakdown with %s is refused', async (query, field) => {
  const { status, body } = await (await toolbus.tenant()).send('GET', `/v1/usage/breakdown?${query}`);
  expect([status, body.errors[0].field]).toEqual([400, field]);
});

test('a statement adds up to the ledger in JSON and CSV, past 2^53', async () => {
  const tenant = await tenantWithHistory('@SUM(1); Café');
  await toolbus.sql(
    `UPDATE registry.plan_periods SET since = '2024-02-15T12:00Z', monthly_fee_micros = 101 WHERE tenant_id = $1`,
    [tenant.id],
  );
  const [{ ledger }] = await toolbus.sql(
    `SELECT sum(tool_cost_micros + model_cost_micros)::text AS ledger FROM billing.ledger
     WHERE tenant_id = $1 AND occurred_at >= '2024-02-01Z' AND occurred_at < '2024-03-01Z'`,
    [tenant.id],
  );
  expect(ledger).toBe('27021597764222978');
  const statement = await tenant.get('/v1/statements/2024-02');
  expect(statement.fees).toMatchObject([
    { plan: 'master', to: '2024-03-01T00:00:00.000Z', amount_micros: 51 },
  ]);
  expect(statement.totals).toMatchObject({ tool_calls: 2, model_calls: 3, fee_micros: 51 });
  expect(String(statement.totals.amount_micros)).toBe(String(BigInt(ledger) + 51n));

  const csv = await tenant.send('GET', '/v1/statements/2024-02/csv');
  expect(csv.headers['content-type']).toBe('text/csv; charset=utf-8');
  expect(csv.headers['content-disposition']).toBe(
    `attachment; filename="statement-2024-02-${tenant.id}.csv"`,
  );
  const rows: any[] = parse(csv.text, { columns: true });
  expect(rows.reduce((sum, row) => sum + BigInt(row.amount_micros), 0n)).toBe(BigInt(ledger) + 51n);
  expect(rows.map(({ tool }) => tool)).toEqual(['', `'=1+1,"a"`, '', "'-1"]);
  expect(rows[0].tenant_name).toBe("'@SUM(1); Café");

  const path = `/v1/tenants/${tenant.id}/statements/2024-02`;
  expect(await toolbus.operator.get(path)).toEqual(statement);
  expect((await toolbus.operator.send('GET', `${path}/csv`)).text).toBe(csv.text);
});

test('over gRPC, a total past 2^53 is read and one past 2^63 is refused', async () => {
  const tenant = await tenantWithHistory();
  const grpc = await openGrpc(toolbus);
  const ask = (operation) => grpc.send(operation, { month: '2024-02' }, bearer(tenant.apiKey));
  expect((await ask('statements.get')).body.totals.model_cost_micros).toBe(3 * MOST);
  await recordUsage(
    toolbus,
    tenant.id,
    Array(1025).fill({ occurred_at: '2024-02-02T00:00Z', input_tokens: MOST }),
  );
  expect((await ask('statements.get')).body.code).toBe('too_large');
  expect((await ask('statements.get_csv')).body.text).toContain(`,${1025n * BigInt(MOST)},`);
  await grpc.close();
});

test('a month before the tenant is empty, and a future month or unknown tenant is not found', async () => {
  const tenant = await toolbus.tenant({ plan: 'paid' });
  expect(await tenant.get('/v1/statements/2020-01')).toMatchObject({
    fees: [],
    totals: { amount_micros: 0 },
  });
  expect((await tenant.send('GET', '/v1/statements/2020-01/csv')).text).toMatch(
    /^tenant_id,.*amount_micros\r\n$/,
  );
  expect((await tenant.send('GET', '/v1/statements/2999-01')).status).toBe(404);
  for (const path of [`statements/${MONTH}`, 'usage/breakdown']) {
    expect((await toolbus.operator.send('GET', `/v1/tenants/${newId()}/${path}`)).status).toBe(404);
  }
});

test("a plan gives its allowance, limits and prices, and a call's price is held against the spend limit", async () => {
  const shop = await fakeEndpoint();
  const tenant = await toolbus.tenant({ plan: 'paid', limits: { tool_calls_per_month: 60 } });
  expect((await tenant.get('/v1/plan')).limits).toEqual({
    tool_calls_per_month: 60,
    spend_micros_per_month: 1000,
  });
  const tool = { target: { type: 'webhook', url: shop.url } };
  await tenant.put('/v1/tools/order', tool);
  expect((await tenant.send('PUT', '/v1/tools/second', tool)).body.code).toBe('plan_limit');
  await tenant.put('/v1/tools/sum', { target: { type: 'builtin', name: 'calculate' } });
  const replies = [{ calls: [{ name: 'sum', arguments: { expression: '1+1' } }] }, { text: 'Two.' }];
  await tenant.put('/v1/models/m', { provider: 'scripted', model: 's', options: { replies } });
  await tenant.put('/v1/agents/desk', { model: 'm', tools: ['sum'] });
  await tenant.post('/v1/turns', { agent: 'desk', input: 'Hi' });

  await Promise.all(Array.from({ length: 8 }, () => tenant.send('POST', '/v1/calls', { tool: 'order' })));
  await shop.stop();
  expect(shop.requests).toHaveLength(3);
  await until('the usage', async () => (await tenant.get('/v1/usage')).tool_calls === 4);
  const { usage } = await tenant.get(`/v1/statements/${MONTH}`);
  expect(usage.filter(({ tool }) => tool)).toMatchObject([
    { agent: null, tool: 'order', amount_micros: 900 },
    { agent: 'desk', tool: 'sum', amount_micros: 7 },
  ]);
});

test('a change of plan splits the fee, and only a configured plan can be chosen', async () => {
  const tenant = await toolbus.tenant({ plan: 'free' });
  const change = (body) => toolbus.operator.send('PATCH', `/v1/tenants/${tenant.id}`, body);
  expect((await change({ plan: 'starter' })).body.detail).toBe('plan must be one of free, master, paid');
  await change({ plan: 'paid' });
  await change({ name: 'Renamed' });
  const { fees } = await tenant.get(`/v1/statements/${MONTH}`);
  expect(fees).toMatchObject([{ plan: 'free', to: fees[1].from }, { monthly_fee_micros: 31_000_000 }]);
});
