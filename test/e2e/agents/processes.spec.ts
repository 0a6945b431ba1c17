import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SERVICES } from '#contracts';
import { type FakeCollector, fakeCollector, fakeModel, gate, temporaryDirectory, until } from '#testing';
import { calling, contents, object, string, useToolbus } from './stage';

let collector: FakeCollector;
const stage = useToolbus(async () => {
  collector = await fakeCollector();
  return { processes: true, env: collector.env };
});
afterAll(() => collector.stop());

test('six processes run a tool turn, in one connected trace that holds no content', async () => {
  const t = await stage();
  const endpoint = await t.tool('weather', { parameters: object({ city: string }) }, { body: 'Drizzle' });
  await t.agent({ tools: ['weather'] }, [calling('weather', { city: 'Tromsø' }), 'Take a coat.']);

  const turn = await t.turn({ input: 'What is it like outside?' });

  expect(new Set(SERVICES.map((service) => t.toolbus.pid(service))).size).toBe(6);
  expect([turn.output, turn.calls[0].output]).toEqual(['Take a coat.', 'Drizzle']);
  await t.usage((usage) => usage.tool_calls === 1 && usage.model_calls === 2);

  const wanted = [
    'toolbus-gateway POST /v1/turns',
    'toolbus-orchestrator invoke_agent agent',
    'toolbus-orchestrator chat fake',
    'toolbus-executor execute_tool weather',
    'toolbus-synthesizer synthesize weather',
  ];
  const spans = await until('a connected trace', () => {
    const found = collector.trace(turn.trace_id);
    const orphans = found.filter(
      (span) => span.parentSpanId && !found.some(({ spanId }) => spanId === span.parentSpanId),
    );
    const names = found.map(({ service, name }) => `${service} ${name}`);
    return orphans.length === 0 && wanted.every((name) => names.includes(name)) && found;
  });
  const ancestorsOf = (id?: string): string[] => {
    const span = spans.find(({ spanId }) => spanId === id);
    return span ? [span.name, ...ancestorsOf(span.parentSpanId)] : [];
  };
  const [, traceId, spanId] = endpoint.requests[0]!.headers.traceparent!.split('-');
  expect(traceId).toBe(turn.trace_id);
  expect(ancestorsOf(spanId)).toEqual(
    expect.arrayContaining(['execute_tool weather', 'invoke_agent agent', 'POST /v1/turns']),
  );
  expect(spans.filter((span) => !span.parentSpanId)).toHaveLength(1);
  const chats = spans.filter(({ name }) => name === 'chat fake');
  expect(chats.map(({ attributes }) => attributes['gen_ai.usage.input_tokens'])).toEqual([10, 10]);
  expect(collector.text()).not.toMatch(/Troms|Drizzle|coat|outside/);
});

test('a turn that dies on its fallback goes on there, and repeats no call', async () => {
  const t = await stage();
  const refund = await t.tool('refund');
  const dying = gate();
  const spare = await t.using(fakeModel([{ text: '{"ok"', hold: dying }, '{"ok":true}']));
  await t.api.put('/v1/models/spare', spare.definition);
  const script = [calling('refund'), { error: { status: 503 } }];
  await t.agent({ tools: ['refund'] }, script, { fallbacks: ['spare'] });
  const turn = await t.turn({ output_schema: object({ ok: { type: 'boolean' } }), wait: false });
  await dying.reached;

  await t.toolbus.kill('orchestrator');
  await t.toolbus.start('orchestrator');

  expect(await t.finished(turn)).toMatchObject({ data: { ok: true }, model: 'spare' });
  expect(refund.requests).toHaveLength(1);
  await t.usage(({ model_calls }) => model_calls === 3);
  const { data } = await t.api.get('/v1/usage/breakdown?group_by=model');
  expect(data.find(({ model }) => model === 'spare').model_calls).toBe(2);
});

test('a generation that dies with its process starts again, and a queued turn and a background call go on', async () => {
  const t = await stage();
  const slow = gate();
  const endpoint = await t.tool('report', { background: true }, () =>
    slow.wait().then(() => ({ body: 'R-4471' })),
  );
  const model = await t.agent({ tools: ['report'] }, [
    calling('report'),
    { text: 'I have', hold: gate() },
    'Started.',
    'Second.',
  ]);
  const stream = await t.stream();
  const turn = (await stream.next('turn.started')).data;
  await Promise.all([stream.next('text.delta'), slow.reached]);
  const queued = await t.next(turn, { wait: false });

  await t.toolbus.kill('orchestrator');
  slow.open();
  await t.toolbus.start('orchestrator');

  expect((await stream.next('text.reset')).data).toEqual({ output: '' });
  expect((await stream.next('turn.finished')).data).toMatchObject({
    output: 'Started.',
    usage: { model_calls: 3 },
  });
  expect((await t.finished(queued)).output).toBe('Second.');
  expect(contents(model.requests[3].messages).join()).toContain('R-4471');
  expect(endpoint.requests).toHaveLength(1);
});

test('a turn that follows an approval waits for the approved call, however late its update is', async () => {
  const t = await stage();
  await t.tool('pay', { approval: true });
  await t.agent({ tools: ['pay'] }, [calling('pay'), 'Paid.', 'Second.']);
  const turn = await t.turn();

  await t.toolbus.freeze('synthesizer');
  await t.api.post(`/v1/calls/${turn.calls[0].id}/approve`);
  const next = await t.next(turn, { wait: false });
  await t.toolbus.resume('synthesizer');

  expect(next.status).toBe('queued');
  expect(await t.finished(turn)).toMatchObject({ stop_reason: 'answer', output: 'Paid.' });
  expect((await t.finished(next)).output).toBe('Second.');
});

