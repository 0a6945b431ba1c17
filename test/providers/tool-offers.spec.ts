import { parseJson } from '#json';
import { PROTOCOLS } from './events';
import { assistant, modelRig, refusing, stock, stream, user } from './rig';

const examples = [{ input: 'Any A1 left?', arguments: { sku: 'A1' } }, { arguments: {} }];
const exemplified = [{ ...stock, description: 'Counts stock.', examples }];
const DESCRIBED = 'Counts stock.\n\nExample arguments:\n- For "Any A1 left?": {"sku":"A1"}\n- {}';

describe.each(['openai-compatible', 'openai'])('%s', (provider) => {
  const ask = modelRig(provider);
  const offered = async (fields) => {
    const [tool] = (await ask({}, fields)).sent.body.tools;
    return tool.function ?? tool;
  };

  it('has examples in the description', async () => {
    const tool = await offered({ tools: exemplified });
    expect([tool.description, tool.examples]).toEqual([DESCRIBED, undefined]);
  });

  it('has aliases for parameters only if the model is Claude', async () => {
    const tools = [{ name: 'list', parameters: { type: 'object', properties: { $top: {} } } }];
    const namesFor = async (model) =>
      Object.keys((await offered({ tools, model: { model } })).parameters.properties);
    expect(await namesFor('m')).toEqual(['$top']);
    expect(await namesFor('anthropic/claude-haiku-4.5')).toEqual([expect.stringMatching(/^_top_\w{6}$/)]);
  });
});

describe('the Messages API', () => {
  const ask = modelRig('anthropic');
  const { call, end } = PROTOCOLS.anthropic;
  const ok = stream(...end);

  it('has examples in their own field, unless that is refused', async () => {
    const { requests } = await ask(refusing(/input_examples/, 'tools.0.input_examples: no', ok), {
      tools: exemplified,
    });
    expect(requests.map(({ body }) => [body.tools[0].description, body.tools[0].input_examples])).toEqual([
      ['Counts stock.', [{ sku: 'A1' }, {}]],
      [DESCRIBED, undefined],
    ]);
  });

  it('has aliases for parameters, which calls lose and the history regains', async () => {
    const long = 'n'.repeat(65);
    const own = `{"filter[id]":7300000000000000123,"1":"\\"filter[id]\\":","rows":[{"first name":"A"}],"${long}":1}`;
    const properties = {
      'filter[id]': { type: 'integer' },
      'filter(id)': { $ref: '#/properties/filter%5Bid%5D' },
      rows: { type: 'array', items: { type: 'object', properties: { 'first name': {} } } },
    };
    const values = parseJson(own);
    const parameters = { type: 'object', properties, required: ['filter[id]', long] };
    const tools = [{ name: 'list', parameters, examples: [{ arguments: values }] }];
    const { sent } = await ask(ok, { tools });
    const schema = sent.body.tools[0].input_schema;
    const names = Object.keys(schema.properties);
    expect(names).toEqual(Array(4).fill(expect.stringMatching(/^[\w.-]{1,64}$/)));
    expect(schema.required).toEqual([names[0], names[3]]);
    expect(schema.properties[names[1]!]).toEqual({
      $ref: `#/properties/${names[0]}`,
      description: 'Stands for "filter(id)".',
    });

    const aliased = /"input_examples":\[(.*?:1\})\]/.exec(sent.text)![1]!;
    expect(aliased).toMatch(/^\{"filter_id__\w+":7300000000000000123,"1":.*"first_name_\w+"/);
    const { reply } = await ask(stream(call('list', aliased), ...end), { tools });
    expect(reply.calls[0].argumentsText).toBe(own);
    const messages = [user('Hi'), assistant('', { calls: [{ id: 'a', name: 'list', arguments: values }] })];
    expect((await ask(ok, { tools, messages })).sent.text).toContain(`"input":${aliased}`);
  });
});
