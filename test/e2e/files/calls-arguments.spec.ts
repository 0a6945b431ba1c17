import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Webhook } from 'standardwebhooks';
import { newId } from '#contracts';
import { calling, object, string } from '../agents/stage';
import { call, ended } from '../calls/call-fixtures';
import { binary, lastResult, MIB, partsOf, picture, receiver, replying, type Upload } from './calls-stage';
import { sha256, useFileStore } from './store-stage';

const fileStage = useFileStore();
const png = picture();

async function stage() {
  const staged = await fileStage();
  return {
    ...staged,
    photo: (fields: object = {}) =>
      staged.store(png, { id: newId(), media_type: 'image/png', name: 'a.png', ...fields }),
    /** Saves the tool `send`, and gives what it has been sent. */
    async sender(target: object = {}, fields: object = {}, answer?: Parameters<typeof receiver>[0]) {
      const { url, uploads } = await staged.using(receiver(answer));
      const parameters = object({ file: binary, note: string });
      await staged.api.put('/v1/tools/send', {
        parameters,
        target: { type: 'webhook', url, ...target },
        ...fields,
      });
      return uploads;
    },
  };
}

const photoIn = (field: string) => [field, 'a.png', 'image/png', png];
const WHOLE = { method: 'PUT', body_format: 'binary', body: '{input.file}' };

function isSigned({ headers, bytes }: Upload, secret: string): boolean {
  try {
    new Webhook(secret).verify(bytes, headers as Record<string, string>, { jsonParse: false });
    return true;
  } catch {
    return false;
  }
}

test.each([{ body_format: 'multipart' }, {}, { type: 'n8n' }, { type: 'make' }])(
  'a file is a signed multipart part, and the same id in a text stays text: %j',
  async (target) => {
    const { api, photo, sender } = await stage();
    const uploads = await sender(target);
    const { id } = await photo();
    const args = { file: id.toUpperCase(), note: id };
    expect(await call(api, 'send', args)).toMatchObject({ status: 'succeeded', arguments: args });
    expect(await partsOf(uploads[0]!)).toEqual([photoIn('file'), ['note', id]]);
    expect(uploads[0]!.headers['content-length']).toBe(String(uploads[0]!.bytes.length));
    expect(isSigned(uploads[0]!, api.webhookSecret)).toBe(true);
  },
);

test('files are found in lists, objects and references, and through templates and placements', async () => {
  const { api, photo, store, sender } = await stage();
  const upload = { $ref: '#/$defs/upload' };
  const parameters = {
    ...object({
      pages: { type: 'array', items: upload },
      person: object({ name: string, photo: { anyOf: [upload, { type: 'null' }] } }),
      meta: { type: 'object' },
    }),
    $defs: { upload: binary },
  };
  const { id } = await photo();
  const odd = await store('x', { name: 'größe "1".txt', media_type: 'text/plain' });
  const unnamed = await store('', { media_type: 'audio/wav' });
  const args = {
    pages: [odd.id, 'plain text', unnamed.id],
    person: { name: 'Ana', photo: id },
    meta: { a: 1 },
  };
  const placements = { pages: { in: 'body', name: 'page[]', explode: false } };
  const [plain] = await sender({ body_format: 'multipart', placements }, { parameters }).then(
    async (uploads) => {
      await call(api, 'send', args);
      return uploads;
    },
  );
  expect(await partsOf(plain!)).toEqual([
    ['page[]', 'größe "1".txt', 'text/plain', Buffer.from('x')],
    ['page[]', 'plain text'],
    ['page[]', 'file.wav', 'audio/wav', Buffer.alloc(0)],
    ['person[name]', 'Ana'],
    photoIn('person[photo]'),
    ['meta', '{"a":1}'],
  ]);

  const body = { image: '{input.person.photo}', caption: 'See {input.person.photo}' };
  const templated = await sender({ body_format: 'multipart', body }, { parameters });
  await call(api, 'send', args);
  expect(await partsOf(templated[0]!)).toEqual([photoIn('image'), ['caption', `See ${id}`]]);
});

test('a file is the whole body, with its own type unless a header gives one', async () => {
  const { api, photo, store, sender } = await stage();
  const [{ id }, empty] = [await photo(), await store('')];
  const uploads = await sender(WHOLE);
  for (const args of [{ file: id }, { file: 'a,b' }, {}, { file: empty.id }]) await call(api, 'send', args);
  expect(uploads.map(({ headers, bytes }) => [headers['content-type'], bytes])).toEqual([
    ['image/png', png],
    ['text/plain; charset=utf-8', Buffer.from('a,b')],
    [undefined, Buffer.alloc(0)],
    ['application/octet-stream', Buffer.alloc(0)],
  ]);
  expect(uploads.every((each) => isSigned(each, api.webhookSecret))).toBe(true);
  const retyped = await sender({ ...WHOLE, headers: { 'Content-Type': 'application/x-scan' } });
  await call(api, 'send', { file: id });
  expect(retyped[0]).toMatchObject({ headers: { 'content-type': 'application/x-scan' }, bytes: png });
});

