import fc from 'fast-check';
import { parseJson, stringifyJson } from '#json';
import { checkValue } from '../checking/check-value';
import { repairArgumentsAsync } from '../thread/async-checks';
import { repairArguments } from './repair-arguments';

const [string, integer, number, boolean] = ['string', 'integer', 'number', 'boolean'].map((type) => ({
  type,
}));
const list = (items, more = {}) => ({ type: 'array', items, ...more });
const object = (properties, more = {}) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  ...more,
});
const anyOf = (...branches) => ({ anyOf: branches });

function repaired(schema, text) {
  const result = repairArguments(schema, text);
  return result && stringifyJson(result.arguments);
}

describe('a value', () => {
  const pet = (kind, fields) => object({ kind: { const: kind }, ...fields });

  test.each([
    [integer, '"2"', '2'],
    [number, '" -2.5 "', '-2.5'],
    [integer, '"12345678901234567890"', '12345678901234567890'],
    [boolean, '"True"', 'true'],
    [string, '12345678901234567890', '"12345678901234567890"'],
    [string, '3.10', '"3.10"'],
    [{ enum: [1, 2] }, '"2"', '2'],
    [{ enum: ['true', 'false'] }, 'true', '"true"'],
    [{ enum: ['celsius', 'kelvin'] }, '"Celsius"', '"celsius"'],
    [{ enum: ['in_progress'] }, '"In Progress"', '"in_progress"'],
    [{ enum: ['a_b', 'ab'] }, '"A_B"', '"a_b"'],
    [{ type: ['integer', 'null'] }, '"null"', 'null'],
    [list(string), '"[\\"A1\\"]"', '["A1"]'],
    [list(string), `"['A1', 2.50]"`, '["A1","2.50"]'],
    [list(string), '"A1"', '["A1"]'],
    [list(string), '"007"', '["007"]'],
    [list(integer), '"2"', '[2]'],
    [list(object({ n: integer })), '{"n":"1"}', '[{"n":1}]'],
    [list(list(number, { minItems: 2 })), '[1,2]', '[[1,2]]'],
    [string, '["a"]', '"a"'],
    [object({ n: integer }), '"{\\"N\\":\\"1\\"}"', '{"n":1}'],
    [object({ first_name: string }), '{"firstName":"Ada"}', '{"first_name":"Ada"}'],
    [{ type: 'array', prefixItems: [string, integer] }, '[1,"2"]', '["1",2]'],
    [{ additionalProperties: integer }, '{"__proto__":"1","10":"2"}', '{"__proto__":1,"10":2}'],
    [{ patternProperties: { '^n': integer } }, '{"n1":"1","s":"2"}', '{"n1":1,"s":"2"}'],
    [{ allOf: [number, { minimum: 1 }] }, '"2"', '2'],
    [anyOf({ type: 'string', format: 'date' }, integer), '"2"', '2'],
    [anyOf({ type: 'string', pattern: '^[a-z]+$' }, integer), '"2"', '2'],
    [anyOf(integer, number), '"2"', '2'],
    [
      { oneOf: [pet('cat', { tag: string }), pet('dog', { tag: integer })] },
      '{"kind":"Dog","tag":"7"}',
      '{"kind":"dog","tag":7}',
    ],
  ])('for %j, %s is read as %s', (schema, given, meant) => {
    expect(repaired(object({ v: schema }), `{"v":${given}}`)).toBe(`{"v":${meant}}`);
  });

  test.each([
    [integer, '"007"'],
    [integer, '"2.5"'],
    [integer, '"1,000"'],
    [integer, '"0x10"'],
    [integer, '""'],
    [integer, 'true'],
    [integer, 'null'],
    [{ type: 'integer', multipleOf: 2 }, '"3"'],
    [boolean, '"yes"'],
    [boolean, '1'],
    [string, 'true'],
    [string, '{"a":1}'],
    [string, '["a","b"]'],
    [{ enum: ['mW', 'MW'] }, '"mw"'],
    [{ enum: ['A+', 'A-'] }, '"a"'],
    [{ enum: ['UTC-1'] }, '"utc1"'],
    [{ enum: ['celsius'] }, '"celcius"'],
    [list(string), '"a, b"'],
    [list(string), '""'],
    [list(string), `"'a'"`],
    [list(string), '"None"'],
    [list(string), '"[\\"A1\\", \\"B"'],
    [list({}), 'null'],
    [list(list(number)), '[1,2]'],
    [list(string), '[1.0,1.00]'],
    [anyOf(integer, list(string)), '"2"'],
    [anyOf(object({ a: string, b: string }), object({ a: integer, b: integer })), '{"a":1,"b":"2"}'],
    [object({ city: string }), '{"City":"a","CITY":"b"}'],
    [object({ city: string }, { additionalProperties: false }), '{"city":"a","City":"b"}'],
    [object({ a: integer, b: integer }), '{"a":"1"}'],
    [object({ a: integer }, { additionalProperties: false }), '{"a":"1","b":2}'],
  ])('for %j, %s is left to be refused', (schema, given) => {
    expect(checkValue(object({ v: schema }), parseJson(`{"v":${given}}`))).not.toEqual([]);
    expect(repaired(object({ v: schema }), `{"v":${given}}`)).toBeUndefined();
  });

  test('stays as it is where it fits, beside one that is repaired', () => {
    const schema = object({ id: anyOf(integer, string), n: integer, note: string }, { required: [] });
    expect(repaired(schema, '{"id":"2","n":"2","note":null,"x":"3"}')).toBe(
      '{"id":"2","n":2,"note":null,"x":"3"}',
    );
  });

  test('is reached through a recursive reference, and named by its path', () => {
    const node = object({ n: integer, children: list({ $ref: '#/$defs/node' }) }, { required: ['n'] });
    const schema = object({ tree: { $ref: '#/$defs/node' } }, { $defs: { node } });
    expect(repairArguments(schema, '{"Tree":{"n":1,"children":{"n":"2"}}}')).toEqual({
      arguments: { tree: { n: 1, children: [{ n: 2 }] } },
      repairs: [
        { path: 'tree', message: 'It was named "Tree".' },
        { path: 'tree.children', message: 'A lone value was read as a list of one.' },
        { path: 'tree.children[0].n', message: 'A string was read as a number.' },
      ],
    });
  });
});

