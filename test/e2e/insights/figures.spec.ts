import { type Client, fakeModel, until } from '#testing';
import { calling, object, string, useToolbus } from '../agents/stage';
import { call, ended, reaching } from '../calls/call-fixtures';
import { CALL_PRICE, folded, insights, listed, MODEL_PRICE, pathOf, PLANS } from './stage';

const stage = useToolbus({ env: { TOOLBUS_PLANS: PLANS } });
const ONE_ATTEMPT = { retry: { max_attempts: 1 } };
const HOUR_MS = 3_600_000;

const groupsOf = async (api: Client, group_by: string, query = {}) =>
  Object.fromEntries(
    (await insights(api, { group_by, ...query })).data.map((group) => [group[group_by], group]),
  );

/** Two agents on two models, whose calls succeed, fail and are refused, and one call without either. */
async function busyTenant() {
  const t = await stage();
  const items = { type: 'array', items: object({ count: { type: 'integer' } }) };
  await t.tool('order', { parameters: object({ sku: string, items }, ['sku']) });
  await t.tool('stock', { idempotent: true, ...ONE_ATTEMPT }, { status: 503 });
  const script = [
    calling('order', { items: [{ count: 'many' }, { count: 'few' }] }),
    calling('order'),
    calling('order', { sku: 'a' }),
    calling('made up by Ann'),
    calling('stock'),
    'Done.',
  ];
  await t.agent({ tools: ['order', 'stock'] }, script, MODEL_PRICE);
  const broken = await t.using(fakeModel([{ error: { status: 401 } }]));
  await t.api.put('/v1/models/broken', broken.definition);
  await t.api.put('/v1/agents/other', { model: 'broken' });
  const turn = await t.turn({ user: 'Ann' });
  const failed = await t.finished(await t.turn({ agent: 'other', wait: false }));
  await call(t.api, 'order', { sku: 'b' });
  return { ...t, turn, failed };
}

test('counts calls by tool, with their outcomes, codes and refused parameters', async () => {
  const { api, turn, toolbus } = await busyTenant();

  const page = await insights(api);

  expect(page.data.map(({ tool }) => tool)).toEqual(['order', null, 'stock']);
  expect(page.data[0]).toEqual({
    tool: 'order',
    calls: {
      count: 4,
      outcomes: { succeeded: 2, failed: 2 },
      error_codes: { invalid_arguments: 2 },
      latency_ms: expect.objectContaining({ p95: expect.any(Number) }),
      cost_micros: 2 * CALL_PRICE,
    },
    cost_micros: 2 * CALL_PRICE,
    refused_parameters: [
      { tool: 'order', parameter: 'sku', count: 2 },
      { tool: 'order', parameter: 'items[].count', count: 1 },
    ],
  });
  expect(page.data[1].calls).toMatchObject({ error_codes: { unknown_tool: 1 }, latency_ms: null });
  expect(page.data[2].calls.error_codes).toEqual({ [turn.calls[4].error.code]: 1 });
  expect([page.interval, page.series.length]).toEqual(['day', 30]);
  expect(page.series.reduce((sum, { calls }) => sum + calls.count, 0)).toBe(6);

  await folded(toolbus);
  expect((await insights(api, { from: page.from, to: page.to })).data).toEqual(page.data);
  const stored = await toolbus.sql(
    'TABLE executor.insight_rollups UNION ALL TABLE orchestrator.insight_rollups',
  );
  expect(JSON.stringify(stored)).not.toMatch(/Ann|many/);
  expect((await insights((await stage()).api)).totals).toMatchObject({ calls: { count: 0 }, cost_micros: 0 });
});

test('counts turns and requests to models by agent and by model, at the cost that usage shows', async () => {
  const { api, turn, failed, usage } = await busyTenant();

  const [agents, models] = [await groupsOf(api, 'agent'), await groupsOf(api, 'model')];

  const { model_cost_micros } = turn.usage;
  expect(agents.agent).toMatchObject({
    calls: { count: 5 },
    turns: { outcomes: { completed: 1 }, cost_micros: model_cost_micros },
    model_calls: { outcomes: { succeeded: 6 }, cost_micros: model_cost_micros },
    cost_micros: model_cost_micros + 2 * CALL_PRICE,
  });
  const refusal = { outcomes: { failed: 1 }, error_codes: { [failed.error.code]: 1 } };
  expect(agents.other).toMatchObject({ calls: { count: 0 }, turns: refusal, model_calls: refusal });
  expect(agents.null).toMatchObject({ calls: { count: 1 }, turns: { count: 0 } });
  expect({ ...models.fake, model: undefined }).toEqual({ ...agents.agent, agent: undefined });
  expect({ ...models.broken, model: undefined }).toEqual({ ...agents.other, agent: undefined });
  const billed = await usage(({ tool_calls, model_calls }) => tool_calls === 3 && model_calls === 6);
  expect((await insights(api)).totals.cost_micros).toBe(billed.tool_cost_micros + billed.model_cost_micros);
});

