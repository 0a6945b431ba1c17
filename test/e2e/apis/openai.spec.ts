import OpenAI from 'openai';
import { calling, contents, object, offered, string, useToolbus } from '../agents/stage';

const begin = useToolbus();
const PATH = '/openai/v1/chat/completions';
const hello = { model: 'agent', messages: [{ role: 'user', content: 'Hello' }] } as any;
const own = (name: string, parameters: any = object({ item: string })): any => ({
  type: 'function',
  function: { name, parameters },
});
const calls = (...names: string[]) => ({ calls: names.map((name) => ({ name, arguments: {} })) });

async function stage(tenant?: object) {
  const staged = await begin(tenant);
  const openai = new OpenAI({ baseURL: `${staged.toolbus.url}/openai/v1`, apiKey: staged.api.apiKey });
  return {
    ...staged,
    openai,
    ask: (fields: object = {}, headers = {}): Promise<any> =>
      openai.chat.completions.create({ ...hello, ...fields }, { headers }),
    async chunks(fields: object = {}, headers = {}) {
      const all: any[] = [];
      for await (const chunk of (await openai.chat.completions.create(
        { ...hello, ...fields, stream: true },
        { headers },
      )) as any)
        all.push(chunk);
      return { all, text: all.map((chunk) => chunk.choices[0]?.delta.content ?? '').join('') };
    },
  };
}

function answering(messages: any[], { choices: [{ message }] }: any) {
  const results = message.tool_calls.map(({ id, function: called }: any) => ({
    role: 'tool',
    tool_call_id: id,
    content: `${called.name} done`,
  }));
  return [...messages, message, ...results];
}

test("the agent's tool runs on the server, on the client's history and variables", async () => {
  const { tool, agent, ask, usage } = await stage();
  const stock = await tool(
    'stock',
    { parameters: object({ shop: string }), inputs: { shop: { default: '{vars.shop}' } } },
    { body: 3 },
  );
  const model = await agent({ prompt: 'Work at {vars.shop}.', tools: ['stock'], greeting: 'Welcome!' }, [
    calling('stock'),
    'Three.',
  ]);
  const earlier = { id: 'x:0', type: 'function', function: { name: 'old', arguments: '{"cut' } };
  const messages = [
    { role: 'developer', content: 'Be brief.' },
    {
      role: 'user',
      content: [
        { type: 'text', text: 'One' },
        { type: 'text', text: 'Two\0' },
      ],
    },
    { role: 'assistant', content: null, refusal: null, tool_calls: [earlier, earlier] },
    { role: 'tool', tool_call_id: 'x:0', content: 'first' },
    { role: 'tool', tool_call_id: 'x:0', content: 'second' },
  ];
  const trace = 'ab'.repeat(16);
  const completion = await ask(
    { messages, metadata: { shop: 'Elm' }, stop: null },
    { traceparent: `00-${trace}-${'cd'.repeat(8)}-01` },
  );

  expect(completion).toMatchObject({
    object: 'chat.completion',
    model: 'agent',
    choices: [{ index: 0, message: { role: 'assistant', content: 'Three.' }, finish_reason: 'stop' }],
    usage: { prompt_tokens: 20, completion_tokens: 10, total_tokens: 30 },
    toolbus: { trace_id: trace, stop_reason: 'answer' },
  });
  expect(stock.requests.map(({ body }) => body)).toEqual([{ shop: 'Elm' }]);
  expect(contents(model.requests[0].messages)).toEqual([
    'system: Work at Elm.\n\nBe brief.',
    'user: One\nTwo\0',
    'assistant: ',
    'tool: first',
    'tool: second',
  ]);
  expect(await usage(({ model_calls, tool_calls }) => model_calls >= 2 && tool_calls > 0)).toMatchObject({
    tool_calls: 1,
    model_calls: 2,
  });
});

test.each([false, true])(
  "the official runner completes a call of the client's tool (stream: %s)",
  async (stream) => {
    const { tool, agent, openai } = await stage();
    const book = await tool('book', {}, { body: 'booked' });
    const model = await agent({ tools: ['book'] }, [
      {
        text: 'Wait.',
        calls: [
          { name: 'book', arguments: {} },
          { name: 'print', arguments: { item: 'a' } },
        ],
      },
      'Done.',
    ]);
    const print = jest.fn(() => 'printed');
    const tools = [
      { type: 'function', function: { ...own('print').function, function: print, parse: JSON.parse } },
    ];

    expect(await openai.chat.completions.runTools({ ...hello, stream, tools }).finalContent()).toBe('Done.');
    expect(print.mock.calls.map((args: any) => args[0])).toEqual([{ item: 'a' }]);
    expect(book.requests).toHaveLength(1);
    expect(contents(model.requests[1].messages)).toEqual([
      'user: Hello',
      'assistant: Wait.',
      'tool: booked',
      'tool: printed',
    ]);
  },
);

