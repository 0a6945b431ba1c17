import fc from 'fast-check';
import { parseJson } from '#json';
import { answered, assistant, chunk, force, modelRig, stock, stream, user } from './rig';

const ask = modelRig('openai-compatible');
const ok = stream(chunk({ content: 'Yes' }, 'stop'), '[DONE]');
const part = (index, id, name, text, more = {}) => ({
  index,
  id,
  function: { name, arguments: text },
  ...more,
});
const calling = (parts, finish = 'tool_calls') =>
  stream(...parts.map((one) => chunk({ tool_calls: [one] })), chunk({}, finish), '[DONE]');
const callsOf = ({ reply }) => reply.calls.map((call) => `${call.name} ${call.argumentsText}`);
const [A, B, _] = ['{"sku":"A1"}', '{"sku":"B2"}', undefined];

describe('calls', () => {
  it.each([
    ['one index', [part(0, 'a', 'stock', A), part(0, 'b', 'stock', B)]],
    ['no index', [part(_, 'a', 'stock', A), part(_, 'b', 'stock', B)]],
    ['no id', [part(0, _, 'stock', A), part(1, _, 'stock', B)]],
    ['neither', [part(_, _, 'stock', A), part(_, _, 'stock', ''), part(_, _, _, B)]],
    ['one id', [part(0, 'find:0', 'stock', A), part(1, 'find:0', 'stock', B)]],
    ['one id and one index', [part(0, 'x', 'stock', A), part(0, 'x', 'stock', B)]],
    [
      'interleaved indexes',
      [part(0, 'x', 'stock', ''), part(1, 'x', 'stock', ''), part(0, 'x', _, A), part(1, _, _, B)],
    ],
    [
      'interleaved ids',
      [part(0, 'a', 'stock', ''), part(0, 'b', 'stock', ''), part(0, 'a', _, A), part(0, 'b', _, B)],
    ],
  ])('stay apart with %s', async (_case, parts) => {
    expect(callsOf(await ask(calling(parts)))).toEqual([`stock ${A}`, `stock ${B}`]);
  });

  it.each([
    ['a blank id', [part(0, 'c1', 'stock', '{"sku":'), part(0, ' ', '', '"A1"}')]],
    [
      'an id for each fragment',
      [part(0, 'a', 'stock', '{"sku":'), part(0, 'b', _, '"A1"}'), part(0, 'c', _, '')],
    ],
    [
      'the name in each fragment',
      [part(0, _, 'stock', '{"sku":'), part(0, _, 'stock', '"A1"}'), part(0, _, 'stock', '')],
    ],
    ['the whole call sent again', [part(0, 'a', 'stock', A), part(0, 'a', 'stock', A)]],
    ['the name after the id', [part(0, 'a', _, _), part(0, _, 'stock', A)]],
    ['arguments as an object', [part(0, 'a', 'stock', { sku: 'A1' })]],
  ])('stay one with %s', async (_case, parts) => {
    expect(callsOf(await ask(calling(parts, 'stop')))).toEqual([`stock ${A}`]);
  });

  it('stay one when sent again after fragments that split a surrogate pair', async () => {
    const whole = '{"sku":"😀"}';
    const parts = [whole.slice(0, 9), whole.slice(9), whole].map((text) => part(0, 'a', 'stock', text));
    expect(callsOf(await ask(calling(parts)))).toEqual([`stock ${whole}`]);
  });

  it('survive any split of their arguments, with or without indexes and ids', async () => {
    const text = fc
      .dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 }))
      .map((value) => JSON.stringify(value));
    const property = fc.asyncProperty(
      fc.array(text, { minLength: 1, maxLength: 3 }),
      fc.integer({ min: 1, max: 20 }),
      fc.constantFrom(
        (n) => n,
        () => 0,
        () => _,
      ),
      fc.constantFrom(
        (n) => `c${n}`,
        () => _,
      ),
      async (texts, size, indexOf, idOf) => {
        const parts = texts.flatMap((whole, n) => [
          part(indexOf(n), idOf(n), 'stock', ''),
          ...whole.match(new RegExp(`[^]{1,${size}}`, 'g'))!.map((piece) => part(indexOf(n), _, _, piece)),
        ]);
        expect(callsOf(await ask(calling(parts)))).toEqual(texts.map((whole) => `stock ${whole}`));
      },
    );
    await fc.assert(property, { seed: 7, numRuns: 60 });
  });

  it('keep blank and cut-off arguments as written, but never look whole when cut before them', async () => {
    expect(callsOf(await ask(calling([part(0, 'a', 'hours', _)])))).toEqual(['hours ']);
    expect(callsOf(await ask(calling([part(0, 'a', 'note', '{"memo":"ri')], 'length')))).toEqual([
      'note {"memo":"ri',
    ]);
    expect(callsOf(await ask(calling([part(0, 'a', 'note', '')], 'length')))).toEqual(['note {']);
  });

  it('go by an alias on the wire, also once the tool is no longer offered', async () => {
    const tools = [{ ...stock, name: 'crm.find' }];
    const first = await ask(({ body }) => calling([part(0, 'a', body.tools[0].function.name, A)]), { tools });
    const alias = first.sent.body.tools[0].function.name;
    expect([alias, first.reply.calls[0].name]).toEqual([expect.stringMatching(/^crm_find_\w+$/), 'crm.find']);
    const { sent } = await ask(ok, { messages: answered(first.reply) });
    expect(sent.body.messages[1].tool_calls[0].function.name).toBe(alias);
  });
});

