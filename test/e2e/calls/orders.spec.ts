import { Bus } from '#bus';
import { CallChanged, type CallOrder, type CallRecord, CallRequested, EraseCalls, newId } from '#contracts';
import { ReadCalls, ToolbusError, WithdrawCall } from '#contracts';
import { Database } from '#database';
import { startToolbus, type TestTenant, type TestToolbus, until } from '#testing';
import { call, ended, endpoint, parameters, times, webhookTool } from './call-fixtures';

let toolbus: TestToolbus;
let api: TestTenant;
let bus: Bus;
let published: jest.SpyInstance;

// The test takes the orchestrator's place, on the bus that the services in this process use.
beforeAll(async () => {
  toolbus = await startToolbus({ services: ['gateway', 'registry', 'executor', 'synthesizer', 'billing'] });
  published = jest.spyOn(Bus.prototype, 'publish');
  const requests = jest.spyOn(Bus.prototype, 'request');
  await toolbus.tenant();
  bus = requests.mock.contexts[0] as Bus;
  requests.mockRestore();
});
afterAll(() => toolbus?.stop());
beforeEach(async () => {
  api = await toolbus.tenant();
});

async function orderOf(tool: object = {}, { limits = {}, hidden_variables, ...fields }: any = {}) {
  const hook = await endpoint();
  const target = { type: 'webhook' as const, url: hook.url };
  const order: CallOrder = {
    id: newId(),
    context: { tenant_id: api.id, limits },
    conversation_id: newId(),
    turn_id: newId(),
    tool_name: 'book',
    tool: { name: 'book', version: 1, parameters: { type: 'object' }, target, ...tool },
    arguments: {},
    scope: { variables: {}, system: {}, hidden_variables },
    ordered_at: new Date().toISOString(),
    ...fields,
  };
  return { hook, order };
}

function announced({ id }: CallOrder, count = 1): Promise<CallRecord[]> {
  return until(`${count} announcements`, () => {
    const all = published.mock.calls.filter(
      ([event, record]) => event === CallChanged && record.call.id === id,
    );
    return all.length >= count && all.map(([, record]) => record);
  });
}

describe("a conversation's call", () => {
  test('runs once however often it is ordered, and each repeat is answered', async () => {
    const { hook, order } = await orderOf();
    await times(10, () => bus.publish(CallRequested, order));
    await announced(order, 10);
    await bus.publish(CallRequested, order);
    expect((await announced(order, 11))[10]).toMatchObject({ revision: 2, call: { status: 'succeeded' } });
    expect(hook.requests).toHaveLength(1);
  });

  test('is announced as it awaits approval, is approved and ends, with a rising revision', async () => {
    const { order } = await orderOf({ approval: true }, { hidden_variables: ['pin'] });
    await bus.publish(CallRequested, order);
    await announced(order);
    await api.post(`/v1/calls/${order.id}/approve`);
    const records = await announced(order, 3);
    expect(records.map(({ revision, call }) => `${revision} ${call.status}`)).toEqual([
      '1 awaiting_approval',
      '2 queued',
      '4 succeeded',
    ]);
    expect(records[2]!.scope.hidden_variables).toEqual(['pin']);
  });

  test('with invalid arguments tells the model what to change, and nothing of hidden inputs', async () => {
    const tool = {
      parameters: parameters({ city: { type: 'string' }, account: { type: 'integer' } }, ['city']),
      inputs: { account: { default: 'text', visible: false } },
    };
    const { order } = await orderOf(tool);
    await bus.publish(CallRequested, order);
    const { error } = (await announced(order))[0]!.call;
    expect(error).toEqual({ code: 'invalid_arguments', message: expect.stringContaining('city') });
    expect(error!.message).not.toContain('account');
  });

  test('that was refused is recorded as failed, and cannot be run by hand', async () => {
    const refusal = { code: 'unknown_tool', message: 'There is no such tool.' };
    const { order } = await orderOf({}, { refusal, tool_name: 'no\u0000such' });
    await bus.publish(CallRequested, order);
    expect((await announced(order))[0]!.call).toMatchObject({
      status: 'failed',
      tool: 'no\u0000such',
      error: refusal,
    });
    expect((await api.send('POST', `/v1/calls/${order.id}/retry`)).status).toBe(409);
  });

  test('never starts if its withdrawal comes first', async () => {
    const { hook, order } = await orderOf();
    await bus.request(WithdrawCall, order);
    await bus.publish(CallRequested, order);
    expect((await announced(order, 2)).map(({ call }) => call.status)).toEqual(['cancelled', 'cancelled']);
    expect(hook.requests).toEqual([]);
  });

  test('is either cancelled or sent when its withdrawal races it', async () => {
    await times(20, async (round) => {
      const { hook, order } = await orderOf({}, { limits: round % 2 ? { tool_calls_per_month: 100 } : {} });
      const ordering = bus.publish(CallRequested, order);
      if (round > 6) await ordering;
      await Promise.all([ordering, bus.request(WithdrawCall, order)]);
      const { status } = await ended(api, order);
      expect(['cancelled 0', 'succeeded 1']).toContain(`${status} ${hook.requests.length}`);
    });
    const open = 'SELECT FROM billing.reservations WHERE tenant_id = $1';
    await until('every reservation to close', async () => (await toolbus.sql(open, [api.id])).length === 0);
  });

  test('leaves only its id once erased', async () => {
    const { order } = await orderOf({ approval: true }, { arguments: { name: 'private-name' } });
    const { id, conversation_id } = order;
    const { tenant_id } = order.context;
    await bus.publish(CallRequested, order);
    await announced(order);
    expect((await bus.request(ReadCalls, { tenant_id, ids: [id, newId()] })).calls).toMatchObject([{ id }]);
    expect(await bus.request(EraseCalls, { tenant_id, conversation_id })).toEqual({ still_open: 0 });
    await bus.request(WithdrawCall, order);
    expect(await bus.request(ReadCalls, { tenant_id, ids: [id] })).toEqual({ calls: [] });
    const rows = await toolbus.sql('SELECT * FROM executor.calls WHERE id = $1', [id]);
    expect(rows).toMatchObject([{ status: 'cancelled', spec: null, progress: null }]);
  });
});

describe('a write whose connection is lost', () => {
  test.each([
    ['start', 'after', 'INSERT INTO calls'],
    ['start', 'before', 'INSERT INTO calls'],
    ['outcome', 'after', 'UPDATE calls SET status'],
    ['outcome', 'before', 'UPDATE calls SET status'],
  ])('recording the %s, %s the commit, changes nothing for the caller', async (_, when, statement) => {
    const hook = await webhookTool(api, 'charge');
    const { query } = Database.prototype;
    const queries = jest.spyOn(Database.prototype, 'query');
    let lost = 0;
    queries.mockImplementation(async function (this: Database, sql, params) {
      if (!sql.includes(statement) || lost++ > 0) return query.call(this, sql, params);
      if (when === 'after') await query.call(this, sql, params);
      throw new ToolbusError('unavailable', 'The connection was lost.');
    });
    const made = await call(api, 'charge').finally(() => queries.mockRestore());
    expect(lost).toBeGreaterThan(0);
    expect([made.status, made.attempts.length, hook.requests.length]).toEqual(['succeeded', 1, 1]);
    await until(
      'the outbox to empty',
      async () => !(await toolbus.sql('TABLE executor.usage_outbox')).length,
    );
    expect((await api.get('/v1/usage')).tool_calls).toBe(1);
  });
});
