import fc from 'fast-check';
import { isLazy, parseJson, parseStoredJson, stringifyJson } from '#json';
import { checkValue, checkValueAsync, dropOptionalNulls, isUndecided, normaliseSchema } from '#schema';
import { compileSchema } from './compile-schema';

const exact = (value): any => (typeof value === 'string' ? parseJson(value) : value);
const check = (schema, value) => checkValue(normaliseSchema(exact(schema), 'schema'), value);
const said = (schema, value) => check(schema, value).map((p) => `${p.field} ${p.message}`.trim());
const passes = (schema, value) => check(schema, value).length === 0;

describe('patternProperties beside what applies only to some values', () => {
  const named = { properties: { id: { type: 'string' } }, required: ['id'] };
  it.each([
    { anyOf: [named, { required: ['name'] }] },
    { oneOf: [named, { required: ['name'] }] },
    { if: { required: ['id'] }, then: named },
  ])('is enforced with %j', (applying) => {
    const schema = { ...applying, patternProperties: { '^x-': { type: 'string' } } };
    expect(said(schema, { name: 'Ann', 'x-a': 'b' })).toEqual([]);
    expect(check(schema, { name: 'Ann', 'x-a': 1 })).toMatchObject([{ message: 'must be a string' }]);
  });

  it('is enforced where no branch fits', () => {
    const anyOf = [{ additionalProperties: false, if: false, then: { type: 'object' } }];
    const problems = check({ anyOf, patternProperties: { '^a': false } }, { a: 1 });
    expect([problems[0].field, isUndecided(problems)]).toEqual(['a', false]);
  });
});

it('gives up with the cause where the generated validator fails', () => {
  const schema = { title: 'Faulty' };
  compileSchema(schema).validate = ((value) => value.missing.member) as any;
  const problems = checkValue(schema, {});
  expect([problems[0].message, isUndecided(problems)]).toEqual([expect.stringContaining('validator'), true]);
});

describe('dialects', () => {
  const pair = [{ type: 'string' }, { type: 'integer' }];
  it.each([
    { $schema: 'https://json-schema.org/draft/2020-12/schema', prefixItems: pair, items: false },
    { $schema: 'https://json-schema.org/draft/2019-09/schema', items: pair, unevaluatedItems: false },
    { $schema: 'http://json-schema.org/draft-07/schema#', items: pair, additionalItems: false },
    { $schema: 'http://json-schema.org/draft-04/schema#', id: 'pair', items: pair, additionalItems: false },
    { prefixItems: pair, items: false },
    { items: pair, additionalItems: false },
  ])('enforces the tuple of %j', (schema) => {
    expect(said(schema, ['a', 1])).toEqual([]);
    expect(said(schema, ['a', 'b'])).toEqual(['[1] must be an integer']);
    expect(said(schema, ['a', 1, 2])).toEqual(['must have at most 2 items']);
  });

  it('treats unknown keywords and formats as annotations, and enforces the rest', () => {
    const schema = { type: 'integer', 'x-order': 2, format: 'uint16', $async: true, maximum: 9 };
    expect([said(schema, 9), said(schema, 10)]).toEqual([[], ['must be at most 9']]);
    expect(passes({ type: 'string', format: 'constructor' }, 'x')).toBe(true);
  });

  it('checks the common formats', () => {
    expect(said({ format: 'date' }, '2030-02-30')).toEqual(['must be a valid date, such as 2030-01-31']);
    expect(passes({ format: 'time' }, '14:30:00')).toBe(true);
  });

  it('keeps schemas with one $id apart', () => {
    const of = (type) => ({ $id: 'https://example.com/a', $defs: { a: { type } }, $ref: '#/$defs/a' });
    expect([passes(of('string'), 'x'), passes(of('number'), 'x')]).toEqual([true, false]);
  });

  it('follows a reference beside an $id, and a dynamic one with a single anchor', () => {
    const inner = { $id: 'inner.json', $defs: { text: { type: 'string' } }, $ref: '#/$defs/text' };
    const count = { $dynamicAnchor: 'count', type: 'integer' };
    const schema = {
      $defs: { count },
      properties: { a: inner, b: { $ref: 'inner.json' }, c: { $dynamicRef: '#count' } },
    };
    expect(said(schema, { b: 1, c: 'x' })).toEqual(['b must be a string', 'c must be an integer']);
  });

  it('accepts a named schema that is repeated in place', () => {
    const address = { $id: 'Address', type: 'object', required: ['zip'] };
    const schema = { properties: { from: address, to: address, via: { $ref: 'Address' } } };
    expect(said(schema, { to: {}, via: {} })).toEqual(['to.zip is required', 'via.zip is required']);
  });
});

