import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { type ClientRequest, type IncomingMessage, request } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { LIMITS } from '#contracts';
import { until } from '#testing';
import { useToolbus } from '../agents/stage';

const begin = useToolbus();
const MIB = 1024 * 1024;
const digest = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');

async function stage() {
  const staged = await begin();
  const { url, apiKey } = staged.api;
  const authorization = `Bearer ${apiKey}`;
  return {
    ...staged,
    upload: (bytes: string | Uint8Array, type = 'image/png', query = '', headers = {}) =>
      staged.api.send('POST', `/v1/files${query}`, bytes, { 'content-type': type, ...headers }),
    download: (id: string, query = '', headers = {}) =>
      fetch(`${url}/v1/files/${id}/content${query}`, { headers: { authorization, ...headers } }),
    /** Sends only the head of an upload. */
    open(headers: object): ClientRequest {
      const sent = request(`${url}/v1/files`, { method: 'POST', headers: { authorization, ...headers } });
      sent.on('error', () => undefined).flushHeaders();
      void staged.using(Promise.resolve({ stop: async () => void sent.destroy() }));
      return sent;
    },
    stored: async () => (await staged.api.get('/v1/files')).data,
  };
}

async function replyTo(sent: ClientRequest) {
  const [response] = (await once(sent, 'response')) as [IncomingMessage];
  return { status: response.statusCode, body: JSON.parse(await text(response)) };
}
const bytesOf = async (response: Response) => Buffer.from(await response.arrayBuffer());

