import { LIMITS } from '#contracts';
import { gate, until } from '#testing';
import { calling, object, string, useToolbus } from './stage';

const stage = useToolbus();

const MB = 1_000_000;
const REPEATED = '{vars.v}'.repeat(1000);
const variables = { v: 'x'.repeat(250_000) };
const many = (count: number, name: string) => ({ calls: Array(count).fill({ name, arguments: {} }) });

describe('placeholders that insert too much', () => {
  test('in a greeting are refused before on_start runs', async () => {
    const t = await stage();
    const endpoint = await t.tool('load');
    await t.agent({ greeting: REPEATED, on_start: ['load'] }, []);
    for (const path of ['/v1/turns', '/v1/conversations']) {
      const reply = await t.api.send('POST', path, { agent: 'agent', variables, wait: false });
      expect([reply.status, reply.body.code]).toEqual([413, 'too_large']);
    }
    expect([endpoint.requests, (await t.api.get('/v1/conversations')).data]).toEqual([[], []]);
  });

  test('in a greeting, from a variable that on_start has set, fail the opening and no later turn', async () => {
    const t = await stage();
    await t.tool('load', { outputs: { variables: { v: 'v' }, max_chars: 10 } }, { body: variables });
    await t.agent({ greeting: REPEATED, on_start: ['load'] }, ['Here.']);
    const opening = await t.turn({ input: undefined });
    expect([opening.status, opening.error.code, opening.calls[0].status]).toEqual([
      'failed',
      'too_large',
      'succeeded',
    ]);
    expect((await t.next(opening)).output).toBe('Here.');
  });

  test.each([
    ['a prompt', { prompt: REPEATED }, {}],
    ["a tool's description", {}, { description: REPEATED }],
    ["a parameter's description", {}, { parameters: object({ a: { ...string, description: REPEATED } }) }],
    [
      'a prompt and a description together',
      { prompt: '{vars.v}'.repeat(20) },
      { description: '{vars.v}'.repeat(20) },
    ],
  ])('in %s fail the turn, and the model is not asked', async (_, agent, tool) => {
    const t = await stage();
    await t.tool('look', tool);
    const model = await t.agent({ tools: ['look'], ...agent }, []);
    expect([(await t.turn({ variables })).error.code, model.requests]).toEqual(['too_large', []]);
  });

  test('in speech leave the call unannounced, and it runs', async () => {
    const t = await stage();
    await t.tool('look', { speech: { during: { text: '{vars.v}'.repeat(100) } } });
    await t.agent({ tools: ['look'] }, [calling('look'), 'Done.']);
    const turn = await t.turn({ variables });
    const events = await t.toolbus.sql('SELECT event FROM orchestrator.events WHERE conversation_id = $1', [
      turn.conversation_id,
    ]);
    expect([turn.output, turn.calls[0].status]).toEqual(['Done.', 'succeeded']);
    expect(events.map(({ event }) => JSON.parse(event).name)).toEqual([
      'turn.started',
      'call.started',
      'call.finished',
      'turn.finished',
    ]);
  });
});

