import { block, item, PROTOCOLS } from './events';
import { answered, assistant, chunk, modelRig, refusing, stock, stream, user } from './rig';

const foreignStep = answered({ calls: [stock] });
const deepSeek = { model: { model: 'deepseek-v4-flash' } };

describe('Chat Completions', () => {
  const ask = modelRig('openai-compatible');
  const { call, end } = PROTOCOLS['openai-compatible'];
  const ok = stream(...end);
  const reasoningIn = ({ body }) =>
    body.messages.filter(({ role }) => role === 'assistant').map((message) => message.reasoning_content);

  it("gives DeepSeek reasoning in a greeting, in another model's message and in its own", async () => {
    const { reply } = await ask(
      stream(chunk({ reasoning_content: 'Hm' }), call('stock', '{}'), ...end),
      deepSeek,
    );
    const messages = [assistant('Hello'), ...foreignStep, ...answered(reply)];
    expect(reasoningIn((await ask(ok, { messages, ...deepSeek })).sent)).toEqual([' ', ' ', 'Hm']);
  });

  it('adds or drops the filler when the server says so', async () => {
    const demand = 'The `reasoning_content` in the thinking mode must be passed back to the API.';
    const added = await ask(refusing(/^(?!.*reasoning_content)/, demand, ok), { messages: foreignStep });
    expect(added.requests.map(reasoningIn)).toEqual([[undefined], [' ']]);
    const refusal = refusing(/reasoning_content/, "'reasoning_content' is unsupported", ok);
    const dropped = await ask(refusal, { messages: foreignStep, ...deepSeek });
    expect(dropped.requests.map(reasoningIn)).toEqual([[' '], [undefined]]);
  });

  it('signs a foreign call for Gemini behind a proxy', async () => {
    const { sent } = await ask(ok, { messages: foreignStep, model: { model: 'gemini-flash-latest' } });
    expect(sent.text).toContain('skip_thought_signature_validator');
  });

  it('sends no stream_options to Mistral, nor again to a server that refuses them', async () => {
    const answer = refusing(
      /stream_options/,
      '["body","stream_options"]: Extra inputs are not permitted',
      ok,
      422,
    );
    const counts: number[] = [];
    for (const host of ['loopback.mistral.ai', 'model.test']) {
      const { reply, requests } = await ask(answer, { host });
      counts.push(reply && requests.length);
    }
    expect(counts).toEqual([1, 2]);
  });
});

describe('the Responses API', () => {
  const ask = modelRig('openai');
  const { call, end } = PROTOCOLS.openai;
  const reasoning = (text) => ({
    type: 'reasoning',
    summary: [],
    content: [{ type: 'reasoning_text', text }],
  });

  it('leads each of the messages for DeepSeek with reasoning, and keeps its own', async () => {
    const answer = stream(item(reasoning('Hm')), call('stock', '{}'), ...end);
    const messages = [assistant('Hello'), ...answered((await ask(answer, deepSeek)).reply)];
    const { input } = (await ask(answer, { messages, ...deepSeek })).sent.body;
    expect(input.slice(1, 6)).toMatchObject([
      reasoning(' '),
      { content: 'Hello' },
      user('Hi'),
      reasoning('Hm'),
      { name: 'stock' },
    ]);
    expect((await ask(answer, { messages })).sent.text).not.toContain('reasoning');
  });
});

describe('the Messages API', () => {
  const ask = modelRig('anthropic');
  const { call, end } = PROTOCOLS.anthropic;
  const answer = stream(block(0, { type: 'thinking', signature: 's' }), call('stock', '{}'), ...end);
  const model = { options: { thinking: { type: 'enabled', budget_tokens: 2000 } } };
  const thinkingFor = async (messages) => (await ask(answer, { messages, model })).sent.body.thinking.type;

  it('has manual thinking off for the rest of a turn that another model began', async () => {
    expect(await thinkingFor(foreignStep)).toBe('disabled');
    expect(await thinkingFor([...foreignStep, user('Hurry')])).toBe('disabled');
    expect(await thinkingFor([...foreignStep, assistant('Done'), user('And?')])).toBe('enabled');
    const ownStep = answered((await ask(answer, { model })).reply);
    expect(await thinkingFor([...ownStep, ...foreignStep.slice(1)])).toBe('enabled');
  });

  it("leads another model's message with thinking for DeepSeek", async () => {
    const { sent } = await ask(answer, { messages: foreignStep, ...deepSeek });
    expect(sent.body.messages[1].content.map(({ type }) => type)).toEqual(['thinking', 'tool_use']);
  });
});
