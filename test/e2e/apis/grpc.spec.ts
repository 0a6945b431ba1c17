import { join } from 'node:path';
import { credentials, loadPackageDefinition, type ServiceError, status } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { protoPath as HEALTH_PROTO } from 'grpc-health-check';
import { LIMITS } from '#contracts';
import { gate, PROJECT_ROOT, startToolbus, type TestToolbus, until } from '#testing';
import { calling, useToolbus } from '../agents/stage';
import { bearer, type Headers } from './api-client';
import { connectGrpc, metadataOf, methodOf, openGrpc, problemOf } from './grpc-client';

const SHIPPED_PROTO = join(PROJECT_ROOT, 'proto/toolbus/v1/toolbus.proto');

const stage = useToolbus();
const clients: { close(): unknown }[] = [];
afterEach(() => clients.splice(0).forEach((client) => client.close()));

function kept<Client extends { close(): unknown }>(client: Client): Client {
  clients.push(client);
  return client;
}

function generatedClient(path: string, name: string, { grpcAddresses }: TestToolbus) {
  const loaded = loadPackageDefinition(loadSync(path, { keepCase: true, enums: String }));
  const Client = name.split('.').reduce((scope: any, part) => scope[part], loaded);
  return kept(new Client(grpcAddresses[0], credentials.createInsecure()));
}

async function connectClient() {
  const staged = await stage();
  const client = generatedClient(SHIPPED_PROTO, 'toolbus.v1.ToolbusService', staged.toolbus);
  const own = bearer(staged.api.apiKey);
  const invoke = (method: string, request: object, headers?: Headers, options = {}) =>
    new Promise<any>((resolve) =>
      client[method](request, metadataOf({ ...own, ...headers }), options, (error: any, response: any) =>
        resolve(error ?? response),
      ),
    );
  return { ...staged, own, invoke };
}

test('a deadline ends the wait and not the work, and a repeat finds that work', async () => {
  const { tool, invoke } = await connectClient();
  const held = gate();
  const endpoint = await tool('slow', {}, () => held.wait().then(() => ({ body: { paid: true } })));
  const key = { 'idempotency-key': 'once' };
  await until('the call to outlast its deadline', async () => {
    const late = await invoke('CreateCall', { tool: 'slow' }, key, { deadline: Date.now() + 300 });
    expect(late.code).toBe(status.DEADLINE_EXCEEDED);
    return held.arrivals > 0;
  });
  held.open();
  const { call } = await invoke('CreateCall', { tool: 'slow' }, key);
  expect([call.status, call.output_json, endpoint.requests.length]).toEqual([
    'succeeded',
    '{"paid":true}',
    1,
  ]);
});

test('a request that cannot be read is refused by its field, once its key is accepted', async () => {
  const { toolbus, own, invoke } = await connectClient();
  expect(problemOf(await invoke('CreateCall', { tool: 'a', arguments_json: '{"a":' }))).toMatchObject({
    code: 'invalid_request',
    errors: [{ field: 'arguments_json' }],
  });
  const unset = await invoke('SaveAgent', { name: 'a', model: 'm', tools: [{ text: 'end_call' }, {}] });
  expect([unset.code, unset.details]).toEqual([
    status.INVALID_ARGUMENT,
    'tools[1] must set one of text, object',
  ]);

  const bare = kept(connectGrpc(toolbus.grpcAddresses[0]!));
  const codeOfGarbage = (headers: Headers) =>
    new Promise((resolve) =>
      bare.makeUnaryRequest(
        ...methodOf('CreateCall'),
        Buffer.from([0x0f, 0xff]),
        metadataOf(headers),
        (error) => resolve(error?.code),
      ),
    );
  expect([await codeOfGarbage({}), await codeOfGarbage(own)]).toEqual([
    status.UNAUTHENTICATED,
    status.INVALID_ARGUMENT,
  ]);
  const huge = await invoke('CreateCall', { tool: 'a', arguments_json: ' '.repeat(LIMITS.requestBytes) });
  expect(huge.code).toBe(status.RESOURCE_EXHAUSTED);
});

test("a long error fits a client's trailers", async () => {
  const { invoke } = await connectClient();
  const inputs = Array.from({ length: 40 }, (_, index) => [`${'😀'.repeat(200)}${index}`, { visible: 1 }]);
  const error: ServiceError = await invoke('SaveTool', {
    name: 'a',
    inputs_json: JSON.stringify(Object.fromEntries(inputs)),
  });
  expect(problemOf(error).code).toBe('invalid_request');
  const details = error.metadata.get('grpc-status-details-bin')[0]!.toString('base64');
  expect(details.length + encodeURI(error.details).length).toBeLessThan(8000);
});