describe('an upload', () => {
  test.each([0, 1, 512 * 1024, 512 * 1024 + 1, LIMITS.fileBytes])('of %i bytes comes back', async (size) => {
    const { api, upload, download } = await stage();
    const bytes = randomBytes(size);
    const { status, body } = await upload(bytes, 'image/png', '?name=a.png&user=ann');
    expect(status).toBe(201);
    expect(body).toMatchObject({ media_type: 'image/png', size, name: 'a.png', user: 'ann' });
    expect(await api.get(`/v1/files/${body.id}`)).toEqual(body);
    const response = await download(body.id);
    expect(response.headers.get('content-length')).toBe(String(size));
    expect(digest(await bytesOf(response))).toBe(digest(bytes));
  });

  test.each([
    ['application/json', 'application/json'],
    ['Text/Plain; charset=Shift_JIS', 'text/plain; charset=Shift_JIS'],
    ['multipart/form-data; boundary=Ab', 'multipart/form-data; boundary=Ab'],
    ['application/x-www-form-urlencoded', 'application/x-www-form-urlencoded'],
  ])('as %s is only bytes', async (type, media_type) => {
    const { upload, download } = await stage();
    const bytes = Buffer.from('{"not json\xff', 'latin1');
    const { body } = await upload(bytes, type);
    expect(body.media_type).toBe(media_type);
    expect(await bytesOf(await download(body.id))).toEqual(bytes);
  });

  test('may be chunked, and have no type and an empty name', async () => {
    const { open, upload } = await stage();
    const sent = open({});
    sent.write('one');
    const { body } = await replyTo(sent.end('two'));
    expect(body).toMatchObject({ media_type: 'application/octet-stream', size: 6 });
    expect((await upload('x', 'text/plain', '?name=')).body).not.toHaveProperty('name');
  });

  test.each([
    ['?name=a%0Ab', {}, 'name'],
    [`?name=${'a'.repeat(256)}`, {}, 'name'],
    ['?name=a&name=b', {}, 'name'],
    ['?user=', {}, 'user'],
    ['?filename=a', {}, 'filename'],
    ['', { 'content-encoding': 'gzip' }, 'Content-Encoding'],
    ['', { 'content-type': 'png' }, 'Content-Type'],
  ])('that is faulty is refused for its field (%#)', async (query, headers, field) => {
    const { upload } = await stage();
    expect((await upload('x', 'text/plain', query, headers)).body).toMatchObject({
      status: 400,
      detail: expect.stringContaining(field),
    });
  });

  test('is stored once under an Idempotency-Key, which no other upload may use', async () => {
    const { upload, stored } = await stage();
    const key = { 'idempotency-key': 'one' };
    const bytes = randomBytes(MIB);
    const replies = await Promise.all([1, 2, 3].map(() => upload(bytes, 'image/png', '?name=a', key)));
    expect(replies.map(({ body }) => body)).toEqual(Array(3).fill((await stored())[0]));
    for (const other of [
      upload(randomBytes(MIB), 'image/png', '?name=a', key),
      upload(bytes, 'image/gif', '?name=a', key),
      upload(bytes, 'image/png', '?name=b', key),
      upload(bytes, 'image/png', '?name=a&user=ann', key),
    ]) {
      expect((await other).body.code).toBe('idempotency_mismatch');
    }
    expect(await stored()).toHaveLength(1);
  });

  test('is invited with 100 Continue only if it will be taken', async () => {
    const { open } = await stage();
    const expecting = { expect: '100-continue', 'content-length': 3 };
    const taken = open(expecting);
    await once(taken, 'continue');
    expect((await replyTo(taken.end('abc'))).status).toBe(201);

    for (const [headers, status] of [
      [{ authorization: 'Bearer wrong' }, 401],
      [{ 'content-length': LIMITS.fileBytes + 1 }, 413],
    ] as const) {
      const invited = jest.fn();
      const reply = await replyTo(open({ ...expecting, ...headers }).on('continue', invited));
      expect([reply.status, invited.mock.calls]).toEqual([status, []]);
    }
  });

  test('is refused for its size or its key before a byte has been sent', async () => {
    const { open } = await stage();
    expect((await replyTo(open({ 'content-length': LIMITS.fileBytes + 1 }))).body).toMatchObject({
      status: 413,
      detail: expect.stringContaining('25 MiB'),
    });
    expect((await replyTo(open({ 'content-length': MIB, authorization: 'Bearer no' }))).status).toBe(401);
  });

  test('that is too large is 413 for fetch, whole or chunked, and leaves nothing', async () => {
    const { api, upload, stored } = await stage();
    const bytes = Buffer.alloc(LIMITS.fileBytes + 1);
    expect((await upload(bytes)).status).toBe(413);
    const chunked = await fetch(`${api.url}/v1/files`, {
      method: 'POST',
      headers: { authorization: `Bearer ${api.apiKey}` },
      body: new Blob([bytes, bytes]).stream(),
      duplex: 'half',
    });
    expect(chunked.status).toBe(413);
    expect(await stored()).toEqual([]);
  });

  // As Python's urllib does.
  test.each(['/v1/files', '/v1/turns'])(
    'to %s is 413 for a client that asks to close, and reads only once it has sent everything',
    async (path) => {
      const { api } = await stage();
      const size = 30 * MIB;
      const socket = connect(Number(new URL(api.url).port), '127.0.0.1').pause();
      socket.write(`POST ${path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${api.apiKey}\r\n`);
      socket.write(`Connection: close\r\nContent-Type: text/plain\r\nContent-Length: ${size}\r\n\r\n`);
      await new Promise((resolve, reject) => socket.on('error', reject).write(Buffer.alloc(size), resolve));
      expect(await text(socket)).toMatch(/^HTTP\/1.1 413 .*"too_large"/s);
    },
  );

  test('that stalls holds up nothing, and one that is abandoned leaves nothing', async () => {
    const { toolbus, api, open, upload, stored } = await stage();
    const stalled = Array.from({ length: 30 }, () =>
      open({ 'content-length': 20 * MIB, expect: '100-continue' }),
    );
    await Promise.all(stalled.map((sent) => once(sent, 'continue')));
    for (const sent of stalled) sent.write(Buffer.alloc(600 * 1024));
    const { body } = await upload('whole');
    await api.put('/v1/tools/large', { mode: 'mock', mock: { output: 'x'.repeat(100_000) } });

    for (const sent of stalled) sent.destroy();
    const query = `SELECT FROM orchestrator.file_contents WHERE tenant_id = $1 AND status = 'uploading'`;
    await until('their pieces to be dropped', async () => (await toolbus.sql(query, [api.id])).length === 0);
    expect(await stored()).toEqual([body]);
  });
});

