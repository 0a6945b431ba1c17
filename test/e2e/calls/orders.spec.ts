import { Bus } from '#bus';
import { CallChanged, type CallOrder, type CallRecord, CallRequested, EraseCalls, newId } from '#contracts';
import { FollowNested, ReadCallRecords, ReadCalls, ToolbusError, WithdrawCall } from '#contracts';
import { Database } from '#database';
import { type TestTenant, type TestToolbus, until } from '#testing';
import {
  call,
  ended,
  endpoint,
  parameters,
  startWithoutOrchestrator,
  times,
  webhookTool,
} from './call-fixtures';

let toolbus: TestToolbus;
let api: TestTenant;
let bus: Bus;
let published: jest.SpyInstance;

beforeAll(async () => {
  ({ toolbus, bus } = await startWithoutOrchestrator());
  published = jest.spyOn(Bus.prototype, 'publish');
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

function updatesOf({ id }: CallOrder, count = 1): Promise<CallRecord[]> {
  return until(`${count} call updates`, () => {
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
    await updatesOf(order, 10);
    await bus.publish(CallRequested, order);
    expect((await updatesOf(order, 11))[10]).toMatchObject({ revision: 2, call: { status: 'succeeded' } });
    expect(hook.requests).toHaveLength(1);
  });

  test('is published as it awaits approval, is approved and ends, with a rising revision', async () => {
    const { order } = await orderOf({ approval: true }, { hidden_variables: ['pin'] });
    await bus.publish(CallRequested, order);
    await updatesOf(order);
    await api.post(`/v1/calls/${order.id}/approve`);
    const records = await updatesOf(order, 3);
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
    const { error } = (await updatesOf(order))[0]!.call;
    expect(error).toEqual({ code: 'invalid_arguments', message: expect.stringContaining('city') });
    expect(error!.message).not.toContain('account');
  });

  test('that was refused is recorded as failed, and cannot be retried', async () => {
    const refusal = { code: 'unknown_tool', message: 'There is no such tool.' };
    const { order } = await orderOf({}, { refusal, tool_name: 'no\u0000such' });
    await bus.publish(CallRequested, order);
    expect((await updatesOf(order))[0]!.call).toMatchObject({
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
    expect((await updatesOf(order, 2)).map(({ call }) => call.status)).toEqual(['cancelled', 'cancelled']);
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
    await updatesOf(order);
    expect((await bus.request(ReadCalls, { tenant_id, ids: [id, newId()] })).calls).toMatchObject([{ id }]);
    expect(await bus.request(EraseCalls, { tenant_id, conversation_id })).toEqual({ still_open: 0 });
    await bus.request(WithdrawCall, order);
    expect(await bus.request(ReadCalls, { tenant_id, ids: [id] })).toEqual({ calls: [] });
    const rows = await toolbus.sql('SELECT * FROM executor.calls WHERE id = $1', [id]);
    expect(rows).toMatchObject([{ status: 'cancelled', spec: null, progress: null }]);
  });
});

describe('a call that can never be sent', () => {
  const scope = { variables: { v: 'x'.repeat(250_000) }, system: {} };
  const body = '{vars.v}'.repeat(1000);

  test.each<[string, string, (url: string) => object, object]>([
    ['too_large', 'a default', () => ({ inputs: { text: { default: body } } }), { scope }],
    ['too_large', 'its body', (url) => ({ target: { type: 'webhook', url, body } }), { scope }],
    ['internal', 'an error at admission', () => ({ target: undefined, approval: true }), {}],
    ['internal', 'an error in preparing', () => ({ target: undefined }), {}],
  ])('fails with %s because of %s, and is not delivered again', async (code, _, toolAt, fields) => {
    const hook = await endpoint();
    const { order } = await orderOf(
      { target: { type: 'webhook', url: hook.url }, ...toolAt(hook.url) },
      fields,
    );
    await bus.publish(CallRequested, order);
    expect((await updatesOf(order))[0]!.call).toMatchObject({
      status: 'failed',
      error: { code },
      attempts: [],
    });
    expect(hook.requests).toEqual([]);
    expect(new RegExp(`${order.id}.*unexpected error`).test(toolbus.logs())).toBe(code === 'internal');
    expect(toolbus.logs()).not.toMatch(/delivered again|dead letter/);
  });

  test('fails when it is claimed from the queue too, and holds up no call that is claimed with it', async () => {
    const orders = await times(3, async () => (await orderOf({ approval: true })).order);
    for (const order of orders) await bus.publish(CallRequested, order);
    for (const order of orders) await updatesOf(order);
    const [broken, newer, healthy] = orders;
    const rewrite = 'UPDATE executor.calls SET spec = replace(spec, $2, $3) WHERE id = $1';
    await toolbus.sql(rewrite, [broken!.id, '"target"', '"lost"']);
    await toolbus.sql(rewrite, [newer!.id, '"$format":', '"$format":9']);
    await toolbus.sql(`UPDATE executor.calls SET status = 'queued', due_at = now() WHERE tenant_id = $1`, [
      api.id,
    ]);
    expect((await ended(api, broken!)).error.code).toBe('internal');
    expect((await ended(api, healthy!)).status).toBe('succeeded');
    await toolbus.sql('DELETE FROM executor.calls WHERE id = $1', [newer!.id]);
  });
});

describe("a workflow's call", () => {
  /** Orders one, and answers in the orchestrator's place when the executor asks about its run. */
  async function orderWorkflow(report: () => object) {
    const { order } = await orderOf({ target: { type: 'workflow', name: 'flow' } });
    const { request } = Bus.prototype;
    jest.spyOn(Bus.prototype, 'request').mockImplementation(async function (this: Bus, definition, ...rest) {
      return definition === FollowNested ? report() : request.call(this, definition, ...rest);
    });
    await bus.publish(CallRequested, order);
    return order;
  }
  afterEach(() => (Bus.prototype.request as jest.Mock).mockRestore());

  test('ends as unknown if asking about its run keeps failing', async () => {
    const order = await orderWorkflow(() => {
      throw new ToolbusError('internal', 'It broke.');
    });
    expect(await ended(api, order)).toMatchObject({ status: 'unknown', error: { code: 'internal' } });
  });

  test('lists only as many pending approvals as fit, and at least one', async () => {
    const approvalOf = (length: number) => ({
      id: newId(),
      tool: 'pay',
      tool_version: 1,
      status: 'awaiting_approval',
      arguments: { text: 'x'.repeat(length) },
      output: null,
      attempts: [],
      trace_id: 'trace',
      created_at: new Date().toISOString(),
    });
    const approvals = [2_000_000, 400_000, 400_000, 400_000].map(approvalOf);
    let report: object = { status: 'awaiting_approval', output: null, pending_approvals: approvals };
    const order = await orderWorkflow(() => report);
    const listed = async (count: number) => (await updatesOf(order, count)).at(-1)!.call.pending_approvals;
    expect(await listed(1)).toEqual(approvals.slice(0, 1));
    expect((await bus.request(ReadCalls, { tenant_id: api.id, ids: [order.id] })).calls).toEqual([
      { id: order.id, status: 'running', revision: 2, awaits_approval: true, bytes: expect.any(Number) },
    ]);
    report = { ...report, pending_approvals: approvals.slice(1) };
    expect(await listed(2)).toEqual(approvals.slice(1, 3));
    report = { status: 'succeeded', output: null };
    expect((await ended(api, order)).status).toBe('succeeded');
  });
});

describe('stored calls', () => {
  test('that are large are read a few at a time, and are all erased', async () => {
    const fields = { conversation_id: newId(), arguments: { text: 'x'.repeat(3_000_000) } };
    const ids: string[] = [];
    while (ids.length < 5) {
      const { order } = await orderOf({ approval: true }, fields);
      await bus.publish(CallRequested, order);
      await updatesOf(order);
      ids.unshift(order.id);
    }
    const tenant_id = api.id;
    const read = async (wanted: string[]) =>
      (await bus.request(ReadCallRecords, { tenant_id, ids: wanted })).records.map(({ call }) => call.id);
    expect([await read(ids), await read(ids.slice(3))]).toEqual([ids.slice(0, 3), ids.slice(3)]);
    const { calls } = await bus.request(ReadCalls, { tenant_id, ids });
    expect(calls.map(({ awaits_approval }) => awaits_approval)).toEqual(Array(5).fill(true));
    const { conversation_id } = fields;
    expect(await bus.request(EraseCalls, { tenant_id, conversation_id })).toEqual({ still_open: 0 });
  });

  test('keep fields that this release does not know, in their context too', async () => {
    const context = { tenant_id: api.id, limits: {}, user: 'ada' };
    const { order } = await orderOf({ approval: true }, { context });
    await bus.publish(CallRequested, order);
    await updatesOf(order);
    const addField = `UPDATE executor.calls SET progress = '{"added":1,' || substr(progress, 2) WHERE id = $1`;
    await toolbus.sql(addField, [order.id]);
    await api.post(`/v1/calls/${order.id}/approve`);
    expect((await ended(api, order)).status).toBe('succeeded');
    const [{ progress }] = await toolbus.sql('SELECT progress FROM executor.calls WHERE id = $1', [order.id]);
    expect(JSON.parse(progress)).toMatchObject({ added: 1, context });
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
