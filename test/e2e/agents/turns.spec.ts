import { gate, until } from '#testing';
import { calling, contents, object, string, useToolbus } from './stage';

const stage = useToolbus();
const city = object({ city: string }, ['city']);
const textOf = (events: any[]) =>
  events.flatMap(({ event, data }) => (event === 'text.delta' ? [data.text] : [])).join('');

describe('the loop', () => {
  test('runs the calls of a step side by side and answers them in the order of the model', async () => {
    const t = await stage();
    const second = gate();
    await t.tool('weather', { parameters: city }, async ({ body }) => {
      if (body.city === 'Oslo') await second.wait();
      else second.open();
      return { body: `Rain in ${body.city}` };
    });
    const calls = ['Oslo', 'Bergen'].map((name) => ({
      name: 'weather',
      arguments: { city: name },
      id: 'same',
    }));
    const model = await t.agent({ tools: ['weather'] }, [{ text: 'Looking.', calls }, 'Both are wet.']);

    const events = await (await t.stream()).all();

    const turn = events.at(-1)!.data;
    expect(turn).toMatchObject({
      status: 'completed',
      stop_reason: 'answer',
      output: 'Looking.\n\nBoth are wet.',
    });
    expect(textOf(events)).toBe(turn.output);
    expect(turn.calls.map((call: any) => call.output)).toEqual(['Rain in Oslo', 'Rain in Bergen']);
    expect(turn.usage).toEqual({ model_calls: 2, input_tokens: 20, output_tokens: 10, model_cost_micros: 0 });
    expect(contents(model.requests[1].messages.slice(-2))).toEqual([
      'tool: Rain in Oslo',
      'tool: Rain in Bergen',
    ]);
    expect(await t.api.get(`/v1/turns/${turn.id}`)).toEqual(turn);
  });

  test('pairs each result with its own call where the model reuses an id in a later step, or gives none', async () => {
    const t = await stage();
    const endpoint = await t.tool('find', {}, ({ body }) => ({ body: `Found ${body.q}` }));
    const finding = (q: string, id: string) => ({ calls: [{ name: 'find', arguments: { q }, id }] });
    const script = [finding('tea', 'find:0'), finding('rice', 'find:0'), finding('salt', ''), 'Done.'];
    const model = await t.agent({ tools: ['find'] }, script);

    await t.turn();

    const { messages } = model.requests[3];
    const resultOf = ({ id }: any) => messages.find((message: any) => message.tool_call_id === id).content;
    const calls = messages.flatMap((message: any) => message.tool_calls ?? []);
    expect(calls.map(resultOf)).toEqual(['Found tea', 'Found rice', 'Found salt']);
    expect(calls[2].id).toMatch(/\w/);
    expect(new Set(endpoint.requests.map(({ headers }) => headers['idempotency-key'])).size).toBe(3);
  });

  test('cuts a huge result without being asked to, so that later turns fit the model too', async () => {
    const t = await stage();
    await t.tool('dump', {}, { body: 'word '.repeat(140_000) });
    const model = await t.agent({ tools: ['dump'] }, [calling('dump'), 'Read.', 'Again.']);
    expect((await t.next(await t.turn())).output).toBe('Again.');
    expect(model.requests[1].messages.at(-1).content.slice(-200)).toMatch(/cut|truncated/);
    expect(model.requests.filter((request) => JSON.stringify(request).length > 200_000)).toEqual([]);
  });

  test('tells the model of invalid arguments, cut-off arguments and unknown tools, and goes on', async () => {
    const t = await stage();
    const endpoint = await t.tool('weather', { parameters: city });
    const faulty = [{ name: 'weather' }, { name: 'weather', arguments: '{"city":"Os' }, { name: 'toString' }];
    const script = [{ calls: faulty }, calling('weather', { city: 'Oslo' }), 'Done.', 'Again.'];
    const model = await t.agent({ tools: ['weather'] }, script);

    const turn = await t.turn();

    const codes = turn.calls.map((call: any) => call.error?.code);
    expect(codes).toEqual(['invalid_arguments', 'invalid_arguments', 'unknown_tool', undefined]);
    expect(turn.calls[1].error.message).toContain('{"city":"Os');
    expect(model.requests[1].messages.at(-1).content).toContain('Use one of: weather');
    expect(endpoint.requests).toHaveLength(1);
    expect((await t.next(turn)).output).toBe('Again.');
  });

  test.each(['', '  ', 'null'])('reads the arguments %j as none', async (text) => {
    const t = await stage();
    const endpoint = await t.tool('hours');
    const model = await t.agent({ tools: ['hours'] }, [calling('hours', text), 'Nine.']);
    await t.turn();
    expect(endpoint.requests[0]!.text).toBe('{}');
    expect(model.requests[1].messages.at(-2).tool_calls[0].function.arguments).toBe('{}');
  });

  test('keeps big integers, key order and U+0000 from the model to the endpoint and back', async () => {
    const t = await stage();
    const exact = '{"ticket":7300000000000000123,"2":"b","1":"a","k\\u0000":"\\\\u0000"}';
    const endpoint = await t.tool('file', {}, ({ text }) => ({
      body: text,
      headers: { 'content-type': 'application/json' },
    }));
    const model = await t.agent({ tools: ['file'] }, [calling('file', exact), 'a\u0000b']);

    const reply = await t.api.send('POST', '/v1/turns', { agent: 'agent', input: 'x\u0000y' });

    expect(endpoint.requests[0]!.text).toBe(exact);
    expect(reply.text).toContain(`"output":${exact}`);
    expect(model.requests[1].messages.at(-2).tool_calls[0].function.arguments).toBe(exact);
    expect(contents(await t.messages(reply.body))).toEqual([
      'user: x\u0000y',
      'assistant: ',
      `tool: ${exact}`,
      'assistant: a\u0000b',
    ]);
  });

  test('carries a conversation and a reply that are larger than a NATS message', async () => {
    const t = await stage();
    const large = 'x'.repeat(1_300_000);
    await t.tool('dump', { outputs: { max_chars: 100 } }, { body: { large } });
    const model = await t.agent({ tools: ['dump'] }, [calling('dump'), 'Read.']);
    const turn = await t.turn({ input: large });
    expect(turn.calls[0].output.large).toHaveLength(large.length);
    expect(model.requests[1].messages.at(-1).content.length).toBeLessThan(300);
    expect((await t.messages(turn))[0].content).toHaveLength(large.length);
  });

  test('stops at max_steps, with every call answered', async () => {
    const t = await stage();
    await t.tool('spin');
    const model = await t.agent({ tools: ['spin'], max_steps: 2 }, () => calling('spin'));
    const turn = await t.turn();
    expect([turn.stop_reason, turn.calls.length, model.requests.length]).toEqual(['max_steps', 2, 2]);
    expect((await t.messages(turn)).at(-1).role).toBe('tool');
  });

  test('binds only the first step to tool_choice, and refuses one that names no tool', async () => {
    const t = await stage();
    await t.tool('a');
    const model = await t.agent({ tools: ['a'] }, [calling('a'), 'Done.']);
    await t.turn({ tool_choice: 'required' });
    expect(model.requests.map((request) => request.tool_choice)).toEqual(['required', undefined]);
    const tool_choice = { type: 'function', function: { name: 'b' } };
    const refused = await t.api.send('POST', '/v1/turns', { agent: 'agent', tool_choice });
    expect([refused.status, refused.body.detail]).toEqual([
      400,
      'tool_choice.function.name must be one of: a.',
    ]);
  });

  test('offers only the allowed_tools in the first step', async () => {
    const t = await stage();
    await Promise.all([t.tool('a'), t.tool('b')]);
    const model = await t.agent({ tools: ['a', 'b'] }, [calling('b'), 'Done.']);
    const allowed_tools = { mode: 'required', tools: [{ type: 'function', function: { name: 'b' } }] };
    await t.turn({ tool_choice: { type: 'allowed_tools', allowed_tools } });
    expect(model.requests.map((request) => [request.tools.length, request.tool_choice])).toEqual([
      [1, 'required'],
      [2, undefined],
    ]);
    const refused = await t.api.send('POST', '/v1/turns', {
      agent: 'agent',
      tool_choice: { type: 'function', allowed_tools },
    });
    expect([refused.status, refused.body.detail]).toEqual([
      400,
      expect.stringContaining('must have function'),
    ]);
  });

  test('needs exactly one of an agent and a conversation, which must exist', async () => {
    const { api } = await stage();
    const conversation_id = crypto.randomUUID();
    const bodies = [{}, { agent: 'a', conversation_id }, { agent: 'nobody' }, { conversation_id }];
    const replies = await Promise.all(bodies.map((body) => api.send('POST', '/v1/turns', body)));
    expect(replies.map(({ status }) => status)).toEqual([400, 400, 404, 404]);
  });
});

