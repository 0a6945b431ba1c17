import { gate, until } from '#testing';
import { calling, object, string, useToolbus } from '../agents/stage';
import { call, ended, startCall, times } from '../calls/call-fixtures';
import { callsThenReports, ORDER, overMcp, REFUND } from './refunds';

const stage = useToolbus();
const numbered = ({ index }) => ({ body: { refund: index } });
const resolve = (api, { id }, outcome, headers?) => api.post(`/v1/calls/${id}/resolve`, { outcome }, headers);
const retry = (api, { id }) => api.post(`/v1/calls/${id}/retry`);
const needingAttention = async (api) =>
  (await api.get('/v1/calls?needs_attention=true')).data.map(({ id }) => id);
/** Answers the first requests as given, and succeeds after them. */
const first =
  (...replies) =>
  (request) =>
    replies[request.index] ?? numbered(request);

describe('a repeat', () => {
  test('sends nothing, costs nothing, and ends as the first call did, through any API and version', async () => {
    const t = await stage({ limits: { tool_calls_per_month: 1 } });
    const shop = await t.tool('refund', REFUND, numbered);
    const original = await call(t.api, 'refund', ORDER);
    await t.usage((usage) => usage.tool_calls === 1);
    const newer = await t.tool('refund', {
      ...REFUND,
      result: { type: 'template', template: 'Number {refund}' },
    });

    expect(await call(t.api, 'refund', { amount: 5, order_id: 'A-1042' })).toMatchObject({
      status: 'succeeded',
      output: { refund: 0 },
      text: 'Number 0',
      repeat_of: original.id,
      attempts: [],
    });
    expect((await overMcp(t.api, 'refund', ORDER)).result).toMatchObject({
      isError: false,
      content: [{ text: 'This was done before, and has not been done again.\nNumber 0' }],
    });
    expect([shop.requests.length, newer.requests.length]).toEqual([1, 0]);
    expect(
      (await t.api.send('POST', '/v1/calls', { tool: 'refund', arguments: { order_id: 'B' } })).status,
    ).toBe(402);
  });

  test('waits for a first call that is running, and the model is told that it was done before', async () => {
    const t = await stage();
    const held = gate();
    const shop = await t.tool('refund', REFUND, async (request) => (await held.wait(), numbered(request)));
    await t.agent({ tools: ['refund'] }, callsThenReports('refund', ORDER));
    const original = await startCall(t.api, 'refund', ORDER);
    const turn = await t.turn({ wait: false });
    await until('the repeat', async () => (await t.api.get('/v1/calls')).data.some((each) => each.repeat_of));
    held.open();

    expect(await t.finished(turn)).toMatchObject({
      output: 'This was done before, and has not been done again.\n{"refund":0}',
      calls: [{ status: 'succeeded', repeat_of: original.id }],
    });
    expect(shop.requests).toHaveLength(1);
  });

  test.each([
    ['approve', 'succeeded', 1],
    ['reject', 'rejected', 0],
  ])('asks for no second approval, and follows the decision to %s', async (decision, status, sent) => {
    const t = await stage();
    const shop = await t.tool('refund', { ...REFUND, approval: true });
    await t.agent({ tools: ['refund'] }, callsThenReports('refund', ORDER));
    const original = await call(t.api, 'refund', ORDER);
    const repeat = await call(t.api, 'refund', ORDER);
    const turn = await t.turn();
    expect(repeat).toMatchObject({ repeat_of: original.id, pending_approvals: [{ id: original.id }] });
    expect(turn.status).toBe('waiting');
    expect((await t.api.get('/v1/calls?status=awaiting_approval')).data).toHaveLength(1);
    expect((await t.api.send('POST', `/v1/calls/${repeat.id}/approve`)).body.detail).toContain(original.id);

    await t.api.post(`/v1/calls/${original.id}/${decision}`);
    expect([(await ended(t.api, repeat)).status, (await t.finished(turn)).calls[0].status]).toEqual([
      status,
      status,
    ]);
    expect(shop.requests).toHaveLength(sent);
  });

  test('can be cancelled, or erased, without the first call', async () => {
    const t = await stage();
    await t.tool('refund', { ...REFUND, approval: true });
    await t.agent({ tools: ['refund'] }, callsThenReports('refund', ORDER));
    const original = await call(t.api, 'refund', ORDER);
    const repeat = await call(t.api, 'refund', ORDER);
    await t.api.delete(`/v1/conversations/${(await t.turn()).conversation_id}`);
    expect((await t.api.post(`/v1/calls/${repeat.id}/cancel`)).status).toBe('cancelled');
    await t.api.post(`/v1/calls/${original.id}/approve`);
    expect((await ended(t.api, original)).status).toBe('succeeded');
  });

  test('two hundred of a call with a 1 MB reply all get it', async () => {
    const t = await stage();
    const held = gate();
    const shop = await t.tool(
      'refund',
      REFUND,
      async () => (await held.wait(), { body: 'x'.repeat(2 ** 20) }),
    );
    const calls = await times(200, () => startCall(t.api, 'refund', ORDER));
    held.open();
    await until(
      'their end',
      async () => (await t.api.get('/v1/calls?status=running&limit=1')).data.length === 0,
    );
    expect((await ended(t.api, calls.at(-1))).output).toHaveLength(2 ** 20);
    expect(shop.requests).toHaveLength(1);
  });
});

