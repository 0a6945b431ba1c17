import { once } from 'node:events';
import { get } from 'node:http';
import { createParser } from 'eventsource-parser';
import WebSocket from 'ws';
import { LIMITS, newId } from '#contracts';
import {
  fakeEndpoint,
  fakeModel,
  gate,
  startToolbus,
  type TestTenant,
  type TestToolbus,
  until,
} from '#testing';

let toolbus: TestToolbus;
let api: TestTenant;
const cleanUps = [];

beforeAll(async () => {
  toolbus = await startToolbus();
});
afterAll(() => toolbus?.stop());
beforeEach(async () => {
  api = await toolbus.tenant();
});
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

const callTool = { calls: [{ name: 'lookup', arguments: { query: 'ARGUMENT-1' } }] };
const parameters = { type: 'object', properties: { query: { type: 'string' } } };
const namesOf = (events) => [...new Set(events.map(({ event }) => event))];
const idsOf = (events) => events.filter(({ id }) => id).map(({ id }) => Number(id));
const textOf = (events) =>
  events.flatMap(({ event, data }) => (event === 'text.delta' ? data.text : [])).join('');

async function conversationWith(script, tool = {}, agent = {}) {
  const model = await fakeModel(script);
  cleanUps.push(model.stop);
  await api.put('/v1/models/fake', model.definition);
  await api.put('/v1/tools/lookup', { parameters, mode: 'mock', mock: { output: 'OUTPUT-2' }, ...tool });
  await api.put('/v1/agents/agent', { model: 'fake', tools: ['lookup'], ...agent });
  const conversation = await api.post('/v1/conversations', {
    agent: 'agent',
    variables: { v: 'VARIABLE-3' },
  });
  return { ...conversation, path: `/v1/conversations/${conversation.id}` };
}

function openSocket(path, key, query = '') {
  const socket = new WebSocket(`${toolbus.url.replace('http', 'ws')}${path}/socket${query}`, [
    'toolbus.v1',
    `bearer.${key}`,
  ]);
  const frames = [];
  socket.on('message', (bytes) => frames.push(JSON.parse(String(bytes))));
  cleanUps.push(() => socket.terminate());
  const opened = once(socket, 'open');
  return {
    frames,
    closed: once(socket, 'close').then(([code]) => code),
    send: (message) =>
      opened.then(() => socket.send(typeof message === 'string' ? message : JSON.stringify(message))),
    frame: (fields) =>
      until('a frame', () =>
        frames.find((frame) => Object.keys(fields).every((key) => frame[key] === fields[key])),
      ),
  };
}

describe('waiting', () => {
  test('a standalone call has its template text wherever it is read', async () => {
    await api.put('/v1/tools/t', {
      mode: 'mock',
      mock: { output: { n: 4 } },
      result: { type: 'template', template: '{n} left' },
    });
    await api.put('/v1/tools/plain', { mode: 'mock', mock: { output: 1 } });
    const call = await api.post('/v1/calls', { tool: 't' });
    await api.post('/v1/calls', { tool: 'plain' });
    expect([call.text, (await api.get(`/v1/calls/${call.id}`)).text]).toEqual(['4 left', '4 left']);
    expect((await api.get('/v1/calls')).data.map(({ text }) => text)).toEqual([undefined, '4 left']);
  });

  test('a repeat joins a turn that awaits approval, and later gets its end', async () => {
    const { id } = await conversationWith([callTool, 'Done.'], { approval: true });
    const send = (key) =>
      api.post('/v1/turns', { conversation_id: id, input: 'Hi' }, { 'idempotency-key': key });
    const turn = await send('k');
    expect([turn.status, await send('"k"')]).toEqual(['waiting', turn]);
    await api.post(`/v1/calls/${turn.calls[0].id}/approve`);
    const ended = await until('the end', () =>
      send('k').then((repeat) => repeat.status === 'completed' && repeat),
    );
    expect([ended.id, ended.output]).toEqual([turn.id, 'Done.']);
  });

  test('a conversation is answered once its greeting has been said', async () => {
    const { greeting, path } = await conversationWith([], {}, { on_start: ['lookup'], greeting: 'Hello.' });
    expect([greeting, (await api.get(`${path}/turns`)).data[0].status]).toEqual(['Hello.', 'completed']);
  });

  test('a client that goes away cancels nothing, and a repeat replays its stream', async () => {
    const hold = gate();
    const { id } = await conversationWith([{ text: 'Still here.', hold }]);
    const stream = () =>
      api.events(
        'POST',
        '/v1/turns',
        { conversation_id: id, input: 'Hi', stream: true },
        { 'idempotency-key': 'k' },
      );
    const first = await stream();
    await first.next('text.delta');
    first.close();
    hold.open();
    expect((await (await stream()).all()).at(-1).data).toMatchObject({
      status: 'completed',
      output: 'Still here.',
    });
    expect(namesOf(await (await stream()).all())).toEqual(['turn.started', 'turn.finished']);
  });
});

