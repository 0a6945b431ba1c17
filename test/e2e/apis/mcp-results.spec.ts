import { randomBytes } from 'node:crypto';
import { LIMITS } from '#contracts';
import { until } from '#testing';
import { object, string, useToolbus } from '../agents/stage';
import { useMcpClients, VERSIONS } from './mcp-clients';

const stage = useToolbus();
const connect = useMcpClients();
const number = { type: 'number' };
const schema = {
  ...object({ degrees: number, cost: { enum: ['secret'] } }, ['degrees', 'cost']),
  additionalProperties: false,
};
const body = { degrees: 48213, cost: 'secret' };
const replying = (type: string, bytes: Buffer) => (_: unknown, response: any) =>
  void response.writeHead(200, { 'content-type': type }).end(bytes);

describe.each(VERSIONS)('a validating client of %s', (version) => {
  test('gets annotations, a schema and a structured result', async () => {
    const { api, tool } = await stage();
    const annotations = { title: 'Weather', read_only: true, destructive: false, open_world: true };
    const parameters = object({ city: { ...string, 'x-mcp-header': 'City' } });
    await tool(
      'weather',
      { parameters, annotations, idempotent: true, outputs: { schema, max_chars: 5 } },
      { body },
    );
    const client = await connect(version, api);
    expect((await client.listTools()).tools).toEqual([
      {
        name: 'weather',
        title: 'Weather',
        inputSchema: object({ city: string }),
        outputSchema: schema,
        annotations: {
          title: 'Weather',
          readOnlyHint: true,
          destructiveHint: false,
          idempotentHint: true,
          openWorldHint: true,
        },
      },
    ]);
    expect(await client.callTool({ name: 'weather', arguments: {} })).toMatchObject({
      isError: false,
      structuredContent: body,
    });
  });

  const outputs = { schema };
  const hidingInput = {
    parameters: object({ id: number }),
    inputs: { id: { default: 48213, visible: false } },
  };
  test.each<[string, object, unknown, boolean, boolean, unknown]>([
    ['a hidden output', { outputs: { schema, hidden: ['cost'] } }, body, true, false, { degrees: 48213 }],
    [
      'an echoed hidden number',
      { outputs, ...hidingInput },
      body,
      true,
      false,
      { ...body, degrees: '[hidden]' },
    ],
    ['a direct result', { outputs, result: { type: 'direct' } }, body, true, false, body],
    [
      'a template',
      { outputs, result: { type: 'template', template: 'Warm' } },
      body,
      false,
      false,
      undefined,
    ],
    ['a dry run', { outputs, mode: 'dry_run' }, body, false, false, undefined],
    ['a fitting mock', { outputs, mode: 'mock', mock: { output: body } }, body, true, false, body],
    ['another mock', { outputs, mode: 'mock', mock: { output: { a: 1 } } }, body, false, false, { a: 1 }],
    ['a pending approval', { outputs, approval: true }, body, true, true, undefined],
    ['a reply that breaks the schema', { outputs }, { degrees: 'warm' }, true, true, undefined],
    [
      'a time without a zone',
      { outputs: { schema: object({ at: { ...string, format: 'time' } }) } },
      { at: '14:30:00' },
      true,
      false,
      { at: '14:30:00' },
    ],
    [
      'a tuple',
      { outputs: { schema: object({ at: { prefixItems: [number], items: false } }) } },
      { at: [1] },
      true,
      false,
      { at: [1] },
    ],
    ['a text', {}, 'Warm', false, false, undefined],
    ['an object past max_chars', { outputs: { max_chars: 5 } }, body, false, false, undefined],
  ])('takes %s', async (_, fields: any, reply, hasSchema, isError, structuredContent) => {
    const { api, tool } = await stage();
    await tool('t', fields, { body: reply as object });
    const client = await connect(version, api);
    const [listed] = (await client.listTools()).tools;
    const result = await client.callTool({ name: 't', arguments: {} });
    expect([Boolean(listed.outputSchema), result.isError, result.structuredContent]).toEqual([
      hasSchema,
      isError,
      structuredContent,
    ]);
    if (fields.outputs?.hidden) expect(JSON.stringify([listed, result])).not.toMatch(/cost|secret/);
  });

  test('gets a list as a structured result only where its version allows one', async () => {
    const { api, tool } = await stage();
    const rows = { type: 'array', items: number };
    await tool('rows', { outputs: { schema: rows } }, { body: [1, 2] });
    const client = await connect(version, api);
    const { outputSchema } = (await client.listTools()).tools[0];
    const { structuredContent } = await client.callTool({ name: 'rows' });
    expect([outputSchema, structuredContent]).toEqual(
      version === '2026-07-28' ? [rows, [1, 2]] : [undefined, undefined],
    );
  });

  test('is told of a success that redaction has made unfit', async () => {
    const { api, tool } = await stage();
    const { url } = await tool('t', {}, { body: { key: 'sk-0123456789' } });
    const target = { type: 'webhook', url, api_key: 'sk-0123456789' };
    await api.put('/v1/tools/t', { target, outputs: { schema: object({ key: { pattern: '^sk-' } }) } });
    const client = await connect(version, api);
    await client.listTools();
    expect(await client.callTool({ name: 't' })).toMatchObject({
      content: [{ text: expect.stringMatching(/succeeded, so do not repeat it[^]*redacted/) }],
      _meta: { 'toolbus/call': { status: 'succeeded' } },
    });
  });

  test('gets a plain success, within max_chars, where it was shown no schema', async () => {
    const { api, tool, agent } = await stage();
    const { url } = await tool('keys', {}, { body: ['sk-0123456789'] });
    const target = { type: 'webhook', url, api_key: 'sk-0123456789' };
    const outputs = { schema: { type: 'array', items: { pattern: '^sk-' } } };
    await api.put('/v1/tools/keys', { target, outputs });
    await tool('long', { outputs: { schema: object({}), max_chars: 100 } }, { body: { a: 'x'.repeat(200) } });
    await agent({ tools: ['keys', { match: 'lon*', search: true }] }, []);
    const client = await connect(version, api, {}, '?agent=agent');
    await client.listTools();

    const wrapped = await client.callTool({ name: 'call_found_tool', arguments: { name: 'keys' } });
    const [named, long] = [await client.callTool({ name: 'keys' }), await client.callTool({ name: 'long' })];
    expect([wrapped.isError, named.isError, long.isError, long.structuredContent]).toEqual([
      false,
      version === '2026-07-28',
      false,
      undefined,
    ]);
  });

  test("gets a call's files, up to the limit", async () => {
    const { api, tool } = await stage();
    const bytes = randomBytes(700_000);
    const data = bytes.toString('base64');
    for (const type of ['image/png', 'audio/wav', 'application/pdf'])
      await tool(type.split('/')[1], {}, replying(type, bytes));
    await tool('large', {}, replying('image/png', randomBytes(LIMITS.mcpFileBytes + 1)));
    const client = await connect(version, api, { 'Toolbus-User': 'ann' });
    const blockOf = async (name: string) => (await client.callTool({ name })).content[1];

    expect(await blockOf('png')).toEqual({ type: 'image', mimeType: 'image/png', data });
    expect(await blockOf('wav')).toEqual({ type: 'audio', mimeType: 'audio/wav', data });
    expect(await blockOf('pdf')).toMatchObject({
      type: 'resource',
      resource: { mimeType: 'application/pdf', blob: data },
    });
    expect(await blockOf('large')).toEqual({
      type: 'text',
      text: expect.stringContaining('is not included'),
    });
  });
});