test('going on keeps the calls, state and variables so far, and runs nothing again', async () => {
  const { tool, agent, ask, api } = await stage();
  const login = await tool(
    'login',
    { outputs: { hidden: ['id'], variables: { customer: 'id' } } },
    { body: { id: 'c-secret-7', ok: 1 } },
  );
  const find = await tool('find', { result: { type: 'direct' } }, { body: 'found' });
  const pay = await tool(
    'pay',
    {
      parameters: object({ customer: string }),
      inputs: { customer: { default: '{vars.customer}', visible: false } },
    },
    { body: 'paid' },
  );
  const states = [
    { name: 'a', edges: [{ to: 'b' }] },
    { name: 'b', tools: ['pay'] },
  ];
  const model = await agent({ on_start: ['login'], tools: ['find'], states, starting_state: 'a' }, [
    calls('transition_to_b'),
    calls('print', 'find', 'beep'),
    calls('beep', 'pay'),
    'Done.',
    'Bye.',
  ]);
  const fields = { tools: [own('print'), own('beep')], metadata: { customer: 'nobody' } };
  const first = await ask(fields);
  expect(first.choices[0]).toMatchObject({ finish_reason: 'tool_calls', message: { content: 'found' } });
  const second = answering(hello.messages, first);
  const third = answering(second, await ask({ ...fields, messages: second }));
  expect((await ask({ ...fields, messages: third })).choices[0].message.content).toBe('Done.');

  expect([login, find, pay].map(({ requests }) => requests.length)).toEqual([1, 1, 1]);
  expect(pay.requests[0].body).toEqual({ customer: 'c-secret-7' });
  expect(offered(model.requests[3])).toEqual(['find', 'pay', 'print', 'beep']);
  const results = (request: any) =>
    request.messages
      .filter(({ role }: any) => role === 'tool')
      .map(({ content }: any) => content.split('\n')[0]);
  expect(results(model.requests[3]).slice(1)).toEqual([
    'print done',
    'found',
    'beep done',
    'beep done',
    'paid',
  ]);
  expect(model.requests[3].messages[0].content).toContain('{"ok":1}');

  await ask({
    ...fields,
    messages: [...third, { role: 'assistant', content: 'Done.' }, { role: 'user', content: 'Thanks' }],
  });
  expect(results(model.requests[4])).toEqual(results(model.requests[3]));
  expect(JSON.stringify(model.requests)).not.toContain('c-secret-7');

  const stranger = await stage();
  await stranger.agent({}, []);
  await expect(stranger.ask({ messages: second })).rejects.toMatchObject({ status: 409 });
  await api.delete(`/v1/conversations/${first.toolbus.conversation_id}`);
  await expect(ask({ ...fields, messages: second })).rejects.toMatchObject({ status: 409, code: 'conflict' });
});

test('a stream numbers calls from 0, keeps their digits, and ends with usage', async () => {
  const { tool, agent, chunks } = await stage();
  await tool('book');
  const big = '{"ticket":7300000000000000123,"2":1,"1":2}';
  await agent({ tools: ['book'] }, [
    { calls: [{ name: 'book' }, { name: 'print', arguments: big }, { name: 'print', arguments: {} }] },
  ]);
  const { all } = await chunks({ tools: [own('print')], stream_options: { include_usage: true } });

  const handed = all.flatMap((chunk) => chunk.choices[0]?.delta.tool_calls ?? []);
  expect(handed.map(({ index, function: called }) => [index, called.arguments])).toEqual([
    [0, big],
    [1, '{}'],
  ]);
  expect(all[0].choices[0].delta.role).toBe('assistant');
  expect(all.at(-2).choices[0].finish_reason).toBe('tool_calls');
  expect(all.at(-1)).toMatchObject({ choices: [], usage: { total_tokens: 15 } });
});

