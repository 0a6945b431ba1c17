import fc from 'fast-check';
import { fieldAt, placeOfField } from '../explaining/problem';
import { declaredPaths } from './parameter-paths';

const schema = {
  properties: {
    'first name': { type: 'string' },
    tree: { $ref: '#/$defs/node' },
    either: { anyOf: [{ properties: { a: {} } }, { prefixItems: [{ required: ['b'] }] }] },
  },
  $defs: { node: { properties: { children: { items: { $ref: '#/$defs/node' } } } } },
};

test.each([
  ['["first name"]', '["first name"]'],
  ['tree.children[3].children[0]', 'tree.children[].children[]'],
  ['tree.children[3].private', 'tree.children[]'],
  [`tree${'.children[0]'.repeat(50)}`, 'tree.children[].children[].children[]'],
  ['either.a', 'either.a'],
  ['either[0].b', 'either[].b'],
  ['children', ''],
  ['constructor', ''],
])('%s is declared as far as "%s"', (field, path) => {
  expect(declaredPaths(schema, [field], 40)).toEqual([path]);
});

test('a field gives back its place, whatever its keys hold', () => {
  const key = fc.oneof(
    fc.string({ unit: 'grapheme', maxLength: 8 }),
    fc.constantFrom('0', '[1]', '"].a', '\\', '\n'),
  );
  fc.assert(
    fc.property(fc.array(fc.oneof(key, fc.nat())), (place) => {
      expect(placeOfField(fieldAt(place))).toEqual(place);
    }),
    { seed: 17 },
  );
});