describe('a key', () => {
  test('with other arguments or variables fails with once_mismatch', async () => {
    const t = await stage();
    const shop = await t.tool('refund');
    await t.api.put('/v1/tools/refund', {
      ...REFUND,
      target: { type: 'webhook', url: `${shop.url}/{vars.shop}` },
    });
    await call(t.api, 'refund', ORDER, { variables: { shop: 'a', unread: 1 } });
    const outcomes = await Promise.all([
      call(t.api, 'refund', { ...ORDER, amount: 6 }, { variables: { shop: 'a' } }),
      call(t.api, 'refund', ORDER, { variables: { shop: 'b' } }),
      call(t.api, 'refund', ORDER, { variables: { shop: 'a', unread: 2 } }),
    ]);
    expect(outcomes.map(({ error, status }) => error?.code ?? status)).toEqual([
      'once_mismatch',
      'once_mismatch',
      'succeeded',
    ]);
    expect(shop.requests).toHaveLength(1);
  });

  test('is by default the arguments and the variables that the target reads, without times and secrets', async () => {
    const t = await stage();
    const shop = await t.tool('refund');
    await t.api.put('/v1/secrets/PIN', { value: 'first-secret' });
    await t.api.put('/v1/tools/refund', {
      once: true,
      parameters: object({ order_id: string, at: string, pin: string }),
      inputs: { at: { default: '{system.now}' }, pin: { default: '{secrets.PIN}', visible: false } },
      target: { type: 'webhook', url: `${shop.url}/{vars.shop}` },
    });
    const refund = (order_id, name) => call(t.api, 'refund', { order_id }, { variables: { shop: name } });
    const original = await refund('1', 'a');
    await t.api.put('/v1/secrets/PIN', { value: 'second-secret' });
    await until('a repeat at another time', async () => {
      const repeat = await refund('1', 'a');
      expect(repeat.repeat_of).toBe(original.id);
      return repeat.arguments.at !== original.arguments.at;
    });
    await refund('2', 'a');
    await refund('1', 'b');
    expect(shop.requests).toHaveLength(3);
  });

  test("belongs to one tenant's tool, and only live calls take or meet it", async () => {
    const [t, other] = [await stage(), await stage()];
    const shops = [
      await t.tool('refund', { ...REFUND, mock: { output: 'mock' } }),
      await t.tool('credit', REFUND),
      await other.tool('refund', REFUND),
    ];
    const unsent = () =>
      Promise.all(['mock', 'dry_run'].map((mode) => call(t.api, 'refund', ORDER, { mode })));
    const calls = [
      ...(await unsent()),
      await call(t.api, 'refund', ORDER),
      ...(await unsent()),
      await call(t.api, 'credit', ORDER),
      await call(other.api, 'refund', ORDER),
    ];
    expect(calls.filter((each) => each.repeat_of)).toEqual([]);
    expect(shops.map(({ requests }) => requests.length)).toEqual([1, 1, 1]);
  });

  test('is free once within_ms has passed, and its row is then removed', async () => {
    const t = await stage();
    const shop = await t.tool('refund', { once: { within_ms: 1 } });
    await until(
      'a second effect',
      async () => (await call(t.api, 'refund', ORDER), shop.requests.length === 2),
    );
    const rows = () => t.toolbus.sql('SELECT FROM executor.once_keys WHERE tenant_id = $1', [t.api.id]);
    await until('the removal', async () => (await rows()).length === 0);
  });

  test('outlives erasure as a digest, and a repeat then gets no output', async () => {
    const t = await stage();
    const shop = await t.tool('refund', { ...REFUND, result: { type: 'direct' } }, numbered);
    await t.agent({ tools: ['refund'] }, callsThenReports('refund', ORDER));
    const { conversation_id, calls } = await t.turn();
    await t.api.delete(`/v1/conversations/${conversation_id}`);
    const stored = await t.toolbus.sql(
      `SELECT row_to_json(k)::text AS row FROM executor.once_keys k WHERE tenant_id = $1
       UNION ALL SELECT row_to_json(c)::text FROM executor.calls c WHERE tenant_id = $1`,
      [t.api.id],
    );
    expect(stored.map(({ row }) => row.includes(ORDER.order_id))).toEqual([false, false]);

    expect(await t.turn()).toMatchObject({
      output: 'This was done before, and has not been done again.\nIts result is not available.',
      calls: [{ status: 'succeeded', output: null, repeat_of: calls[0].id }],
    });
    expect(shop.requests).toHaveLength(1);
  });

  test.each([
    ['conversation', [1, 1, 1, 2]],
    ['turn', [1, 2, 3, 4]],
  ])('per %s holds there, also inside a workflow and for a fork', async (per, expected) => {
    const t = await stage();
    const shop = await t.tool('refund', { once: { per } });
    const nodes = [
      { id: 'a', tool: 'refund', arguments: { at: '{system.now}' } },
      { id: 'b', tool: 'refund', needs: ['a'], arguments: { at: '{system.now}' } },
    ];
    await t.api.put('/v1/workflows/flow', { nodes });
    await t.api.put('/v1/tools/flow', { target: { type: 'workflow', name: 'flow' } });
    await t.agent({ tools: ['flow'] }, callsThenReports('flow', {}));
    const counts: number[] = [];
    const counted = async (turn) => {
      const done = await turn;
      expect(done.calls).toMatchObject([{ status: 'succeeded' }]);
      counts.push(shop.requests.length);
      return done;
    };
    const opened = await counted(t.turn());
    await counted(t.next(opened));
    const fork = await t.api.post(`/v1/conversations/${opened.conversation_id}/fork`);
    await counted(t.next({ conversation_id: fork.id }));
    await counted(t.turn());
    expect(counts).toEqual(expected);
  });

  test("an agent's holds beside the tool's", async () => {
    const t = await stage();
    const shop = await t.tool('refund', REFUND);
    const orders = [ORDER, { order_id: 'B' }, { order_id: 'C' }];
    await t.agent({ tools: [{ name: 'refund', once: { key: 'one refund', per: 'turn' } }] }, [
      ...orders.map((order) => calling('refund', order)),
      'Done.',
    ]);
    const original = await call(t.api, 'refund', ORDER);
    const { calls } = await t.turn();
    expect(calls).toMatchObject([
      { repeat_of: original.id },
      { status: 'succeeded' },
      { error: { code: 'once_mismatch' } },
    ]);
    expect((await call(t.api, 'refund', orders[1])).repeat_of).toBe(calls[1].id);
    expect(shop.requests).toHaveLength(2);
  });

  test.each([
    ['{order_id}', 'cannot use {order_id}'],
    ['{input.order}', "the tool's parameters are: order_id, amount"],
    ['{input.order_id', 'has a brace'],
    ['{input.{vars.which}}', 'has a brace'],
    ['{system.now}', 'the time differs'],
    ['{secrets.PIN}', 'a secret plays no part'],
    [' ', 'is blank'],
  ])('of %j is refused on saving, on a tool or an entry', async (key, cause) => {
    const t = await stage();
    await t.tool('refund', REFUND);
    await t.agent({}, []);
    const replies = await Promise.all([
      t.api.send('PUT', '/v1/tools/other', { ...REFUND, mode: 'dry_run', once: { key } }),
      t.api.send('PUT', '/v1/agents/agent', { model: 'fake', tools: [{ name: 'refund', once: { key } }] }),
    ]);
    expect(replies).toMatchObject(
      ['once.key', 'tools[0].once.key'].map((field) => ({
        status: 400,
        body: { errors: [{ field, message: expect.stringContaining(cause) }] },
      })),
    );
  });

  test.each([
    ['{input.order_id}', {}],
    ['{input.order_id}', { order_id: ' ' }],
    ['{vars.user}-{input.order_id}', ORDER],
  ])('of %j that %j cannot fill fails the call before anybody is asked', async (key, args) => {
    const t = await stage();
    const shop = await t.tool('refund', { ...REFUND, once: { key }, approval: true });
    expect(await call(t.api, 'refund', args)).toMatchObject({
      status: 'failed',
      error: { code: 'missing_variable' },
    });
    expect(shop.requests).toEqual([]);
  });
});