describe('results that skip the model', () => {
  test('go out in call order, a blank line apart', async () => {
    const t = await stage();
    await t.tool('a', { result: { type: 'direct' } }, { body: 'First' });
    await t.tool('b', { result: { type: 'template', template: 'Then {n}' } }, { body: { n: 2 } });
    await t.agent({ tools: ['a', 'b'] }, [{ calls: [{ name: 'a' }, { name: 'b' }] }]);
    const events = await (await t.stream()).all();
    expect(events.at(-1)!.data).toMatchObject({ stop_reason: 'direct', output: 'First\n\nThen 2' });
    expect(textOf(events)).toBe('First\n\nThen 2');
  });

  test('leave the rest to the model where another call needs it, or where they fail', async () => {
    const t = await stage();
    await t.tool('a', { result: { type: 'direct' } }, { body: 'First' });
    await t.tool('b', { result: { type: 'direct' } }, { status: 500 });
    const model = await t.agent({ tools: ['a', 'b'] }, [{ calls: [{ name: 'a' }, { name: 'b' }] }, 'Sorry.']);
    expect(await t.turn()).toMatchObject({ stop_reason: 'answer', output: 'First\n\nSorry.' });
    expect(model.requests[1].messages.at(-2).content).toContain('already been told');
  });

  test.each([{ type: 'direct' }, { type: 'template', template: 'Done' }])(
    'are not given for invalid arguments, which go to the model (%j)',
    async (result) => {
      const t = await stage();
      await t.tool('weather', { parameters: city, result });
      const model = await t.agent({ tools: ['weather'] }, [calling('weather'), 'Which city?']);
      expect(await t.turn()).toMatchObject({ stop_reason: 'answer', output: 'Which city?' });
      expect(model.requests[1].messages.at(-1).content).toContain('city is required');
    },
  );

  test('include a dry run, which ends the turn', async () => {
    const t = await stage();
    const endpoint = await t.tool('weather', { parameters: city, mode: 'dry_run' });
    await t.api.put('/v1/tools/stub', { mode: 'mock', mock: { output: 1 } });
    await t.agent({ tools: ['weather', 'stub'] }, [
      { calls: [{ name: 'stub' }, { name: 'weather', arguments: { city: 'Oslo' } }] },
    ]);
    expect((await t.turn()).stop_reason).toBe('dry_run');
    expect(endpoint.requests).toEqual([]);
  });

  test('keep a variable from a hidden output out of later requests', async () => {
    const t = await stage();
    await t.tool(
      'find',
      { outputs: { hidden: ['id'], variables: { customer: 'id' } } },
      { body: { id: 'C-6604' } },
    );
    await t.tool('show', { result: { type: 'template', template: 'You are {vars.customer}' } });
    const model = await t.agent({ tools: ['find', 'show'] }, [calling('find'), calling('show'), 'Bye.']);
    const turn = await t.turn();
    await t.next(turn);
    expect(turn.output).toBe('You are C-6604');
    expect(JSON.stringify(model.requests)).not.toContain('C-6604');
  });
});