test("only valid calls are handed back, one at a time if asked, and a client's tool can be forced", async () => {
  const { agent, ask } = await stage();
  const model = await agent({ tools: ['end_call'] }, [
    calling('print', { item: 5 }),
    calls('print', 'print'),
  ]);
  const completion = await ask({
    tools: [own('print')],
    parallel_tool_calls: false,
    tool_choice: { type: 'function', function: { name: 'print' } },
  });
  expect(offered(model.requests[0])).toEqual(['print']);
  expect(model.requests[1].messages.at(-1).content).toMatch(/^Invalid arguments: item/);
  expect(completion.choices[0].message).toMatchObject({
    content: null,
    tool_calls: [{ function: { name: 'print' } }],
  });
});

test('text that a retry voids is corrected', async () => {
  const { agent, chunks, ask } = await stage();
  const cut = { text: 'Your total', drop: true };
  await agent({}, [cut, 'Your total is 5.', cut, 'It is 5.', cut, 'It is 5.']);
  expect((await chunks()).text).toBe('Your total is 5.');
  const { text, all } = await chunks();
  expect(text).toBe('Your total\n\nIt is 5.');
  expect(all.at(-1).toolbus.output).toBe('It is 5.');
  expect((await ask()).choices[0].message.content).toBe('It is 5.');
});

test('nothing hidden comes out in direct texts, templates, dry runs or workflows', async () => {
  const { tool, agent, api } = await stage();
  const hiding = {
    parameters: object({ pin: string }),
    inputs: { pin: { default: 'pin-secret', visible: false } },
    outputs: { hidden: ['cost'] },
  };
  const answer = { body: { name: 'shown', cost: 'cost-secret' } };
  await tool('direct', { ...hiding, result: { type: 'direct' } }, answer);
  await tool(
    'template',
    { ...hiding, result: { type: 'template', template: 'T {name} {cost} {input.pin}' } },
    answer,
  );
  await tool('dry', { ...hiding, mode: 'dry_run' });
  await agent({ tools: ['direct', 'template', 'dry'] }, () => calls('direct', 'template', 'dry'));
  await api.put('/v1/workflows/flow', { nodes: [{ id: 'one', tool: 'direct' }] });
  await api.put('/v1/agents/flow', { workflow: 'flow' });
  for (const stream of [false, true]) {
    const { text } = await api.send('POST', PATH, { ...hello, stream });
    for (const part of ['{\\"name\\":\\"shown\\"}', 'T shown', 'dry run']) expect(text).toContain(part);
    const flow = await api.send('POST', PATH, { ...hello, model: 'flow', stream });
    expect(flow.text).toContain('shown');
    expect(text + flow.text).not.toContain('secret');
  }
});

test('a workflow that awaits approval says so, streamed or not, and goes on once it is given', async () => {
  const { tool, ask, chunks, api, finished } = await stage();
  await tool('refund', { approval: true }, { body: 'Refunded' });
  await tool('note');
  const nodes = [
    { id: 'note', tool: 'note' },
    { id: 'refund', tool: 'refund' },
  ];
  await api.put('/v1/workflows/flow', { nodes });
  await api.put('/v1/agents/agent', { workflow: 'flow' });
  const { all, text } = await chunks();
  expect(text).toContain('awaits approval');
  expect((await ask()).choices[0].message.content).toBe(text);
  const { turn_id, awaiting_approval } = all.at(-1).toolbus;
  await api.post(`/v1/calls/${awaiting_approval[0]}/approve`);
  expect((await finished({ id: turn_id })).output).toBe('Refunded');
});

test('a call that awaits approval stays pending while the model says so, and a background call is waited for', async () => {
  const { tool, agent, ask, api } = await stage();
  const refund = await tool('refund', { approval: true });
  await tool('report', { background: true }, { body: 'reported' });
  const model = await agent({ tools: ['refund', 'report'] }, [
    calls('refund', 'report'),
    calls('refund'),
    'A person will look.',
  ]);
  const { choices, toolbus } = await ask();
  expect(choices[0].message.content).toBe('A person will look.');
  expect(contents(model.requests[1].messages).slice(-2)).toEqual([
    expect.stringContaining('awaits approval'),
    'tool: reported',
  ]);
  expect([toolbus.awaiting_approval.length, refund.requests.length]).toEqual([1, 0]);
  await api.post(`/v1/calls/${toolbus.awaiting_approval[0]}/approve`);
  expect(await refund.received(1)).toHaveLength(1);
});

