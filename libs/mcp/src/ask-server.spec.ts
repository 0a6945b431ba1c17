import { Egress } from '#egress';
import { isLazy, stringifyJson } from '#json';
import { askMcpServer } from '#mcp';
import { fakeEndpoint } from '#testing';

const egress = new Egress({ allow: ['127.0.0.1'] });
const rows = `[${Array(20_000).fill('{"2":1,"1":1e400}').join()}]`;
const greeting = { protocolVersion: '2025-06-18', capabilities: {}, serverInfo: { name: 'a', version: '1' } };

async function ask(type: string, frame: (json: string) => string, options = {}): Promise<any> {
  const server = await fakeEndpoint(({ body }, response) => {
    if (body?.id === undefined) return { status: 202 };
    if (body.method === 'server/discover') return { status: 400 };
    const result = body.method === 'initialize' ? stringifyJson(greeting) : `{"rows":${rows}}`;
    response.writeHead(200, { 'content-type': type });
    response.end(frame(`{"jsonrpc":"2.0","id":${body.id},"result":${result}}`));
  });
  const session = {
    egress,
    url: server.url,
    headers: {},
    timeoutMs: 30_000,
    signal: new AbortController().signal,
  };
  return askMcpServer({ ...session, ...options }, (request) => request('tools/call', {})).finally(() =>
    server.stop(),
  );
}

afterAll(() => egress.close());

test.each([
  ['application/json', (json) => json],
  [
    'text/event-stream',
    (json) => `retry: 5\nevent: other\ndata: x\n\ndata: ${json.replace(',', ',\ndata: ')}\n\n`,
  ],
])('a large result in %s is exact, and is never built', async (type, frame) => {
  const parse = jest.spyOn(JSON, 'parse');
  const { result } = await ask(type, frame);
  const longestParsed = Math.max(...parse.mock.calls.map(([text]) => text.length));
  parse.mockRestore();
  expect([isLazy(result.rows), stringifyJson(result.rows) === rows]).toEqual([true, true]);
  expect(longestParsed).toBeLessThan(1000);
});

test('reading waits for the caller, until the caller aborts', async () => {
  const stop = new AbortController();
  const onBodyProgress = (bytes: number) =>
    bytes < 1000 ? Promise.resolve() : new Promise<void>(() => setImmediate(() => stop.abort()));
  expect(await ask('application/json', String, { onBodyProgress, signal: stop.signal })).toMatchObject({
    asked: true,
    exchange: { reason: 'connection_lost' },
  });
});