describe('the whole arguments', () => {
  const schema = object({ a: string, n: list(integer) });

  test.each([
    JSON.stringify('{"a":"x","n":[1]}'),
    JSON.stringify(JSON.stringify('{"a":"x","n":["1"]}')),
    '```json\n{"a":"x","n":[1]}\n```',
    `{'a': 'x', n: [1,],}`,
    '{"a":"x", /* one */ "n":[1] // all\n}',
    '{"a":"x","n":[1]}}',
    '[{"a":"x","n":[1]}]',
    '{"arguments":{"a":"x","n":[1]}}',
    '{"parameters":"{\\"a\\":\\"x\\",\\"n\\":1}"}',
  ])('are read from %s', (text) => {
    expect(repaired(schema, text)).toBe('{"a":"x","n":[1]}');
  });

  test('keep what their strings hold', () => {
    const text = `{a: 'it\\'s "True", // }\n', b: None, c: True, d: 12345678901234567890}`;
    expect(repaired({}, text)).toBe(
      '{"a":"it\'s \\"True\\", // }\\n","b":null,"c":true,"d":12345678901234567890}',
    );
  });

  test.each([
    '',
    '{"a":"x","n":[1]',
    '{"a":"x","n":[1}',
    '{"a":x,"n":[1]}',
    '{"a":"x","n":[1 2]}',
    '{"a":"x","n":[,]}',
    '{"a":"x","n":[01]}',
    '{"a":"C:\\new\\dir","n":[1]}',
    '{"a":"x","n":[1]}{"a":"y","n":[2]}',
    '{"a":"x"},"n":[1]}',
    'Use {"a":"x","n":[1]}',
    '[{"a":"x","n":[1]},{"a":"y","n":[2]}]',
  ])('are not read from %j', (text) => {
    expect(repaired(schema, text)).toBeUndefined();
  });

  test('have only their syntax corrected where no reading fits, so that the error can name the field', () => {
    expect(repaired(schema, `{'n':'1'}`)).toBe('{"n":"1"}');
  });
});

