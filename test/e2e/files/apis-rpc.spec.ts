import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { LIMITS } from '#contracts';
import { until } from '#testing';
import { useToolbus } from '../agents/stage';
import { bearer } from '../apis/api-client';
import { connectGrpc, metadataOf, methodOf, openGrpc, problemOf } from '../apis/grpc-client';
import { openNats } from '../apis/nats-client';

const begin = useToolbus();
const MIB = 1024 * 1024;
const digest = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');
const stopping = (stop: () => unknown) => Promise.resolve({ stop: async () => void (await stop()) });

describe.each([
  ['gRPC', openGrpc, (bytes: Buffer): unknown => bytes, (data: any = []) => Buffer.from(data)],
  ['NATS', openNats, (bytes: Buffer) => bytes.toString('base64'), (data: any) => Buffer.from(data, 'base64')],
])('%s', (_api, open, write, read) => {
  async function stage() {
    const staged = await begin();
    const client = await open(staged.toolbus);
    await staged.using(stopping(() => client.close()));
    const send = async (operation: string, input: object) =>
      (await client.send(operation, input, bearer(staged.api.apiKey))).body;
    return { ...staged, send };
  }

  test.each([0, 700_000])('stores %i bytes from one message', async (size) => {
    const { api, send } = await stage();
    const bytes = randomBytes(size);
    const file = await send('files.create', { name: 'a.png', media_type: 'image/png', data: write(bytes) });
    expect(await api.get(`/v1/files/${file.id}`)).toMatchObject({
      name: 'a.png',
      media_type: 'image/png',
      size,
    });
    const { data } = await send('files.get_content', { id: file.id, length: 750_000 });
    expect(digest(read(data))).toBe(digest(bytes));
    await send('files.delete', { id: file.id });
    expect((await send('files.get', { id: file.id })).code).toBe('not_found');
  });

  test('gives the largest file in pieces', async () => {
    const { api, send } = await stage();
    const bytes = randomBytes(LIMITS.fileBytes);
    const { id } = await api.post('/v1/files', bytes);
    const pieces: Buffer[] = [];
    for (let offset = 0; offset !== undefined;) {
      const { data, next_offset } = await send('files.get_content', { id, offset });
      pieces.push(read(data));
      offset = next_offset;
    }
    expect([pieces.length, digest(Buffer.concat(pieces))]).toEqual([50, digest(bytes)]);
  });

  test('takes parts beside the text, and still an empty message', async () => {
    const { agent, send } = await stage();
    await agent({}, ['Seen.']);
    const parts = [{ type: 'file', media_type: 'image/png', data: write(Buffer.from([0x89, 0xff])) }];
    const { conversation_id: id } = await send('turns.create', { agent: 'agent', input: 'Look', parts });
    const [message] = (await send('messages.list', { id })).data;
    expect(message).toMatchObject({ content: 'Look', parts: [{ text: 'Look' }, { size: 2 }] });
    const { data } = await send('files.get_content', { id: message.parts[1].file_id });
    expect([...read(data)]).toEqual([0x89, 0xff]);
    expect(await send('messages.append', { id, role: 'user', content: '' })).toMatchObject({ role: 'user' });
  });

  test("saves an agent's patterns beside its named tools", async () => {
    const { api, agent, send } = await stage();
    await agent({}, []);
    await api.put('/v1/tools/find', { mode: 'mock', mock: { output: 1 } });
    const tools = [
      { match: 'tag:shop', search: true },
      { name: 'find', mode: 'mock' },
    ];
    expect((await send('agents.save', { name: 'desk', model: 'fake', tools })).tools).toMatchObject(tools);
    expect((await api.get('/v1/agents/desk')).tools).toEqual(tools);
  });
});

test('NATS refuses data that is not base64, and a piece that the broker cannot carry', async () => {
  const { toolbus, api, using } = await begin();
  const client = await openNats(toolbus);
  await using(stopping(() => client.close()));
  const send = async (operation: string, input: object) =>
    (await client.send(operation, input, bearer(api.apiKey))).body;
  expect((await send('files.create', { data: 'not base64' })).errors).toMatchObject([{ field: 'data' }]);
  const { id } = await api.post('/v1/files', Buffer.alloc(2 * MIB));
  expect((await send('files.get_content', { id, length: MIB })).code).toBe('too_large');
});