describe('a call that does not succeed', () => {
  test('frees its key if it was rejected, cancelled or failed', async () => {
    const t = await stage();
    const shop = await t.tool('refund', { ...REFUND, approval: true }, first({ status: 400 }));
    const statuses: string[] = [];
    for (const verb of ['reject', 'cancel', 'approve', 'approve']) {
      const made = await call(t.api, 'refund', ORDER);
      await t.api.post(`/v1/calls/${made.id}/${verb}`);
      statuses.push((await ended(t.api, made)).status);
    }
    expect(statuses).toEqual(['rejected', 'cancelled', 'failed', 'succeeded']);
    expect(shop.requests).toHaveLength(2);
  });

  test('keeps it after invalid_output, or a workflow with a node that succeeded', async () => {
    const t = await stage();
    const shop = await t.tool('refund', { ...REFUND, outputs: { schema: { type: 'array' } } });
    const bank = await t.tool('pay');
    await t.tool('mail', {}, { status: 400 });
    await t.api.put('/v1/workflows/flow', {
      nodes: [
        { id: 'pay', tool: 'pay' },
        { id: 'mail', tool: 'mail', needs: ['pay'] },
      ],
    });
    await t.api.put('/v1/workflows/empty', { nodes: [{ id: 'mail', tool: 'mail' }] });
    for (const name of ['flow', 'empty'])
      await t.api.put(`/v1/tools/${name}`, { once: true, target: { type: 'workflow', name } });

    for (const name of ['refund', 'flow']) {
      const original = await call(t.api, name, ORDER);
      expect(original).toMatchObject({ status: 'failed', took_effect: true });
      expect(await call(t.api, name, ORDER)).toMatchObject({
        status: 'failed',
        error: original.error,
        repeat_of: original.id,
      });
    }
    await call(t.api, 'empty');
    expect((await call(t.api, 'empty')).repeat_of).toBeUndefined();
    expect([shop.requests.length, bank.requests.length]).toEqual([1, 1]);
  });

  test("a workflow's key tells apart the variables that its nodes read", async () => {
    const t = await stage();
    const bank = await t.tool('pay', {
      parameters: object({ to: string }),
      inputs: { to: { default: '{vars.account}', visible: false } },
    });
    await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'pay', tool: 'pay' }] });
    await t.api.put('/v1/tools/flow', { once: true, target: { type: 'workflow', name: 'flow' } });
    for (const variables of [{ account: 'a' }, { account: 'b' }, { account: 'a', unread: 1 }])
      await call(t.api, 'flow', {}, { variables });
    expect(bank.requests.map(({ body }) => body.to)).toEqual(['a', 'b']);
  });

  test('an unknown one keeps it past within_ms, until it is resolved as failed', async () => {
    const t = await stage();
    const shop = await t.tool('refund', { once: { within_ms: 1 } }, first({ drop: true }));
    const original = await call(t.api, 'refund', ORDER);
    const repeat = await call(t.api, 'refund', ORDER);
    expect(repeat).toMatchObject({ status: 'unknown', repeat_of: original.id });
    expect(await needingAttention(t.api)).toEqual([original.id]);

    expect(
      await t.api.post(`/v1/calls/${repeat.id}/resolve`, { outcome: 'failed', note: 'Not at the bank' }),
    ).toMatchObject({
      id: original.id,
      status: 'unknown',
      resolution: { outcome: 'failed', note: 'Not at the bank', at: expect.any(String) },
    });
    expect(await needingAttention(t.api)).toEqual([]);
    expect((await call(t.api, 'refund', ORDER)).status).toBe('succeeded');
    expect(shop.requests).toHaveLength(2);
  });

  test.each([[{ drop: true }], [{ status: 500 }]])(
    'resolved as succeeded after %j, it holds the key and is not retried',
    async (reply) => {
      const t = await stage();
      const shop = await t.tool('refund', REFUND, first(reply));
      const original = await call(t.api, 'refund', ORDER);
      await resolve(t.api, original, 'succeeded');
      expect(await call(t.api, 'refund', ORDER)).toMatchObject({
        status: 'succeeded',
        output: null,
        repeat_of: original.id,
      });
      await expect(retry(t.api, original)).rejects.toThrow('409');
      expect(shop.requests).toHaveLength(1);
    },
  );

  test('an unknown one that was erased is resolved through a repeat', async () => {
    const t = await stage();
    const shop = await t.tool('refund', REFUND, first({ drop: true }));
    await t.agent({ tools: ['refund'] }, callsThenReports('refund', ORDER));
    await t.api.delete(`/v1/conversations/${(await t.turn()).conversation_id}`);
    const repeat = await call(t.api, 'refund', ORDER);
    expect(repeat).toMatchObject({ status: 'unknown', error: { code: 'call_erased' } });
    await expect(retry(t.api, repeat)).rejects.toThrow('has been erased');
    await resolve(t.api, repeat, 'failed');
    expect((await call(t.api, 'refund', ORDER)).status).toBe('succeeded');
    expect(shop.requests).toHaveLength(2);
  });

  test('resolving needs the approve scope and a failed or unknown call, and is final', async () => {
    const t = await stage();
    await t.tool('refund', {}, first({ status: 400 }));
    const [failed, succeeded] = [await call(t.api, 'refund'), await call(t.api, 'refund')];
    const runner = t.toolbus.client((await t.api.post('/v1/keys', { scopes: ['run', 'read'] })).api_key);
    const key = { 'idempotency-key': 'k' };
    await expect(resolve(runner, failed, 'failed')).rejects.toThrow('403');
    await expect(resolve(t.api, succeeded, 'failed')).rejects.toThrow('409');
    expect(await resolve(t.api, failed, 'failed', key)).toEqual(await resolve(t.api, failed, 'failed', key));
    await expect(resolve(t.api, failed, 'succeeded', key)).rejects.toThrow('422');
    await expect(resolve(t.api, failed, 'succeeded')).rejects.toThrow('409');
    await t.usage((usage) => usage.tool_calls === 2);
  });
});