describe('replies', () => {
  it('stream their text, and count reasoning that only the total shows', async () => {
    const usage = { prompt_tokens: 10, completion_tokens: 2, total_tokens: 30 };
    const events = [
      chunk({ content: 'It ' }),
      chunk({ content: 'is.' }, 'stop'),
      { id: 'r', choices: [], usage },
    ];
    expect(await ask(stream(...events, '[DONE]'))).toMatchObject({
      deltas: ['It ', 'is.'],
      reply: {
        text: 'It is.',
        finishReason: 'stop',
        responseId: 'r',
        usage: { input_tokens: 10, output_tokens: 20 },
      },
    });
  });

  it('may be whole and mislabelled, and keep big integers', async () => {
    const call = '{"function":{"name":"stock","arguments":{"z":7300000000000000123,"1":"\\u0000"}}}';
    const body = `\ufeff{"choices":[{"message":{"content":"Hm","tool_calls":[${call},${call}]}}]}`;
    const outcome = await ask({ body });
    expect(callsOf(outcome)).toEqual(Array(2).fill('stock {"z":7300000000000000123,"1":"\\u0000"}'));
    expect([outcome.deltas, outcome.reply.usage]).toEqual([['Hm'], undefined]);
  });

  it('have their provider data replayed to their own model alone', async () => {
    const extra_content = { google: { thought_signature: 'sig-1' } };
    const detail = (more) => ({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...more }] });
    const { reply } = await ask(
      stream(
        chunk({ reasoning_content: 'Let me ', ...detail({ text: 'a' }) }),
        chunk({ reasoning_content: 'see', ...detail({ text: 'b', signature: 's' }) }),
        chunk({ tool_calls: [part(0, 'a', 'stock', A, { extra_content })] }, 'stop'),
      ),
    );
    const messages = answered(reply);
    expect((await ask(ok, { messages })).sent.body.messages[1]).toMatchObject({
      reasoning_content: 'Let me see',
      ...detail({ text: 'ab', signature: 's' }),
      tool_calls: [{ extra_content }],
    });
    for (const other of [{ host: 'other.test' }, { model: { model: 'other' } }]) {
      expect((await ask(ok, { messages, ...other })).sent.text).not.toMatch(/sig-1|reasoning/);
    }
  });
});