describe("gRPC's streams", () => {
  async function stage() {
    const staged = await begin();
    const client = connectGrpc(staged.toolbus.grpcAddresses[0]);
    await staged.using(stopping(() => client.close()));
    const headers = bearer(staged.api.apiKey);
    function startUpload(more = {}) {
      let settle!: (reply: any) => void;
      const reply = new Promise<any>((resolve) => (settle = resolve));
      const stream = client.makeClientStreamRequest(
        ...methodOf('UploadFile'),
        metadataOf({ ...headers, ...more }),
        (error, response) => settle(error ? problemOf(error) : response.stored_file),
      );
      return { stream, reply };
    }
    return {
      ...staged,
      startUpload,
      upload(bytes: Buffer, pieceBytes: number, more = {}) {
        const { stream, reply } = startUpload(more);
        stream.write({
          name: 'a.png',
          media_type: 'image/png',
          data: bytes.subarray(0, pieceBytes),
          last: bytes.length <= pieceBytes,
        });
        for (let at = pieceBytes; at < bytes.length; at += pieceBytes)
          stream.write({ data: bytes.subarray(at, at + pieceBytes), last: at + pieceBytes >= bytes.length });
        stream.end();
        return reply;
      },
      download: (id: string) =>
        client.makeServerStreamRequest(...methodOf('DownloadFile'), { id }, metadataOf(headers)),
    };
  }

  test.each([
    [0, 1],
    [5000, 7],
    [LIMITS.fileBytes, 3 * MIB],
  ])('carry %i bytes in pieces of %i', async (size, pieceBytes) => {
    const { upload, download } = await stage();
    const bytes = randomBytes(size);
    const file = await upload(bytes, pieceBytes);
    const pieces = (await download(file.id).toArray()).map(({ file_content }) => file_content);
    expect(pieces[0].file).toEqual({ ...file, name: 'a.png', media_type: 'image/png' });
    expect(digest(Buffer.concat(pieces.flatMap(({ data }) => data ?? [])))).toBe(digest(bytes));
    expect(pieces.findIndex(({ next_offset }) => !next_offset)).toBe(pieces.length - 1);
  });

  test('refuse a wrong key, no message, too much, and other bytes under a used Idempotency-Key', async () => {
    const { api, upload, startUpload } = await stage();
    expect((await upload(Buffer.alloc(8 * MIB), MIB, bearer('wrong'))).code).toBe('unauthenticated');
    const empty = startUpload();
    empty.stream.end();
    expect((await empty.reply).code).toBe('invalid_request');
    expect((await upload(Buffer.alloc(LIMITS.fileBytes + 1), MIB)).code).toBe('too_large');

    const key = { 'idempotency-key': 'one' };
    const first = await upload(Buffer.alloc(MIB), MIB, key);
    expect(await upload(Buffer.alloc(MIB), 100_000, key)).toEqual(first);
    expect((await upload(Buffer.alloc(MIB, 1), MIB, key)).code).toBe('idempotency_mismatch');
    expect((await api.get('/v1/files')).data).toHaveLength(1);
  });

  test('store nothing of an upload that ends before its last message', async () => {
    const { api, startUpload } = await stage();
    const { stream, reply } = startUpload();
    stream.end({ data: Buffer.alloc(MIB) });
    expect((await reply).detail).toBe('last must be set on the last message, so nothing was stored');
    expect((await api.get('/v1/files')).data).toEqual([]);
  });

  test('store nothing of an upload that is cancelled', async () => {
    const { toolbus, api, startUpload } = await stage();
    const query = `SELECT FROM orchestrator.file_contents WHERE tenant_id = $1 AND status = 'uploading'`;
    const uploading = async () => (await toolbus.sql(query, [api.id])).length;
    const { stream, reply } = startUpload();
    await new Promise((resolve) => stream.write({ data: Buffer.alloc(2 * MIB) }, resolve));
    await until('the upload to begin', uploading);
    stream.cancel();
    await reply;
    await until('the upload to be dropped', async () => (await uploading()) === 0);
    expect((await api.get('/v1/files')).data).toEqual([]);
  });

  test('end a download with an error if the file is deleted halfway', async () => {
    const { api, download } = await stage();
    const { id } = await api.post('/v1/files', Buffer.alloc(LIMITS.fileBytes));
    const stream = download(id);
    await once(stream, 'readable');
    await api.delete(`/v1/files/${id}`);
    expect(await stream.toArray().catch(problemOf)).toMatchObject({ code: 'not_found' });
  });
});
