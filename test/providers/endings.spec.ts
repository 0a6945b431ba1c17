import { block, item, PROTOCOLS, stop } from './events';
import { chunk, modelRig, stream } from './rig';

describe.each(Object.entries(PROTOCOLS))('%s', (provider, { say, end, cut }) => {
  const ask = modelRig(provider);

  it('says whether a token limit ended the reply, also when a key is redacted', async () => {
    const model = { api_key: 'sk-live-4f9a2c7e1b' };
    const { reply } = await ask(stream(say('Your total is 1'), ...cut), { model });
    expect(reply).toMatchObject({ text: 'Your total is 1', endedBy: 'length' });
    expect((await ask(stream(say('Yes'), ...end))).reply.endedBy).toBeUndefined();
  });
});

describe('Chat Completions', () => {
  const ask = modelRig('openai-compatible');
  const choice = (fields) => ({ choices: [{ finish_reason: 'stop', ...fields }] });
  const counts = { prompt_tokens: 100, completion_tokens: 5 };

  it.each([
    [{ message: { reasoning_content: 'Hm' }, finish_reason: 'length' }, '', 'length'],
    [{ message: { content: 'So' }, finish_reason: 'MAX_TOKENS' }, 'So', 'length'],
    [{ message: { refusal: 'No.' } }, 'No.', 'refusal'],
    [{ message: { content: [{ type: 'refusal', refusal: 'No.' }] } }, 'No.', 'refusal'],
    [{ message: {}, finish_reason: 'content_filter: PROHIBITED_CONTENT' }, '', 'refusal'],
    [{ message: {}, native_finish_reason: 'refusal' }, '', 'refusal'],
    [{ message: { content: 'Yes', refusal: '' } }, 'Yes', undefined],
  ])('reads the end of %j', async (fields, text, endedBy) => {
    for (const answer of [{ body: choice(fields) }, stream(choice(fields))]) {
      expect((await ask(answer)).reply).toMatchObject({ text, endedBy });
    }
  });

  it("reads a filter's whole reply, which has no message", async () => {
    expect((await ask({ body: choice({ finish_reason: 'content_filter' }) })).reply.endedBy).toBe('refusal');
  });

  it.each([
    { finish_reason: 'function_call_filter: MALFORMED_FUNCTION_CALL' },
    { finish_reason: 'error', native_finish_reason: 'MALFORMED_FUNCTION_CALL' },
  ])('takes %j for a rejected call', async (fields) => {
    expect((await ask(stream(choice(fields)))).failure.code).toBe('call_rejected');
  });

  it('takes final usage and the done marker for an end, but not a running count', async () => {
    const counted = (content) => ({ ...chunk({ content }), usage: counts });
    for (const events of [[chunk({ content: 'Yes' }), counted('')], [counted('Yes')]]) {
      expect((await ask(stream(...events, '[DONE]'))).reply.text).toBe('Yes');
      expect((await ask(stream(...events))).failure.code).toBe('model_incomplete');
    }
    expect((await ask(stream(counted('Your'), counted(' total'), '[DONE]'))).failure.code).toBe(
      'model_incomplete',
    );
  });

  it('takes no count of zero for the final usage, and lets an empty chunk follow that', async () => {
    const uncounted = { ...chunk({ content: 'Your' }), usage: { prompt_tokens: 0, completion_tokens: 0 } };
    expect((await ask(stream(uncounted, uncounted, '[DONE]'))).failure.code).toBe('model_incomplete');
    const whole = stream(uncounted, { choices: [], usage: counts }, chunk({ content: '' }), '[DONE]');
    expect((await ask(whole)).reply).toMatchObject({ text: 'Your', usage: { output_tokens: 5 } });
  });

  it.each([null, 'stop'])('fails a stream that Groq stopped early, with the reason %s', async (reason) => {
    const last = { ...chunk({}, reason), x_groq: { error: 'over_capacity', usage: counts } };
    expect((await ask(stream(chunk({ content: 'Your' }), last, '[DONE]'))).failure).toMatchObject({
      retryable: true,
      message: expect.stringContaining('over_capacity'),
      usage: { output_tokens: 5 },
    });
  });

  it.each([
    [{ usage: { ...counts, prompt_tokens_details: { cached_tokens: 60, cache_write_tokens: 30 } } }, 60, 30],
    [{ usage: { ...counts, prompt_cache_hit_tokens: 60 } }, 60, undefined],
    [{ usage: { ...counts, num_cached_tokens: 60 } }, 60, undefined],
    [{ usage: { ...counts, cache_read_input_tokens: 60, cache_creation_input_tokens: 30 } }, 60, 30],
    [
      { usage: { ...counts, prompt_tokens: 10, total_tokens: 105, cache_read_input_tokens: 90 } },
      90,
      undefined,
    ],
    [{ usage: { ...counts, cached_tokens: 500, cache_creation_input_tokens: 30 } }, 100, undefined],
    [{ usage: counts, timings: { cache_n: 60 } }, 60, undefined],
    [{ usage: null, x_groq: { usage: counts } }, undefined, undefined],
  ])('counts the tokens of %j', async (fields, cache_read_tokens, cache_write_tokens) => {
    const { reply } = await ask(stream({ ...chunk({ content: 'Yes' }, 'stop'), ...fields }));
    expect(reply.usage).toEqual({
      input_tokens: 100,
      output_tokens: 5,
      cache_read_tokens,
      cache_write_tokens,
    });
  });
});