test('JSON, a form and a query get the id', async () => {
  const { api, photo, sender } = await stage();
  const { id } = await photo();
  const sent = [];
  for (const target of [
    { body_format: 'json' },
    { body_format: 'form' },
    { method: 'GET' },
    { body: ['{input.file}'] },
  ]) {
    const uploads = await sender(target);
    await call(api, 'send', { file: id });
    sent.push(uploads[0]!.url + uploads[0]!.bytes.toString());
  }
  expect(sent).toEqual([`/{"file":"${id}"}`, `/file=${id}`, `/?file=${id}`, `/["${id}"]`]);
});

test('a retry and a redirect to another origin send the same 25 MiB', async () => {
  const { api, store, sender, using } = await stage();
  const large = picture(25 * MIB);
  const moved = await using(receiver());
  const uploads = await sender({}, { retry: { backoff_ms: 1 } }, (response, index) =>
    index === 0 ? response.writeHead(429) : response.writeHead(307, { location: moved.url }),
  );
  expect((await call(api, 'send', { file: (await store(large)).id })).status).toBe('succeeded');
  const hashes = [...uploads, ...moved.uploads].map(({ bytes }) => sha256(bytes));
  expect(hashes).toEqual(Array(3).fill(hashes[0]));
  expect(moved.uploads[0]!.headers['content-length']).toBe(uploads[0]!.headers['content-length']);
  expect(moved.uploads[0]!.bytes.includes(large)).toBe(true);
});

test("a client names its user's files or nobody's, within the limits, and a refusal sends nothing", async () => {
  const { api, photo, store, sender, toolbus } = await stage();
  const uploads = await sender({}, { parameters: object({ file: { type: 'array', items: binary } }) });
  const [own, others, nobodys] = [await photo({ user: 'ana' }), await photo({ user: 'bo' }), await photo()];
  const foreign = await photo({ context: { tenant_id: (await toolbus.tenant()).id, limits: {} } });
  const large = await store(Buffer.alloc(2 * MIB));
  const send = (file: string[], user?: string) =>
    api.send('POST', '/v1/calls', { tool: 'send', arguments: { file }, user });
  for (const id of [others.id, foreign.id, randomUUID()]) {
    const errors = [
      { field: 'arguments.file', message: `names ${id}, which is not a file that this call may use` },
    ];
    expect(await send([own.id, id], 'ana')).toMatchObject({ status: 422, body: { errors } });
  }
  expect((await send(Array(65).fill(own.id))).body.detail).toContain('at most 64');
  expect((await send(Array(51).fill(large.id))).status).toBe(413);
  expect(uploads).toEqual([]);
  expect((await send([own.id, nobodys.id], 'ana')).body.status).toBe('succeeded');
  expect((await send([own.id, others.id])).body.status).toBe('succeeded');
});

test("a model passes on its conversation's files, and no others", async () => {
  const { tool, agent, turn, photo, sender } = await stage();
  const outside = await photo();
  await tool(
    'draw',
    {},
    replying(png, { 'content-type': 'image/png', 'content-disposition': 'inline; filename=a.png' }),
  );
  await tool('forge', { outputs: { variables: { found: 'file.id' } } }, { body: { file: outside } });
  const uploads = await sender({}, { inputs: { file: { default: '{vars.found}' } } });
  const model = await agent({ tools: ['draw', 'forge', 'send'] }, [
    calling('forge'),
    calling('send', { file: outside.id }),
    calling('send'),
    calling('draw'),
    (request) => calling('send', { file: /"id":"([^"]+)"/.exec(lastResult(request))![1] }),
    'Sent.',
  ]);
  const { calls } = await turn();
  expect(calls.map(({ status }: any) => status)).toEqual([
    'succeeded',
    'failed',
    'failed',
    'succeeded',
    'succeeded',
  ]);
  expect(lastResult(model.requests[2])).toContain(
    `file names ${outside.id}, which is not a file of this conversation`,
  );
  expect(await Promise.all(uploads.map(partsOf))).toEqual([[photoIn('file')]]);
  const offered = model.requests[0].tools.find((each: any) => each.function.name === 'send').function
    .parameters;
  expect(offered.properties.file).toEqual({
    type: 'string',
    description: expect.stringContaining('id of a file'),
  });
});

