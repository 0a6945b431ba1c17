import { PROTOCOLS } from './events';
import { modelRig, stream } from './rig';

const _ = undefined;

// prettier-ignore
const OVERFLOWS: [server: string, status: number, error: object | string, window?: number, request?: number][] = [
  ['OpenAI', 400, "This model's maximum context length is 8192 tokens. However, your messages resulted in 9100 tokens.", 8192, 9100],
  ['OpenAI', 400, { code: 'context_length_exceeded', message: 'Input tokens exceed the configured limit of 8192 tokens. Your messages resulted in 9100 tokens.' }, 8192, 9100],
  ['OpenAI', 400, 'Your input exceeds the context window of this model.', _, _],
  ['OpenAI', 429, 'Request too large for m in organization o on tokens per min (TPM): Limit 8192, Requested 9100.', 8192, 9100],
  ['OpenAI', 400, { code: 'string_above_max_length', message: "Invalid 'messages[1].content': string too long." }, _, _],
  ['OpenRouter', 400, { message: 'No', metadata: { error_type: 'context_length_exceeded' } }, _, _],
  ['Anthropic', 400, 'prompt is too long: 9100 tokens > 8192 maximum', 8192, 9100],
  ['Anthropic', 400, 'input length and `max_tokens` exceed context limit: 8000 + 1100 > 8192, decrease input length', 8192, 9100],
  ['Anthropic', 413, { type: 'request_too_large', message: 'Request exceeds the maximum size' }, _, _],
  ['llama.cpp', 400, { type: 'exceed_context_size_error', message: 'No room', n_ctx: 8192, n_prompt_tokens: 9100 }, 8192, 9100],
  ['llama.cpp', 500, 'request (9100 tokens) exceeds the available context size (8192 tokens), try increasing it', 8192, 9100],
  ['vLLM', 400, "This model's maximum context length is 8192 tokens. However, you requested 100 output tokens and your prompt contains at least 9000 input tokens", 8192, 9100],
  ['vLLM', 400, 'The decoder prompt (length 9100) is longer than the maximum model length of 8192.', 8192, 9100],
  ['Ollama', 400, 'prompt too long; exceeded max context length by 908 tokens', _, _],
  ['Gemini', 400, 'The input token count (9100) exceeds the maximum number of tokens allowed (8192).', 8192, 9100],
  ['Mistral', 400, 'Prompt contains 9100 tokens, too large for model with 8192 maximum context length', 8192, 9100],
  ['Groq', 400, 'Please reduce the length of the messages or completion.', _, _],
  ['xAI', 400, "This model's maximum prompt length is 8192 but the request contains 9100 tokens.", 8192, 9100],
  ['Together', 400, "The input (9,100 tokens) is longer than the model's context length (8,192 tokens).", 8192, 9100],
  ['Bedrock', 400, 'Input is too long for requested model.', _, _],
  ['LiteLLM', 503, "Requested token count exceeds the model's maximum context length of 8192 tokens.", 8192, _],
  ['OpenRouter', 400, { message: 'Provider returned error', metadata: { raw: '{"error":{"message":"prompt is too long: 9100 tokens > 8192 maximum"}}' } }, 8192, 9100],
];

const inError = (error) => ({ error: typeof error === 'string' ? { message: error } : error });

