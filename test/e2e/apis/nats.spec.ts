import { join } from 'node:path';
import { connect, type ConnectionOptions, createInbox, headers, type Msg, type NatsConnection } from 'nats';
import { AdmitRequest, INTERNAL_PREFIX } from '#contracts';
import { findNats, ServerProcess } from '#servers';
import { freePort, gate, PROJECT_ROOT, temporaryDirectory, until } from '#testing';
import { calling, useToolbus } from '../agents/stage';
import { bearer, type Headers } from './api-client';
import { natsHeaders, openNats, PATIENCE_MS as timeout, replyOf } from './nats-client';

const stage = useToolbus();
const clients: { close(): unknown }[] = [];
afterEach(() => Promise.all(clients.splice(0).map((client) => client.close())));

async function connected(options: ConnectionOptions) {
  const nats = await connect(options);
  clients.push(nats);
  return nats;
}

async function record(nats: NatsConnection, subject: string) {
  const received: Msg[] = [];
  nats.subscribe(subject, { callback: (_error, message) => void received.push(message) });
  await nats.flush();
  return received;
}

async function connectClient() {
  const staged = await stage();
  const nats = await connected(staged.toolbus.nats.clientOptions());
  const apiClient = await openNats(staged.toolbus);
  clients.push(apiClient);
  const own = bearer(staged.api.apiKey);
  const ask = (subject: string, text: string | Uint8Array = '', more?: Headers) =>
    nats.request(`toolbus.api.v1.${subject}`, text, { headers: natsHeaders({ ...own, ...more }), timeout });
  return { ...staged, nats, apiClient, own, ask };
}

test('a bare client completes a tool call', async () => {
  const { nats, api, tool } = await connectClient();
  await tool('weather', {}, ({ body }) => ({ body: { town: body.town, degrees: 12 } }));
  const key = headers();
  key.set('Authorization', `Bearer ${api.apiKey}`);
  const body = JSON.stringify({ tool: 'weather', arguments: { town: 'Bergen' } });
  const reply = await nats.request('toolbus.api.v1.calls.create', body, { headers: key, timeout });
  expect(reply.json()).toMatchObject({ status: 'succeeded', output: { town: 'Bergen', degrees: 12 } });
});

test('what cannot be understood is refused with what to change', async () => {
  const { ask } = await connectClient();
  const detailOf = async (...request: Parameters<typeof ask>) => replyOf(await ask(...request)).body.detail;
  expect(await detailOf('calls.make')).toContain('toolbus.api.v1.calls.create');
  expect(await detailOf('conversations.follow')).toContain('toolbus.stream.v1.conversations.follow');
  expect(await detailOf('turns.create', '{"agent":"a","stream":true}')).toContain('streaming form');
  expect(await detailOf('calls.list', '{')).toContain('cannot be read as JSON');
  expect(await detailOf('calls.list', 'null')).toContain('JSON object');
  expect(await detailOf('calls.list', Uint8Array.of(0xff))).toContain('UTF-8');
  expect(await detailOf('calls.list', '{"colour":1}')).toContain('colour');
  expect(await detailOf('calls.list', '', { 'Toolbus-Timeout-Ms': '1s' })).toContain('Toolbus-Timeout-Ms');
  expect((await ask('calls.get', '{}')).headers!.get('Nats-Service-Error')).toBe('invalid_request');
  expect(replyOf(await ask('calls.list', '\ufeff{}\r\n')).status).toBe(200);
});

test("a reply past the broker's limit is an error at once, and an event past it is sent without its data", async () => {
  const { api, apiClient, own, ask, tool, agent } = await connectClient();
  await tool('big', {}, { body: 'x'.repeat(1_300_000) });
  const { status, body } = replyOf(await ask('calls.create', '{"tool":"big"}'));
  const [call] = (await api.get('/v1/calls')).data;
  expect([status, body.code, call.status]).toEqual([413, 'too_large', 'succeeded']);
  expect(body.detail).toContain(`carried out (id ${call.id})`);

  await agent({ tools: ['big'] }, [calling('big'), 'Done']);
  const events = await (await apiClient.stream('turns.create', { agent: 'agent', input: 'Go' }, own)).all();
  expect(events[2]).toMatchObject({
    id: 3,
    name: 'call.finished',
    too_large: true,
    data: { id: events[1]!.data.id },
  });
  expect(events.at(-1)!.name).toBe('turn.finished');
});

test('a wait and a stream end at their time-out, and the work goes on', async () => {
  const { api, nats, own, ask, tool, agent } = await connectClient();
  const held = gate();
  await tool('slow', {}, () => held.wait().then(() => ({ body: 1 })));
  const brief = { 'Toolbus-Timeout-Ms': '50' };
  const { status, body } = replyOf(await ask('calls.create', '{"tool":"slow"}', brief));
  held.open();
  expect(status).toBe(202);
  await until('the call to end', async () => (await api.get(`/v1/calls/${body.id}`)).status === 'succeeded');

  await agent({}, []);
  const { id } = await api.post('/v1/conversations', { agent: 'agent' });
  const reply = createInbox();
  const received = await record(nats, reply);
  nats.publish('toolbus.stream.v1.conversations.follow', JSON.stringify({ id }), {
    reply,
    headers: natsHeaders({ ...own, ...brief }),
  });
  await until('the end', () => received.length === 2);
  expect(received.map((message) => message.json())).toEqual([
    { name: 'stream.opened', data: {} },
    { name: 'stream.ended', data: { reason: 'timeout' } },
  ]);
});