describe('server-sent events', () => {
  test("a queued turn's stream holds its own events only, in order", async () => {
    const hold = gate();
    const { id } = await conversationWith([{ text: 'First.', hold }, callTool, 'It is cold.']);
    await api.post('/v1/turns', { conversation_id: id, input: 'One', wait: false });
    const stream = await api.events('POST', '/v1/turns', { conversation_id: id, input: 'Two', stream: true });
    hold.open();
    const events = await stream.all();
    expect(namesOf(events)).toEqual([
      'turn.started',
      'call.started',
      'call.finished',
      'text.delta',
      'turn.finished',
    ]);
    expect([idsOf(events), textOf(events)]).toEqual([[3, 4, 5, 6], 'It is cold.']);
  });

  test.each([{ agent: 'absent' }, { conversation_id: newId() }, { conversation_id: 'a.>' }])(
    'refused turn %# is a problem document, not a stream',
    async (fields) => {
      const { status, body } = await api.send('POST', '/v1/turns', { ...fields, stream: true });
      expect([status, body.code]).toEqual([404, 'not_found']);
    },
  );

  test('following resumes from Last-Event-ID, which overrides the URL, and goes on live', async () => {
    const { id, path } = await conversationWith([callTool, 'One.', 'Two.']);
    await api.post('/v1/turns', { conversation_id: id, input: 'Hi' });
    const stream = await api.events('GET', `${path}/events?after=1`, undefined, { 'last-event-id': '2' });
    await stream.next('turn.finished');
    await api.post('/v1/turns', { conversation_id: id, input: 'Again' });
    await stream.next('turn.finished');
    stream.close();
    expect([idsOf(stream.events), textOf(stream.events)]).toEqual([[3, 4, 5, 6], 'Two.']);
  });

  test('a reader that stalls loses no stored event', async () => {
    const { id, path } = await conversationWith([]);
    const headers = { authorization: `Bearer ${api.apiKey}` };
    const [stalled] = await once(get(`${toolbus.url}${path}/events`, { headers }), 'response');
    const text = 'x'.repeat(1_000_000);
    await api.put('/v1/models/fake', { provider: 'scripted', model: 's', options: { replies: [{ text }] } });
    for (let turn = 0; turn < 6; turn++) await api.post('/v1/turns', { conversation_id: id, input: 'Hi' });

    const events = [];
    const parser = createParser({ onEvent: (event) => events.push(event) });
    stalled.on('data', (bytes) => parser.feed(String(bytes)));
    await until('the last event', () => events.at(-1)?.id === '12');
    stalled.destroy();
    expect(idsOf(events)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]);
    expect(JSON.parse(events.at(-1).data).output).toHaveLength(text.length);
  });

  test('a stream ends when its key is revoked, its token expires or its conversation is deleted', async () => {
    const { path } = await conversationWith([]);
    const key = await api.post('/v1/keys');
    const follow = (secret) => toolbus.client(secret).events('GET', `${path}/events`);
    const reasonOf = async (stream) => (await stream.all()).map(({ event, data }) => [event, data.code]);
    const [revoked, deleted] = [await follow(key.api_key), await follow(api.apiKey)];
    const expired = await follow((await api.post(`${path}/tokens`, { expires_in: 4 })).token);
    await api.delete(`/v1/keys/${key.id}`);
    expect(await reasonOf(revoked)).toEqual([['error', 'unauthenticated']]);
    expect(await reasonOf(expired)).toEqual([['error', 'unauthenticated']]);
    await api.delete(path);
    expect(await reasonOf(deleted)).toEqual([['error', 'not_found']]);
  });
});

