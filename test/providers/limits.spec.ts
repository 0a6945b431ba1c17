import { gzipSync } from 'node:zlib';
import { LIMITS } from '#contracts';
import { until } from '#testing';
import { block, item } from './events';
import { assistant, chunk, frames, modelRig, stream, user } from './rig';

const MIB = 2 ** 20;
/** A quarter of the output limit, in half as many characters as bytes. */
const QUARTER = 'é'.repeat(LIMITS.modelOutputBytes / 8);
const TOO_LARGE = { code: 'too_large', retryable: false, started: true };

const times = (count: number, make: (n: number) => unknown) =>
  Array.from({ length: count }, (_, n) => make(n));
/** Never ends its reply, so a test passes only if the generation fails without waiting for the end. */
const unending = (body: string) => (_request, response) => void response.write(body);
const fragment = (fields) => chunk({ tool_calls: [fields] });
const delta = (fields) => ({ type: 'content_block_delta', index: 0, delta: fields });

/** For each kind of output: the events that open it, and the event that adds a text to it. */
const OUTPUTS: Record<string, [kind: string, start: object[], add: (text: string) => object][]> = {
  'openai-compatible': [
    ['text', [], (content) => chunk({ content })],
    ['reasoning', [], (reasoning_content) => chunk({ reasoning_content })],
    ['reasoning details', [], (text) => chunk({ reasoning_details: [{ type: 'reasoning.text', text }] })],
    ['arguments', [], (text) => fragment({ index: 0, function: { name: 'stock', arguments: text } })],
    [
      'fields of calls',
      [],
      (text) => fragment({ id: `${Math.random()}`, function: { name: 'stock' }, extra: { text } }),
    ],
  ],
  openai: [
    ['text', [], (text) => ({ type: 'response.output_text.delta', delta: text })],
    ['reasoning', [], (encrypted_content) => item({ type: 'reasoning', encrypted_content })],
    ['arguments', [], (text) => item({ type: 'function_call', name: 'stock', arguments: text })],
  ],
  anthropic: [
    ['text', [], (text) => delta({ type: 'text_delta', text })],
    [
      'reasoning',
      [block(0, { type: 'thinking' })],
      (thinking) => delta({ type: 'thinking_delta', thinking }),
    ],
    ['arguments', [block(0, { type: 'tool_use', name: 'stock' })], (partial_json) => delta({ partial_json })],
  ],
};

describe.each(Object.entries(OUTPUTS))('the output of %s', (provider, outputs) => {
  const ask = modelRig(provider);

  it.each(outputs)('fails as soon as its %s passes the limit', async (_kind, start, add) => {
    const { failure, sent } = await ask(
      unending(frames(...start, ...times(4, () => add(QUARTER)), add('x'))),
    );
    expect(failure).toMatchObject({
      ...TOO_LARGE,
      message: expect.stringContaining(`${LIMITS.modelOutputBytes} bytes`),
    });
    await until('the connection to close', () => sent.aborted);
  });
});