describe('the Responses API', () => {
  const ask = modelRig('openai');
  const refusal = { type: 'message', content: [{ type: 'refusal', refusal: 'No.' }] };

  it.each([
    [stream({ type: 'response.refusal.delta', delta: 'No.' }, ...PROTOCOLS.openai.end), 'No.', 'refusal'],
    [stream(item(refusal), ...PROTOCOLS.openai.end), 'No.', 'refusal'],
    [{ body: { output: [refusal] } }, 'No.', 'refusal'],
    [
      { body: { output: [], status: 'incomplete', incomplete_details: { reason: 'content_filter' } } },
      '',
      'refusal',
    ],
    [{ body: { output: [{ type: 'reasoning' }], status: 'incomplete' } }, '', 'length'],
  ])('reads how a reply ended (%#)', async (answer, text, endedBy) => {
    expect((await ask(answer)).reply).toMatchObject({ text, endedBy });
  });

  it("reads OpenRouter's type of a failure", async () => {
    const response = { error: { message: 'No' }, error_type: 'provider_overloaded' };
    expect((await ask(stream({ type: 'response.failed', response }))).failure.code).toBe('model_unavailable');
  });

  // To search all of the streamed text for each message would take minutes.
  it('reads a last event that lists thousands of messages which were never streamed', async () => {
    const text = 'a'.repeat(4_000_000);
    const output = Array(15_000).fill({ type: 'message', content: [{ text: 'ab' }] });
    const answer = stream(PROTOCOLS.openai.say(text), { type: 'response.completed', response: { output } });
    expect((await ask(answer)).reply.text.length).toBe(text.length);
  });

  it('counts cached tokens', async () => {
    const counts = { input_tokens: 100, output_tokens: 5 };
    const usage = { ...counts, input_tokens_details: { cached_tokens: 60, cache_write_tokens: 30 } };
    const { reply } = await ask({ body: { output: [], usage } });
    expect(reply.usage).toEqual({ ...counts, cache_read_tokens: 60, cache_write_tokens: 30 });
  });
});

describe('the Messages API', () => {
  const ask = modelRig('anthropic');

  it.each([
    ['max_tokens', 'length'],
    ['model_context_window_exceeded', 'length'],
    ['refusal', 'refusal'],
  ])('reads %s after nothing but thinking', async (reason, endedBy) => {
    const { reply } = await ask(stream(block(0, { type: 'thinking', thinking: 'Hm' }), stop(reason)));
    expect(reply).toMatchObject({ text: '', endedBy });
  });
});