describe('a retry by hand', () => {
  test('of a repeat acts on the first call, and takes over its key', async () => {
    const t = await stage();
    const shop = await t.tool('refund', REFUND, first({ drop: true }));
    const original = await call(t.api, 'refund', ORDER);
    const retried = await retry(t.api, await call(t.api, 'refund', ORDER));
    expect(retried).toMatchObject({ status: 'succeeded', retry_of: original.id });
    expect(await call(t.api, 'refund', ORDER)).toMatchObject({ status: 'succeeded', repeat_of: retried.id });
    expect(await needingAttention(t.api)).toEqual([]);
    expect(shop.requests).toHaveLength(2);
  });

  test('is a repeat if another call holds the key', async () => {
    const t = await stage();
    const shop = await t.tool('refund', REFUND, first({ status: 400 }));
    const [failed, succeeded] = [await call(t.api, 'refund', ORDER), await call(t.api, 'refund', ORDER)];
    expect(await retry(t.api, failed)).toMatchObject({
      status: 'succeeded',
      retry_of: failed.id,
      repeat_of: succeeded.id,
    });
    expect(shop.requests).toHaveLength(2);
  });

  test('that fails leaves the key with the unknown call, until a person resolves it', async () => {
    const t = await stage();
    const shop = await t.tool('refund', REFUND, first({ drop: true }, { status: 400 }, { status: 400 }));
    const original = await call(t.api, 'refund', ORDER);
    const second = await retry(t.api, await retry(t.api, original));
    expect(await call(t.api, 'refund', ORDER)).toMatchObject({ status: 'unknown', repeat_of: original.id });
    expect(await needingAttention(t.api)).toEqual([second.id]);
    await resolve(t.api, second, 'failed');
    expect((await call(t.api, 'refund', ORDER)).status).toBe('succeeded');
    expect(shop.requests).toHaveLength(4);
  });
});

