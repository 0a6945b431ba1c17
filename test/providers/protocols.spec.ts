import fc from 'fast-check';
import { until } from '#testing';
import { block, delta, item, PROTOCOLS, stop } from './events';
import { answered, force, frames, modelRig, stock, stream, user } from './rig';

const KEY = 'sk-live-4f9a2c7e1b';
const FIELDS =
  `choices delta message content tool_calls function name arguments index id usage output item response
  content_block input partial_json finish_reason stop_reason reasoning_details status`.split(/\s+/);
const TYPES =
  `message_start content_block_start content_block_delta message_delta tool_use thinking function_call
  message reasoning response.output_item.done response.completed`.split(/\s+/);
const { scrambled } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.jsonValue({ maxDepth: 0 }),
    tie('scrambled'),
    fc.array(tie('value'), { maxLength: 2 }),
  ),
  scrambled: fc
    .tuple(fc.constantFrom(...TYPES), fc.dictionary(fc.constantFrom(...FIELDS), tie('value'), { maxKeys: 6 }))
    .map(([type, fields]) => ({ type, ...fields })),
}));

describe.each(Object.entries(PROTOCOLS))('%s', (provider, { say, end }) => {
  const ask = modelRig(provider);
  const ok = stream(say('Yes'), ...end);

  it("sends the model's own key or none, and nothing from the environment", async () => {
    const { env } = process;
    const names = ['API_KEY', 'AUTH_TOKEN', 'ORG_ID', 'PROJECT_ID'];
    process.env = { ...env };
    for (const maker of ['OPENAI', 'ANTHROPIC']) {
      for (const name of names) process.env[`${maker}_${name}`] = 'from-host';
      process.env[`${maker}_CUSTOM_HEADERS`] = 'x-extra: from-host';
    }
    const bare = await ask(ok).finally(() => (process.env = env));
    expect(bare.reply.text).toBe('Yes');
    expect(JSON.stringify(bare.sent.headers)).not.toMatch(/from-host|authorization|x-api-key/);
    const { headers } = (await ask(ok, { model: { api_key: `${KEY}\n` } })).sent;
    const expected = provider === 'anthropic' ? [undefined, KEY] : [`Bearer ${KEY}`, undefined];
    expect([headers.authorization, headers['x-api-key']]).toEqual(expected);
  });

  it.each([
    [400, { error: { message: 'bad schema' } }, 'model_error', 'bad schema'],
    [404, { object: 'error', message: 'no such model' }, 'model_error', 'no such model'],
    [400, [{ error: { message: 'in a list' } }], 'model_error', 'in a list'],
    [429, { error: { code: 'insufficient_quota', message: 'pay' } }, 'model_error', 'pay'],
    [429, { error: 'slow down' }, 'model_unavailable', 'slow down'],
    [502, 'Bad gateway', 'model_unavailable', 'Bad gateway'],
    [529, undefined, 'model_unavailable', 'no reason given'],
  ])('reads %i %j as %s, and asks once', async (status, body, code, reason) => {
    const { failure, requests } = await ask({ status, body, headers: { 'retry-after': '7' } });
    const retryable = code === 'model_unavailable';
    const message = `The model answered ${status}: ${reason}`;
    expect(failure).toEqual({
      code,
      message,
      retryable,
      started: false,
      isUnusable: status === 404 || reason === 'pay' || undefined,
      retryAfterMs: retryable ? 7000 : undefined,
    });
    expect(requests).toHaveLength(1);
  });

  it.each([
    ['ends', stream(say('Your total is'))],
    ['ends with only the done marker', stream(say('Your total is'), '[DONE]')],
    [
      'ends inside an event',
      { body: frames(say('Your total is'), ...end).slice(0, frames(say('Your total is')).length + 20) },
    ],
    ['is cut', (_request, response) => void response.write(frames(say('Your')), () => response.destroy())],
    ['is half a whole reply', { body: '{"id":"a","cho' }],
  ])('fails as incomplete when the reply %s', async (_case, answer) => {
    expect((await ask(answer)).failure).toMatchObject({
      code: 'model_incomplete',
      retryable: true,
      started: true,
    });
  });

  it.each([
    [stream(say('So'), { error: { message: 'backend busy' } }, '[DONE]'), 'model_error'],
    [{ body: { error: { message: 'backend busy' } } }, 'model_error'],
    [{ body: 'event: error\ndata: backend busy\n\n' }, 'model_error'],
    [
      stream({ type: 'error', error: { type: 'overloaded_error', message: 'backend busy' } }),
      'model_unavailable',
    ],
  ])('finds an error under status 200 (%#)', async (answer, code) => {
    expect((await ask(answer)).failure).toMatchObject({ code, message: 'The model failed: backend busy' });
  });

  it.each([['<!doctype html>'], [{ status: 'ok' }]])('points at base_url when given %j', async (body) => {
    expect((await ask({ body })).failure).toMatchObject({
      code: 'model_error',
      message: expect.stringContaining('base_url'),
    });
  });

  it('fails before a reply when the connection drops, the address is private or the key is no header', async () => {
    expect((await ask({ drop: true })).failure).toMatchObject({ code: 'model_unavailable', started: false });
    expect(await ask(ok, { host: 'unlisted.test' })).toMatchObject({
      requests: [],
      failure: { code: 'egress_blocked', retryable: false },
    });
    expect((await ask(ok, { model: { api_key: 'a\nb' } })).failure.message).toContain('api_key');
  });

  it('gives a reply or a failure whatever types the fields have', async () => {
    const property = fc.asyncProperty(
      fc.array(scrambled, { minLength: 1 }),
      fc.boolean(),
      async (events, whole) => {
        const { reply, failure, deltas } = await ask(whole ? { body: events[0] } : stream(...events, ...end));
        if (failure) expect(failure.code).toMatch(/^model_/);
        else expect(reply.text).toBe(deltas.join(''));
      },
    );
    await fc.assert(property, { seed: 11, numRuns: 80 });
  });

  it('hangs up when stopped', async () => {
    const stopper = new AbortController();
    const fields = { signal: stopper.signal, onText: () => stopper.abort() };
    const { failure, sent } = await ask(
      (_request, response) => void response.write(frames(say('So'))),
      fields,
    );
    expect(failure).toMatchObject({ code: 'aborted', retryable: false, started: true });
    await until('the connection to close', () => sent.aborted);
    expect(await ask(ok, fields)).toMatchObject({
      requests: [],
      failure: { code: 'aborted', started: false },
    });
  });

  it('gives up on a silent model, but does not wait for the end of a finished stream', async () => {
    const silent = { retryable: true, message: 'The model sent nothing for 0.1 s' };
    expect((await ask(() => undefined, { silenceMs: 100 })).failure).toMatchObject(silent);
    const stalled = await ask((_request, response) => void response.write(frames(say('So'))), {
      silenceMs: 100,
    });
    expect(stalled.failure).toMatchObject(silent);
    expect((await ask((_request, response) => void response.write(ok.body))).reply.text).toBe('Yes');
  });

  it('redacts its key, even when a stream splits it', async () => {
    const model = { api_key: KEY };
    const echoed = await ask(stream(say(`Key ${KEY.slice(0, 9)}`), say(`${KEY.slice(9)}, sk-l`), ...end), {
      model,
    });
    expect([echoed.deltas.join(''), echoed.reply.text]).toEqual(Array(2).fill('Key [redacted], sk-l'));
    const refused = await ask({ status: 401, body: { error: { message: `Wrong key ${KEY}` } } }, { model });
    expect(refused.failure.message).toBe('The model answered 401: Wrong key [redacted]');
  });

  it('asks in the prompt when the model refuses a forced call', async () => {
    const refusal = { status: 400, body: { error: { message: 'tool_choice is not supported' } } };
    const answer = ({ text }) => (/"(required|any)"/.test(text) ? refusal : ok);
    const { reply, requests, sent } = await ask(answer, { toolChoice: force('stock') });
    expect([reply.text, requests.length]).toEqual(['Yes', 2]);
    expect(sent.text).toContain('must call one of the tools');
  });
});