describe('a model that fails', () => {
  test('is asked again after 429, 5xx and a dropped stream, whose deltas are voided', async () => {
    const t = await stage();
    const script = [
      { error: { status: 429 } },
      { error: { status: 503 } },
      { text: 'Your total is', drop: true },
      'Five.',
    ];
    await t.agent({}, script);
    const events = await (await t.stream()).all();
    const reset = events.findIndex(({ event }) => event === 'text.reset');
    expect([textOf(events.slice(0, reset)), textOf(events.slice(reset))]).toEqual(['Your total is', 'Five.']);
    const turn = events.at(-1)!.data;
    expect([turn.output, turn.usage.model_calls]).toEqual(['Five.', 2]);
    expect(contents(await t.messages(turn))).toEqual(['user: Hello', 'assistant: Five.']);
  });

  test('voids its deltas for a browser that was away at the time too', async () => {
    const t = await stage();
    await t.tool('find');
    await t.agent({ tools: ['find'] }, [
      { text: 'Wait.', ...calling('find') },
      { text: 'It is', drop: true },
      'Five.',
    ]);
    const path = `/v1/conversations/${(await t.turn()).conversation_id}`;
    const browser = t.toolbus.client((await t.api.post(`${path}/tokens`)).token);
    const replay = await browser.events('GET', `${path}/events`);
    expect((await replay.next('text.reset')).data).toEqual({ output: 'Wait.' });
  });

  test('fails the turn when its patience ends, or at once where it refuses; the conversation goes on', async () => {
    const t = await stage();
    const busy = { error: { status: 500, message: 'backend busy' } };
    const script = [busy, { error: { status: 401, message: 'bad key' } }, 'Back.'];
    const model = await t.agent({}, script, { patience_ms: 0 });
    const first = await t.turn();
    expect([first.status, first.error.code, model.requests.length]).toEqual([
      'failed',
      'model_unavailable',
      1,
    ]);
    expect((await t.next(first)).error).toEqual({
      code: 'model_error',
      message: expect.stringContaining('bad key'),
    });
    expect((await t.next(first)).output).toBe('Back.');
  });

  test('gets its key from a secret, and a missing one is named', async () => {
    const t = await stage();
    await t.api.put('/v1/secrets/KEY', { value: 'sk-4410' });
    const model = await t.agent({}, ['Hi.'], { api_key: '{secrets.KEY}' });
    await t.turn();
    expect(model.endpoint.requests[0]!.headers.authorization).toBe('Bearer sk-4410');
    expect(t.toolbus.logs()).not.toContain('sk-4410');
  });
});