test('waiting input is bounded in bytes, stays out of the state, and is all answered', async () => {
  const t = await stage();
  const slow = gate();
  const model = await t.agent({}, (_, index) => (index === 0 ? slow.wait().then(() => 'First.') : 'Next.'), {
    context_tokens: 3_000_000,
  });
  const { conversation_id } = await t.turn({ wait: false });
  await slow.reached;
  const inputs = Array.from({ length: 8 }, (_, index) => String(index).repeat(4 * MB));
  const queued: any[] = [];
  for (const input of inputs) queued.push(await t.next({ conversation_id }, { input, wait: false }));

  const refused = [
    await t.api.send('POST', '/v1/turns', { conversation_id, input: inputs[0], wait: false }),
    await t.api.send('POST', `/v1/conversations/${conversation_id}/messages`, {
      role: 'user',
      content: inputs[0],
    }),
  ];
  expect(refused.map(({ status, body }) => `${status} ${body.code}`)).toEqual([
    '413 too_large',
    '413 too_large',
  ]);
  const [{ state }] = await t.toolbus.sql('SELECT state FROM orchestrator.conversations WHERE id = $1', [
    conversation_id,
  ]);
  expect(state.length).toBeLessThan(5000);

  slow.open();
  expect((await t.finished(queued.at(-1))).output).toBe('Next.');
  expect(
    model.requests.slice(1).map(({ messages }, index) => messages.at(-1).content === inputs[index]),
  ).toEqual(Array(8).fill(true));

  // One more takes the history past its limit, which costs the model only the oldest exchanges.
  await t.api.put('/v1/models/fake', model.definition);
  expect((await t.next({ conversation_id }, { input: inputs[0] })).status).toBe('completed');
  const sent = model.requests.at(-1).messages;
  expect(
    sent
      .filter(({ role }) => role === 'user')
      .map(({ content }) => content[0])
      .join(''),
  ).toBe('12345670');
  expect(sent[0].role).toBe('user');

  const fork = await t.api.post(`/v1/conversations/${conversation_id}/fork`, {});
  const copied = await t.toolbus.sql('SELECT FROM orchestrator.messages WHERE conversation_id = $1', [
    fork.id,
  ]);
  expect(copied).toHaveLength(20);
});

test('of a history past its limit, the model gets the instructions and the newest exchanges', async () => {
  const t = await stage();
  const model = await t.agent({}, ['Read.']);
  const { id } = await t.api.post('/v1/conversations', { agent: 'agent' });
  const append = (role: string, content: string) =>
    t.api.post(`/v1/conversations/${id}/messages`, { role, content });
  await append('system', 'Be brief.');
  for (const digit of '0123456789') {
    await append('user', digit.repeat(4 * MB));
    await append('assistant', 'Noted.');
  }
  // No replica has a fork's history in its cache.
  const fork = await t.api.post(`/v1/conversations/${id}/fork`, {});
  expect((await t.next({ conversation_id: fork.id })).output).toBe('Read.');

  const sent = model.requests[0].messages.filter(({ role }) => role !== 'assistant');
  expect(sent.map(({ content }) => content.slice(0, 2)).join(' ')).toBe('Be 22 33 44 55 66 77 88 99 Go');
});

test('a turn of 14 direct results of 4 MB can be read, listed and followed, and so can each call', async () => {
  const t = await stage();
  await t.tool('dump', { result: { type: 'direct' } }, { body: 'x'.repeat(4 * MB) });
  await t.agent({ tools: ['dump'], max_repeats: 20 }, [many(14, 'dump')]);
  const turn = await t.turn();

  expect([turn.status, turn.stop_reason, turn.calls.length]).toEqual(['completed', 'direct', 14]);
  expect(turn.output.length).toBeLessThan(LIMITS.turnOutputBytes + 100);
  expect(turn.output.slice(-100)).toMatch(/x\n\[truncated: .*]$/);
  expect((await t.api.get(`/v1/turns/${turn.id}`)).output.length).toBe(turn.output.length);
  expect((await t.turnsOf(turn)).map(({ id }) => id)).toEqual([turn.id]);
  const omitted = turn.calls.find((call) => call.output_omitted);
  expect((await t.api.get(`/v1/calls/${omitted.id}`)).text.length).toBe(4 * MB);
  const events = await t.api.events('GET', `/v1/conversations/${turn.conversation_id}/events`);
  expect((await events.next('turn.finished')).data.id).toBe(turn.id);
  events.close();
});

test('results that are too large together reach the model cut, with a note', async () => {
  const t = await stage();
  await t.tool('dump', { outputs: { max_chars: MB } }, { body: 'x'.repeat(MB) });
  const model = await t.agent({ tools: ['dump'], max_repeats: 20 }, [many(20, 'dump'), 'Read.']);
  expect((await t.turn()).output).toBe('Read.');
  const results = model.requests[1].messages
    .filter(({ role }) => role === 'tool')
    .map(({ content }) => content);
  expect(results.filter((text) => text.length === MB)).toHaveLength(16);
  expect(results.filter((text) => text.length < 3000 && text.endsWith('too large.'))).toHaveLength(4);
});

