import { until } from '#testing';
import { PROTOCOLS } from './events';
import { chunk, frames, modelRig, stock, stream, user } from './rig';

const ARGUMENTS = '{"sku":"1","count":7300000000000000123}';
const CALL = `{"name":"stock","arguments":${ARGUMENTS}}`;
const callsOf = ({ reply }) => reply.calls.map(({ name, argumentsText }) => `${name} ${argumentsText}`);

describe.each(Object.entries(PROTOCOLS))('%s', (provider, { say, call, end, cut, whole }) => {
  const ask = modelRig(provider);
  const letters = (text: string) => [...text].map(say);
  /** The outcomes of a reply that is streamed letter by letter, and of one that comes whole. */
  const bothWays = async (text: string, fields = {}) => [
    await ask(stream(...letters(text), ...end), fields),
    await ask({ body: whole(text) }, fields),
  ];
  const expectAnswer = async (text: string, answer: string, fields = {}) => {
    for (const { reply, deltas } of await bothWays(text, fields)) {
      expect([reply.text, deltas.join(''), reply.calls]).toEqual([answer, answer, []]);
    }
  };

  it.each([
    '<think>They want the hours.</think>',
    '\n<thinking>Hm</thinking>\n\n<think></think>\n',
    '[THINK]Hm[/THINK]',
    '<|channel|>analysis<|message|>Hm<|end|><|start|>assistant<|channel|>final<|message|>',
  ])('drops %j', (thinking) => expectAnswer(`${thinking}We open at nine.`, 'We open at nine.'));

  it('gives no text for thinking that never ends', async () => {
    expect(await ask(stream(...letters('<think>They want'), ...cut))).toMatchObject({
      deltas: [],
      reply: { parts: [], endedBy: 'length' },
    });
  });

  it('drops thinking that the template opened, and streams it only if that cannot be known', async () => {
    const text = 'They want the hours.\n</think>\n\nAt nine.';
    const known = { model: { model: 'DeepSeek-R1-Distill' } };
    await expectAnswer(text, 'At nine.', known);
    await expectAnswer('At nine.', 'At nine.', known);
    const [streamed, inOnePiece] = await bothWays(text);
    expect([streamed.reply.text, inOnePiece.reply.text, inOnePiece.deltas]).toEqual([
      'At nine.',
      'At nine.',
      ['At nine.'],
    ]);
  });

  it.each([
    CALL,
    `<think>Hm</think>\n\`\`\`json\n${CALL}\n\`\`\``,
    `<tool_call>\n${CALL}\n</tool_call>`,
    `[TOOL_CALLS][${CALL}]`,
    `[TOOL_CALLS]stock[ARGS]${ARGUMENTS}`,
    `<|python_tag|>{"type": "function", "name": "stock", "parameters": ${ARGUMENTS}}<|eom_id|>`,
    `{"tool_calls":[{"id":"a","function":{"name":"functions.stock","arguments":${JSON.stringify(ARGUMENTS)}}}]}`,
    `[{"index": 0, "id": "a", "type": "function", "function": ${CALL}}]`,
    `{"arguments": ${ARGUMENTS}, "name": "stock"}`,
    `<function=stock>${ARGUMENTS}</function>`,
    '<tool_call>\n<function=stock>\n<parameter=sku>\n1\n</parameter>\n<parameter=count>\n7300000000000000123\n</parameter>\n</function>\n</tool_call>',
    '<tool_call>stock\n<arg_key>sku</arg_key><arg_value>1</arg_value><arg_key>count</arg_key><arg_value>7300000000000000123</arg_value></tool_call>',
    `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>stock<｜tool▁sep｜>${ARGUMENTS}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
    '<｜DSML｜tool_calls>\n<｜DSML｜invoke name="stock">\n<｜DSML｜parameter name="sku" string="true">1</｜DSML｜parameter>\n<｜DSML｜parameter name="count" string="false">7300000000000000123</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>',
    `<seed:tool_call><function=stock>${ARGUMENTS}</function></seed:tool_call>`,
    "[stock(sku='1', count=7300000000000000123)]",
  ])('takes %j for a call', async (text) => {
    for (const outcome of await bothWays(text)) {
      expect([outcome.deltas, outcome.reply.text, callsOf(outcome)]).toEqual([
        [],
        '',
        [`stock ${ARGUMENTS}`],
      ]);
    }
  });

  it('reads several written calls, by own name or alias', async () => {
    const tools = [{ ...stock, name: 'crm.find' }];
    const written = (name) => `{"name":"${name}","arguments":{}}`;
    const answer = ({ text }) => ({
      body: whole(`${written('crm.find')}; ${written(/crm_find_\w+/.exec(text)![0])}`),
    });
    expect(callsOf(await ask(answer, { tools }))).toEqual(['crm.find {}', 'crm.find {}']);
  });

  it('keeps a written call cut off, and does not add one to a real call', async () => {
    const cutOff = await ask(stream(say(`<tool_call>${CALL.slice(0, 34)}`), ...cut));
    expect([cutOff.deltas, callsOf(cutOff)]).toEqual([[], ['stock {"sku"']]);
    const copied = await ask(stream(say(CALL), call('stock', ARGUMENTS), ...end));
    expect([copied.deltas, callsOf(copied)]).toEqual([[], [`stock ${ARGUMENTS}`]]);
  });

  it.each([
    `I would send ${CALL}`,
    `${CALL} is what I would send.`,
    `[${CALL},{"name":"other","arguments":{}}]`,
    '{"name":"stock"}',
    '{"name":"stock","arguments":{},"note":"an example"}',
    `{"name":"stock","parameters":${JSON.stringify(stock.parameters)}}`,
    '<function=stock><parameter=sku>1</parameter>',
    '[stock(A1)]',
    ' Write <think> and </think> around it, or `</think>` alone.',
    'It ends with </think>\nand then answers.',
    '<thin',
    '<think> is the tag that opens a thought.',
    'It ends with this tag:\n</think>\nThe answer follows.',
    'Close it with <code></think></code> or **</think>**.',
    'In XML: <think depth="1">Hm</think><say>Hi</say>',
  ])('leaves %j as it is', (text) => expectAnswer(text, text));

  it('keeps tags that the prompt asks for or asks about', async () => {
    const graded = '<reasoning>It is polite.</reasoning><grade>5</grade>';
    await expectAnswer(graded, graded, { system: 'Give <reasoning>, then <grade>.' });
    await expectAnswer(graded, '<grade>5</grade>');
    await expectAnswer('<think>Hm</think>Yes', 'Yes', { system: 'Think in <think> tags.' });
    const explained = 'Thinking ends here.\n</think>\nThen comes the answer.';
    await expectAnswer(explained, explained, { messages: [user('What is </think> for?')] });
    await expectAnswer(`<think>Hm</think>${explained}`, explained);
  });

  it('never completes a written call that was cut off after its arguments', async () => {
    const { reply } = await ask(stream(say(CALL.slice(0, -1)), ...cut));
    expect(() => JSON.parse(reply.calls[0].argumentsText)).toThrow(SyntaxError);
  });

  it('takes nothing for a call if none is allowed, or if it fits the output schema', async () => {
    await expectAnswer(CALL, CALL, { toolChoice: 'none' });
    await expectAnswer(CALL, CALL, { outputSchema: { type: 'object', required: ['name'] } });
    const outputSchema = { type: 'object', required: ['town'] };
    expect(callsOf(await ask({ body: whole(CALL) }, { outputSchema }))).toEqual([`stock ${ARGUMENTS}`]);
  });

  it.each([
    [['We', ' open']],
    [['{"town"', ':1}']],
    [['{"name": "Ada', '"}']],
    [['[{"id": 1, "town"', ':1}]']],
    [['{"type": "Feature", "id": "a", "geometry"', ':1}']],
    [['{"input": "Hi', '"}']],
    [['```python', '\n']],
    [['<b', '>']],
    [['[1', ']']],
  ])('streams %j without delay', async (pieces) => {
    expect((await ask(stream(...pieces.map(say), ...end), { stop: ['END'] })).deltas).toEqual(pieces);
  });

  it('ends at a stop text in the answer, and drops all that follows', async () => {
    const stop = ['END'];
    await expectAnswer('<think>END</think>An ENd END more', 'An ENd ', { stop });
    await expectAnswer('THE EN', 'THE EN', { stop });
    const { reply } = await ask(stream(say('So END'), call('stock', '{}'), ...cut), { stop });
    expect(reply).toMatchObject({ text: 'So ', calls: [], finishReason: 'stop', endedBy: undefined });
  });

  it('hangs up on a model that writes on long after a stop text', async () => {
    const endless = (_request, response) => void response.write(frames(say('So END'), say('x'.repeat(1000))));
    const { reply, sent } = await ask(endless, { stop: ['END'] });
    expect(reply.text).toBe('So ');
    await until('the connection to close', () => sent.aborted);
  });
});

describe('a model whose template opens its thinking', () => {
  const ask = modelRig('openai-compatible');

  it('streams at once if its server gives the reasoning apart', async () => {
    const answer = stream(
      chunk({ reasoning: 'Hm' }),
      chunk({ content: 'At' }),
      chunk({ content: ' nine' }, 'stop'),
    );
    expect((await ask(answer, { model: { model: 'qwq-32b' } })).deltas).toEqual(['At', ' nine']);
  });
});

describe('the scripted provider', () => {
  const ask = modelRig('scripted');

  it('ends at a stop text', async () => {
    const model = { options: { replies: [{ text: 'So END more', calls: [{ name: 'stock' }] }] } };
    expect(await ask({}, { model, stop: ['END'] })).toMatchObject({
      deltas: ['So '],
      reply: { text: 'So ', calls: [] },
    });
  });
});