describe('the Responses API', () => {
  const ask = modelRig('openai');
  const reasoning = { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: 'sealed' };
  const message = {
    type: 'message',
    phase: 'commentary',
    content: [{ type: 'output_text', text: 'Looking.' }],
  };
  const call = { type: 'function_call', call_id: 'c', name: 'stock', arguments: '{"n":7300000000000000123}' };
  const output = [reasoning, message, call];
  const whole = {
    id: 'resp_1',
    status: 'completed',
    error: null,
    output,
    usage: { input_tokens: 9, output_tokens: 4 },
  };
  const streamed = [item(reasoning), PROTOCOLS.openai.say('Looking.'), item(message), item(call)];

  it.each([
    ['a stream', stream(...streamed, { type: 'response.completed', response: whole })],
    ['a whole reply', { body: whole }],
  ])('reads %s and replays its reasoning', async (_case, answer) => {
    const { reply, deltas } = await ask(answer);
    expect(deltas).toEqual(['Looking.']);
    expect(reply).toMatchObject({
      calls: [{ name: 'stock', argumentsText: call.arguments }],
      usage: whole.usage,
    });
    const { sent } = await ask(answer, { system: 'Be brief', messages: answered(reply), toolChoice: 'none' });
    expect(sent.path).toBe('/v1/responses');
    expect(sent.body).toEqual({
      model: 'm',
      stream: true,
      store: false,
      instructions: 'Be brief',
      tools: [{ type: 'function', ...stock, strict: false }],
      tool_choice: 'none',
      input: [
        user('Hi'),
        reasoning,
        { type: 'message', role: 'assistant', content: 'Looking.', phase: 'commentary' },
        { type: 'function_call', call_id: 'id-0', name: 'stock', arguments: '{}' },
        { type: 'function_call_output', call_id: 'id-0', output: 'done' },
      ],
    });
  });

  const done = (index, fields) => ({ ...item(fields), output_index: index });
  const said = (index, text) => ({ ...PROTOCOLS.openai.say(text), output_index: index });
  const second = { ...call, call_id: 'd' };
  it.each([
    ['no done for the reasoning', [said(1, 'Looking.'), done(1, message), done(2, call)], output, 1],
    ['no done for the message', [done(0, reasoning), said(1, 'Looking.'), done(2, call)], output, 1],
    ['no done and no places', [PROTOCOLS.openai.say('Look'), item(call)], output, 1],
    ['no event for the message', [done(2, call)], output, 1],
    ['no done at all', [said(1, 'Looking.')], output, 1],
    [
      'each done twice',
      [done(1, { ...message, id: 'm' }), done(2, call)].flatMap((each) => [each, each]),
      output,
      1,
    ],
    ['other ids at the end', [done(1, message), done(2, { ...call, call_id: 'x' })], output, 1],
    [
      'arguments written anew at the end',
      [done(1, message), done(2, { ...call, arguments: '{ }' })],
      output,
      1,
    ],
    ['no reasoning at the end', [done(0, reasoning), done(1, message), done(2, call)], [message, call], 1],
    ['an empty end', [done(1, message), done(2, call)], [], 1],
    [
      'two equal calls, of which one has no done',
      [done(0, message), done(2, second)],
      [message, call, second],
      2,
    ],
  ])('reads each item once from a stream with %s', async (_case, events, last, calls) => {
    const { reply } = await ask(
      stream(...events, { type: 'response.completed', response: { ...whole, output: last } }),
    );
    expect([reply.text, reply.calls.length]).toEqual(['Looking.', calls]);
    expect(reply.parts.at(-1).type).not.toBe('reasoning');
  });

  it('reports a failed response with what it used', async () => {
    const response = { ...whole, status: 'failed', error: { code: 'invalid_prompt', message: 'No' } };
    const { failure } = await ask(stream({ type: 'response.failed', response }));
    expect(failure).toMatchObject({
      code: 'model_error',
      message: 'The model failed: No',
      usage: whole.usage,
    });
  });
});