describe('a call that is resolved as succeeded', () => {
  test.each([[{ status: 400 }], [{ drop: true }]])(
    'keeps its key whatever becomes of its retry, after %j',
    async (reply) => {
      const t = await stage();
      const shop = await t.tool('refund', REFUND, first({ drop: true }, reply));
      const original = await call(t.api, 'refund', ORDER);
      const retried = await retry(t.api, original);
      await resolve(t.api, original, 'succeeded');
      await expect(retry(t.api, retried)).rejects.toThrow('409');
      await resolve(t.api, retried, 'failed');
      expect(await call(t.api, 'refund', ORDER)).toMatchObject({
        status: 'succeeded',
        repeat_of: original.id,
      });
      expect(shop.requests).toHaveLength(2);
    },
  );

  test('gets its key back from a duplicate that is then rejected', async () => {
    const t = await stage();
    const shop = await t.tool('refund', REFUND, first({ status: 500 }));
    const original = await call(t.api, 'refund', ORDER);
    await t.tool('refund', { ...REFUND, approval: true });
    const duplicate = await call(t.api, 'refund', ORDER);
    await resolve(t.api, original, 'succeeded');
    await t.api.post(`/v1/calls/${duplicate.id}/reject`);
    expect(await call(t.api, 'refund', ORDER)).toMatchObject({ status: 'succeeded', repeat_of: original.id });
    expect(shop.requests).toHaveLength(1);
  });
});