test('a turn whose wait times out is shown as far as it has come', async () => {
  const { ask, tool, agent } = await connectClient();
  const held = gate();
  await tool('slow', {}, () => held.wait().then(() => ({ body: 1 })));
  await agent({ tools: ['slow'] }, ({ messages }) =>
    messages.at(-1).role === 'tool' ? 'Done' : calling('slow'),
  );
  // On a busy machine, the time can be up before the call has started.
  const reply = await until('a reply that shows the call', async () => {
    const brief = { 'Toolbus-Timeout-Ms': '300' };
    const reply = replyOf(await ask('turns.create', '{"agent":"agent","input":"Go"}', brief));
    return reply.body.calls.length > 0 && reply;
  }).finally(() => held.open());
  expect(reply).toMatchObject({ status: 202, body: { status: 'running', calls: [{ tool: 'slow' }] } });
});

test('a request whose reply would not go to an inbox is dropped', async () => {
  const { toolbus, api, own } = await connectClient();
  const inside = await connected(toolbus.nats.connectionOptions);
  const received = await record(inside, 'orders.>');
  const save = (name: string) => JSON.stringify({ name, value: 'long-enough' });
  const options = { headers: natsHeaders(own), timeout };
  inside.publish('toolbus.api.v1.secrets.save', save('ELSEWHERE'), { ...options, reply: 'orders.new' });
  inside.publish('toolbus.api.v1.secrets.save', save('NOWHERE'), options);
  await inside.request('toolbus.api.v1.secrets.save', save('INBOX'), options);
  expect([(await api.get('/v1/secrets')).data.map(({ name }: any) => name), received]).toEqual([
    ['INBOX'],
    [],
  ]);
});

test("an outside client reaches neither internal subjects, nor JetStream, nor another's replies", async () => {
  const { toolbus, tool, agent, apiClient, own } = await connectClient();
  const outsider = await connected(toolbus.nats.clientOptions('other'));
  const inside = await connected(toolbus.nats.connectionOptions);
  const [receivedOutside, receivedInside] = await Promise.all([record(outsider, '>'), record(inside, '>')]);
  await tool('balance', {}, { body: 'private-balance' });
  await agent({ tools: ['balance'] }, [calling('balance'), 'Done']);
  await apiClient.send('calls.create', { tool: 'balance' }, own);
  await (await apiClient.stream('turns.create', { agent: 'agent', input: 'Go' }, own)).all();
  await Promise.all([inside.flush(), outsider.flush()]);
  expect(receivedInside.some((message) => message.string().includes('private-balance'))).toBe(true);
  expect(receivedOutside).toEqual([]);

  const caller = await connected(toolbus.nats.clientOptions());
  await expect(caller.request(AdmitRequest.subject, '{}', { timeout })).rejects.toMatchObject({
    code: '503',
  });
  await expect(caller.jetstreamManager()).rejects.toThrow();
  expect((await (await inside.jetstreamManager()).streams.names().next()).length).toBeGreaterThan(0);

  // Across accounts the broker delivers a reply in the asker's own account, whatever its subject.
  const internal = `${INTERNAL_PREFIX}.live.probe`;
  outsider.publish(internal, 'direct');
  outsider.publish('toolbus.api.v1.calls.list', '', { reply: internal });
  await until('the reply', () =>
    receivedOutside.some((message) => message.string().includes('unauthenticated')),
  );
  await inside.flush();
  expect(receivedInside.filter(({ subject }) => subject === internal)).toEqual([]);
});

test('the shipped configuration starts a broker with those accounts', async () => {
  const home = temporaryDirectory();
  const port = await freePort();
  const place = ['--addr', '127.0.0.1', '--port', `${port}`, '--store_dir', home.path];
  const broker = new ServerProcess({
    name: 'nats-server',
    program: findNats()!,
    args: ['--config', join(PROJECT_ROOT, 'deploy/nats/nats.conf'), ...place],
    prepare: () => ({ env: { TOOLBUS_NATS_PASSWORD: 'inside1', TOOLBUS_NATS_CLIENT_PASSWORD: 'outside1' } }),
    readyText: 'Listening for client connections',
    stopSignal: 'SIGINT',
    abortSignal: 'SIGKILL',
  });
  await broker.start();
  try {
    const servers = `127.0.0.1:${port}`;
    const inside = await connected({ servers, user: 'toolbus', pass: 'inside1', reconnect: false });
    const outside = await connected({ servers, user: 'client', pass: 'outside1', reconnect: false });
    inside.subscribe('toolbus.>', { callback: (_error, message) => void message.respond('here') });
    await inside.jetstreamManager();
    expect((await outside.request('toolbus.api.v1.calls.list', '', { timeout })).string()).toBe('here');
    await expect(outside.request(AdmitRequest.subject, '', { timeout })).rejects.toMatchObject({
      code: '503',
    });
    await expect(connect({ servers })).rejects.toThrow('Authorization');
  } finally {
    await broker.kill();
    await home.remove();
  }
});