describe("a browser's token", () => {
  const HIDDEN = /ARGUMENT-1|OUTPUT-2|VARIABLE-3|SYSTEM-4|FAULT-5/;

  test('sees text and progress, and nothing else, in any reply or event', async () => {
    const endpoint = await fakeEndpoint({ status: 400, body: 'FAULT-5' });
    cleanUps.push(endpoint.stop);
    await api.put('/v1/tools/broken', { target: { type: 'webhook', url: endpoint.url } });
    await api.put('/v1/tools/slow', {
      mode: 'mock',
      mock: { output: 'OUTPUT-2' },
      background: true,
      speech: { after: false },
    });
    await api.put('/v1/tools/draft', { parameters, mode: 'dry_run' });
    const script = [
      { calls: [...callTool.calls, { name: 'broken' }, { name: 'slow' }] },
      'Found it.',
      { calls: [{ ...callTool.calls[0], name: 'draft' }] },
      { error: { status: 400, message: 'FAULT-5' } },
    ];
    const { path } = await conversationWith(script, {}, { tools: ['lookup', 'broken', 'slow', 'draft'] });
    await api.post(`${path}/messages`, { role: 'system', content: 'SYSTEM-4' });
    const { token } = await api.post(`${path}/tokens`);
    const browser = toolbus.client(token);

    const streamed = await (await browser.events('POST', '/v1/turns', { input: 'Hi', stream: true })).all();
    const dryRun = await browser.post('/v1/turns', { input: 'Try' });
    const failed = await browser.post('/v1/turns', { input: 'Again' });
    const socket = openSocket(path, token);
    await socket.frame({ event: 'turn.finished', turn_id: failed.id });
    const turn = `/v1/turns/${streamed.at(-1).data.id}`;
    const readAll = (client) =>
      Promise.all([
        client.get(`${path}/messages`),
        client.get(path),
        client.get(turn),
        client.post(`${turn}/cancel`),
        client.get(`/v1/turns/${failed.id}`),
      ]);
    const seen = await readAll(browser);

    expect(JSON.stringify([streamed, dryRun, failed, socket.frames, seen])).not.toMatch(HIDDEN);
    expect(new Set(JSON.stringify(await readAll(api)).match(new RegExp(HIDDEN, 'g'))).size).toBe(5);
    expect([textOf(streamed), failed.status, Object.keys(failed.error)]).toEqual([
      'Found it.',
      'failed',
      ['code'],
    ]);
    expect(seen[2].calls[1]).toMatchObject({ tool: 'broken', status: 'failed' });
    expect(seen[0].data.slice(0, 2).map(({ content }) => content)).toEqual(['Hi', 'Found it.']);
  });

  test.each([{ variables: { v: 1 } }, { tool_choice: 'required' }, { agent: 'agent' }])(
    'cannot send %j',
    async (fields) => {
      const { path } = await conversationWith([]);
      const browser = toolbus.client((await api.post(`${path}/tokens`)).token);
      const { status, body } = await browser.send('POST', '/v1/turns', { input: 'Hi', ...fields });
      expect([status, body.detail]).toEqual([403, expect.stringContaining(Object.keys(fields)[0])]);
    },
  );

  test('works from another origin, streams and refusals included', async () => {
    const { path } = await conversationWith([]);
    const origin = { origin: 'https://shop.example' };
    const asked = {
      'access-control-request-method': 'POST',
      'access-control-request-headers': 'authorization',
    };
    const preflight = await toolbus.client().send('OPTIONS', '/v1/turns', undefined, { ...origin, ...asked });
    const browser = toolbus.client((await api.post(`${path}/tokens`)).token);
    const stream = await browser.events('GET', `${path}/events`, undefined, origin);
    stream.close();
    expect([preflight.status, preflight.headers['access-control-allow-headers']]).toEqual([
      204,
      'authorization',
    ]);
    for (const { headers } of [
      preflight,
      stream,
      await browser.send('GET', '/v1/tools', undefined, origin),
    ]) {
      expect(headers['access-control-allow-origin']).toBe('*');
    }
  });
});