test('the key of an erased unknown call can be freed without its arguments', async () => {
  const t = await stage();
  await t.tool('refund', REFUND, first({ drop: true }));
  await t.agent({ tools: ['refund'] }, callsThenReports('refund', ORDER));
  await t.api.delete(`/v1/conversations/${(await t.turn()).conversation_id}`);
  const other = await call(t.api, 'refund', { ...ORDER, amount: 6 });
  expect(other).toMatchObject({ status: 'unknown', attempts: [] });
  await resolve(t.api, other, 'failed');
  expect((await call(t.api, 'refund', ORDER)).status).toBe('succeeded');
});

test("a workflow that is cancelled during its agent's call keeps its key", async () => {
  const t = await stage();
  const held = gate();
  const shop = await t.tool('refund', {}, async (request) => (await held.wait(), numbered(request)));
  await t.agent({ tools: ['refund'] }, callsThenReports('refund', ORDER));
  await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'a', agent: 'agent', prompt: 'Refund it.' }] });
  await t.api.put('/v1/tools/flow', { target: { type: 'workflow', name: 'flow' }, once: true });
  const original = await startCall(t.api, 'flow', {});
  await held.reached;
  await t.api.post(`/v1/calls/${original.id}/cancel`);
  expect(await ended(t.api, original)).toMatchObject({ status: 'cancelled', took_effect: true });
  held.open();
  expect((await call(t.api, 'flow', {})).repeat_of).toBe(original.id);
  expect(shop.requests).toHaveLength(1);
});

test('a tool without once leaves no key', async () => {
  const t = await stage();
  const shop = await t.tool('refund');
  await times(2, () => call(t.api, 'refund', ORDER));
  expect(shop.requests).toHaveLength(2);
  expect(await t.toolbus.sql('SELECT FROM executor.once_keys WHERE tenant_id = $1', [t.api.id])).toEqual([]);
});
