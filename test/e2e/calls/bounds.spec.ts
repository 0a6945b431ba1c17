import { fakeEndpoint, gate, startToolbus, type TestTenant, type TestToolbus, until } from '#testing';
import { call, ended, endpoint, parameters, startCall, times, webhookTool } from './call-fixtures';

let toolbus: TestToolbus;
let api: TestTenant;

beforeAll(async () => {
  toolbus = await startToolbus({
    services: ['gateway', 'registry', 'executor', 'synthesizer', 'billing'],
    processes: true,
    env: { NODE_OPTIONS: '--max-old-space-size=512', TOOLBUS_LEASE_MS: '15000' },
  });
}, 300_000);
afterAll(() => toolbus?.stop());
beforeEach(async () => {
  api = await toolbus.tenant();
});

const variables = { v: 'x'.repeat(250_000) };
const megabytes = (count: number) => '{vars.v}'.repeat(4 * count);

async function statusCounts(): Promise<Record<string, number>> {
  const sql = 'SELECT status, count(*)::int FROM executor.calls WHERE tenant_id = $1 GROUP BY status';
  return Object.fromEntries((await toolbus.sql(sql, [api.id])).map(({ status, count }) => [status, count]));
}

/** Reads only statuses, because the calls themselves are large. */
function allEnded(): Promise<Record<string, number>> {
  const probe = async () => {
    expect(toolbus.pid('executor')).toBeDefined();
    const counts = await statusCounts();
    return !counts.queued && !counts.running && counts;
  };
  return until('every call to end', probe, 280_000);
}

describe('placeholders that insert more than 8 MiB into one call', () => {
  const text = parameters({ text: { type: 'string' } });
  const hook = (url: string, fields: object) => ({ target: { type: 'webhook', url, ...fields } });
  const tools: [string, (url: string) => object][] = [
    [
      'a default',
      (url) => ({ ...hook(url, {}), parameters: text, inputs: { text: { default: megabytes(250) } } }),
    ],
    ['the body', (url) => hook(url, { body: { text: megabytes(250) } })],
    ['many fields of the body', (url) => hook(url, { body: Array(250).fill(megabytes(1)) })],
    ['the path and the query', (url) => hook(`${url}/${megabytes(5)}?q=${megabytes(5)}`, {})],
    ['two headers', (url) => hook(url, { headers: { a: megabytes(5), b: megabytes(5) } })],
    [
      'a default and the body',
      (url) => ({
        ...hook(url, { body: megabytes(5) }),
        parameters: text,
        inputs: { text: { default: megabytes(5) } },
      }),
    ],
    ['an argument in the body', (url) => hook(url, { body: '{input.text}'.repeat(1000) })],
    [
      "a platform's settings",
      (url) => ({ target: { type: 'dify', url, api_key: 'k', headers: { a: megabytes(9) } } }),
    ],
    [
      "a built-in's settings",
      () => ({
        target: { type: 'builtin', name: 'transfer_call', config: { number: megabytes(9) } },
        parameters: text,
      }),
    ],
  ];

  test.each(tools)('are refused in %s, before anything is sent or anybody is asked', async (name, toolAt) => {
    const { url, requests } = await endpoint();
    const args = name.startsWith('an argument') ? { text: variables.v } : {};
    for (const approval of [undefined, true]) {
      await api.put('/v1/tools/large', { ...toolAt(url), approval });
      const { status, body } = await api.send('POST', '/v1/calls', {
        tool: 'large',
        arguments: args,
        variables,
      });
      expect([status, body.code]).toEqual([413, 'too_large']);
    }
    expect([requests, await statusCounts()]).toEqual([[], { failed: 2 }]);
  });

  test('include a name that the query repeats for each item', async () => {
    await webhookTool(api, 'search', undefined, {
      parameters: { type: 'object' },
      target: { method: 'GET' },
    });
    const args = { ['k'.repeat(100_000)]: Array(100_000).fill(0) };
    expect((await api.send('POST', '/v1/calls', { tool: 'search', arguments: args })).status).toBe(413);
  });
});

