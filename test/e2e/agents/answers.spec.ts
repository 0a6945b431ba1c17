import OpenAI from 'openai';
import { fakeEndpoint, gate } from '#testing';
import { calling, contents, object, offered, string, useToolbus } from './stage';

const stage = useToolbus();
const order = {
  ...object({ town: string, count: { type: 'integer' } }, ['town', 'count']),
  additionalProperties: false,
};
const FITTING = '{"town":"Bern","count":2}';

const textOf = (events) =>
  events.flatMap(({ event, data }) => (event === 'text.delta' ? data.text : [])).join('');
const openAiOf = ({ toolbus, api }) =>
  new OpenAI({ baseURL: `${toolbus.url}/openai/v1`, apiKey: api.apiKey });
const chat = { model: 'agent', messages: [{ role: 'user' as const, content: 'Hello' }] };

async function runNode(t, node: object, output: unknown = '{nodes.ask}') {
  await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'ask', prompt: 'Hello', ...node }], output });
  return t.api.post('/v1/workflow-runs', { workflow: 'flow' });
}

describe('why an answer stopped', () => {
  test.each([
    [{ text: 'Your total is 1', finishReason: 'length' }, 'length', 'length'],
    [{ finishReason: 'length' }, 'length', 'length'],
    [{ text: 'I cannot', finishReason: 'content_filter' }, 'refusal', 'content_filter'],
  ])('%j is told at every door', async (reply: any, stop_reason, finish_reason) => {
    const t = await stage();
    const model = await t.agent({}, () => reply);
    const turn = await t.turn();
    expect(turn).toMatchObject({ status: 'completed', stop_reason, output: reply.text ?? '' });
    expect(model.requests).toHaveLength(1);
    expect((await t.next(turn)).status).toBe('completed');

    const { completions } = openAiOf(t).chat;
    for (const { choices } of [
      await completions.create(chat),
      await completions.stream(chat).finalChatCompletion(),
    ])
      expect(choices[0]).toMatchObject({
        finish_reason,
        message: { refusal: stop_reason === 'refusal' ? reply.text : null },
      });
    const run = await runNode(t, { model: 'fake' });
    expect([run.status, run.nodes.ask.error.code]).toEqual(['failed', stop_reason]);
  });

  test('an empty reply is asked for again, and leaves nothing in the history', async () => {
    const t = await stage();
    const model = await t.agent({}, ['', ' \n', 'Here.', 'Again.']);
    const events = await (await t.stream()).all();
    const turn = events.at(-1)!.data;
    expect(turn).toMatchObject({ output: 'Here.', stop_reason: 'answer', usage: { model_calls: 3 } });
    expect(textOf(events.slice(events.findLastIndex(({ event }) => event === 'text.reset')))).toBe('Here.');
    expect(model.requests[1].messages.at(-1).content).toContain('was empty');
    await t.next(turn);
    expect(contents(model.requests[3].messages)).toEqual(['user: Hello', 'assistant: Here.', 'user: Go on']);
  });

  test('a model that stays empty fails the turn, unless it has done something', async () => {
    const t = await stage();
    const refund = await t.tool('refund');
    await t.agent(
      { tools: ['refund'] },
      (_, index) => ({ 0: calling('unknown'), 4: calling('refund') })[index] ?? '',
    );
    const first = await t.turn();
    expect([first.status, first.error.code]).toEqual(['failed', 'model_empty']);
    expect(await t.next(first)).toMatchObject({ status: 'completed', stop_reason: 'silent' });
    expect(refund.requests).toHaveLength(1);
  });

  test('a call that the provider refuses is corrected, within max_steps', async () => {
    const t = await stage();
    const error = { code: 'tool_use_failed', message: 'count must be an integer', failed_generation: '{}' };
    const answer = { choices: [{ message: { content: 'Fine.' }, finish_reason: 'stop' }] };
    const groq = await t.using(
      fakeEndpoint(() => (groq.requests.length === 2 ? { body: answer } : { status: 400, body: { error } })),
    );
    await t.agent({ max_steps: 3 }, [], { base_url: groq.url });
    expect((await t.turn()).output).toBe('Fine.');
    expect(groq.requests[1]!.body.messages.at(-1).content).toContain('count must be an integer');
    expect([(await t.turn()).error.code, groq.requests.length]).toEqual(['model_error', 5]);
  });

  test('`stop` at the OpenAI API ends the answer', async () => {
    const t = await stage();
    await t.agent({}, () => 'One two END three');
    const { completions } = openAiOf(t).chat;
    const whole = await completions.create({ ...chat, stop: 'END' });
    expect((await completions.create({ ...chat, stop: 'One' })).choices[0]!.message.content).toBe('');
    const streamed = await completions.stream({ ...chat, stop: ['x', 'two END'] }).finalChatCompletion();
    expect([whole, streamed].map(({ choices }) => choices[0])).toMatchObject([
      { finish_reason: 'stop', message: { content: 'One two ' } },
      { finish_reason: 'stop', message: { content: 'One ' } },
    ]);
  });
});