test('a file comes after an approval and with a repeat, but not if it is hidden or only named', async () => {
  const { api, tool } = await stage();
  const bytes = randomBytes(100);
  const png = replying('image/png', bytes);
  await tool('approved', { approval: true }, png);
  await tool('once', { once: true }, png);
  await tool('hiding', { outputs: { hidden: ['file'] } }, png);
  const client = await connect('2026-07-28', api);

  const { id } = (await client.callTool({ name: 'approved' }))._meta['toolbus/call'];
  await api.post(`/v1/calls/${id}/approve`);
  const read = async () => (await client.readResource({ uri: `toolbus://calls/${id}` })).contents[1];
  expect((await until('the file', read)).blob).toBe(bytes.toString('base64'));

  const [first, repeat] = [await client.callTool({ name: 'once' }), await client.callTool({ name: 'once' })];
  expect([repeat.content[0].text, repeat.content[1]]).toEqual([
    expect.stringContaining('done before'),
    first.content[1],
  ]);
  await tool('naming', {}, { body: first.structuredContent });
  for (const name of ['hiding', 'naming']) expect((await client.callTool({ name })).content).toHaveLength(1);
});

describe.each(VERSIONS)('a request of %s', (version) => {
  async function sender() {
    const staged = await stage();
    const envelope = {
      'io.modelcontextprotocol/protocolVersion': version,
      'io.modelcontextprotocol/clientCapabilities': {},
    };
    const isNew = version === '2026-07-28';
    const send = (method: string, { _meta, ...params }: any = {}, headers: object = {}) =>
      staged.api.send(
        'POST',
        '/mcp',
        { jsonrpc: '2.0', id: 7, method, params: { ...params, _meta: { ...(isNew && envelope), ..._meta } } },
        {
          accept: 'application/json, text/event-stream',
          'mcp-protocol-version': version,
          ...(isNew && { 'mcp-method': method, 'mcp-name': String(params.name ?? params.uri) }),
          ...headers,
        },
      );
    return { ...staged, send, isNew };
  }

  test.each<[string, object, string]>([
    ...[-1, 1.5, null, true, {}, [], '-1'].map((cursor): [string, object, string] => [
      'tools/list',
      { cursor },
      'cursor',
    ]),
    ['resources/list', { cursor: -1 }, 'cursor'],
    ['resources/list', { cursor: 'x' }, 'cursor'],
    ['resources/templates/list', { cursor: -1 }, 'cursor'],
    ['tools/call', { name: 5 }, 'name'],
    ['tools/call', {}, 'name'],
    ['tools/call', { name: 't', arguments: [] }, 'arguments'],
    ['tools/call', { name: 't', arguments: '{}' }, 'arguments'],
    ['resources/read', { uri: 5 }, 'uri'],
  ])('to %s with %j is -32602, in one line that names %s', async (method, params, field) => {
    const { id, error } = (await (await sender()).send(method, params)).body;
    expect([id, error.code, error.message]).toEqual([
      7,
      -32602,
      expect.stringMatching(new RegExp(`^[^\\n{]*${field}[^\\n{]{5,100}$`)),
    ]);
  });

  test('keeps its digits, its trace, and one effect for one key', async () => {
    const { send, tool, api } = await sender();
    const exact = '{"ticket":7300000000000000123,"2":1,"1":2}';
    const endpoint = await tool('t', {}, { headers: { 'content-type': 'application/json' }, body: exact });
    const trace = 'ab'.repeat(16);
    const _meta = { 'toolbus/idempotency-key': 'one', traceparent: `00-${trace}-${'cd'.repeat(8)}-01` };
    const replies = await Promise.all([1, 2, 3].map(() => send('tools/call', { name: 't', _meta })));
    for (const { text } of replies) expect(text).toContain(`"structuredContent":${exact}`);
    const call = await api.get(`/v1/calls/${replies[0].body.result._meta['toolbus/call'].id}`);
    expect([endpoint.requests.length, call.trace_id]).toEqual([1, trace]);
  });

  test('is refused by its status where a client acts on that', async () => {
    const { send, tool, api, isNew } = await sender();
    const endpoint = await tool('t');
    const refusal = async (headers: object) => {
      const { status, body: reply } = await send('tools/call', { name: 't' }, headers);
      return [status, reply.error?.code];
    };
    const { api_key } = await api.post('/v1/keys', { name: 'reader', scopes: ['read'] });
    expect(await refusal({ authorization: `Bearer ${api_key}` })).toEqual([403, -32010]);
    expect(await refusal({ origin: 'https://other.example' })).toEqual([403, -32010]);
    if (isNew) {
      for (const headers of [
        { 'mcp-name': 'other' },
        { 'mcp-method': 'tools/list' },
        { 'mcp-protocol-version': '2025-11-25' },
      ])
        expect(await refusal(headers)).toEqual([400, -32020]);
      expect((await send('prompts/list')).status).toBe(404);
    }
    expect(endpoint.requests).toHaveLength(0);
  });
});
