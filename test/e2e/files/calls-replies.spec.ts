import { gzipSync } from 'node:zlib';
import { gate, until } from '#testing';
import { calling, object } from '../agents/stage';
import { call, ended, startCall, times } from '../calls/call-fixtures';
import { lastResult, MIB, picture, replying } from './calls-stage';
import { sha256, useFileStore } from './store-stage';

const stage = useFileStore();
const png = picture();
const typed = (type: string) => ({ 'content-type': type });
const latin1 = (text: string) => Buffer.from(text, 'latin1');

test.each([
  ['text/plain; charset=windows-1252', latin1('n\xe4chste: 5 \x80'), 'nächste: 5 €'],
  ['application/json;charset="Shift_JIS"', latin1('{"city":"\x93\x8c\x8b\x9e"}'), { city: '東京' }],
  ['application/json; charset=UTF-16', Buffer.from('\ufeff["ü"]', 'utf16le'), ['ü']],
  ['text/plain; charset=utf8mb4', 'Grüße', 'Grüße'],
  ['application/json; charset=binary', '\ufeff{"a":"ü"}', { a: 'ü' }],
  ['application/octet-stream', '{"a":"ü"}', { a: 'ü' }],
  ['binary/octet-stream', 'a,b\r\n'.repeat(1000), 'a,b\r\n'.repeat(1000)],
  ['application/octet-stream', '€'.repeat(1000), '€'.repeat(1000)],
  ['application/octet-stream; charset=latin1', latin1('Gr\xfc\xdfe'), 'Grüße'],
  [undefined, '{"a":1}', { a: 1 }],
  [undefined, latin1('{"a":"\xfc"}'), { a: '\ufffd' }],
  ['image/png', '', null],
])('a reply of %s is read as text (%#)', async (type, body, output) => {
  const { api, tool } = await stage();
  await tool('read', {}, replying(body, type ? typed(type) : {}));
  expect(await call(api, 'read')).toMatchObject({ status: 'succeeded', output });
});

test.each([
  ['image/png', png, 'image/png'],
  ['Image/PNG;charset=UTF-8', png, 'image/png'],
  ['audio/L16; rate=8000', png, 'audio/l16; rate=8000'],
  ['application/zip', Buffer.from('only letters'), 'application/zip'],
  ['application/octet-stream', png, 'application/octet-stream'],
  ['application/octet-stream', Buffer.from('%PDF-1.4\n%%EOF'), 'application/octet-stream'],
  ['application/octet-stream', Buffer.from('9fe1c47ab3ff5d80', 'hex'), 'application/octet-stream'],
  ['nonsense', png, 'application/octet-stream'],
  [undefined, png, 'application/octet-stream'],
])('a reply of %s becomes a file (%#)', async (type, body, media_type) => {
  const { api, tool, read } = await stage();
  await tool('draw', {}, replying(body, type ? typed(type) : {}));
  const { output } = await call(api, 'draw');
  expect(output).toEqual({ file: { id: expect.any(String), media_type, size: body.length } });
  expect(await read(output.file.id)).toEqual(body);
});

test.each([
  ['attachment; filename="chart 1.png";', 'chart 1.png'],
  [`inline; filename="a.png"; filename*=UTF-8''%E5%9B%B3.png`, '図.png'],
  [`attachment; filename="${Buffer.from('größe 図.png').toString('latin1')}"`, 'größe 図.png'],
  ['attachment; filename="../../etc/a.png"', 'a.png'],
  [`attachment; filename*=UTF-8''a%0D%0A%E2%80%AEb.png`, 'ab.png'],
  ['attachment; filename="for s3cr/et-value.png"', 'for [redacted].png'],
  [`attachment; filename="${'x'.repeat(250)}s3cr/et-value"`, `${'x'.repeat(250)}[reda`],
  ['attachment; filename="unclosed', undefined],
  ['attachment; filename=".."', undefined],
])('a file is named by Content-Disposition (%#)', async (header, name) => {
  const { api, tool } = await stage();
  await api.put('/v1/secrets/KEY', { value: 's3cr/et-value' });
  const fields = {
    inputs: { key: { default: '{secrets.KEY}', visible: false } },
    parameters: object({ key: {} }),
  };
  await tool('draw', fields, replying(png, { ...typed('image/png'), 'content-disposition': header }));
  const { file } = (await call(api, 'draw')).output;
  expect([file.name, (await api.get(`/v1/files/${file.id}`)).name]).toEqual([name, name]);
});