describe('a download', () => {
  test.each(['text/html', 'image/svg+xml', 'application/xml', 'application/pdf'])(
    'of %s cannot run as a page',
    async (type) => {
      const { upload, download } = await stage();
      const { id } = (await upload('<script>alert(1)</script>', type)).body;
      expect(Object.fromEntries((await download(id)).headers)).toMatchObject({
        'content-type': type,
        'content-disposition': `attachment; filename="${id}"`,
        'x-content-type-options': 'nosniff',
        'content-security-policy': "sandbox; default-src 'none'",
      });
    },
  );

  test.each([
    ['résumé 名😀.pdf', `"r_sum_ __.pdf"; filename*=UTF-8''r%C3%A9sum%C3%A9%20%E5%90%8D%F0%9F%98%80.pdf`],
    ['../..\\a";b=.txt', `".._.._a_;b=.txt"; filename*=UTF-8''.._.._a%22%3Bb%3D.txt`],
    ['photo\u202egnp.exe', '"photo_gnp.exe"'],
  ])('named %s has a safe name', async (name, written) => {
    const { upload, download } = await stage();
    const { body } = await upload('x', 'text/plain', `?name=${encodeURIComponent(name)}`);
    expect(body.name).toBe(name);
    expect((await download(body.id)).headers.get('content-disposition')).toBe(
      `attachment; filename=${written}`,
    );
  });

  test('goes on from an offset', async () => {
    const { upload, download } = await stage();
    const bytes = randomBytes(MIB + 10);
    const { id } = (await upload(bytes)).body;
    expect(digest(await bytesOf(await download(id, '?offset=7')))).toBe(digest(bytes.subarray(7)));
    expect(await bytesOf(await download(id, '?offset=524286&length=4'))).toEqual(
      bytes.subarray(524286, 524290),
    );
    expect(await bytesOf(await download(id, `?offset=${bytes.length}`))).toHaveLength(0);
    expect((await download(id, `?offset=${bytes.length + 1}`)).status).toBe(400);
  });

  test('fails for the client if the file is deleted halfway', async () => {
    const { api, upload, download } = await stage();
    const { id } = (await upload(Buffer.alloc(LIMITS.fileBytes))).body;
    const response = await download(id);
    await api.delete(`/v1/files/${id}`);
    await expect(response.arrayBuffer()).rejects.toThrow('terminated');
    expect((await download(id)).status).toBe(404);
  });
});

test("a browser's token uploads to its conversation, and reads only what that holds", async () => {
  const { toolbus, api, agent, upload, download } = await stage();
  await agent({}, ['Hi.']);
  const tokenFor = async () => {
    const { id } = await api.post('/v1/conversations', { agent: 'agent', user: 'ann' });
    return (await api.post(`/v1/conversations/${id}/tokens`)).token as string;
  };
  const [own, other] = [await tokenFor(), await tokenFor()];
  const browser = toolbus.client(own);
  const file = await browser.post('/v1/files?name=a.txt', 'mine', { 'content-type': 'text/plain' });
  expect(file).not.toHaveProperty('user');
  expect((await api.get(`/v1/files/${file.id}`)).user).toBe('ann');
  expect((await browser.send('POST', '/v1/files?user=bob', 'x')).status).toBe(403);

  const asPage = (token: string) => ({ authorization: `Bearer ${token}`, origin: 'https://shop.example' });
  const response = await download(file.id, '', asPage(own));
  expect(await response.text()).toBe('mine');
  expect(response.headers.get('access-control-allow-origin')).toBe('*');
  expect(response.headers.get('access-control-expose-headers')).toContain('content-disposition');
  expect((await download(file.id, '', asPage(other))).status).toBe(404);
  const unheld = (await upload('x', 'text/plain', '?user=ann')).body;
  expect((await download(unheld.id, '', asPage(own))).status).toBe(404);

  const refused = await browser.send('POST', '/v1/files', Buffer.alloc(26 * MIB), asPage(own));
  expect([refused.status, refused.headers['access-control-allow-origin']]).toEqual([413, '*']);
});

test('the OpenAPI document describes both directions as bytes', async () => {
  const { paths } = await (await stage()).api.get('/openapi.json');
  const bytes = { '*/*': { schema: { type: 'string', format: 'binary' } } };
  expect(paths['/v1/files'].post.requestBody.content).toEqual(bytes);
  expect(paths['/v1/files/{id}/content'].get.responses[200].content).toEqual(bytes);
});