test('a default may name a file that no conversation holds, beside a secret', async () => {
  const { api, agent, turn, photo, sender, exists } = await stage();
  const letterhead = await photo();
  await api.put('/v1/secrets/PIN', { value: 'pin-98765' });
  const parameters = object({ paper: object({ logo: binary, pin: string }) });
  const inputs = { paper: { default: { logo: letterhead.id, pin: '{secrets.PIN}' }, visible: false } };
  const uploads = await sender({}, { parameters, inputs });
  await agent({ tools: ['send'] }, [calling('send'), 'Sent.']);
  const { conversation_id } = await turn({ user: 'ana' });
  expect(await partsOf(uploads[0]!)).toEqual([photoIn('paper[logo]'), ['paper[pin]', 'pin-98765']]);
  await api.delete(`/v1/conversations/${conversation_id}`);
  expect(await exists(letterhead)).toBe(true);
});

test("an outside model with no user names only nobody's files", async () => {
  const { api, photo, sender } = await stage();
  const uploads = await sender();
  for (const { id } of [await photo({ user: 'ana' }), await photo()]) {
    const params = { name: 'send', arguments: { file: id } };
    const headers = { accept: 'application/json, text/event-stream' };
    await api.post('/mcp', { jsonrpc: '2.0', id: 1, method: 'tools/call', params }, headers);
  }
  expect((await api.get('/v1/calls')).data.map(({ status }: any) => status)).toEqual(['succeeded', 'failed']);
  expect(uploads).toHaveLength(1);
});

test('a dry run and an approval show the id, and a file that is deleted meanwhile fails the call unsent', async () => {
  const { api, photo, sender } = await stage();
  const uploads = await sender({}, { approval: true });
  const args = { file: (await photo()).id };
  expect(await call(api, 'send', args, { mode: 'dry_run' })).toMatchObject({
    status: 'dry_run',
    arguments: args,
  });
  const waiting = await call(api, 'send', args);
  expect(waiting).toMatchObject({ status: 'awaiting_approval', arguments: args });
  await api.delete(`/v1/files/${args.file}`);
  await api.post(`/v1/calls/${waiting.id}/approve`, {});
  expect(await ended(api, waiting)).toMatchObject({
    status: 'failed',
    error: { code: 'file_not_found' },
    attempts: [],
  });
  expect(uploads).toEqual([]);
});

test("a workflow passes on its input's, its nodes' and its definitions' files, also inside a call", async () => {
  const { api, tool, agent, turn, photo, sender } = await stage();
  const [given, written, byDefault, outside] = [await photo(), await photo(), await photo(), await photo()];
  await tool('draw', {}, replying(png));
  const uploads = await sender(WHOLE);
  const sending = (id: string, file: string) => ({ id, tool: 'send', arguments: { file } });
  const parameters = object({ scan: binary, logo: binary });
  const nodes = [
    { id: 'chart', tool: 'draw' },
    sending('a', '{nodes.chart.file.id}'),
    sending('b', '{input.scan}'),
    sending('c', written.id),
    sending('d', '{input.logo}'),
  ];
  await api.put('/v1/workflows/report', { parameters, nodes, output: '{nodes.chart}' });
  const inputs = { logo: { default: byDefault.id } };
  await api.put('/v1/tools/report', { target: { type: 'workflow', name: 'report' }, parameters, inputs });

  const run = await api.post('/v1/workflow-runs', {
    workflow: 'report',
    input: { scan: given.id, logo: given.id },
  });
  expect(run.error).toBeUndefined();
  expect(await call(api, 'report', { scan: given.id })).toMatchObject({ status: 'succeeded' });
  const script = [calling('report', { scan: outside.id }), calling('report', { scan: given.id }), 'Done.'];
  await agent({ tools: ['report'] }, script);
  const { calls, conversation_id } = await turn({ variables: { scan: given.id } });
  expect(calls.map(({ status }: any) => status)).toEqual(['failed', 'succeeded']);
  expect(uploads.map(({ bytes }) => sha256(bytes))).toEqual(Array(12).fill(sha256(png)));
  const held = (await api.get(`/v1/files?conversation_id=${conversation_id}`)).data;
  expect(held.map(({ id }: any) => id)).toEqual([calls[1].output.file.id, given.id]);
});

test('an endpoint that refuses a file before reading it has its answer kept', async () => {
  const { api, store, using, sender } = await stage();
  const server = createServer((_, response) => response.writeHead(413).end('Too large'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  await using(Promise.resolve({ stop: async () => server.close().closeAllConnections() }));
  await sender({ ...WHOLE, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
  const { id } = await store(Buffer.alloc(8 * MIB));
  expect(await call(api, 'send', { file: id })).toMatchObject({ status: 'failed', output: 'Too large' });
});