test('files of 25 MiB are stored whole, several at once and after decompression', async () => {
  const { api, tool, read } = await stage();
  const large = Buffer.concat([picture(MIB), Buffer.alloc(24 * MIB)]);
  await tool('draw', {}, replying(gzipSync(large), { ...typed('image/png'), 'content-encoding': 'gzip' }));
  const calls = await times(5, async () => ended(api, await startCall(api, 'draw')));
  expect(calls.map(({ output }) => output.file.size)).toEqual(Array(5).fill(25 * MIB));
  expect(sha256(await read(calls[4].output.file.id))).toBe(sha256(large));
});

test.each([
  ['too_large', {}, Buffer.alloc(25 * MIB + 1), {}],
  ['too_large', {}, Buffer.alloc(25 * MIB + 1), { 'content-length': String(25 * MIB + 1) }],
  ['budget_exceeded', { limits: { storage_bytes: 100 } }, png, {}],
])('a file that is %s leaves the call succeeded, and sent once (%#)', async (code, tenant, body, headers) => {
  const { tool, agent, turn, api } = await stage(tenant);
  const fields = { idempotent: true, outputs: { schema: object({ file: {} }, ['file']) } };
  const endpoint = await tool('draw', fields, replying(body, { ...typed('image/png'), ...headers }));
  const model = await agent({ tools: ['draw'] }, [calling('draw'), 'Sorry.']);
  const [made] = (await turn()).calls;
  expect(made).toMatchObject({
    status: 'succeeded',
    output: { file_not_stored: { media_type: 'image/png', code } },
  });
  expect(endpoint.requests).toHaveLength(1);
  expect(lastResult(model.requests[1])).toContain('The call was made, and is not to be repeated');
  expect((await api.get('/v1/files')).data).toEqual([]);
});

test('an error is never stored, and its text is kept whatever its type', async () => {
  const { api, tool } = await stage();
  const retried = { idempotent: true, retry: { max_attempts: 2, backoff_ms: 1 } };
  await tool('broken', retried, replying(png, typed('image/png'), 500));
  await tool('mislabelled', {}, replying('{"error":"No such chart"}', typed('image/png'), 404));
  expect(await call(api, 'broken')).toMatchObject({
    status: 'failed',
    output: '[left out: the reply is not text]',
  });
  expect((await call(api, 'mislabelled')).output).toEqual({ error: 'No such chart' });
  expect((await api.get('/v1/files')).data).toEqual([]);
});

test('a file that breaks off or stalls is unknown, and a retry keeps only its own', async () => {
  const { api, tool, read } = await stage();
  const whole = picture(2 * MIB);
  const retry = { max_attempts: 2, backoff_ms: 1 };
  await tool('draw', { idempotent: true, retry }, ({ index }, response) => {
    response.writeHead(200, typed('image/png'));
    if (index > 0) response.end(whole);
    else response.write(picture(MIB), () => response.destroy());
  });
  await tool(
    'stalls',
    { timeout_ms: 1000 },
    (_, response) => void response.writeHead(200, typed('image/png')).write(png),
  );
  const { attempts, output } = await call(api, 'draw');
  expect(attempts.map(({ outcome }: any) => outcome)).toEqual(['unknown', 'succeeded']);
  expect(sha256(await read(output.file.id))).toBe(sha256(whole));
  expect(await call(api, 'stalls')).toMatchObject({ status: 'unknown', error: { code: 'timeout' } });
  expect((await api.get('/v1/files')).data).toHaveLength(1);
});

test("a file is its user's, reaches the model, fills variables and templates, and goes with its conversation", async () => {
  const { api, tool, agent, turn, exists } = await stage();
  await tool('draw', { outputs: { variables: { chart: 'file.id' } } }, replying(png));
  await tool('link', { result: { type: 'template', template: '{file.size} bytes' } }, replying(png));
  const model = await agent({ tools: ['draw'] }, [calling('draw'), 'Here.'], { accepts: ['image/*'] });
  const { calls, conversation_id } = await turn({ user: 'ana' });
  const { file } = calls[0].output;
  expect(JSON.stringify(model.requests[1])).toContain(png.toString('base64'));
  expect(await api.get(`/v1/files/${file.id}`)).toMatchObject({ user: 'ana' });
  expect((await api.get(`/v1/conversations/${conversation_id}`)).variables).toEqual({ chart: file.id });
  expect((await call(api, 'link')).text).toBe('2000 bytes');
  await api.delete(`/v1/conversations/${conversation_id}`);
  await until('the file to go', async () => !(await exists(file)));
});