describe('exact values', () => {
  it.each([
    ['{"type":"integer"}', '7300000000000000123', true],
    ['{"type":"integer"}', '1.00000000000000000001', false],
    ['{"type":"number"}', '1e400', true],
    ['{"type":"object"}', '1e400', false],
    ['{"maximum":9223372036854775807}', '9223372036854775807', true],
    ['{"items":{"maximum":9223372036854775807}}', '[9223372036854775808]', false],
    ['{"exclusiveMinimum":0}', '1e-400', true],
    ['{"minimum":0}', '-7300000000000000123', false],
    ['{"enum":[7300000000000000123]}', '7300000000000000124', false],
    ['{"const":{"id":7300000000000000123}}', '{"id":7300000000000000123}', true],
    ['{"const":1}', '7300000000000000123', false],
    ['{"uniqueItems":true}', '[7300000000000000123,7300000000000000124]', true],
    ['{"uniqueItems":true}', '[{"valueOf":1,"a":2},{"a":2.0,"valueOf":1}]', false],
    ['{"multipleOf":0.01}', '19.99', true],
    ['{"multipleOf":0.01}', '19.995', false],
    ['{"multipleOf":2}', '7300000000000000123', false],
    ['{"maxLength":9223372036854775807}', '"a"', true],
    ['{"$defs":{"n":{"minimum":2}},"items":{"$ref":"#/$defs/n"}}', '[7300000000000000123]', true],
    ['{"required":["constructor"]}', '{}', false],
    ['{"properties":{"toString":{"type":"string"}}}', '{}', true],
    ['{"properties":{"__proto__":{"type":"string"}}}', '{"__proto__":1}', false],
    ['{"properties":{"__proto__":{}},"additionalProperties":false}', '{"__proto__":1}', true],
  ])('%s with %s is %s', (schema, value, valid) => expect(passes(schema, parseJson(value))).toBe(valid));

  it('does not coerce, strip or fill in', () => {
    const value = parseJson('{"n":"1","9":7300000000000000123}');
    const schema = { properties: { n: { type: 'number' }, d: { default: 1 } } };
    expect(said(schema, value)).toEqual(['n must be a number']);
    expect(stringifyJson(value)).toBe('{"n":"1","9":7300000000000000123}');
  });
});

describe('messages', () => {
  const variant = (kind, field) => ({
    type: 'object',
    properties: { kind: { const: kind, type: 'string' }, [field]: { type: 'integer' } },
    required: ['kind', field],
  });
  const pets = {
    $defs: { Cat: variant('cat', 'lives'), Dog: variant('dog', 'barks') },
    properties: {
      pet: {
        anyOf: [
          {
            discriminator: { propertyName: 'kind' },
            oneOf: [{ $ref: '#/$defs/Cat' }, { $ref: '#/$defs/Dog' }],
          },
          { type: 'null' },
        ],
      },
    },
  };

  it.each([
    [{ kind: 'dog', barks: 'loud' }, ['pet.barks must be an integer']],
    [{ kind: 'cat' }, ['pet.lives is required']],
    [{ kind: 'fish' }, ['pet.kind must be "cat" or "dog"']],
    ['cat', ['pet must be an object or null']],
    [null, []],
  ])('names the right variant for %j', (pet, messages) => expect(said(pets, { pet })).toEqual(messages));

  it.each([
    [{ anyOf: [{ required: ['email'] }, { required: ['phone'] }] }, {}, 'must have email or phone'],
    [
      { oneOf: [{ minimum: 1 }, { maximum: 5 }] },
      3,
      'must match only one of the allowed forms, and matches several',
    ],
    [{ propertyNames: { maxLength: 2 } }, { abc: 1 }, 'abc has a name that must have at most 2 characters'],
    [{ if: { required: ['a'] }, then: { required: ['b'] } }, { a: 1 }, 'b is required'],
    [{ dependentRequired: { a: ['b'] } }, { a: 1 }, 'b is required when a is given'],
    [{ contains: { const: 1 } }, [2, 3], 'must hold the required number of items that match `contains`'],
    [{ properties: { account: {} }, additionalProperties: false }, { x: 1 }, 'x is not a known field'],
  ])('explains %j', (schema, value, message) => expect(said(schema, value)).toEqual([message]));

  it('stays short for a huge enum and for many faults', () => {
    const choices = Array.from({ length: 20_000 }, (_, n) => `c${n}`);
    expect(said({ enum: choices }, 'x')[0]).toMatch(/^must be "c0", .* "c29" or 19970 others$/);
    expect(check({ items: { type: 'string' } }, Array(5000).fill(0))).toHaveLength(20);
    expect(said({ items: { type: 'string' } }, Array(100_000).fill(0))).toEqual(['[0] must be a string']);
  });
});

