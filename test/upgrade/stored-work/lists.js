// The filters read columns that a migration fills, while each item shows what was stored with it.
const assert = require('node:assert/strict');

const FILTERS = {
  status: ({ status }) => status,
  agent: ({ agent }) => agent,
  error_code: ({ error }) => error?.code,
  ended: ({ finished_at }) => finished_at !== undefined,
};
const TURN_FILTERS = { ...FILTERS, model: ({ finished_at, model }) => finished_at && model };

const idsOf = (items) => items.map(({ id }) => id).sort();

async function list(tenant, path, query = {}) {
  const { data, next_cursor } = await tenant.get(`${path}?${new URLSearchParams({ limit: 200, ...query })}`);
  return next_cursor ? [...data, ...(await list(tenant, path, { ...query, cursor: next_cursor }))] : data;
}

async function checkFilters(tenant, path, items, filters) {
  for (const [name, valueOf] of Object.entries(filters)) {
    for (const value of new Set(items.flatMap((item) => valueOf(item) ?? []))) {
      const found = idsOf(await list(tenant, path, { [name]: value }));
      const expected = idsOf(items.filter((item) => valueOf(item) === value));
      assert.deepEqual([path, name, value, found], [path, name, value, expected]);
    }
  }
}

async function checkLists(tenant) {
  const turns = [];
  for (const { id } of await list(tenant, '/v1/conversations'))
    turns.push(...(await list(tenant, `/v1/conversations/${id}/turns`)));
  assert(turns.length > 0);
  assert.deepEqual(idsOf(await list(tenant, '/v1/turns')), idsOf(turns));
  await checkFilters(tenant, '/v1/turns', turns, TURN_FILTERS);
  await checkFilters(tenant, '/v1/calls', await list(tenant, '/v1/calls'), FILTERS);
}

async function checkInsights(tenant, since) {
  const { totals } = await tenant.get('/v1/insights');
  for (const kind of ['calls', 'turns']) {
    const ended = (await list(tenant, `/v1/${kind}`)).filter(({ finished_at }) => finished_at > since);
    assert.deepEqual([kind, totals[kind].count], [kind, ended.length]);
  }
}

module.exports = { checkInsights, checkLists };
