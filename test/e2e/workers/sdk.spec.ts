import { once } from 'node:events';
import { Readable } from 'node:stream';
import { z } from 'zod';
import { connect, ConnectionError, tool, ToolError, TurnError, verifyWebhook } from '#sdk';
import { gate, until } from '#testing';
import { calling, object, useToolbus } from '../agents/stage';
import { cableTo } from './cable';

const stage = useToolbus();
const all = (items: AsyncIterable<any>) => Readable.from(items).toArray();
const echoResult = ({ messages }: any) => messages.at(-1).content;
const cleanUps: (() => unknown)[] = [];
afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

async function client() {
  const staged = await stage();
  const cable = await cableTo(staged.api.url);
  cleanUps.push(cable.stop);
  const errors: Error[] = [];
  const another = async (apiKey = staged.api.apiKey) => {
    const bus = await connect({ url: cable.url, apiKey, onError: (error) => errors.push(error) });
    cleanUps.push(() => bus.close());
    return bus;
  };
  return { ...staged, cable, errors, another, bus: await another() };
}

describe('a function', () => {
  test("gets Zod's parsed arguments and the call's id, with a key that can only run", async () => {
    const { api, agent, another } = await client();
    const model = await agent({}, [calling('trip', { town: ' Oslo ' }), echoResult]);
    const bus = await another((await api.post('/v1/keys', { scopes: ['run'] })).api_key);
    const parameters = z.object({
      town: z.string().trim().describe('Where to'),
      days: z.number().default(2),
    });
    const trip = tool({ name: 'trip', parameters, fn: (args, { id }) => ({ ...args, id }) });
    const seq = await bus.open({ agent: 'agent' }, { tools: [trip] });
    const { output, calls } = await seq.gen({ input: 'Go' }).turn();
    expect(JSON.parse(output)).toEqual({ town: 'Oslo', days: 2, id: calls[0].id });
    expect(model.requests[0].tools[0].function.parameters).toMatchObject({
      properties: { town: { description: 'Where to' } },
      required: ['town'],
    });
  });

  test('is not run on invalid arguments, and the model sees that, as it does an exception', async () => {
    const { agent, bus } = await client();
    const calls = [{ n: 'one' }, { n: 3 }, { n: 2 }].map((args) => ({ name: 'half', arguments: args }));
    const model = await agent({}, [{ calls }, 'Sorry.']);
    const fn = jest.fn(() => Promise.reject(new Error('The abacus is broken.')));
    const parameters = z.object({ n: z.number().refine((n) => n % 2 === 0, 'must be even') });
    const seq = await bus.open('fake', { tools: [{ name: 'half', parameters, fn }] });
    expect(await seq.gen({ input: 'Go' }).text()).toBe('Sorry.');
    expect(model.requests[1].messages.slice(-3).map(({ content }: any) => content)).toEqual(
      ['number', 'n: must be even', 'The abacus is broken.'].map((text) => expect.stringContaining(text)),
    );
    expect(fn).toHaveBeenCalledTimes(1);
  });

  test('belongs to its conversation and forks, whatever others of its name there are', async () => {
    const { agent, bus, another } = await client();
    await agent({}, () => calling('who'));
    const who = (name: string) => ({
      tools: [tool({ name: 'who', result: { type: 'direct' }, fn: () => name })],
    });
    const first = await bus.open('fake', who('first'));
    const others = [
      await bus.open('fake', who('second')),
      await (await another()).open('fake', who('third')),
    ];
    const fork = await first.fork();
    await first.delete();
    const texts = await Promise.all([fork, ...others].map((seq) => seq.gen({ input: 'Who?' }).text()));
    expect(texts).toEqual(['first', 'second', 'third']);
  });

  test('is aborted when its turn is cancelled', async () => {
    const { agent, bus } = await client();
    await agent({}, [calling('slow')]);
    let given: AbortSignal | undefined;
    const slow = tool({
      name: 'slow',
      fn: (_, { signal }) => once((given = signal), 'abort').then(() => signal.throwIfAborted()),
    });
    const gen = (await bus.open('fake', { tools: [slow] })).gen({ input: 'Go' });
    await until('the function to start', () => given);
    await gen.cancel();
    await expect(gen.text()).rejects.toThrow(TurnError);
    const [call] = await until('the call to end', async () => {
      const calls = await all(bus.calls.list());
      return calls[0].finished_at && calls;
    });
    expect([given?.reason.name, call.status]).toEqual(['AbortError', 'unknown']);
  });

  test('is aborted when it times out', async () => {
    const { bus } = await client();
    let reason: Error | undefined;
    const fn = (_: unknown, { signal }: any) =>
      once(signal, 'abort').then(() => Promise.reject((reason = signal.reason)));
    await bus.serve([{ name: 'slow', timeout_ms: 500, fn }]);
    expect((await bus.calls.create('slow')).status).toBe('unknown');
    expect((await until('the abort', () => reason)).name).toBe('TimeoutError');
  });

  test('takes and gives exact JSON', async () => {
    const { api, bus } = await client();
    await bus.serve([{ name: 'echo', fn: (args) => [args, BigInt(String(args.n)) + 1n] }]);
    const args = '{"n":7300000000000000123,"10":"\\u0000\\ud83d","2":null}';
    const { text } = await api.send('POST', '/v1/calls', `{"tool":"echo","arguments":${args}}`);
    expect(text).toContain(`"output":[${args},7300000000000000124]`);
  });

  test('may return nothing, ask for a retry, or return what cannot be sent', async () => {
    const { bus } = await client();
    const loop: any = {};
    loop.loop = loop;
    const busy = new ToolError('Later.', { kind: 'busy' });
    await bus.serve([
      { name: 'nothing', fn: () => {} },
      { name: 'busy', fn: (_, { attempt }) => (attempt < 2 ? Promise.reject(busy) : attempt) },
      { name: 'loop', fn: () => loop },
      { name: 'huge', fn: () => 'x'.repeat(5_000_000) },
    ]);
    expect(await bus.calls.create('nothing')).toMatchObject({ status: 'succeeded', output: null });
    expect(await bus.calls.create('busy')).toMatchObject({ status: 'succeeded', output: 2 });
    for (const name of ['loop', 'huge']) {
      expect(await bus.calls.create(name)).toMatchObject({
        status: 'unknown',
        error: { message: expect.stringMatching(/^The function ran, but its result cannot/) },
      });
    }
  });
});