describe('repeats', () => {
  test('join the first turn, and another body is refused', async () => {
    const t = await stage();
    const model = await t.agent({}, () => 'Once.');
    const [one, other] = [await t.turn(), await t.turn()];
    const send = (conversation_id: string) =>
      t.api.send('POST', '/v1/turns', { conversation_id, input: 'Pay' }, { 'idempotency-key': 'pay-1' });

    const replies = await Promise.all(
      [one, other, one, other, one, other].map((turn) => send(turn.conversation_id)),
    );

    expect(replies.map(({ status }) => status).sort()).toEqual([200, 200, 200, 422, 422, 422]);
    expect(new Set(replies.map(({ body }) => body.id).filter(Boolean)).size).toBe(1);
    expect(model.requests).toHaveLength(3);
  });
});

describe('limits and money', () => {
  const price = { input_micros_per_million_tokens: 2_500_000, output_micros_per_million_tokens: 10_000_001 };

  test('a generation costs whole micro-units, rounded up', async () => {
    const t = await stage();
    await t.agent({}, ['Hi.'], { price });
    expect((await t.turn()).usage.model_cost_micros).toBe(76);
    expect((await t.usage((usage) => usage.model_calls === 1)).model_cost_micros).toBe(76);
  });

  test('a budget for three generations lets no more than three of twelve through', async () => {
    const t = await stage({ limits: { tokens_per_month: 330 } });
    const hold = gate();
    const model = await t.agent({}, () => ({ text: 'Hi.', hold, usage: { input: 10, output: 100 } }), {
      options: { max_tokens: 100 },
    });
    let refused = 0;
    const turns = Array.from({ length: 12 }, async () => {
      const { status, body } = await t.api.send('POST', '/v1/turns', { agent: 'agent', input: 'Hello' });
      if (status === 402 || body.error?.code === 'budget_exceeded') refused++;
    });
    await until('every turn to start or be refused', () => refused + model.requests.length === 12);
    hold.open();
    await Promise.all(turns);

    expect(model.requests).toHaveLength(3);
    await t.usage((usage) => usage.model_calls === 3);
    expect((await t.api.send('POST', '/v1/turns', { agent: 'agent' })).status).toBe(402);
    expect(
      await t.toolbus.sql('SELECT id FROM billing.reservations WHERE tenant_id = $1', [t.api.id]),
    ).toEqual([]);
  });

  test('a call past the limit fails inside its turn, and the model is told', async () => {
    const t = await stage({ limits: { tool_calls_per_month: 1 } });
    await t.tool('a');
    await t.agent({ tools: ['a'] }, [calling('a'), calling('a'), 'Out of budget.']);
    const turn = await t.turn();
    expect(turn.calls.map((call: any) => call.error?.code)).toEqual([undefined, 'budget_exceeded']);
  });

  test('clients that go away are counted once each, and their turns finish', async () => {
    const t = await stage();
    const hold = gate();
    await t.agent({}, () => ({ text: 'One two three', hold }));
    for (let count = 0; count < 10; count++) {
      const stream = await t.stream();
      await stream.next('text.delta');
      stream.close();
    }
    hold.open();
    expect(await t.usage((usage) => usage.model_calls >= 10)).toMatchObject({
      model_calls: 10,
      output_tokens: 50,
    });
  });
});
