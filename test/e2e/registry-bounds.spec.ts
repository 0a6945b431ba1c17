import { startToolbus, type TestTenant, type TestToolbus } from '#testing';

let toolbus: TestToolbus;
let api: TestTenant;

const names = Array.from({ length: 14 }, (_, index) => `large${String(index).padStart(2, '0')}`);
const largeTool = (letter = 'x') => ({ mode: 'mock', mock: { output: letter.repeat(3_900_000) } });

beforeAll(async () => {
  toolbus = await startToolbus({
    services: ['gateway', 'registry', 'billing'],
    processes: true,
    env: { NODE_OPTIONS: '--max-old-space-size=512' },
  });
  api = await toolbus.tenant();
  for (const name of names) await api.put(`/v1/tools/${name}`, largeTool());
}, 300_000);
afterAll(() => toolbus?.stop());

async function pagesOf(path: string, field: string): Promise<unknown[][]> {
  const pages = [];
  for (let query: string | null = ''; query !== null;) {
    const { data, next_cursor } = await api.get(path + query);
    pages.push(data.map((item) => item[field]));
    query = next_cursor && `?cursor=${next_cursor}`;
  }
  return pages;
}

async function refusalOf(method: string, path: string, body?: object): Promise<string> {
  const reply = await api.send(method, path, body);
  expect([reply.status, reply.body.code]).toEqual([413, 'too_large']);
  return reply.body.detail;
}

test('large definitions and their versions come in short pages that leave none out', async () => {
  const pages = await pagesOf('/v1/tools', 'name');
  expect([pages.flat(), pages.length]).toEqual([names, 7]);
  for (const letter of 'yz') await api.put('/v1/tools/large00', largeTool(letter));
  expect(await pagesOf('/v1/tools/large00/versions', 'version')).toEqual([[3, 2], [1]]);
});

test("an agent's tools are bounded in bytes, counting each state that lists one", async () => {
  await api.put('/v1/models/main', { provider: 'scripted', model: 'main' });
  const agent = (fields: object) => ({ model: 'main', ...fields });
  await api.put('/v1/agents/fits', agent({ tools: names.slice(0, 4) }));
  expect(await refusalOf('PUT', '/v1/agents/many', agent({ tools: names }))).toContain('tools of one agent');
  const states = names.map((name) => ({ name, tools: ['large00'] }));
  const repeating = agent({ states, starting_state: 'large00' });
  expect(await refusalOf('PUT', '/v1/agents/repeats', repeating)).toContain('each time it is listed');
});

test('an export that is too large is refused, and points to the lists', async () => {
  expect(await refusalOf('GET', '/v1/export')).toContain('lists');
});

test('a small import that would replace too much is refused, and changes nothing', async () => {
  const tools = names.map((name) => ({ name, mode: 'dry_run' }));
  expect(await refusalOf('POST', '/v1/import', { bundle: { format: 1, tools } })).toContain('may replace');
  expect((await api.get('/v1/tools/large01')).version).toBe(1);
});

test("the placeholders in a source's URL and headers share one limit", async () => {
  await api.put('/v1/secrets/LONG', { value: 'x'.repeat(16_000) });
  const half = '{secrets.LONG}'.repeat(300);
  const source = { name: 'source', url: `${toolbus.url}/mcp`, headers: { a: half, b: half } };
  expect(await refusalOf('POST', '/v1/imports/mcp', source)).toContain('Placeholders');
});
