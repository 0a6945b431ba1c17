import { Egress } from '#egress';
import { Tracing } from '#telemetry';
import { fakeEndpoint } from '#testing';
import { textParts } from '../messages/message';
import { ModelCalls } from './model-calls';

const egress = new Egress({
  allow: ['loopback.groq.com', 'model.test'],
  resolve: async () => [{ address: '127.0.0.1', family: 4 }],
});
afterAll(() => egress.close());

/** The attributes of the span of one request to a loopback server that goes by `host`. */
async function attributesOf(provider: string, host: string, body: object) {
  const attributes = {};
  const start = (_name, given): any => {
    Object.assign(attributes, given.attributes);
    return {
      spanContext: () => given.ids,
      isRecording: () => true,
      setAttributes: (more) => Object.assign(attributes, more),
      end: () => {},
    };
  };
  const calls = new ModelCalls(egress, new Tracing({ start, close: async () => {} }), {} as any);
  const endpoint = await fakeEndpoint({ body });
  const request: any = {
    model: { provider, model: 'm', base_url: endpoint.url.replace('127.0.0.1', host) },
    system: '',
    messages: [{ role: 'user', parts: textParts('Hi') }],
    tools: [],
    signal: new AbortController().signal,
    onText: () => {},
  };
  await calls.make(request, 'conversation', 60_000).finally(() => endpoint.stop());
  return attributes;
}

it('gives a span the cached tokens, as parts of the input', async () => {
  const usage = {
    input_tokens: 7,
    cache_read_input_tokens: 1000,
    cache_creation_input_tokens: 100,
    output_tokens: 3,
  };
  expect(await attributesOf('anthropic', 'model.test', { content: [], usage })).toMatchObject({
    'gen_ai.provider.name': 'anthropic',
    'gen_ai.usage.input_tokens': 1107,
    'gen_ai.usage.cache_read.input_tokens': 1000,
    'gen_ai.usage.cache_write.input_tokens': 100,
    'gen_ai.usage.output_tokens': 3,
  });
});

it.each([
  ['loopback.groq.com', 'groq'],
  ['model.test', 'openai-compatible'],
])("names a span's provider at %s %s", async (host, name) => {
  const body = { choices: [{ message: { content: 'Yes' } }] };
  expect((await attributesOf('openai-compatible', host, body))['gen_ai.provider.name']).toBe(name);
});