test('a workflow inside a call goes on after both of its services die, and repeats no finished node', async () => {
  const t = await stage();
  const first = await t.tool('first', {}, { body: 'A' });
  const last = await t.tool('last', {}, { body: 'Z' });
  const model = await t.agent({}, [{ text: 'Lost', hold: gate() }, 'B']);
  const nodes = [
    { id: 'a', tool: 'first' },
    { id: 'b', model: 'fake', prompt: '{nodes.a}' },
    { id: 'c', tool: 'last', arguments: { b: '{nodes.b}' } },
  ];
  await t.api.put('/v1/workflows/flow', { nodes });
  await t.api.put('/v1/tools/run_flow', { target: { type: 'workflow', name: 'flow' } });
  const call = t.api.post('/v1/calls', { tool: 'run_flow' });
  await model.received(1);

  await Promise.all([t.toolbus.restart('orchestrator'), t.toolbus.restart('executor')]);

  expect(await call).toMatchObject({ status: 'succeeded', output: 'Z' });
  expect([first.requests.length, last.requests.map(({ body }) => body)]).toEqual([1, [{ b: 'B' }]]);
});

test('1,000 conversations that await approval hold nothing in the orchestrator, and finish after its restart', async () => {
  const t = await stage();
  const endpoint = await t.tool('refund', { approval: true });
  await t.agent({ tools: ['refund'] }, ({ messages }) =>
    messages.at(-1).content.startsWith('held') ? calling('refund') : 'Refunded.',
  );
  const directory = temporaryDirectory();
  const NODE_OPTIONS = `--heapsnapshot-signal=SIGUSR2 --diagnostic-dir=${directory.path}`;
  await t.toolbus.restart('orchestrator', 0, { NODE_OPTIONS });
  const inGroups = async <T>(work: (index: number) => Promise<T>) => {
    const results: T[] = [];
    while (results.length < 1000) {
      results.push(...(await Promise.all(Array.from({ length: 50 }, (_, at) => work(results.length + at)))));
    }
    return results;
  };
  const count = async (sql: string) => (await t.toolbus.sql(sql, [t.api.id])).length;

  const turns = await inGroups((index) =>
    t.turn({ input: `held-${index}-marker`, variables: { note: `held-${index}-marker` } }),
  );
  await t.turn({ input: 'cached-marker' });

  expect(new Set(turns.map(({ status }) => status))).toEqual(new Set(['waiting']));
  expect(await count('SELECT FROM orchestrator.generations WHERE tenant_id = $1')).toBe(0);
  const connections = await t.toolbus.sql(
    `SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'toolbus-orchestrator'`,
  );
  expect(connections.length).toBeLessThanOrEqual(10);
  process.kill(t.toolbus.pid('orchestrator')!, 'SIGUSR2');
  const heap = await until('the heap snapshot', () => {
    const [file] = readdirSync(directory.path);
    const text = file && readFileSync(join(directory.path, file), 'utf8');
    return text?.trimEnd().endsWith(']}') && text;
  });
  await directory.remove();
  // The finished conversation shows that the search can find one. A sweep may hold one batch of 100 just then.
  expect(heap.includes('cached-marker')).toBe(true);
  expect(new Set(heap.match(/held-\d+-marker/g)).size).toBeLessThan(150);

  await t.toolbus.restart('orchestrator');
  await inGroups((index) => t.api.post(`/v1/calls/${turns[index].calls[0].id}/approve`));
  const open = 'SELECT FROM orchestrator.turns WHERE tenant_id = $1 AND checkpoint IS NULL';
  await until('every turn to end', async () => (await count(open)) === 0, 240_000);

  const outputs = await inGroups(async (index) => (await t.api.get(`/v1/turns/${turns[index].id}`)).output);
  expect(new Set(outputs)).toEqual(new Set(['Refunded.']));
  expect(new Set(endpoint.requests.map(({ headers }) => headers['idempotency-key'])).size).toBe(1000);
  expect(endpoint.requests).toHaveLength(1000);
}, 600_000);

test.each([
  ["an agent's tools", {}],
  ["a conversation's own tools too", { tools: ['extra'] }],
])('a turn that moves to another process keeps its definitions: %s', async (_, own) => {
  const t = await stage();
  await t.tool('extra');
  await t.tool('refund', { approval: true });
  const model = await t.agent({ prompt: 'Old', tools: ['refund'] }, [calling('refund'), 'Done.', 'Later.']);
  const conversation = await t.api.post('/v1/conversations', { agent: 'agent', ...own });
  const turn = await t.next({ conversation_id: conversation.id });
  await t.api.put('/v1/agents/agent', { model: 'fake', prompt: 'New', tools: ['refund'] });

  await t.toolbus.kill('orchestrator');
  await t.toolbus.restart('orchestrator');
  await t.api.post(`/v1/calls/${turn.calls[0].id}/approve`, {});
  await t.finished(turn);
  await t.next(turn);

  expect(model.requests.map(({ messages }) => messages[0].content)).toEqual(['Old', 'Old', 'New']);
});