test.each([4, 40])("%d tools that hang leave room for their tenant's healthy tool", async (count) => {
  const held = gate();
  const { url } = await endpoint(() => held.wait().then(() => ({})));
  for (let index = 0; index < count; index++) {
    await api.put(`/v1/tools/hangs${index}`, { target: { type: 'webhook', url }, timeout_ms: 600_000 });
  }
  await webhookTool(api, 'healthy');
  await times(320, (index) => startCall(api, `hangs${index % count}`));
  await until("the tenant's slots to fill", () => held.arrivals >= 256);

  const healthy = await times(12, async () => ended(api, await startCall(api, 'healthy')));
  expect(healthy.map(({ status }) => status)).toEqual(Array(12).fill('succeeded'));
  expect(await statusCounts()).toEqual({
    succeeded: 12,
    running: held.arrivals,
    queued: 320 - held.arrivals,
  });
  expect(held.arrivals).toBeLessThan(320);
  held.open();
  expect(await allEnded()).toEqual({ succeeded: 332 });
});

test.each([
  ['text', 128, JSON.stringify({ text: 'x'.repeat(4_000_000) })],
  ['empty objects', 16, JSON.stringify(Array(1_300_000).fill({}))],
])(
  'replies of 4 MB of %s to %d parallel calls are all stored, and can be read',
  async (_, count, body) => {
    const bytes = Buffer.from(body);
    const held = gate();
    const { url } = await endpoint(() => held.wait().then(() => ({ body: bytes })));
    for (const name of ['large0', 'large1'])
      await api.put(`/v1/tools/${name}`, { target: { type: 'webhook', url }, timeout_ms: 600_000 });
    const [first] = await times(count, (index) => startCall(api, `large${index % 2}`));
    await until('every request', () => held.arrivals === count);
    held.open();
    expect(await allEnded()).toEqual({ succeeded: count });
    expect(JSON.stringify((await api.get(`/v1/calls/${first.id}`)).output)).toHaveLength(body.length);
    expect((await api.get('/v1/calls')).next_cursor).toEqual(expect.any(String));
  },
  300_000,
);

test('calls whose requests are large wait for memory while their endpoint hangs, and small ones pass', async () => {
  const held = gate();
  const hook = await fakeEndpoint(() => held.wait().then(() => ({})), { record: false });
  try {
    const target = { type: 'webhook', url: hook.url, body: megabytes(7) };
    await api.put('/v1/tools/large', { target, timeout_ms: 600_000 });
    await webhookTool(api, 'small');
    await times(64, () => call(api, 'large', {}, { variables, wait: false }));
    await held.reached;
    expect((await call(api, 'small')).status).toBe('succeeded');
    expect(await statusCounts()).toEqual({ running: 3, queued: 61, succeeded: 1 });
    held.open();
    expect([await allEnded(), held.arrivals]).toEqual([{ succeeded: 65 }, 64]);
  } finally {
    await hook.stop();
  }
}, 300_000);

test('parallel calls whose defaults grow to 7 MB are admitted or refused for now, and crash nothing', async () => {
  const inputs = { text: { default: megabytes(7) } };
  await api.put('/v1/tools/grows', {
    mode: 'dry_run',
    parameters: parameters({ text: { type: 'string' } }),
    inputs,
  });
  await webhookTool(api, 'small');
  const statuses = await times(
    48,
    async () => (await api.send('POST', '/v1/calls', { tool: 'grows', variables })).status,
  );
  expect([200, 503]).toEqual(expect.arrayContaining(statuses));
  await until('a large call to be stored', async () => (await allEnded()).dry_run);
  const small = () => api.send('POST', '/v1/calls', { tool: 'small' });
  await until('a small call to succeed', async () => (await small()).body.status === 'succeeded');
}, 300_000);
