import fc from 'fast-check';
import { type Json, type JsonObject, parseJson, stringifyJson } from '#json';
import { plainFormOf, typeOfValue } from './declared-types';
import { withType } from './parameters';
import { convertValue, faultOfValue, readText, textOfValue } from './typed-text';

const SEEDED = { seed: 18, numRuns: 300 };
const OPTIONAL_COUNT = { anyOf: [{ type: 'integer' }, { type: 'null' }] };

test.each<[string, JsonObject | undefined, string]>([
  ['1042', { type: 'string' }, '"1042"'],
  ['19.90', undefined, '"19.90"'],
  ['007', { type: ['string', 'number'] }, '"007"'],
  ['null', { type: ['string', 'null'] }, '"null"'],
  [' 19.90\n', { type: 'number' }, '19.9'],
  ['-.5', { type: 'number' }, '-0.5'],
  ['007', { type: 'integer' }, '7'],
  ['12345678901234567890', { type: 'integer' }, '12345678901234567890'],
  ['True', { type: 'boolean' }, 'true'],
  ['null', OPTIONAL_COUNT, 'null'],
  ['3', OPTIONAL_COUNT, '3'],
  ['2', { enum: [1, 2] }, '2'],
  ['2', { enum: [2, '2'] }, '"2"'],
  ['[1, "a"]', { type: 'array' }, '[1,"a"]'],
])('%j under %j is %s', (text, schema, json) => {
  const { value, fault } = readText(text, { schema });
  expect([stringifyJson(value), fault]).toEqual([json, undefined]);
});

test.each<[string, JsonObject, string]>([
  ['1.5', { type: 'integer' }, 'must be a whole number'],
  ['1.0000000000000000001', { type: 'integer' }, 'must be a whole number'],
  ['1,5', { type: 'number' }, 'must be a number, such as 19.9'],
  ['.', { type: 'number' }, 'must be a number, such as 19.9'],
  ['yes', { type: 'boolean' }, 'must be true or false'],
  ['c', { enum: ['a', 'b'] }, 'must be one of a, b'],
  ['{input.count}', OPTIONAL_COUNT, 'must be a whole number, or null'],
])('%j under %j is kept, with a fault', (text, schema, fault) => {
  expect(readText(text, { schema })).toEqual({ value: text, fault });
});

test('a placeholder stands for any type only where it is alone', () => {
  const declared = { schema: { type: 'integer' }, placeholders: true };
  expect(readText('{input.count} ', declared)).toEqual({ value: '{input.count}' });
  expect(readText('{input.count}0', declared).fault).toBe('must be a whole number');
});

test('an optional reference has the type that it names, or null', () => {
  const root = { $defs: { size: { type: 'integer', enum: [1, 2] } } };
  const schema = plainFormOf({ anyOf: [{ $ref: '#/$defs/size' }, { type: 'null' }] }, root);
  expect(['2', 'null'].map((text) => readText(text, { schema }))).toEqual([{ value: 2 }, { value: null }]);
});

test('a change of type converts a default and the choices, and keeps a default that has no equal', () => {
  expect(withType({ type: 'string', default: '5', enum: ['5', '6'] }, 'integer')).toEqual({
    type: 'integer',
    default: 5,
    enum: [5, 6],
  });
  expect(convertValue(1.5, { schema: { type: 'integer' } })).toEqual({
    value: 1.5,
    fault: 'must be a whole number',
  });
});

const values = fc.json().map((text): Json => parseJson(text));

test('any value is read back from its text under its own type', () => {
  const property = fc.property(values, (value) => {
    fc.pre(value !== '');
    const reading = readText(textOfValue(value), { schema: { type: typeOfValue(value) } });
    expect(stringifyJson(reading)).toBe(stringifyJson({ value }));
  });
  fc.assert(property, SEEDED);
});

test('any text fits the type or is kept with a fault, and is unchanged where text is allowed', () => {
  const texts = fc.oneof(fc.json(), fc.string({ minLength: 1 }), fc.stringMatching(/^[-+0-9.e ]{1,25}$/));
  const types = fc.subarray(['string', 'number', 'integer', 'boolean', 'array', 'object', 'null']);
  const property = fc.property(texts, types, (text, type) => {
    const { value, fault } = readText(text, { schema: { type } });
    expect(faultOfValue(value, { schema: { type } })).toBe(fault);
    if (fault || type.length === 0 || type.includes('string')) expect(value).toBe(text);
  });
  fc.assert(property, SEEDED);
});
