import { once } from 'node:events';
import { get, type IncomingMessage, request } from 'node:http';
import WebSocket from 'ws';
import { gate, type TestTenant, type TestToolbus, until } from '#testing';
import { useToolbus } from '../agents/stage';
import { bearer } from './api-client';
import { openGrpc } from './grpc-client';
import { openNats } from './nats-client';

const MB = 1_000_000;
const PATIENCE_MS = 280_000;
jest.setTimeout(PATIENCE_MS + 20_000);

/** Makes the gateway log, on SIGUSR2, how much memory it holds after a full collection. */
const PROBE = `import v8 from 'node:v8'; import vm from 'node:vm';
  v8.setFlagsFromString('--expose-gc');
  const gc = vm.runInNewContext('gc');
  process.on('SIGUSR2', () => {
    gc(); gc();
    const { heapUsed, external } = process.memoryUsage();
    console.log('holds ' + (heapUsed + external) + ' bytes');
  });`;

const newStage = useToolbus({
  processes: true,
  env: { TOOLBUS_LEASE_MS: '30000', TOOLBUS_SWEEP_MS: '3000' },
});
let toolbus: TestToolbus;
const cleanUps: (() => unknown)[] = [];

beforeAll(async () => {
  ({ toolbus } = await newStage());
  const probe = `data:text/javascript;base64,${Buffer.from(PROBE).toString('base64')}`;
  await toolbus.restart('gateway', 0, { NODE_OPTIONS: `--max-old-space-size=512 --import=${probe}` });
});
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

async function gatewayMegabytes(): Promise<number> {
  const reports = () => [...toolbus.logs().matchAll(/holds (\d+) bytes/g)];
  const count = reports().length;
  process.kill(toolbus.pid('gateway')!, 'SIGUSR2');
  return Number((await until('the memory report', () => reports()[count]))[1]) / MB;
}

const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, at) => make(at));

async function openResponse(api: TestTenant, path: string): Promise<IncomingMessage> {
  const opening = get(toolbus.url + path, { headers: bearer(api.apiKey), agent: false });
  cleanUps.push(() => opening.destroy());
  return (await once(opening, 'response'))[0];
}

/** Gives the ids of a stream's stored events up to `last`, without keeping the events. */
async function idsThrough(response: IncomingMessage, last: number): Promise<number[]> {
  const ids: number[] = [];
  let frameStart = '';
  let isLineEnd = false;
  for await (const chunk of response) {
    const text = (isLineEnd ? '\n' : '') + chunk.toString('latin1');
    const parts = text.split('\n\n');
    isLineEnd = parts.at(-1)!.endsWith('\n');
    for (const [index, part] of parts.entries()) {
      frameStart += part.slice(0, 20);
      if (index === parts.length - 1) break;
      const id = /^id: (\d+)/.exec(frameStart)?.[1];
      frameStart = '';
      if (id && ids.push(Number(id)) === last) return ids;
    }
  }
  return ids;
}

async function withLongAnswers(conversations: number, text = 'x'.repeat(MB)) {
  const { api } = await newStage();
  await api.put('/v1/models/long', { provider: 'scripted', model: 's', options: { replies: [{ text }] } });
  await api.put('/v1/agents/agent', { model: 'long' });
  const ids: string[] = [];
  while (ids.length < conversations) ids.push((await api.post('/v1/conversations', { agent: 'agent' })).id);
  const answer = (conversation_id: string, wait = true) =>
    api.post('/v1/turns', { conversation_id, input: 'Hi', wait });
  return { api, ids, answer };
}