describe('requests', () => {
  it('ask for a stream with usage and parallel calls, and pass options through', async () => {
    const options = parseJson('{"seed":7300000000000000123,"model":"x","messages":[]}');
    const { sent } = await ask(ok, { system: 'Be brief', path: '/v1/?api-version=2', model: { options } });
    expect(sent.url).toBe('/v1/chat/completions?api-version=2');
    expect(sent.text).toContain('"seed":7300000000000000123');
    expect(sent.body).toEqual({
      model: 'm',
      seed: expect.anything(),
      stream: true,
      stream_options: { include_usage: true },
      parallel_tool_calls: true,
      messages: [{ role: 'system', content: 'Be brief' }, user('Hi')],
      tools: [{ type: 'function', function: stock }],
    });
  });

  it('leave out what the options turn off', async () => {
    const { sent } = await ask(ok, { model: { options: { stream: false, parallel_tool_calls: null } } });
    expect(Object.keys(sent.body).sort()).toEqual(['messages', 'model', 'stream', 'tools']);
  });

  it('keep digits, key order and U+0000, and mend lone surrogates', async () => {
    const exact = '{"z":7300000000000000123,"1":"\\u0000 \\\\ud800 😀"}';
    const calls = [parseJson(exact), { cut: '\ud83d' }].map((values, n) => ({
      id: `c${n}`,
      name: 'stock',
      arguments: values,
    }));
    const { sent } = await ask(ok, { messages: [user('a\0\udc00 \\udc00'), assistant('', { calls })] });
    expect(sent.body.messages[0].content).toBe('a\0\ufffd \\udc00');
    expect(sent.body.messages[1].tool_calls.map((call) => call.function.arguments)).toEqual([
      exact,
      '{"cut":"\ufffd"}',
    ]);
  });

  it('force a tool by offering it alone, and offer nothing for none', async () => {
    const tools = [{ ...stock, name: 'other' }, stock];
    const forced = await ask(ok, { tools, toolChoice: force('stock') });
    expect(forced.sent.body).toMatchObject({ tool_choice: 'required', tools: [{ function: stock }] });
    const none = await ask(ok, { tools, toolChoice: 'none' });
    expect(none.sent.text).not.toContain('tool');
    const unknown = await ask(ok, { toolChoice: force('gone') });
    expect(unknown).toMatchObject({ requests: [], failure: { code: 'model_error' } });
  });

  it("follow Mistral's rules for ids and turns", async () => {
    const messages = [...answered({ calls: [stock] }), user('And?')];
    const sent = (await ask(ok, { messages, model: { model: 'mistral-small' } })).sent.body.messages;
    expect(sent.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool', 'assistant', 'user']);
    expect(sent[2].tool_call_id).toMatch(/^[a-z\d]{9}$/);
    expect(sent[1].tool_calls[0].id).toBe(sent[2].tool_call_id);
  });

  it('give Gemini its subset of JSON Schema, and a signature for calls that it did not make', async () => {
    const node = {
      type: 'object',
      additionalProperties: false,
      properties: { next: { $ref: '#/$defs/node' } },
    };
    const properties = {
      tree: { $ref: '#/$defs/node' },
      const: { const: 'x' },
      size: { type: ['integer', 'null'], enum: [1, 2, null] },
      either: { oneOf: [{ type: 'string' }, { allOf: [{ type: 'number' }, { minimum: 0 }] }] },
    };
    const { sent } = await ask(ok, {
      host: 'loopback.googleapis.com',
      tools: [{ name: 'stock', parameters: { type: 'object', properties, $defs: { node } } }],
      messages: answered({ calls: [stock, stock] }),
    });
    expect(sent.body.tools[0].function.parameters).toEqual({
      type: 'object',
      properties: {
        tree: { type: 'object', properties: { next: {} } },
        const: { type: 'string', enum: ['x'] },
        size: { type: 'integer', nullable: true },
        either: { anyOf: [{ type: 'string' }, { type: 'number', minimum: 0 }] },
      },
    });
    const signatures = sent.body.messages[1].tool_calls.map(
      (call) => call.extra_content?.google.thought_signature,
    );
    expect(signatures).toEqual(['skip_thought_signature_validator', undefined]);
  });
});
