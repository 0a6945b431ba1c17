import { PROTOCOLS } from './events';
import { modelRig, refusing, stream } from './rig';

const open = { type: 'object', properties: { town: { type: 'string' } }, required: ['town'] };
const closed = { ...open, additionalProperties: false };
const list = { type: 'array', items: closed };

/** For each API: the option that holds its format, the format in a body, and where it goes together with tools. */
const FORMATS = {
  'openai-compatible': [
    'response_format',
    (body) => body.response_format?.json_schema,
    { host: 'loopback.openai.com' },
  ],
  openai: ['text', (body) => body.text?.format, { model: { model: 'gpt-5' } }],
  anthropic: [
    'output_config',
    (body) => body.output_config?.format,
    { model: { model: 'claude-haiku-4-5' } },
  ],
} as const;

describe.each(Object.entries(FORMATS))(
  'an output schema for %s',
  (provider, [option, formatIn, combining]) => {
    const ask = modelRig(provider);
    const { say, end } = PROTOCOLS[provider];
    const ok = stream(say('{}'), ...end);
    const fields = { outputSchema: closed, toolChoice: 'none' };

    it('is sent, unless it might keep the model from its tools', async () => {
      const schemaFor = async (more) =>
        formatIn((await ask(ok, { outputSchema: closed, ...more })).sent.body)?.schema;
      for (const more of [{ toolChoice: 'none' }, { tools: [] }, combining])
        expect(await schemaFor(more)).toEqual(closed);
      expect(await schemaFor({})).toBeUndefined();
    });

    it.each([
      [400, 'This response_format type is unavailable now'],
      [422, "'minimum' is not supported"],
      [500, 'Failed to parse grammar'],
    ])('is left out after %i %s', async (status, message) => {
      const { reply, requests } = await ask(refusing(/json_schema/, message, ok, status), fields);
      expect([reply.text, requests.length]).toEqual(['{}', 2]);
    });

    it.each([
      [401, 1],
      [503, 1],
      [400, 2],
    ])('does not hide a lasting %i', async (status, count) => {
      const { failure, requests } = await ask({ status, body: 'No' }, fields);
      expect([failure.message, requests.length]).toEqual([`The model answered ${status}: No`, count]);
    });

    it("leaves the options' own format alone when absent, and is turned off by null", async () => {
      const own = await ask(ok, { model: { options: { [option]: { own: 1 } } } });
      expect(own.sent.body[option]).toEqual({ own: 1 });
      const off = await ask(ok, { ...fields, model: { options: { [option]: null } } });
      expect(off.sent.body).not.toHaveProperty(option);
    });
  },
);

describe.each(['openai-compatible', 'openai'] as const)('strict mode of %s', (provider) => {
  const ask = modelRig(provider);
  const holding = (town) => ({ ...closed, properties: { town } });

  it.each([
    [{ ...closed, $schema: 'https://json-schema.org/draft/2020-12/schema' }, true],
    [holding(list), true],
    [open, false],
    [{ ...closed, required: [] }, false],
    [holding(open), false],
    [holding({}), false],
    [holding({ type: 'string', not: { const: '' } }), false],
    [list, undefined],
  ])('for %j is %s', async (outputSchema, strict) => {
    const { sent } = await ask({}, { host: 'loopback.openai.com', outputSchema });
    expect(FORMATS[provider][1](sent.body)?.strict).toBe(strict);
  });
});

describe('other servers of Chat Completions', () => {
  const ask = modelRig('openai-compatible');
  const bodyFor = async (host, outputSchema) =>
    (await ask({}, { host, outputSchema, toolChoice: 'none' })).sent.body;

  it('get the form that they take, and no tools beside it', async () => {
    expect((await bodyFor('model.test', list)).response_format.json_schema.schema).toEqual(list);
    expect((await bodyFor('loopback.deepseek.com', open)).response_format).toEqual({ type: 'json_object' });
    const gemini = await bodyFor('loopback.googleapis.com', closed);
    expect([gemini.response_format.json_schema.schema, gemini.tools]).toEqual([open, undefined]);
  });
});

describe("Claude's format", () => {
  const ask = modelRig('anthropic');
  const configFor = async (outputSchema) =>
    (await ask({}, { outputSchema, tools: [], model: { options: { output_config: { effort: 'low' } } } }))
      .sent.body.output_config;

  it('has closed objects and only the keywords that it enforces', async () => {
    const given = { size: { type: 'integer', minimum: 1 }, place: { oneOf: [open, { type: 'null' }] } };
    const properties = { size: { type: 'integer' }, place: { anyOf: [closed, { type: 'null' }] } };
    expect(await configFor({ type: 'object', properties: given })).toEqual({
      effort: 'low',
      format: { type: 'json_schema', schema: { type: 'object', properties, additionalProperties: false } },
    });
  });

  it.each([
    { type: 'object' },
    { ...open, additionalProperties: { type: 'string' } },
    { ...open, required: ['undeclared'] },
    { ...open, properties: { town: {} } },
    { allOf: [open] },
  ])('is left out for %j, whose answers it would rule out', async (schema) => {
    expect(await configFor(schema)).toEqual({ effort: 'low' });
  });
});