test('a list of large runs ends its pages early, and has each run once', async () => {
  const t = await stage();
  await t.tool('dump', {}, { body: 'x'.repeat(MB) });
  await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'a', tool: 'dump' }] });
  const ids: string[] = [];
  while (ids.length < 5) ids.unshift((await t.api.post('/v1/workflow-runs', { workflow: 'flow' })).id);

  const pages: string[][] = [];
  for (let cursor = ''; cursor !== null;) {
    const page = await t.api.get(`/v1/workflow-runs${cursor && `?cursor=${cursor}`}`);
    pages.push(page.data.map(({ id }) => id));
    cursor = page.next_cursor;
  }
  expect(pages).toEqual([ids.slice(0, 2), ids.slice(2, 4), ids.slice(4)]);
});

test('a result that cannot be committed fails its turn once, and the conversation goes on', async () => {
  const t = await stage();
  const endpoint = await t.tool('look', {}, { body: 'unstorable' });
  await t.agent({ tools: ['look'] }, [calling('look'), 'Again.']);
  const constraint = `CONSTRAINT refuse CHECK (event NOT LIKE '%unstorable%') NOT VALID`;
  await t.toolbus.sql(`ALTER TABLE orchestrator.events ADD ${constraint}`);
  try {
    const turn = await t.turn();
    expect([turn.status, turn.error.code]).toEqual(['failed', 'internal']);
    expect((await t.api.get(`/v1/turns/${turn.id}`)).calls[0].status).toBe('succeeded');
    expect([(await t.next(turn)).output, endpoint.requests.length]).toEqual(['Again.', 1]);
  } finally {
    await t.toolbus.sql('ALTER TABLE orchestrator.events DROP CONSTRAINT refuse');
  }
});

test('a stored setup expires once it is unused, but not while a turn waits on it', async () => {
  const [idle, waiting] = [await stage(), await stage()];
  await idle.agent({}, ['Hi.']);
  await waiting.tool('refund', { approval: true });
  await waiting.agent({ tools: ['refund'] }, [calling('refund')]);
  await Promise.all([idle.turn(), waiting.turn()]);
  const { sql } = idle.toolbus;
  const tenants = [idle.api.id, waiting.api.id];
  await sql(
    `UPDATE orchestrator.conversations SET created_at = now() - interval '9 days' WHERE tenant_id = ANY ($1)`,
    [tenants],
  );
  await sql(`UPDATE orchestrator.setups SET used_at = now() - interval '9 days' WHERE tenant_id = ANY ($1)`, [
    tenants,
  ]);

  const owners = () => sql('SELECT tenant_id FROM orchestrator.setups WHERE tenant_id = ANY ($1)', [tenants]);
  await until('the expiry', async () => (await owners()).length < 2);
  expect(await owners()).toEqual([{ tenant_id: waiting.api.id }]);
});