test('a model gets neither a hidden file nor one that an endpoint merely names', async () => {
  const { tool, agent, turn, store } = await stage();
  const other = await store(png, { media_type: 'image/png' });
  await tool('draw', { outputs: { hidden: ['file'] } }, replying(png));
  await tool('forge', {}, { body: { file: other } });
  const script = [calling('draw'), calling('forge'), 'Done.'];
  const model = await agent({ tools: ['draw', 'forge'] }, script, { accepts: ['image/*'] });
  const sent = await turn().then(({ calls }) => [calls[0].output.file.id, png.toString('base64')]);
  for (const secret of sent) expect(JSON.stringify(model.requests)).not.toContain(secret);
  expect(model.requests).toHaveLength(3);
});

test("a repeat's conversation holds the file too, unless it is another user's", async () => {
  const { api, tool, agent, turn, exists } = await stage();
  const endpoint = await tool('draw', { once: { key: 'chart' } }, replying(png));
  await agent({ tools: ['draw'] }, (_, index) => (index % 2 === 0 ? calling('draw') : 'Here.'));
  const [first, second, others] = [
    await turn({ user: 'ana' }),
    await turn({ user: 'ana' }),
    await turn({ user: 'bo' }),
  ];
  const { file } = first.calls[0].output;
  expect([second.calls[0].output, others.calls[0].output]).toEqual([{ file }, null]);
  expect(endpoint.requests).toHaveLength(1);
  const held = async ({ conversation_id }: any) =>
    (await api.get(`/v1/files?conversation_id=${conversation_id}`)).data.length;
  expect([await held(second), await held(others)]).toEqual([1, 0]);
  await api.delete(`/v1/conversations/${first.conversation_id}`);
  expect(await exists(file)).toBe(true);
});

test.each(['conversation', 'user'])(
  'a call whose %s is erased while it runs leaves no file',
  async (erased) => {
    const { api, tool, agent, turn, toolbus, contents } = await stage();
    const held = gate();
    await tool('draw', {}, async (_, response) => {
      response.writeHead(200, typed('image/png')).write(picture(MIB));
      await held.wait();
      response.end(png);
    });
    await agent({ tools: ['draw'] }, [calling('draw')]);
    const { conversation_id } = await turn({ user: 'ana', wait: false });
    await until('the upload to begin', async () => (await contents()).length > 0);
    await api.delete(erased === 'user' ? '/v1/users/ana' : `/v1/conversations/${conversation_id}`);
    held.open();
    const running = () =>
      toolbus.sql(`SELECT FROM executor.calls WHERE tenant_id = $1 AND status = 'running'`, [api.id]);
    await until('the call to end', async () => (await running()).length === 0);
    await until('the file to go', async () => (await api.get('/v1/files')).data.length === 0);
    expect((await api.get('/v1/usage/files')).bytes).toBe(0);
  },
);

test("a worker's output brings in the files that its user may have, but none that it echoes", async () => {
  const { api, agent, turn, store, finished } = await stage();
  const [own, echoed, unlisted, others] = await Promise.all(
    ['ana', 'ana', 'ana', 'bo'].map((user) => store(png, { user })),
  );
  await api.put('/v1/tools/job', { target: { type: 'worker' } });
  await agent({ tools: ['job'] }, [calling('job', { note: echoed!.id }), calling('job'), 'Done.']);
  const stream = await api.events('GET', '/v1/worker/calls?tools=job');
  await stream.next('ready');
  const started = await turn({ user: 'ana', wait: false });
  const results = [
    { output: [own, echoed, others].map((file) => ({ file })) },
    { output: { file: unlisted }, files: [] },
  ];
  for (const result of results) {
    const { id, token } = (await stream.next('call')).data;
    await api.post(`/v1/calls/${id}/result`, { token, ...result });
  }
  await finished(started);
  stream.close();
  expect((await api.get(`/v1/files?conversation_id=${started.conversation_id}`)).data).toEqual([own]);
});

test.each(['n8n', 'make'])('%s may answer with a file, or in a charset', async (type) => {
  const { api, tool } = await stage();
  const answers = [replying(png), replying(latin1('\x80 5'), typed('text/plain; charset=windows-1252'))];
  const outputs = [];
  for (const answer of answers) {
    const { url } = await tool('flow', {}, answer);
    await api.put('/v1/tools/flow', { target: { type, url } });
    outputs.push((await call(api, 'flow')).output);
  }
  expect(outputs).toMatchObject([{ file: { size: png.length } }, '€ 5']);
});