describe('a reply', () => {
  const ask = modelRig('openai-compatible');
  const finish = chunk({}, 'stop');
  const fullText = QUARTER.repeat(4);

  it('may fill the output limit, also in one piece with every character escaped', async () => {
    const streamed = await ask(stream(...times(4, () => chunk({ content: QUARTER })), finish));
    const whole = await ask({
      body: `{"choices":[{"message":{"content":"${'\\u00e9'.repeat(fullText.length)}"}}]}`,
    });
    expect([streamed.reply.text === fullText, whole.reply.text === fullText]).toEqual([true, true]);
  });

  it('shares the limit among its parts, and streams nothing past it', async () => {
    const { failure, deltas } = await ask(
      stream(
        chunk({ reasoning_content: QUARTER.repeat(3) }),
        chunk({ content: 'So' }),
        chunk({ content: QUARTER }),
        finish,
      ),
    );
    expect([failure, deltas]).toMatchObject([TOO_LARGE, ['So']]);
  });

  it('counts a field once, however often the server repeats it', async () => {
    const extra_content = { signature: QUARTER };
    const { reply } = await ask(stream(...times(6, () => chunk({ extra_content })), finish));
    expect(Object.keys(reply.providerData.fields)).toEqual(['extra_content']);
  });

  it.each(
    [
      ['an event that never ends', `data: {"padding":"${'x'.repeat(14 * MIB)}`, 'bytes in one event'],
      ['a whole reply that never ends', `{"padding":"${'x'.repeat(14 * MIB)}`, 'bytes in one event'],
      ['an event of very many lines', 'data\n'.repeat(200_000), 'lines'],
      ['an event of very many values', `data: [${'{},'.repeat(200_000)}{}]\n\n`, 'JSON values'],
      ['very many calls', times(20_000, (index) => frames(fragment({ index }))).join(''), 'too many calls'],
    ].map(([name, body, cause]) => ({ name, body: body!, cause: cause! })),
  )('fails with $name', async ({ body, cause }) => {
    expect((await ask(unending(body))).failure).toMatchObject({
      ...TOO_LARGE,
      message: expect.stringContaining(cause),
    });
  });

  it('fails when it is decompressed past the limit for a whole reply', async () => {
    const bomb = gzipSync(frames({ padding: 'x'.repeat(MIB) }).repeat(LIMITS.modelReplyBytes / MIB), {
      level: 1,
    });
    const { failure } = await ask(
      (_request, response) => void response.setHeader('content-encoding', 'gzip').end(bomb),
    );
    expect(failure).toMatchObject({
      code: 'model_error',
      retryable: false,
      message: `The reply is larger than ${LIMITS.modelReplyBytes} bytes`,
    });
  });

  it('with an error status is read only as far as its message needs', async () => {
    const { failure } = await ask(
      (_request, response) => void response.writeHead(503).write('Busy. '.repeat(MIB)),
    );
    expect(failure).toMatchObject({
      code: 'model_unavailable',
      message: expect.stringContaining('503: Busy.'),
    });
  });

  it('keeps its parts in order, and joins text that only padding divides', async () => {
    const { reply, deltas } = await ask(
      stream(
        chunk({ content: 'a' }),
        fragment({ index: 0 }),
        ...times(3000, () => chunk({ content: 'b' })),
        fragment({ index: 1, function: { name: 'stock', arguments: '{}' } }),
        chunk({ content: 'c' }, 'stop'),
      ),
    );
    expect(reply.parts).toEqual([
      { type: 'text', text: `a${'b'.repeat(3000)}` },
      { type: 'call', name: 'stock', argumentsText: '{}' },
      { type: 'text', text: 'c' },
    ]);
    expect(deltas.join('')).toBe(reply.text);
  });
});

describe.each(Object.keys(OUTPUTS))('a long history for %s', (provider) => {
  const ask = modelRig(provider);

  it('arrives whole, although it is encoded in pieces', async () => {
    const texts = times(101, (n) => `${n} ${'"é😀'.repeat(n === 50 ? 100_000 : 500)}`) as string[];
    const { body } = (await ask({}, { messages: texts.map((text, n) => (n % 2 ? assistant : user)(text)) }))
      .sent;
    const sent = (body.messages ?? body.input).map(({ content }) => content[0].text ?? content);
    expect(sent.join() === texts.join()).toBe(true);
  });
});

describe('a schema for Gemini', () => {
  const ask = modelRig('openai-compatible');

  it('has its references inlined only up to the size of a schema', async () => {
    const $defs = { long: { type: 'string', description: 'x'.repeat(100_000) } };
    const properties = Object.fromEntries(
      times(200, (n) => [`p${n}`, { $ref: '#/$defs/long' }]) as [string, object][],
    );
    const tools = [{ name: 'stock', parameters: { type: 'object', properties, $defs } }];
    const { sent } = await ask({}, { host: 'loopback.googleapis.com', tools });
    expect(sent.text.length).toBeLessThan(2 * LIMITS.schemaBytes);
    expect(sent.body.tools[0].function.parameters.properties).toMatchObject({
      p0: { type: 'string' },
      p199: {},
    });
  });
});