describe('a worker', () => {
  test('finishes its running call when it is closed, and takes no other', async () => {
    const { bus, cable, errors } = await client();
    const hold = gate();
    const fn = jest.fn(() => hold.wait().then(() => 'done'));
    const worker = await bus.serve([{ name: 'job', retry: { max_attempts: 4, backoff_ms: 0 }, fn }]);
    const running = bus.calls.create('job');
    await until('the function to start', () => fn.mock.calls.length > 0);
    const closed = worker.close();
    await until('the worker to step back', () =>
      cable.requests.some((line) => line.includes('calls?worker_id')),
    );
    // Four searches for a worker outlast the lease.
    expect((await bus.calls.create('job')).error?.code).toBe('no_connection');
    hold.open();
    await Promise.all([closed, worker.done]);
    expect([(await running).output, fn.mock.calls.length, errors]).toEqual(['done', 1, []]);
  });

  test('ends with an error when its key is revoked, and does not start with a wrong one', async () => {
    const { api, another } = await client();
    const key = await api.post('/v1/keys', {});
    const bus = await another(key.api_key);
    const tools = [{ name: 'job', fn: () => 1 }];
    const ended = expect((await bus.serve(tools)).done).rejects.toMatchObject({ code: 'unauthenticated' });
    await api.delete(`/v1/keys/${key.id}`);
    await ended;
    await expect((await another('wrong')).serve(tools, { save: false })).rejects.toMatchObject({
      status: 401,
    });
  });
});

describe('when connections break', () => {
  test('a turn goes on, each event comes once, and the function runs once', async () => {
    const { agent, bus, cable, errors } = await client();
    const [inFunction, inText] = [gate(), gate()];
    await agent({}, [
      { text: 'Looking.', ...calling('job') },
      { text: 'It is done.', hold: inText },
    ]);
    const fn = jest.fn(() => inFunction.wait());
    const gen = (await bus.open('fake', { tools: [{ name: 'job', fn }] })).gen({ input: 'Go' });
    await until('the function to start', () => fn.mock.calls.length > 0);
    cable.cut();
    cable.loseReplyTo = '/result';
    inFunction.open();
    for await (const { name } of gen.events()) if (name === 'call.finished') break;
    cable.cut();
    inText.open();

    expect((await all(gen.stream())).join('')).toBe(await gen.text());
    expect(await gen.text()).toMatch(/^Looking\.\s+It is done\.$/);
    const stored = (await all(gen.events())).filter(({ id }) => id).map(({ name }) => name);
    expect(stored).toEqual(['turn.started', 'call.started', 'call.finished', 'turn.finished']);
    await bus.close();
    expect([fn.mock.calls.length, errors]).toEqual([1, []]);
  });

  test('a request whose reply is lost takes effect once', async () => {
    const { agent, bus, cable } = await client();
    await agent({}, []);
    const seq = await bus.open('fake');
    cable.loseReplyTo = '/messages';
    await seq.append('Once');
    expect(cable.loseReplyTo).toBe('');
    expect(await seq.messages()).toMatchObject([{ role: 'user', content: 'Once' }]);
  });

  test("a conversation's events resume where they were", async () => {
    const { agent, bus, cable, next } = await client();
    await agent({}, () => 'Hi');
    const seq = await bus.resume((await bus.open('fake')).id);
    await next({ conversation_id: seq.id });
    const ids: number[] = [];
    for await (const { id } of seq.events({ after: 1 })) {
      if (id) ids.push(id);
      if (id === 4) break;
      if (id !== 2) continue;
      cable.cut();
      await next({ conversation_id: seq.id });
    }
    expect(ids).toEqual([2, 3, 4]);
  });
});