describe('event readers', () => {
  const ALL_IDS = times(12, (index) => index + 1);

  test.each([1, 16])(
    '128 on six answers of 1 MB in %i conversations are all served, live or later, fast or stalled',
    async (count) => {
      const { api, ids, answer } = await withLongAnswers(count);
      const before = await gatewayMegabytes();
      const open = () =>
        Promise.all(
          times(128, (index) => openResponse(api, `/v1/conversations/${ids[index % count]}/events`)),
        );
      const readAll = (responses: IncomingMessage[]) =>
        Promise.all(responses.map((response) => idsThrough(response, 12)));
      const answerSixTimes = async () => {
        // Without waiting, because the readers may hold all of the conversation's slots.
        for (const id of ids) for (let turn = 0; turn < 6; turn++) await answer(id, false);
      };

      for (const meanwhile of [answerSixTimes, () => undefined]) {
        const responses = await open();
        const fast = readAll(responses.slice(0, 64));
        await meanwhile();
        expect(await fast).toEqual(Array(64).fill(ALL_IDS));
        expect((await gatewayMegabytes()) - before).toBeLessThan(200);
        expect(await readAll(responses.slice(64))).toEqual(Array(64).fill(ALL_IDS));
        await until('the events to be freed', async () => (await gatewayMegabytes()) - before < 20);
      }
    },
  );

  test('an answer too large for one broker message arrives whole on every transport', async () => {
    const text = 'é'.repeat(0.8 * MB);
    const {
      api,
      ids: [id],
      answer,
    } = await withLongAnswers(1, text);
    const [grpc, nats] = [await openGrpc(toolbus), await openNats(toolbus)];
    const socket = new WebSocket(`${toolbus.url.replace('http', 'ws')}/v1/conversations/${id}/socket`, {
      headers: bearer(api.apiKey),
    });
    cleanUps.push(grpc.close, nats.close, () => socket.terminate());
    const frames: any[] = [];
    socket.on('message', (bytes, isBinary) => isBinary || frames.push(JSON.parse(String(bytes))));
    await until('the socket', () => frames.length > 0);
    const overGrpc = await grpc.stream('conversations.follow', { id }, bearer(api.apiKey));
    const overNats = await nats.stream('conversations.follow', { id }, bearer(api.apiKey));

    const turn = await answer(id!);
    const streamed = await api.events('POST', '/v1/turns', { agent: 'agent', input: 'Hi', stream: true });
    const chat = await api.events('POST', '/openai/v1/chat/completions', {
      model: 'agent',
      messages: [{ role: 'user', content: 'Hi' }],
      stream: true,
    });

    const outputs = [
      turn.output,
      (await streamed.next('turn.finished')).data.output,
      (await chat.all()).map(({ data }) => data.choices?.[0].delta.content ?? '').join(''),
      (await overGrpc.through('turn.finished')).at(-1)!.data.output,
      (await until('the end', () => frames.find(({ event }) => event === 'turn.finished'))).data.output,
    ];
    expect(outputs.map((output) => output === text)).toEqual(Array(5).fill(true));
    expect((await overNats.through('turn.finished')).at(-1)).toMatchObject({
      too_large: true,
      data: { id: turn.id },
    });
  });
});

test('large replies wait for clients that do not read, and another tenant is served meanwhile', async () => {
  const { api, ids, answer } = await withLongAnswers(1, 'x'.repeat(4 * MB));
  const quiet = await withLongAnswers(1);
  const turn = await answer(ids[0]!);
  const before = await gatewayMegabytes();

  const responses = await Promise.all(times(100, () => openResponse(api, `/v1/turns/${turn.id}`)));
  expect((await gatewayMegabytes()) - before).toBeLessThan(220);
  const { id } = await quiet.answer(quiet.ids[0]!);
  expect((await quiet.api.get(`/v1/turns/${id}`)).output).toHaveLength(MB);

  const statuses = responses.map(
    ({ statusCode, headers }) => `${statusCode} ${headers['retry-after'] ?? ''}`,
  );
  expect(statuses.filter((status) => status !== '200 ' && status !== '503 1')).toEqual([]);
  for (const response of responses) response.destroy();
  expect((await api.get(`/v1/turns/${turn.id}`)).output).toHaveLength(4 * MB);
});