test('text that is not Unicode is repaired in a string field and kept in a JSON one', async () => {
  const { api, invoke } = await connectClient();
  await api.put('/v1/tools/odd', { mode: 'mock', mock: { output: 'a\ud800' }, result: { type: 'direct' } });
  const { call } = await invoke('CreateCall', { tool: 'odd' });
  expect([call.text, call.output_json]).toEqual(['a\ufffd', '"a\\ud800"']);
});

test('a client that reads late gets every event', async () => {
  const { toolbus, own, tool, agent, turn, next } = await connectClient();
  await tool('big', { outputs: { max_chars: 10 } }, { body: 'x'.repeat(200_000) });
  await agent({ tools: ['big'] }, (request) =>
    request.messages.at(-1).role === 'tool' ? 'Done' : calling('big'),
  );
  const first = await turn();
  const client = kept(connectGrpc(toolbus.grpcAddresses[0]!));
  const stream = client.makeServerStreamRequest(
    ...methodOf('FollowConversation'),
    { id: first.conversation_id },
    metadataOf(own),
  );
  stream.on('error', () => undefined);
  for (let more = 0; more < 11; more++) await next(first);
  const ids: number[] = [];
  stream.on('data', ({ event }) => event.id && ids.push(event.id));
  await until('every event', () => ids.length === 48);
  stream.cancel();
  expect(ids).toEqual(Array.from({ length: 48 }, (_, index) => index + 1));
});

test('a worker takes a call and answers it', async () => {
  const { toolbus, api, own } = await connectClient();
  await api.put('/v1/tools/add', { target: { type: 'worker' } });
  const apiClient = kept(await openGrpc(toolbus));
  const stream = await apiClient.stream('worker.calls', { tools: 'add' }, own);
  await stream.through('ready');
  const call = api.post('/v1/calls', { tool: 'add', arguments: { a: 1 } });
  const { id, token, arguments: given } = (await stream.through('call')).at(-1)!.data;
  await apiClient.send('calls.result', { id, token, output: given.a + 1 }, own);
  expect(await call).toMatchObject({ status: 'succeeded', output: 2 });
});

test('health follows readiness, and a drain ends health watches and event streams', async () => {
  const toolbus = await startToolbus();
  try {
    const health = generatedClient(HEALTH_PROTO, 'grpc.health.v1.Health', toolbus);
    const check = (service: string) =>
      new Promise((resolve) =>
        health.Check({ service }, (error: any, reply: any) => resolve(error?.code ?? reply.status)),
      );
    await until('health', async () => (await check('')) === 'SERVING');
    expect(await check('nothing')).toBe(status.NOT_FOUND);
    const watched: string[] = [];
    health
      .Watch({ service: 'toolbus.v1.ToolbusService' })
      .on('data', (reply: any) => watched.push(reply.status));
    await until('the first report', () => watched.at(-1) === 'SERVING');
    await toolbus.nats.kill();
    await until('the outage', () => watched.at(-1) === 'NOT_SERVING');
    await toolbus.nats.start();
    await until('the recovery', () => watched.at(-1) === 'SERVING');

    const api = await toolbus.tenant();
    await api.put('/v1/models/m', {
      provider: 'scripted',
      model: 'x',
      options: { replies: [{ text: 'Hi' }] },
    });
    const { id } = await api.post('/v1/conversations', { model: 'm' });
    const stream = await kept(await openGrpc(toolbus)).stream(
      'conversations.follow',
      { id },
      bearer(api.apiKey),
    );
    await toolbus.stop();
    await stream.all();
    expect([stream.problem.code, watched.at(-1)]).toEqual(['unavailable', 'NOT_SERVING']);
    expect(toolbus.logs()).not.toContain('did not end in time');
  } finally {
    await toolbus.stop();
  }
});

test('a gateway whose port is taken names the setting', async () => {
  const { toolbus } = await stage();
  const env = { TOOLBUS_GRPC_PORT: toolbus.grpcAddresses[0]!.split(':')[1]! };
  await expect(startToolbus({ services: ['gateway'], env })).rejects.toThrow(
    'TOOLBUS_GRPC_PORT must be a free port',
  );
});