describe('costly schemas', () => {
  const almost = `${'a'.repeat(5000)}!`;

  it('answers at once for a pattern that would backtrack', () => {
    expect(said({ pattern: '^(a+)+$' }, almost)).toEqual(['must match the pattern ^(a+)+$']);
    expect(passes({ patternProperties: { '^(a|aa)+$': false } }, { [almost]: 1 })).toBe(true);
  });

  it('gives up on one with a look-around, and still works afterwards', () => {
    const schema = { pattern: '^(?!b)(a+)+$' };
    expect(isUndecided(check(schema, almost))).toBe(true);
    expect([passes(schema, 'aaa'), isUndecided(check(schema, 'b'))]).toEqual([true, false]);
  });

  it('gives up on a union that doubles with each level of the value', () => {
    const branch = { properties: { next: { $ref: '#' } }, required: ['next'] };
    const value = parseJson(`${'{"next":'.repeat(60)}{}${'}'.repeat(60)}`);
    expect(isUndecided(check({ anyOf: [branch, branch] }, value))).toBe(true);
  });

  const rows = Array.from({ length: 500 }, (_, id) => ({ id }));
  it.each([
    ['uniqueItems', { uniqueItems: true }],
    ['enum', { items: { enum: rows } }],
  ])('does not compare every pair of items for %s', (_keyword, schema) => {
    const read = jest.fn(Reflect.get);
    expect(compileSchema(schema).validate(rows.map((row) => new Proxy(row, { get: read })))).toBe(true);
    const reads = read.mock.calls.filter(([, name]) => name === 'id');
    expect(reads.length).toBeLessThan(5 * rows.length);
  });
});

describe('a large value', () => {
  const rows = (row, last) => `{"rows":[${Array(3000).fill(row).join()},${last}]}`;
  const row = { properties: { 1: { maximum: parseJson('9007199254740993') }, note: { type: 'string' } } };
  const schema = { properties: { rows: { items: row } } };

  it.each([checkValue, checkValueAsync])('is checked exactly by %p, and stays text', async (checkWith) => {
    const value: any = parseStoredJson(rows('{"2":[],"1":9007,"0":0}', '{"1":9007199254740994}'));
    expect(await checkWith(schema, value)).toEqual([
      { field: 'rows[3000].1', message: 'must be at most 9007199254740993' },
    ]);
    expect(isLazy(value.rows)).toBe(true);
  });

  it('is judged as the built value is, also where the schema reads only part of it', () => {
    const text = `{"id":"a","rest":${rows('{"a":1,"b":2}', '0')},"more":[1]}`;
    const leaf = fc.constantFrom(true, false, {}, { type: 'array' }, { type: 'string' }, { maxItems: 1 });
    const objectSchema = (inner) =>
      fc.record(
        {
          properties: fc.dictionary(fc.constantFrom('id', 'rest', 'rows', 'gone'), inner, {
            noNullPrototype: true,
          }),
          required: fc.subarray(['more', 'rows']),
          additionalProperties: inner,
        },
        { requiredKeys: [], noNullPrototype: true },
      );
    const [lazy, built]: any[] = [parseStoredJson(text), parseJson(text)];
    const property = fc.property(objectSchema(fc.oneof(leaf, objectSchema(leaf))), (given: any) => {
      expect(checkValue(given, lazy)).toEqual(checkValue(given, built));
    });
    fc.assert(property, { seed: 1, numRuns: 60 });
  });

  it('loses its optional nulls without being built', () => {
    const value: any = parseStoredJson(rows('{"note":null,"2":null,"1":1}', 'null'));
    const cleaned = dropOptionalNulls(schema, value);
    expect(stringifyJson(cleaned) === rows('{"2":null,"1":1}', 'null')).toBe(true);
    expect([isLazy(value.rows), isLazy(cleaned.rows)]).toEqual([true, true]);
  });
});