describe('36 replies of 8 MB to POST requests whose clients do not read', () => {
  const text = 'x'.repeat(4 * MB);

  async function withLargeTool() {
    const { api, tool } = await newStage();
    const name = `large_${Date.now()}`;
    await tool(name, { result: { type: 'direct' } }, { body: text });
    const call = (moreHeaders = {}) => {
      const headers = { ...bearer(api.apiKey), 'content-type': 'application/json', ...moreHeaders };
      const sending = request(`${toolbus.url}/v1/calls`, { method: 'POST', headers, agent: false });
      cleanUps.push(() => sending.destroy());
      const response = new Promise<IncomingMessage>((resolve) => sending.once('response', resolve));
      sending.on('error', () => undefined).end(JSON.stringify({ tool: name }));
      return { response, leave: () => sending.destroy() };
    };
    const succeeded = async () =>
      (await toolbus.sql(`SELECT FROM executor.calls WHERE tool = $1 AND status = 'succeeded'`, [name]))
        .length;
    return { call, succeeded };
  }

  test('results of running calls wait outside the gateway until there is room for them', async () => {
    const { call, succeeded } = await withLargeTool();
    const before = await gatewayMegabytes();

    const calls = [];
    while (calls.length < 36) {
      calls.push(call());
      await until('the call to end', async () => (await succeeded()) === calls.length);
    }
    expect((await gatewayMegabytes()) - before).toBeLessThan(220);

    const last = calls.pop()!;
    for (const { leave } of calls) leave();
    const result = JSON.parse(Buffer.concat(await (await last.response).toArray()).toString());
    expect([result.status, result.output === text]).toEqual(['succeeded', true]);
    await until('the results to be freed', async () => (await gatewayMegabytes()) - before < 20);
  });

  test('further requests wait, so that replies which come at once leave room for other tenants', async () => {
    const { call } = await withLargeTool();
    const before = await gatewayMegabytes();

    let status: number | undefined = 200;
    for (let sent = 0; sent < 36 && status === 200; sent++) {
      status = (await call({ 'idempotency-key': 'same' }).response).statusCode;
    }

    expect([200, 503]).toContain(status);
    expect((await gatewayMegabytes()) - before).toBeLessThan(260);
  });
});