describe('the Messages API', () => {
  const ask = modelRig('anthropic');
  const ok = stream(...PROTOCOLS.anthropic.end);
  const use = { type: 'tool_use', id: 't', name: 'stock', input: {} };
  const redacted = { type: 'redacted_thinking', data: 'sealed' };
  const usage = {
    input_tokens: 5,
    cache_read_input_tokens: 100,
    cache_creation_input_tokens: 20,
    output_tokens: 1,
  };
  const thoughtful = stream(
    { type: 'message_start', message: { id: 'msg_1', content: [], usage } },
    block(0, { type: 'thinking', thinking: '', signature: '' }),
    delta(0, { type: 'thinking_delta', thinking: 'Hm' }),
    delta(0, { type: 'signature_delta', signature: 'sig' }),
    block(1, { type: 'text', text: 'Looking.' }),
    block(2, use),
    delta(2, { type: 'input_json_delta', partial_json: '{"n":73000000' }),
    delta(2, { type: 'input_json_delta', partial_json: '00000000123}' }),
    block(3, redacted),
    block(4, use),
    stop('tool_use', { input_tokens: null, output_tokens: 40 }),
  );

  it('reads calls and cumulative usage, and replays thinking in its place', async () => {
    const { reply } = await ask(thoughtful);
    expect(reply.calls.map((call) => call.argumentsText)).toEqual(['{"n":7300000000000000123}', '{}']);
    expect(reply.usage).toEqual({
      input_tokens: 125,
      output_tokens: 40,
      cache_read_tokens: 100,
      cache_write_tokens: 20,
    });
    const { sent } = await ask(ok, { path: '', messages: [...answered(reply), user('And?')] });
    const result = (id) => ({ type: 'tool_result', tool_use_id: id, content: 'done' });
    expect(sent.body.messages.slice(1).map(({ content }) => content)).toEqual([
      [
        { type: 'thinking', thinking: 'Hm', signature: 'sig' },
        { type: 'text', text: 'Looking.' },
        { ...use, id: 'id-0' },
        redacted,
        { ...use, id: 'id-1' },
      ],
      [result('id-0'), result('id-1'), { type: 'text', text: 'And?', cache_control: { type: 'ephemeral' } }],
    ]);
    expect(sent).toMatchObject({
      path: '/v1/messages',
      headers: {
        'anthropic-version': '2023-06-01',
        'anthropic-beta': 'thinking-binding-controls-2026-08-01',
      },
      body: {
        max_tokens: 4096,
        thinking: { type: 'adaptive', block_binding: { prefix_mismatch_behavior: 'drop_block' } },
      },
    });
  });

  it('keeps the digits of a whole reply, and does not pass a cut-off call for a whole one', async () => {
    const input = '{"z":7300000000000000123,"1":0}';
    const read = async (reason) => {
      const body = `{"content":[{"type":"tool_use","name":"stock","input":${input}}],"stop_reason":"${reason}"}`;
      return (await ask({ body })).reply.calls[0].argumentsText;
    };
    expect([await read('tool_use'), await read('max_tokens')]).toEqual([input, input.slice(0, -1)]);
  });

  it('declares the tools of the history when none is offered', async () => {
    const { sent } = await ask(ok, {
      tools: [],
      messages: answered({ calls: [stock] }),
    });
    expect(sent.body).toMatchObject({ tools: [{ name: 'stock' }], tool_choice: { type: 'none' } });
    expect(sent.headers['anthropic-beta']).toBeUndefined();
  });

  it('forces a call unless thinking is manual', async () => {
    expect((await ask(ok, { toolChoice: 'required' })).sent.body.tool_choice).toEqual({ type: 'any' });
    const model = { options: { thinking: { type: 'enabled', budget_tokens: 8000 } } };
    const { sent } = await ask(ok, { toolChoice: 'required', model });
    expect(sent.body).toMatchObject({ tool_choice: { type: 'auto' }, max_tokens: 12_096 });
  });
});

describe('the scripted provider', () => {
  const ask = modelRig('scripted');

  it('streams the reply for its position, and then starts again', async () => {
    const replies = [{ calls: [{ name: 'crm.find' }] }, { text: 'All  done. ' }];
    const at = (position) => ask({}, { position, model: { options: { replies } } });
    expect(await at(1)).toMatchObject({
      deltas: ['All  ', 'done. '],
      reply: { text: 'All  done. ', calls: [] },
    });
    expect(await at(2)).toMatchObject({
      requests: [],
      reply: { calls: [{ name: 'crm.find', argumentsText: '{}' }] },
    });
  });
});