describe('output_schema', () => {
  test('a miss is explained and corrected without tools, and clients get only the answer that fits', async () => {
    const t = await stage();
    const refund = await t.tool('refund');
    const model = await t.agent({ tools: ['refund'], output_schema: order }, [
      { text: 'One moment.', ...calling('refund') },
      'It is Bern.',
      '{"town":"Bern","count":"two"}',
      { text: FITTING, finishReason: 'length' },
      '```json\n' + FITTING + '\n```',
    ]);
    const events = await (await t.stream()).all();
    const turn = events.at(-1)!.data;
    expect(turn).toMatchObject({ stop_reason: 'answer', output: FITTING, data: { town: 'Bern', count: 2 } });
    expect([textOf(events), (await t.api.get(`/v1/turns/${turn.id}`)).data]).toEqual([FITTING, turn.data]);
    expect(model.requests[0].messages[0].content).toContain(JSON.stringify(order.properties));
    expect(model.requests.slice(2).map(({ messages }) => messages.at(-1).content)).toEqual(
      [/not valid JSON[^]*It is Bern/, /count .*integer/, /cut off/].map((cause) =>
        expect.stringMatching(cause),
      ),
    );
    expect(model.requests[2].tool_choice === 'none' || offered(model.requests[2]).length === 0).toBe(true);
    expect(model.requests[2].response_format.type).toBe('json_schema');
    expect(refund.requests).toHaveLength(1);
    expect((await t.messages(turn)).map(({ role }) => role)).toEqual([
      'user',
      'assistant',
      'tool',
      'assistant',
    ]);
  });

  test('a model that keeps missing fails the turn at max_steps, and the conversation goes on', async () => {
    const t = await stage();
    const model = await t.agent({ max_steps: 3 }, () => 'No.');
    const turn = await t.turn({ output_schema: order });
    expect([turn.error.code, turn.output, turn.data, model.requests.length]).toEqual([
      'invalid_answer',
      '',
      undefined,
      3,
    ]);
    expect((await t.next(turn)).output).toBe('No.');
  });

  test("a turn's schema takes the place of the agent's, also while queued, and any JSON can be data", async () => {
    const t = await stage();
    const slow = gate();
    await t.agent({ output_schema: order }, [
      { text: FITTING, hold: slow },
      'null',
      '[12345678901234567890]',
    ]);
    const first = await t.turn({ wait: false });
    const queued = await t.next(first, { output_schema: { type: 'null' }, wait: false });
    slow.open();
    expect((await t.finished(queued)).data).toBeNull();
    const body = { conversation_id: first.conversation_id, input: 'Ids', output_schema: { type: 'array' } };
    expect((await t.api.send('POST', '/v1/turns', body)).text).toContain('"data":[12345678901234567890]');
  });

  test('a direct result goes to the model instead, with nothing hidden in it', async () => {
    const t = await stage();
    await t.tool(
      'find',
      { result: { type: 'direct' }, outputs: { hidden: ['pin'] } },
      { body: { town: 'Bern', pin: 'pin-4410' } },
    );
    const model = await t.agent({ tools: ['find'], output_schema: order }, [calling('find'), FITTING]);
    expect((await t.turn()).output).toBe(FITTING);
    expect(JSON.stringify(model.requests)).not.toContain('pin-4410');
  });

  test('a refusal and an interruption give no data', async () => {
    const t = await stage();
    const slow = gate();
    await t.agent({ output_schema: order }, [
      { text: 'No.', finishReason: 'content_filter' },
      { text: '{"town"', hold: slow },
      FITTING,
    ]);
    const refused = await t.turn();
    const cut = await t.next(refused, { wait: false });
    await slow.reached;
    await t.next(refused, { interrupt: true });
    expect(
      [refused, await t.finished(cut)].map(({ stop_reason, output, data }) => [stop_reason, output, data]),
    ).toEqual([
      ['refusal', 'No.', undefined],
      ['interrupted', '', undefined],
    ]);
  });

  test("a workflow's node has the data as its output", async () => {
    const t = await stage();
    await t.agent({ max_steps: 1 }, [FITTING, FITTING, 'No.']);
    for (const speaker of [{ model: 'fake' }, { agent: 'agent' }])
      expect((await runNode(t, { ...speaker, output_schema: order }, '{nodes.ask.count}')).output).toBe(2);
    expect((await runNode(t, { agent: 'agent', output_schema: order })).nodes.ask.error.code).toBe(
      'invalid_answer',
    );
  });

  test("OpenAI's client parses an answer to its response_format, streamed or not", async () => {
    const t = await stage();
    await t.agent({}, (_, index) => (index % 2 === 0 ? '[]' : FITTING));
    const { completions } = openAiOf(t).chat;
    const request = {
      ...chat,
      response_format: { type: 'json_schema', json_schema: { name: 'order', schema: order } } as const,
    };
    expect((await completions.parse(request)).choices[0]!.message.parsed).toEqual({ town: 'Bern', count: 2 });
    expect(await completions.stream(request).finalContent()).toBe(FITTING);
    const loose = await completions.create({ ...chat, response_format: { type: 'json_object' } });
    expect(loose.choices[0]!.message.content).toBe(FITTING);
  });

  test('a turn with a schema is not handed to a workflow', async () => {
    const t = await stage();
    const find = await t.tool('find');
    await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'a', tool: 'find' }] });
    await t.api.put('/v1/agents/flow', { workflow: 'flow' });
    await t.agent({ handoffs: ['flow'] }, [calling('handoff_to_flow'), FITTING]);
    expect(await t.turn({ output_schema: order })).toMatchObject({ agent: 'agent', output: FITTING });
    expect(find.requests).toEqual([]);
  });

  test('a schema that is faulty, or cannot apply, is refused by its field', async () => {
    const t = await stage();
    await t.tool('find');
    await t.agent({}, []);
    await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'a', tool: 'find' }] });
    await t.api.put('/v1/agents/flow', { workflow: 'flow' });
    const faulty = { type: 'text' };
    const refusals = await Promise.all([
      t.api.send('PUT', '/v1/agents/a', { model: 'fake', output_schema: faulty }),
      t.api.send('PUT', '/v1/agents/b', { workflow: 'flow', output_schema: order }),
      t.api.send('PUT', '/v1/workflows/a', {
        nodes: [{ id: 'a', model: 'fake', prompt: 'Hi', output_schema: faulty }],
      }),
      t.api.send('PUT', '/v1/workflows/b', { nodes: [{ id: 'a', tool: 'find', output_schema: order }] }),
      t.api.send('POST', '/v1/turns', { agent: 'agent', input: 'Hi', output_schema: faulty }),
      t.api.send('POST', '/v1/turns', { agent: 'flow', input: 'Hi', output_schema: order }),
    ]);
    expect(refusals.map(({ body }) => body.errors[0].field)).toEqual([
      'output_schema.type',
      'output_schema',
      'nodes[0].output_schema.type',
      'nodes[0].output_schema',
      'output_schema.type',
      'output_schema',
    ]);
  });
});