test('a repeat joins the first request, and a failed turn is not repeated by the client', async () => {
  const { tool, agent, ask, chunks } = await stage();
  const book = await tool('book');
  const failing = { error: { status: 400, message: 'No such model' } };
  await agent({ tools: ['book'] }, [calls('book'), 'Booked.', calls('book'), failing, failing]);
  const key = { 'Idempotency-Key': 'one' };
  expect([(await chunks({}, key)).text, (await chunks({}, key)).text]).toEqual(['Booked.', 'Booked.']);
  await expect(ask({}, key)).rejects.toMatchObject({ status: 422, code: 'idempotency_mismatch' });
  await expect(ask()).rejects.toMatchObject({
    status: 424,
    message: expect.stringContaining('No such model'),
  });
  await expect(chunks()).rejects.toThrow('No such model');
  expect(book.requests).toHaveLength(2);
});

test('what cannot be honoured is refused by name, or reported as ignored', async () => {
  const { agent, api } = await stage();
  await agent({ tools: ['end_call'] }, ['Hi.']);
  const asked = { role: 'assistant', tool_calls: [{ id: 'a', function: { name: 'f' } }] };
  const faults: [object, string][] = [
    [{ n: 2 }, 'n'],
    [{ response_format: { type: 'json_schema' } }, 'response_format.json_schema'],
    [
      { response_format: { type: 'json_schema', json_schema: { schema: { type: 'text' } } } },
      'response_format.json_schema.schema.type',
    ],
    [{ stop: 5 }, 'stop'],
    [{ temprature: 1 }, 'temprature'],
    [{ messages: [] }, 'messages'],
    [{ messages: [{ role: 'user', content: [{ type: 'image_url' }] }] }, 'messages[0].content[0]'],
    [{ messages: [{ role: 'tool', tool_call_id: 'a', content: '' }] }, 'messages[0].tool_call_id'],
    [{ messages: [asked] }, 'messages[0].tool_calls[0]'],
    [{ tools: [own('end_call')] }, 'tools[0].function.name'],
    [{ tools: [own('a'), own('a')] }, 'tools[1].function.name'],
    [{ tool_choice: { type: 'function', function: { name: 'a' } } }, 'tool_choice.function.name'],
  ];
  for (const [fields, param] of faults) {
    const { status, body } = await api.send('POST', PATH, { ...hello, ...fields });
    expect([status, body.error]).toMatchObject([
      400,
      { type: 'invalid_request_error', code: 'invalid_request', param },
    ]);
  }
  const { status, headers } = await api.send('POST', PATH, { ...hello, n: 1, temperature: 0, max_tokens: 9 });
  expect([status, headers['toolbus-ignored']]).toEqual([200, 'temperature, max_tokens']);
});

test('keys, scopes and limits hold as they do for REST', async () => {
  const { agent, api, openai, toolbus } = await stage();
  await agent({}, []);
  const refusal = async (body: unknown, headers = {}, client = api) => {
    const reply = await client.send('POST', PATH, body, headers);
    return [reply.status, reply.body.error.code];
  };
  const reader = await api.post('/v1/keys', { name: 'reader', scopes: ['read'] });
  expect(await refusal('{', { authorization: 'Bearer wrong' })).toEqual([401, 'unauthenticated']);
  expect(await refusal(hello, { authorization: `Bearer ${reader.api_key}` })).toEqual([403, 'forbidden']);
  for (const model of ['other', 'org/model'])
    expect(await refusal({ ...hello, model })).toEqual([404, 'not_found']);
  expect(await refusal(' '.repeat(5_000_000))).toEqual([413, 'too_large']);
  expect(await refusal(hello, {}, await toolbus.tenant({ limits: { tokens_per_month: 0 } }))).toEqual([
    402,
    'budget_exceeded',
  ]);
  expect(await refusal(hello, {}, await toolbus.tenant({ limits: { requests_per_minute: 0 } }))).toEqual([
    429,
    'rate_limited',
  ]);

  expect((await openai.models.list()).data).toMatchObject([{ id: 'agent', object: 'model' }]);
  expect((await openai.models.retrieve('agent')).id).toBe('agent');
  await expect(openai.responses.create({ model: 'agent' })).rejects.toMatchObject({
    status: 404,
    code: 'not_found',
  });
});