test('text streams as it is generated', async () => {
  const { agent, bus } = await client();
  const hold = gate();
  await agent({}, [{ text: 'Wear a coat.', hold }]);
  let text = '';
  for await (const piece of (await bus.open('fake')).gen({ input: 'Go' }).stream()) {
    text += piece;
    hold.open();
  }
  expect(text).toBe('Wear a coat.');
});

test('definitions are saved, read, listed over pages and deleted', async () => {
  const { bus } = await client();
  await bus.models.save('org/model', {
    provider: 'scripted',
    model: 'm',
    options: { replies: [{ text: 'Hi' }] },
  });
  await bus.agents.save('desk', { model: 'org/model', greeting: 'Hello' });
  await bus.agents.save('desk', { ...(await bus.agents.get('desk')), greeting: 'Good day' });
  expect((await bus.agents.get('desk', 1)).greeting).toBe('Hello');
  expect(await all(bus.agents.versions('desk'))).toHaveLength(2);
  expect((await bus.open({ agent: 'desk' })).greeting).toBe('Good day');
  await Promise.all(Array.from({ length: 52 }, (_, n) => bus.secrets.save(`S${n}`, { value: 'hush-hush' })));
  await bus.secrets.delete('S0');
  expect(await all(bus.secrets.list())).toHaveLength(51);
  await expect(bus.models.delete('org/model')).rejects.toMatchObject({ code: 'conflict', status: 409 });
  expect(await bus.request('GET', '/v1/usage')).toMatchObject({ tool_calls: 0 });
});

test('a webhook that waited for approval carries a signature that verifies', async () => {
  const { api, bus, tool: webhook } = await client();
  const endpoint = await webhook('pay', { approval: true });
  await bus.calls.approve((await bus.calls.create('pay', { sum: 5 })).id);
  const { headers, text } = await until('the request', () => endpoint.requests[0]);
  expect(verifyWebhook({ secret: api.webhookSecret, headers, body: text })).toEqual({ sum: 5 });
});

test('errors are typed and name what to change', async () => {
  const { agent, api, bus, cable } = await client();
  await agent({}, [{ error: { status: 400, message: 'No such model.' } }]);
  const faulty = { name: 'a', parameters: object({ n: { type: 'text' } }), fn: () => 1 };
  await expect(bus.open('fake', { tools: [faulty] })).rejects.toMatchObject({
    name: 'ToolbusError',
    code: 'invalid_request',
    errors: [{ field: expect.stringContaining('tools[0].parameters') }],
  });
  await expect((await bus.open('fake')).gen({ input: 'Go' }).text()).rejects.toMatchObject({
    name: 'TurnError',
    message: expect.stringContaining('No such model.'),
  });
  await expect(connect({ url: 'localhost:8080', apiKey: 'key' })).rejects.toThrow(/^url must be/);
  cable.loseReplyTo = '/healthz';
  await expect(connect({ url: cable.url, apiKey: api.apiKey, patienceMs: 0 })).rejects.toThrow(
    ConnectionError,
  );
});

test('a turn gives its data, and a served function its examples', async () => {
  const { bus, agent, api } = await client();
  await agent({}, ['{"total":12}', 'Twelve.']);
  const seq = await bus.open({ agent: 'agent' });
  const output_schema = object({ total: { type: 'integer' } }, ['total']);
  expect(await seq.gen({ input: 'The total?', output_schema }).data()).toEqual({ total: 12 });
  await expect(seq.gen({ input: 'In words?' }).data()).rejects.toMatchObject({ code: 'no_data' });

  const examples = [{ input: 'For two', arguments: { guests: 2 } }];
  await bus.serve([
    tool({ name: 'book', parameters: z.object({ guests: z.int() }), examples, fn: () => null }),
  ]);
  expect((await api.get('/v1/tools/book')).examples).toEqual(examples);
});