describe('counts that would stall a process', () => {
  const named = (count: number) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`k${n}`, n]));
  const open = { parameters: { type: 'object' } };

  test('too many arguments are refused from a model, a client and a run, and the most allowed are sent', async () => {
    const t = await stage();
    const [allowed, tooMany] = [named(LIMITS.argumentsPerCall), named(LIMITS.argumentsPerCall + 1)];
    const endpoint = await t.tool('wide', open);
    await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'node', tool: 'wide' }] });
    const refusals = [
      await t.api.send('POST', '/v1/calls', { tool: 'wide', arguments: tooMany }),
      await t.api.send('POST', '/v1/workflow-runs', { workflow: 'flow', input: tooMany }),
    ];
    expect(refusals.map(({ status }) => status)).toEqual([413, 413]);

    await t.agent({ tools: ['wide'] }, [calling('wide', tooMany), calling('wide', allowed), 'Done.']);
    const { calls } = await t.turn();
    expect(calls.map(({ status, error }) => error?.code ?? status)).toEqual(['too_large', 'succeeded']);
    expect(endpoint.requests).toHaveLength(1);
  });

  test('a form with too many fields is not sent, although the same value is as JSON', async () => {
    const t = await stage();
    const list = Array(LIMITS.fieldsPerRequest).fill(1);
    const outcomes = [];
    for (const body_format of ['form', 'json']) {
      const endpoint = await t.tool('send', open);
      const tool = await t.api.get('/v1/tools/send');
      await t.api.put('/v1/tools/send', { ...tool, target: { ...tool.target, body_format } });
      const { body } = await t.api.send('POST', '/v1/calls', { tool: 'send', arguments: { list } });
      outcomes.push([body.code ?? body.status, endpoint.requests.length]);
    }
    expect(outcomes).toEqual([
      ['too_large', 0],
      ['succeeded', 1],
    ]);
  });

  test('an object with too many fields is refused wherever they would be read', async () => {
    const t = await stage();
    const fields = named(LIMITS.fieldsPerObject + 1);
    const replies = [
      await t.api.send('POST', '/v1/turns', fields),
      await t.api.send('POST', '/openai/v1/chat/completions', fields),
      await t.api.send('PUT', '/v1/tools/wide', { mode: 'dry_run', inputs: fields }),
      await t.api.send('PUT', '/v1/tools/wide', { mode: 'mock', mock: { output: fields } }),
    ];
    expect(replies.map(({ status }) => status)).toEqual([413, 413, 413, 201]);
  });

  test('a definition with too many placeholders is refused', async () => {
    const t = await stage();
    const save = async (count: number) => {
      const result = { type: 'template', template: '{a}'.repeat(count) };
      return (await t.api.send('PUT', '/v1/tools/dense', { mode: 'dry_run', result })).status;
    };
    const most = LIMITS.placeholdersPerDefinition;
    expect([await save(most + 1), await save(most)]).toEqual([413, 201]);
  });

  test('a schema that is compiled in a thread is refused, saved and applied as any other', async () => {
    const t = await stage();
    const properties = Object.fromEntries(Object.keys(named(1000)).map((name) => [name, string]));
    const faulty = { mode: 'dry_run', parameters: { type: 'object', properties, required: 'k1' } };
    const { status, body } = await t.api.send('PUT', '/v1/tools/wide', faulty);
    expect([status, body.errors[0].field]).toEqual([400, 'parameters.required']);

    await t.tool('wide', { parameters: { type: 'object', properties } });
    await t.agent({ tools: ['wide'] }, [calling('wide', { k7: 7 }), calling('wide', { k7: null }), 'Done.']);
    const { calls } = await t.turn();
    expect(calls.map((call) => call.error?.code ?? call.arguments)).toEqual(['invalid_arguments', {}]);

    const override = (value) => ({ tools: [{ name: 'wide', inputs: { k7: { default: value } } }] });
    const agent = await t.api.get('/v1/agents/agent');
    const save = (value) => t.api.send('PUT', '/v1/agents/agent', { ...override(value), model: agent.model });
    expect([(await save(7)).body.errors[0].field, (await save('7')).status]).toEqual([
      'tools[0].inputs.k7.default',
      200,
    ]);
  });
});

test("48 of a model's calls whose defaults grow to 1 MB all end", async () => {
  const t = await stage();
  const inputs = { text: { default: '{vars.v}'.repeat(4) } };
  const endpoint = await t.tool('grows', { parameters: object({ text: string }, []), inputs });
  await t.agent({ tools: ['grows'], max_repeats: 48 }, [many(48, 'grows'), 'Done.']);
  const { id } = await t.turn({ variables, wait: false });
  await until(
    'the turn to end',
    async () => (await t.api.get(`/v1/turns/${id}`)).output === 'Done.',
    100_000,
  );
  expect(endpoint.requests).toHaveLength(48);
});
