import { type JsonObject, runAtOnce } from '#json';
import { offeredParameters, replaceFileArguments } from '#schema';

const binary = { type: 'string', format: 'binary' };

test('file arguments are found wherever the schema applies, and nowhere else', () => {
  const schema: JsonObject = {
    allOf: [{ properties: { tree: { $ref: '#/$defs/node' } } }],
    properties: {
      format: { type: 'string' },
      pair: { prefixItems: [{ type: 'string' }, binary] },
      byName: { properties: { title: {} }, additionalProperties: { oneOf: [binary, { type: 'number' }] } },
    },
    $defs: { node: { properties: { leaf: binary, children: { items: { $ref: '#/$defs/node' } } } } },
  };
  const args = {
    format: 'a',
    pair: ['a', 'b', 'c'],
    byName: { title: 'a', front: 'b', pages: 2 },
    tree: { children: [{ leaf: 'a', other: 'b' }] },
  };
  expect(runAtOnce(replaceFileArguments(schema, args, (text, argument) => `${argument}:${text}`))).toEqual({
    format: 'a',
    pair: ['a', 'pair:b', 'c'],
    byName: { title: 'a', front: 'byName:b', pages: 2 },
    tree: { children: [{ leaf: 'tree:a', other: 'b' }] },
  });
});

test('a model is offered words in place of the format', () => {
  const schema: JsonObject = {
    properties: {
      scans: { items: { ...binary, description: 'A page.' } },
      logo: binary,
      day: { format: 'date' },
    },
  };
  expect(offeredParameters(schema, { logo: { default: '', visible: false } })).toEqual({
    properties: {
      scans: { items: { type: 'string', description: expect.stringMatching(/^A page.\n.*id of a file/) } },
      day: { format: 'date' },
    },
  });
});