test('each figure leads to exactly the work that it counts', async () => {
  const { api, toolbus } = await busyTenant();
  await folded(toolbus);
  let checked = 0;

  for (const group_by of ['tool', 'agent', 'model']) {
    const { from, to, data } = await insights(api, { group_by });
    for (const group of data) {
      const own = {
        from,
        to,
        ...(group[group_by] ? { [group_by]: group[group_by] } : { without: group_by }),
      };
      for (const kind of ['calls', 'turns'].filter((each) => group[each])) {
        const { count, outcomes, error_codes } = group[kind];
        for (const [filter, figure] of [
          [{}, count],
          ...Object.entries(outcomes).map(([status, each]) => [{ status }, each]),
          ...Object.entries(error_codes).map(([error_code, each]) => [{ error_code }, each]),
        ]) {
          expect(await listed(api, kind, { ...own, ...filter, ended: true })).toHaveLength(figure);
          expect((await insights(api, { ...own, ...filter })).totals[kind].count).toBe(figure);
          checked++;
        }
      }
      for (const { tool, parameter, count } of group.refused_parameters)
        expect(await listed(api, 'calls', { ...own, tool, refused_parameter: parameter })).toHaveLength(
          count,
        );
    }
  }
  expect(checked).toBeGreaterThan(30);
});

test('counts repeats, mocks and retries as calls, and a resolution or an erasure as nothing', async () => {
  const t = await stage();
  await t.tool('refund', { once: { key: 'refund' } });
  await t.tool('mocked', { mode: 'mock', mock: { output: 1 } });
  await t.tool('refused', ONE_ATTEMPT, { status: 400 });
  await call(t.api, 'refund', {}, { user: 'ann' });
  const repeat = await call(t.api, 'refund', {}, { user: 'ann' });
  await call(t.api, 'mocked');
  const retry = await t.api.post(`/v1/calls/${(await call(t.api, 'refused')).id}/retry`, {});
  await t.api.post(`/v1/calls/${retry.id}/resolve`, { outcome: 'succeeded' });
  await t.api.delete('/v1/users/ann');
  await until('the erasure', async () => (await listed(t.api, 'calls', { tool: 'refund' })).length === 0);

  const { refund, mocked, refused } = await groupsOf(t.api, 'tool');

  expect(repeat.repeat_of).toBeDefined();
  expect(refund.calls).toMatchObject({ outcomes: { succeeded: 2 }, cost_micros: CALL_PRICE });
  expect(mocked.calls).toMatchObject({ count: 1, latency_ms: null, cost_micros: 0 });
  expect(refused.calls).toMatchObject({ count: 2, outcomes: { failed: 2 }, cost_micros: 2 * CALL_PRICE });
});

test("counts a workflow's calls and requests to models, and neither its run nor its nodes as turns", async () => {
  const t = await stage();
  await t.tool('look');
  await t.agent({}, ['Fine.'], MODEL_PRICE);
  const nodes = [
    { id: 'first', tool: 'look' },
    { id: 'ask', agent: 'agent', prompt: 'How is it?' },
  ];
  await t.api.put('/v1/workflows/flow', { nodes });
  await t.api.post('/v1/workflow-runs', { workflow: 'flow' });

  const { totals, data } = await insights(t.api);

  expect(data.map(({ tool, cost_micros }) => [tool, cost_micros])).toEqual([
    ['ask', 0],
    ['look', CALL_PRICE],
  ]);
  expect(totals).toMatchObject({ turns: { count: 0 }, model_calls: { count: 1 } });
  expect(await listed(t.api, 'turns')).toEqual([]);
  const billed = await t.usage(({ tool_calls, model_calls }) => tool_calls === 1 && model_calls === 1);
  expect(totals.cost_micros).toBe(billed.tool_cost_micros + billed.model_cost_micros);
});