describe('request bodies', () => {
  const input = 'x'.repeat(4 * MB);

  /** Sends the same bytes each time, so that the test needs little memory itself. */
  function post(api: TestTenant, path: string, bytes: Buffer): Promise<number> {
    return new Promise((resolve, reject) => {
      const sending = request(
        toolbus.url + path,
        { method: 'POST', headers: { ...bearer(api.apiKey), 'content-type': 'application/json' } },
        (response) => resolve(response.resume().statusCode!),
      );
      sending.on('error', reject).end(bytes);
    });
  }

  const floods: Record<string, (api: TestTenant) => Promise<number[]>> = {
    REST(api) {
      const bytes = Buffer.from(JSON.stringify({ agent: 'absent', input }));
      return Promise.all(times(300, () => post(api, '/v1/turns', bytes)));
    },
    'REST, with a million values in each'(api) {
      const bytes = Buffer.from(JSON.stringify({ tool: 'absent', arguments: { list: Array(MB).fill({}) } }));
      return Promise.all(times(100, () => post(api, '/v1/calls', bytes)));
    },
    async gRPC(api) {
      const grpc = await openGrpc(toolbus);
      cleanUps.push(grpc.close);
      const send = () => grpc.send('turns.create', { agent: 'absent', input }, bearer(api.apiKey));
      return (await Promise.all(times(100, send))).map(({ status }) => status);
    },
    async NATS(api) {
      const nats = await openNats(toolbus);
      cleanUps.push(nats.close);
      const send = () =>
        nats.send('turns.create', { agent: 'absent', input: input.slice(0, MB) }, bearer(api.apiKey));
      return (await Promise.all(times(50, send))).map(({ status }) => status);
    },
  };

  test.each(Object.keys(floods))(
    'a flood over %s is answered or refused, beside a quiet tenant',
    async (name) => {
      const [{ api }, quiet] = [await newStage(), await newStage()];
      await quiet.agent({}, () => 'Hello.');
      const flood = floods[name]!(api);
      const turn = await quiet.turn({ input: 'x'.repeat(100_000) });
      const statuses = await flood;
      expect([turn.output, statuses.filter((status) => status !== 404 && status !== 503)]).toEqual([
        'Hello.',
        [],
      ]);
      expect(statuses).toContain(404);
      expect((await api.send('POST', '/v1/turns', { agent: 'absent', input })).status).toBe(404);
    },
  );

  test('WebSocket messages that never end take only part of the memory, and a whole one is answered', async () => {
    const [t, quiet] = [await newStage(), await newStage()];
    const connect = async ({ api, agent }: typeof t, count: number) => {
      await agent({}, () => 'Hello.');
      const { id } = await api.post('/v1/conversations', { agent: 'agent' });
      const url = `${toolbus.url.replace('http', 'ws')}/v1/conversations/${id}/socket`;
      const sockets = times(
        count,
        () => new WebSocket(url, { headers: bearer(api.apiKey), generateMask: (mask) => void mask.fill(0) }),
      );
      cleanUps.push(() => sockets.forEach((socket) => socket.terminate()));
      await Promise.all(sockets.map((socket) => once(socket, 'message')));
      return sockets;
    };
    const [sockets, [other]] = [await connect(t, 100), await connect(quiet, 1)];
    const before = await gatewayMegabytes();
    const start = Buffer.from(input);
    for (const socket of sockets) socket.send(start, { fin: false });
    await until('the uploads', async () => (await gatewayMegabytes()) - before > 80);

    other!.send(JSON.stringify({ type: 'turn', input }));
    const types: string[] = [];
    other!.on('message', (bytes) => types.push(JSON.parse(String(bytes)).type));
    await until('the reply', () => types.includes('reply'));
    expect((await gatewayMegabytes()) - before).toBeLessThan(130);
  });

  test('a request that waits for its turn or call does not keep its body', async () => {
    const t = await newStage();
    const hold = gate();
    cleanUps.push(hold.open);
    await t.agent({}, () => ({ text: 'Done.', hold }));
    await t.tool('slow', {}, () => hold.wait().then(() => ({ body: 'Done' })));
    const grpc = await openGrpc(toolbus);
    cleanUps.push(grpc.close);
    const turn = { agent: 'agent', input };
    const chat = { model: 'agent', messages: [{ role: 'user', content: input }] };
    const mcp = {
      jsonrpc: '2.0',
      id: 'a request with a long id',
      method: 'tools/call',
      params: { name: 'slow', arguments: { input } },
    };
    const overGrpc = () => grpc.send('turns.create', turn, bearer(t.api.apiKey));
    const ways = [
      () => t.api.send('POST', '/v1/turns', turn),
      () => t.api.send('POST', '/v1/turns', { ...turn, stream: true }),
      () => t.api.send('POST', '/openai/v1/chat/completions', chat),
      () => t.api.send('POST', '/openai/v1/chat/completions', { ...chat, stream: true }),
      () => t.api.send('POST', '/v1/calls', { tool: 'slow', arguments: { input } }),
      () => t.api.send('POST', '/mcp', mcp, { accept: 'application/json, text/event-stream' }),
      overGrpc,
    ];

    const replies = [];
    for (const send of ways) {
      const before = await gatewayMegabytes();
      for (let copy = 0; copy < 3; copy++) {
        replies.push(send());
        await until('the work to start', () => hold.arrivals === replies.length);
      }
      // grpc-js itself keeps one copy of each, which counts against the tenant's budget.
      const allowed = send === overGrpc ? 21 : 9;
      await until(
        `${String(send)} to free its bodies`,
        async () => (await gatewayMegabytes()) - before < allowed,
      );
    }
    hold.open();
    expect((await Promise.all(replies)).map(({ status }) => status)).toEqual(Array(21).fill(200));
  });
});
