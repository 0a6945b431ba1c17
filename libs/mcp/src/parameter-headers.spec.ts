import fc from 'fast-check';
import { parameterHeaderFault, parameterHeaders, withoutParameterHeaders } from './parameter-headers';

const marked = (name: string, type = 'string') => ({ type, 'x-mcp-header': name });

test('any text makes a valid header, from which a server reads the same text', () => {
  const texts = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.string({ unit: 'binary-ascii' }),
    fc.constant('=?base64?QQ==?='),
  );
  const property = fc.property(texts, (a) => {
    const sent = new Headers(parameterHeaders({ properties: { a: marked('A') } }, { a })).get('mcp-param-a')!;
    const encoded = /^=\?base64\?(.*)\?=$/.exec(sent);
    expect(encoded ? Buffer.from(encoded[1], 'base64').toString() : sent).toBe(a);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('nested values are sent, and absent or null ones are not', () => {
  const inner = { properties: { n: marked('N', 'integer'), no: marked('No', 'boolean') } };
  const schema = { properties: { inner, constructor: marked('Absent'), empty: marked('Null') } };
  expect(parameterHeaders(schema, { inner: { n: -7, no: false }, empty: null })).toEqual({
    'Mcp-Param-N': '-7',
    'Mcp-Param-No': 'false',
  });
});

test.each([
  [marked('A'), 'somewhere other'],
  [{ properties: { a: { items: marked('A') } } }, 'somewhere other'],
  [{ $defs: { a: marked('A') } }, 'somewhere other'],
  [{ properties: { a: marked('A: b') } }, "header's name"],
  [{ properties: { a: marked('A', 'number') } }, 'not on a string'],
  [{ properties: { a: marked('A'), b: marked('a') } }, 'another property'],
])('%j is faulty until its marks are removed', (schema: any, words) => {
  expect([parameterHeaderFault(schema), parameterHeaderFault(withoutParameterHeaders(schema))]).toEqual([
    expect.stringContaining(words),
    undefined,
  ]);
});
