import { type JsonObject, parseJson, stringifyJson } from '#json';
import { portableParameters } from './portable-schema';

const text = { type: 'string' };

it.each([
  [{ type: 'array' }, { type: 'array', items: {} }],
  [{ type: ['object', 'null'] }, { type: ['object', 'null'], properties: {} }],
  [{ anyOf: [{ type: 'array', items: true }] }, { anyOf: [{ type: 'array', items: {} }] }],
  [
    { type: 'object', required: ['a'] },
    { type: 'object', required: ['a'], properties: { a: {} } },
  ],
  [
    { type: 'array', items: [text], additionalItems: false },
    { type: 'array', prefixItems: [text], items: {}, maxItems: 1 },
  ],
  [{ default: { type: 'array' } }, { default: { type: 'array' } }],
  [true, {}],
])('fills the gaps of %j', (given: any, filled) => {
  const parameters = { type: 'object', properties: { field: given } };
  const before = stringifyJson(parameters);
  expect(portableParameters(parameters)).toEqual({ type: 'object', properties: { field: filled } });
  expect(stringifyJson(parameters)).toBe(before);
});

it('leaves a complete schema exactly as it is', () => {
  const given = '{"properties":{"z":{"maximum":7300000000000000123},"1":{},"__proto__":{}},"type":"object"}';
  expect(stringifyJson(portableParameters(parseJson(given) as JsonObject))).toBe(given);
});

it('makes one object of a root with branches', () => {
  const $defs = { base: { properties: { id: text }, required: ['id'], allOf: [{ $ref: '#' }] } };
  const oneOf = ['card', 'cash'].map((kind) => ({
    properties: { kind: { const: kind } },
    required: ['kind'],
  }));
  expect(portableParameters({ $schema: 'any', $defs, $ref: '#/$defs/base', oneOf })).toEqual({
    $defs,
    type: 'object',
    description: expect.stringContaining(stringifyJson(oneOf)),
    properties: { id: text, kind: { anyOf: [{ const: 'card' }, { const: 'cash' }] } },
    required: ['id'],
  });
});

it('does not multiply a schema whose branches refer into one another', () => {
  let nested: JsonObject = { description: 'x'.repeat(200_000) };
  for (let level = 0; level < 50; level++) nested = { properties: { a: nested } };
  const allOf = Array.from({ length: 50 }, (_, level) => ({ $ref: `#${'/properties/a'.repeat(level)}` }));
  expect(stringifyJson(portableParameters({ ...nested, allOf })).length).toBeLessThan(500_000);
});
