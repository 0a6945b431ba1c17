import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { LIMITS } from '#contracts';
import { Egress, type EgressOutcome, type EgressRequest } from './egress';

// Every name resolves to this file's listener and every literal spells its address, guard or no guard.
let server: Server;
let port: number;
let egress: Egress;
let connections: number;
let seen: (Pick<IncomingMessage, 'method' | 'url' | 'headers'> & { body: string })[];
let answer: (response: ServerResponse, request: IncomingMessage) => void;
let lookedUp: Promise<unknown>;

const at = (host: string, path = '/'): string => `http://${host}:${port}${path}`;
const send = (fields: Partial<EgressRequest> = {}): Promise<EgressOutcome> =>
  egress.send({
    url: at('a.test'),
    method: 'POST',
    headers: {},
    body: '{}',
    timeoutMs: 30_000,
    maxBytes: 1000,
    ...fields,
  });

function redirectOnce(status: number, location: string): void {
  answer = (response) =>
    (seen.length === 1 ? response.writeHead(status, { location }) : response).end('done');
}

beforeEach(async () => {
  [seen, connections, lookedUp] = [[], 0, Promise.resolve()];
  answer = (response) => response.end('ok');
  server = createServer(async (request, response) => {
    seen.push({
      method: request.method,
      url: request.url,
      headers: request.headers,
      body: await text(request),
    });
    answer(response, request);
  }).on('connection', () => connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  port = (server.address() as AddressInfo).port;
  egress = new Egress({
    allow: ['a.test', 'b.test'],
    resolve: async () => lookedUp.then(() => [{ address: '127.0.0.1', family: 4 }]),
  });
});

afterEach(async () => {
  await egress.close();
  server.close().closeAllConnections();
});

test('a confidential request uses http only to an allowed private address, after a redirect too', async () => {
  redirectOnce(307, at('unlisted.test'));

  expect(await send({ confidential: true })).toMatchObject({
    reason: 'blocked',
    message: expect.stringContaining('unlisted.test needs https'),
  });

  expect(seen).toHaveLength(1);
  const urls = [at('a.test'), at('unlisted.test'), at('127.0.0.1'), `https://unlisted.test:${port}`];
  const verdicts = await Promise.all(urls.map((url) => egress.isConfidential(new URL(url))));
  expect(verdicts).toEqual([true, false, false, true]);
});

test('a name that is slow to resolve is asked for once, however many connections wait for it', async () => {
  const asked = [];
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await egress.close();
  egress = new Egress({
    allow: ['a.test', 'b.test'],
    async resolve(host) {
      asked.push(host);
      if (host === 'a.test') await released;
      return [{ address: '127.0.0.1', family: 4 }];
    },
  });
  const waiting = Promise.all([send(), send(), send()]);
  expect(await send({ url: at('b.test') })).toMatchObject({ status: 200 });
  release();
  expect(await waiting).toMatchObject(Array(3).fill({ status: 200 }));
  expect(asked).toEqual(['a.test', 'b.test']);
  await Promise.all([send(), send(), send(), send()]);
  expect(asked).toEqual(['a.test', 'b.test', 'a.test']);
});

describe('the guard', () => {
  it.each([
    'other.test',
    '127.0.0.1',
    '127.1',
    '2130706433',
    '0x7f.0.0.1',
    '0177.0.0.1',
    '[::ffff:127.0.0.1]',
  ])('does not dial %s', async (host) => {
    const url = at(`ann:hunter2@${host}`, '/?token=hunter2');
    const outcome = await send({ url });
    expect(outcome).toMatchObject({ reason: 'blocked', sent: false });
    expect(JSON.stringify(outcome)).toMatch(/^(?!.*hunter2).*TOOLBUS_EGRESS_ALLOW/);
    await expect(egress.fetch(url)).rejects.toMatchObject({ reason: 'blocked' });
    expect(connections).toBe(0);
  });

  it.each(['other.test', '127.0.0.1'])('checks a redirect to %s', async (host) => {
    answer = (response) => response.writeHead(302, { location: at(host) }).end();
    expect(await send()).toMatchObject({ reason: 'blocked', sent: true, redirected: true });
    await expect(egress.fetch(at('a.test'))).rejects.toMatchObject({ reason: 'blocked' });
    expect(seen).toHaveLength(2);
  });
});

describe('redirects', () => {
  const headers = { Authorization: 'Bearer k', 'X-Token': 't', 'Content-Type': 'application/json' };

  it.each([
    [301, 'GET', ''],
    [302, 'GET', ''],
    [303, 'GET', ''],
    [307, 'POST', '{}'],
    [308, 'POST', '{}'],
  ])('follows %i with %s', async (status, method, body) => {
    redirectOnce(status, '/next?x=1');
    expect(await send({ headers })).toMatchObject({ status: 200, text: 'done', redirected: true });
    expect(seen[1]).toMatchObject({ method, body, url: '/next?x=1', headers: { authorization: 'Bearer k' } });
    expect('content-type' in seen[1]!.headers).toBe(method === 'POST');
  });

  it('takes no credential or custom header to another origin', async () => {
    redirectOnce(307, at('b.test'));
    await send({ headers });
    expect(Object.keys(seen[1]!.headers).sort().join(' ')).toBe(
      'accept-encoding connection content-length content-type host user-agent',
    );
  });

  it('gives up on a loop', async () => {
    answer = (response) => response.writeHead(302, { location: '/' }).end();
    expect(await send()).toMatchObject({ reason: 'too_many_redirects', sent: true });
    expect(seen).toHaveLength(LIMITS.redirects + 1);
  });

  it('refuses another scheme', async () => {
    redirectOnce(302, 'data:,hello');
    expect(await send()).toMatchObject({ reason: 'bad_reply', sent: true, redirected: true });
  });
});

describe('whether a request was sent', () => {
  const unsent = { reason: 'no_connection', sent: false };

  it('is no when the name is unknown', async () => {
    lookedUp = Promise.reject(new Error('getaddrinfo ENOTFOUND a.test'));
    lookedUp.catch(() => undefined);
    expect(await send()).toMatchObject(unsent);
  });

  it('is no when the connection is refused', async () => {
    await once(server.close(), 'close');
    expect(await send()).toMatchObject({ ...unsent, message: expect.stringContaining('ECONNREFUSED') });
  });

  it('is no when TLS fails', async () => {
    expect(await send({ url: `https://a.test:${port}` })).toMatchObject(unsent);
  });

  it('is no after a time-out while connecting, even if the connection then opens', async () => {
    let finishLookup!: (value: unknown) => void;
    lookedUp = new Promise((resolve) => (finishLookup = resolve));
    expect(await send({ timeoutMs: 20 })).toMatchObject(unsent);
    const connected = once(server, 'connection');
    finishLookup(null);
    const [socket] = await connected;
    await once(socket, 'close');
    expect(socket.bytesRead).toBe(0);
  });

  it.each<Partial<EgressRequest>>([
    { url: 'not a url?hunter2' },
    { headers: { 'x-note': 'hunter2\r\nx-more: 1' } },
    { headers: { 'bad name': '1' } },
    { headers: { 'transfer-encoding': 'chunked' } },
  ])('is no for the invalid request %j', async (fields) => {
    const outcome = await send(fields);
    expect(outcome).toMatchObject({ reason: 'invalid_request', sent: false });
    expect(JSON.stringify(outcome)).not.toContain('hunter2');
  });

  it('is yes when a reused connection drops, and even a GET is not repeated', async () => {
    await send();
    await new Promise(setImmediate);
    answer = (response) => response.destroy();
    expect(await send({ method: 'GET', body: undefined })).toMatchObject({
      reason: 'connection_lost',
      sent: true,
    });
    expect([seen.length, connections]).toEqual([2, 1]);
  });

  it('is yes when the deadline passes in the middle of the body', async () => {
    jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate', 'queueMicrotask'] });
    answer = (response) => response.write('half', () => jest.advanceTimersByTime(30_000));
    const outcome = await send().finally(() => jest.useRealTimers());
    expect(outcome).toMatchObject({ reason: 'timeout', sent: true });
  });

  it('follows the moment at which the caller stops it', async () => {
    const stop = new AbortController();
    answer = () => stop.abort();
    expect(await send({ signal: stop.signal })).toMatchObject({ reason: 'connection_lost', sent: true });
    expect(await send({ signal: stop.signal })).toMatchObject(unsent);
  });
});

describe('replies', () => {
  it.each([
    ['gzip', gzipSync],
    ['deflate', deflateSync],
    ['br', brotliCompressSync],
  ])('are decompressed from %s and then capped', async (coding, compress) => {
    const serve = (body: Buffer | string): void => {
      answer = (response) => response.setHeader('content-encoding', coding).end(body);
    };
    serve(compress('é'.repeat(500)));
    expect(await send()).toMatchObject({ text: 'é'.repeat(500), truncated: false });
    serve(compress('x'.repeat(200_000)));
    expect(await send()).toMatchObject({ text: 'x'.repeat(1000), truncated: true });
    serve('');
    expect(await send()).toMatchObject({ status: 200, text: '' });
    serve('these bytes were never compressed');
    expect(await send()).toMatchObject({ reason: 'bad_reply', sent: true });
  });

  it('are not read past the cap', async () => {
    answer = (response) => response.write('x'.repeat(2000));
    expect(await send()).toMatchObject({ truncated: true });
  });

  it('are read whole when larger than any buffer, after early hints', async () => {
    answer = (response) => {
      response.writeEarlyHints({ link: '</a>; rel=preload' });
      response.end('x'.repeat(1_000_000));
    };
    expect(await send({ maxBytes: 1_000_000 })).toMatchObject({
      text: 'x'.repeat(1_000_000),
      truncated: false,
    });
  });

  it('wait for the caller between chunks, with the deadline paused', async () => {
    jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate', 'queueMicrotask'] });
    let finish!: () => void;
    answer = (response) => {
      finish = () => response.end('cd');
      response.write('ab');
    };
    const sizes: number[] = [];
    const onBodyProgress = async (bytes: number) => {
      await new Promise(setImmediate);
      jest.advanceTimersByTime(60_000);
      if (sizes.push(bytes) === 1) finish();
    };
    const outcome = await send({ onBodyProgress }).finally(() => jest.useRealTimers());
    expect([outcome, sizes]).toMatchObject([{ text: 'abcd' }, [2, 4]]);
  });

  it('that have fully arrived are read even if the server closes while the caller waits', async () => {
    const rest = 'x'.repeat(64 * 1024);
    let sendRestAndClose!: () => Promise<void>;
    answer = (response, { socket }) => {
      response.setHeader('content-length', 1 + rest.length).write('a');
      sendRestAndClose = async () => {
        response.end(rest, () => socket.end());
        await once(socket, 'close');
      };
    };
    const onBodyProgress = (bytes: number) => (bytes === 1 ? sendRestAndClose() : undefined);
    expect(await send({ maxBytes: 100_000, onBodyProgress })).toMatchObject({
      status: 200,
      truncated: false,
    });
  });

  it('stop waiting for the caller when it aborts', async () => {
    const stop = new AbortController();
    const onBodyProgress = () => new Promise<void>(() => setImmediate(() => stop.abort()));
    expect(await send({ signal: stop.signal, onBodyProgress })).toMatchObject({
      reason: 'connection_lost',
      sent: true,
    });
  });

  it('that are not HTTP fail', async () => {
    answer = (_response, request) => request.socket.end('hello\r\n\r\n');
    expect(await send()).toMatchObject({ reason: 'bad_reply', sent: true });
  });
});

describe('fetch', () => {
  it('takes a Request, and sends credentials in a URL as Basic authentication', async () => {
    const response = await egress.fetch(new Request(at('a.test'), { method: 'PUT', body: 'é' }));
    expect(await response.text()).toBe('ok');
    await egress.fetch(at('ann:p%40ss@a.test'));
    expect(seen).toMatchObject([
      { method: 'PUT', body: 'é' },
      { headers: { authorization: `Basic ${btoa('ann:p@ss')}` } },
    ]);
  });

  it('streams, and closes the connection when aborted', async () => {
    const closed = new Promise(
      (resolve) => (answer = (response) => response.on('close', resolve).write('a')),
    );
    const stop = new AbortController();
    const reader = (await egress.fetch(at('a.test'), { signal: stop.signal })).body!.getReader();
    expect(String((await reader.read()).value)).toBe('a');
    stop.abort(new Error('enough'));
    await expect(reader.read()).rejects.toThrow('enough');
    await closed;
  });

  it('fails past the limit for model replies', async () => {
    // On a slow machine the server would close the connection as idle while the reply is still being unpacked.
    server.keepAliveTimeout = 0;
    const bomb = gzipSync(Buffer.alloc(LIMITS.modelReplyBytes + 1), { level: 1 });
    answer = (response) => response.setHeader('content-encoding', 'gzip').end(bomb);
    const { body } = await egress.fetch(at('a.test'));
    await expect(body!.pipeTo(new WritableStream())).rejects.toMatchObject({ reason: 'bad_reply' });
  });
});