describe('the WebSocket', () => {
  test('takes turns, cancellations and interruptions, and gives events', async () => {
    const hold = gate();
    const { path } = await conversationWith(['Hello there.', { text: 'Never ends', hold }]);
    cleanUps.push(hold.open);
    const socket = openSocket(path, api.apiKey);
    await socket.send({ type: 'turn', ref: 1, input: 'Hi', idempotency_key: 'k' });
    await socket.send({ type: 'turn', ref: 2, input: 'Hi', idempotency_key: 'k' });
    const { turn_id } = await socket.frame({ event: 'turn.finished' });
    expect([socket.frames[0], textOf(socket.frames)]).toEqual([{ type: 'ready' }, 'Hello there.']);
    expect((await socket.frame({ ref: 2 })).data.id).toBe(turn_id);

    await socket.send({ type: 'interrupt', ref: 3, turn_id, heard: 'Hello' });
    expect((await socket.frame({ ref: 3 })).type).toBe('reply');
    expect((await api.get(`${path}/messages`)).data[1].content).not.toContain('there');

    await socket.send({ type: 'turn', ref: 4, input: 'More' });
    const { id } = (await socket.frame({ ref: 4 })).data;
    await hold.reached;
    await socket.send({ type: 'cancel', turn_id: id });
    expect((await socket.frame({ event: 'turn.finished', turn_id: id })).data.status).toBe('cancelled');

    const resumed = openSocket(path, api.apiKey, '?after=2');
    await resumed.frame({ event: 'turn.finished' });
    expect(idsOf(resumed.frames)).toEqual([3, 4]);
  });

  test('answers a bad message and stays open, but closes on one that is too large', async () => {
    const { path } = await conversationWith([]);
    const socket = openSocket(path, (await api.post(`${path}/tokens`)).token);
    const messages = [
      '{',
      { type: 'dance' },
      { type: 'cancel' },
      { type: 'turn', inptu: 'Hi' },
      { type: 'turn', variables: {}, ref: 'last' },
    ];
    for (const message of messages) await socket.send(message);
    await socket.frame({ ref: 'last' });
    expect(socket.frames.slice(1).map(({ error }) => [error.status, error.detail])).toEqual([
      [400, expect.stringContaining('JSON')],
      [400, expect.stringContaining('type')],
      [400, expect.stringContaining('turn_id')],
      [400, expect.stringContaining('inptu')],
      [403, expect.stringContaining('variables')],
    ]);
    await socket.send('x'.repeat(LIMITS.requestBytes + 1));
    expect(await socket.closed).toBe(1009);
  });

  test('is closed with a code that says why, and a refused one starts nothing', async () => {
    const { path } = await conversationWith([]);
    const [runner, reader] = [
      await api.post('/v1/keys', { scopes: ['run'] }),
      await api.post('/v1/keys', { scopes: ['read'] }),
    ];
    const refused = [
      openSocket(path, 'wrong'),
      openSocket(path, runner.api_key),
      openSocket(path, (await toolbus.tenant()).apiKey),
      openSocket(`/v1/conversations/${newId()}`, api.apiKey),
    ];
    await Promise.all(refused.map((socket) => socket.send({ type: 'turn', input: 'Hi' })));
    expect(await Promise.all(refused.map(({ closed }) => closed))).toEqual([4401, 4403, 4404, 4404]);

    const socket = openSocket(path, reader.api_key);
    await socket.send({ type: 'turn', input: 'Hi' });
    expect((await socket.frame({ type: 'error' })).error.code).toBe('forbidden');
    await api.delete(`/v1/keys/${reader.id}`);
    expect(await socket.closed).toBe(4401);
    expect((await api.get(`${path}/turns`)).data).toEqual([]);
  });
});