describe('limits', () => {
  test('a large value is repaired in the thread, and lists its first repairs', async () => {
    const rows = Array.from({ length: 300 }, (_, n) => ({ n: `${n}`, note: 'x'.repeat(300) }));
    const result = await repairArgumentsAsync(
      object({ rows: list(object({ n: integer })) }),
      JSON.stringify({ rows }),
    );
    expect(result?.arguments.rows?.[299].n).toBe(299);
    expect(result?.repairs).toHaveLength(21);
    expect(result?.repairs.at(-1)).toEqual({ path: '', message: 'And 280 more.' });
  });

  test('a list of itself, and unions that multiply, end without a repair', () => {
    const endless = object({ v: { $ref: '#/$defs/v' } }, { $defs: { v: list({ $ref: '#/$defs/v' }) } });
    expect(repaired(endless, '{"v":1}')).toBeUndefined();
    const unions = { allOf: Array.from({ length: 40 }, () => anyOf({ ...integer }, { ...boolean })) };
    expect(repaired(object({ v: unions }), '{"v":"1"}')).toBeUndefined();
  });
});

describe('for any schema', () => {
  const runs = { seed: 1, numRuns: 300 };
  const leaf = (schema, values, slip) => values.map((value) => ({ schema, value, slipped: slip(value) }));
  /** A schema, a value that fits it, and that value with slips. */
  const { sample } = fc.letrec<any>((tie) => ({
    sample: fc.oneof(
      { maxDepth: 3 },
      leaf(
        integer,
        fc.bigInt().map((n) => parseJson(`${n}`)),
        String,
      ),
      leaf(boolean, fc.boolean(), String),
      leaf(string, fc.string(), (text) => text),
      leaf(string, fc.bigInt().map(String), (digits) => parseJson(digits)),
      leaf({ enum: ['red', 'dark_blue'] }, fc.constantFrom('red', 'dark_blue'), (name) => name.toUpperCase()),
      fc.tuple(tie('sample'), fc.boolean()).map(([{ schema, value, slipped }, isEncoded]: any) => ({
        schema: list(schema, { minItems: 2 }),
        value: [value, value],
        slipped: isEncoded ? stringifyJson([slipped, value]) : [slipped, value],
      })),
      fc.tuple(tie('sample'), tie('sample')).map(([a, b]: any) => ({
        schema: anyOf(object({ first_one: a.schema, other: b.schema }), { type: 'null' }),
        value: { first_one: a.value, other: b.value },
        slipped: { firstOne: a.slipped, other: b.slipped },
      })),
    ),
  }));

  test('slips lead back to the value, which is itself left alone', () => {
    fc.assert(
      fc.property(sample, ({ schema, value, slipped }: any) => {
        const [meant, given] = [stringifyJson({ v: value }), stringifyJson({ v: slipped })];
        expect(repaired(object({ v: schema }), meant)).toBeUndefined();
        expect(repaired(object({ v: schema }), given) ?? given).toBe(meant);
      }),
      runs,
    );
  });

  test('arguments that were cut off are never read', () => {
    fc.assert(
      fc.property(sample, fc.nat(), ({ schema, slipped }: any, at) => {
        const text = stringifyJson({ v: slipped });
        const cut = text.slice(0, at % text.length);
        for (const form of [cut, JSON.stringify(cut), `\`\`\`json\n${cut}\n\`\`\``])
          expect(repaired(object({ v: schema }), form)).toBeUndefined();
      }),
      runs,
    );
  });

  test('a repair of another value fits the schema', () => {
    fc.assert(
      fc.property(sample, sample, ({ schema }: any, { slipped }: any) => {
        const result = repairArguments(object({ v: schema }), stringifyJson({ v: slipped }));
        expect(result ? checkValue(object({ v: schema }), result.arguments) : []).toEqual([]);
      }),
      runs,
    );
  });
});