describe.each(Object.entries(PROTOCOLS))('%s', (provider, { say, call }) => {
  const ask = modelRig(provider);
  const refused = async (status, error, headers = {}) =>
    (await ask({ status, headers, body: inError(error) })).failure;
  const inStream = async (error) => (await ask(stream(say('So'), inError(error)))).failure;

  it.each(OVERFLOWS)('knows an overflow at %s (%#)', async (_server, status, error, window, request) => {
    for (const failure of [await refused(status, error), await inStream(error)]) {
      expect(failure).toMatchObject({ code: 'context_overflow', retryable: false });
      expect(failure.overflow).toEqual({ windowTokens: window, requestTokens: request });
    }
  });

  it("takes a proxy's 413 for an overflow, and no rate limit", async () => {
    expect((await ask({ status: 413, body: '<h1>Too large</h1>' })).failure.code).toBe('context_overflow');
    expect((await refused(429, 'Too many tokens, please wait.')).code).toBe('model_unavailable');
    expect((await refused(400, 'max_tokens: 9100 > 8192, the most allowed')).code).toBe('model_error');
  });

  it.each([
    [
      400,
      {
        code: 'tool_use_failed',
        message:
          "Failed to call a function. Please adjust your prompt. See 'failed_generation' for more details.",
        failed_generation: '<function=stock{"sku"',
      },
      'Failed to call a function.\nYou wrote: <function=stock{"sku"',
    ],
    [400, { code: 'json_validate_failed', message: "missing 'sku'" }, "missing 'sku'"],
    [500, "error parsing tool call: raw='{'", "error parsing tool call: raw='{'"],
  ])('passes on why a call was rejected (%#)', async (status, error, message) => {
    for (const failure of [await refused(status, error), await inStream(error)]) {
      expect(failure).toMatchObject({ code: 'call_rejected', retryable: false, message });
    }
  });

  it.each([
    { type: 'server_error' },
    { code: 'server_is_overloaded' },
    { type: 'service_unavailable_error' },
    { status: 'UNAVAILABLE' },
    { code: '503' },
    { status_code: 498 },
    { error: 'service_unavailable_error', message: 'No' },
    { message: 'Internal Server Error' },
    { metadata: { error_type: 'provider_unavailable' } },
    { metadata: { raw: { error: { type: 'overloaded_error' } } } },
  ])('may try again after %j inside a stream', async (error) => {
    expect(await inStream(error)).toMatchObject({
      code: 'model_unavailable',
      retryable: true,
      started: true,
    });
  });

  it.each([
    [401, 'No'],
    [402, 'No'],
    [403, 'No'],
    [404, 'No'],
    [429, { type: 'insufficient_quota' }],
    [400, 'Your credit balance is too low to access the API.'],
    [400, { message: 'No', details: [{ reason: 'API_KEY_INVALID' }] }],
    [400, { code: 'model_decommissioned' }],
  ])('finds the model unusable after %i %j', async (status, error) => {
    expect(await refused(status, error)).toMatchObject({
      code: 'model_error',
      retryable: false,
      isUnusable: true,
    });
  });

  it.each([
    ['Wait', { 'retry-after-ms': '250.5', 'retry-after': '1' }, 251],
    ['Please try again in 1m2.5s.', {}, 62_500],
    ['Please try again in 120ms.', {}, 120],
    ['Please retry after 6 seconds.', {}, 6000],
    [{ details: [{}, { retryDelay: '34s' }] }, {}, 34_000],
    ['Please try again in a while', { 'retry-after-ms': '-1' }, _],
  ])('reads the wait in %j %j', async (error, headers, waitMs) => {
    expect((await refused(429, error, headers)).retryAfterMs).toBe(waitMs);
  });

  it.each([
    [400, { code: 'string_above_max_length', message: "Invalid 'tools[0].description': string too long." }],
    [422, { detail: [{ msg: 'Extra inputs', input: 'My prompt is too long. Insufficient balance?' }] }],
    [400, "1 validation error: {'msg': 'Extra inputs', 'input': 'What is our content management policy?'}"],
  ])('takes %i %j for no more than a bad request', async (status, error) => {
    const { code, isUnusable } = await refused(status, error);
    expect([code, isUnusable]).toEqual(['model_error', _]);
  });

  it.each([
    [503, { code: 'model_not_found', message: 'No channel is available for the model' }],
    [429, 'Request too large for m in organization o on output tokens per minute (OTPM)'],
  ])('takes %i %j for an outage', async (status, error) => {
    expect((await refused(status, error)).code).toBe('model_unavailable');
  });

  it("gives the cause behind OpenRouter's error", async () => {
    const failure = await refused(400, { message: 'Provider returned error', metadata: { raw: 'bad tool' } });
    expect(failure.message).toBe('The model answered 400: Provider returned error: bad tool');
    expect(failure.isUnusable).toBeUndefined();
  });

  it.each([
    [400, { code: 'content_filter', innererror: { code: 'ResponsibleAIPolicyViolation' } }],
    [400, { message: 'Output blocked by content filtering policy' }],
    [403, { message: 'No', metadata: { error_type: 'refusal' } }],
    [403, { message: 'Flagged', metadata: { reasons: ['violence'], flagged_input: 'Hi' } }],
  ])("takes a filter's %i for a refusal, and runs no call", async (status, error) => {
    const usage = { input_tokens: 0, output_tokens: 0 };
    expect((await ask({ status, body: { error } })).reply).toMatchObject({
      parts: [],
      endedBy: 'refusal',
      usage,
    });
    const { reply } = await ask(stream(say('So'), call('stock', '{}'), { error }));
    expect(reply).toMatchObject({ text: 'So', calls: [], endedBy: 'refusal' });
  });
});