test('leaves the wait for a person out of the latency of a call, its workflow and its turn', async () => {
  const t = await stage();
  await t.tool('refund', { approval: true });
  await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'pay', tool: 'refund' }] });
  await t.api.put('/v1/tools/outer', { target: { type: 'workflow', name: 'flow' } });
  await t.agent({ tools: ['outer'] }, [calling('outer'), 'Done.']);
  const waiting = await t.turn();
  const from = Date.now();
  const [pending] = waiting.calls[0].pending_approvals;
  expect((await insights(t.api)).totals).toMatchObject({ calls: { count: 0 }, turns: { count: 0 } });
  await until('a noticeable wait', () => Date.now() > from + 300);
  const waitedMs = Date.now() - from;
  await t.api.post(`/v1/calls/${pending.id}/approve`, {});
  const turn = await t.finished(waiting);

  const { refund, outer } = await groupsOf(t.api, 'tool');

  const withoutWait = (work: any) => Date.parse(work.finished_at) - Date.parse(work.created_at) - waitedMs;
  expect(refund.calls.latency_ms.mean).toBeLessThanOrEqual(withoutWait(await ended(t.api, pending)));
  expect(outer.calls.latency_ms.mean).toBeLessThanOrEqual(withoutWait(turn.calls[0]));
  const { mean } = (await insights(t.api)).totals.turns.latency_ms;
  expect(mean).toBeLessThanOrEqual(withoutWait(turn));
  expect(mean).toBeGreaterThan(0);
});

test('places work by when it was made, in hours for a short range', async () => {
  const t = await stage();
  await t.tool('refund', { approval: true });
  const made = await reaching(t.api, await call(t.api, 'refund'), { status: 'awaiting_approval' });
  const createdAt = new Date(Date.parse(made.created_at) - 5 * HOUR_MS);
  await t.toolbus.sql('UPDATE executor.calls SET created_at = $1 WHERE id = $2', [createdAt, made.id]);
  await t.api.post(`/v1/calls/${made.id}/reject`, {});
  await folded(t.toolbus);

  const { interval, series } = await insights(t.api, { from: new Date(+createdAt - HOUR_MS).toISOString() });

  expect(interval).toBe('hour');
  expect(series.slice(0, 3).map(({ calls }) => calls.outcomes)).toEqual([{}, { rejected: 1 }, {}]);
  expect(await listed(t.api, 'calls', { from: series[1].start, to: series[2].start })).toHaveLength(1);
  expect(await listed(t.api, 'calls', { from: series[2].start })).toEqual([]);
  expect(await listed(t.api, 'calls', { to: made.created_at, from: createdAt.toISOString() })).toHaveLength(
    1,
  );
  expect(await listed(t.api, 'calls', { to: createdAt.toISOString() })).toEqual([]);
});

test('pages the groups, the busiest first, and cuts a range to the days that are kept', async () => {
  const t = await stage();
  for (const [tool, count] of Object.entries({ a: 1, b: 3, c: 1, d: 2, constructor: 1 })) {
    await t.tool(tool, { mode: 'mock', mock: { output: 1 } });
    for (let made = 0; made < count; made++) await call(t.api, tool);
  }

  const groups = await listed(t.api, 'insights', { limit: 2 });
  const ever = await insights(t.api, { from: '2000-01-01', to: '2999-12-31', limit: 1 });

  expect(groups.map(({ tool }) => tool)).toEqual(['b', 'd', 'a', 'c', 'constructor']);
  expect([ever.series.length, ever.data.length, ever.totals.calls.count]).toEqual([400, 1, 8]);
});

test('sorts the groups by any figure, across pages', async () => {
  const t = await stage();
  await t.tool('busy');
  await t.tool('broken', ONE_ATTEMPT, { status: 400 });
  for (const tool of ['busy', 'busy', 'broken']) await t.api.post('/v1/calls', { tool });
  const toolsBy = async (query: object) =>
    (await listed(t.api, 'insights', { limit: 1, ...query })).map(({ tool }) => tool);
  expect(await toolsBy({})).toEqual(['busy', 'broken']);
  expect(await toolsBy({ sort: 'failures' })).toEqual(['broken', 'busy']);
  expect(await toolsBy({ sort: 'cost', sort_of: 'calls' })).toEqual(['busy', 'broken']);
  expect(await listed(t.api, 'insights', { group_by: 'agent', sort_of: 'turns' })).toEqual([]);
});

test.each([
  [{ from: '2020-02-30' }, 'from'],
  [{ from: '2020-02-02', to: '2020-02-01' }, 'to'],
  [{ to: 'yesterday' }, 'to'],
  [{ error_code: "x' OR true" }, 'error_code'],
  [{ agent: 'a', without: 'model,agent' }, 'without'],
  [{ without: 'user' }, 'without'],
  [{ cursor: 'nonsense' }, 'cursor'],
])('refuses %j by its field', async (query, field) => {
  const { api } = await stage();
  for (const resource of ['insights', 'calls', 'turns']) {
    const { status, text } = await api.send('GET', pathOf(resource, query));
    expect([resource, status, text]).toEqual([resource, 400, expect.stringContaining(field)]);
  }
});
