import { hasOnlyMoved, mergeEdits } from './merge';

const merge = (base: object, mine: object, theirs: object, takesTheirs?: () => boolean) =>
  mergeEdits({ base, mine, theirs }, takesTheirs);

test('edits of different fields, at any depth, are both kept', () => {
  const base = { description: 'a', target: { type: 'webhook', url: 'x' }, background: true };
  const mine = { description: 'b', target: { type: 'webhook', url: 'y' }, background: true };
  const theirs = { description: 'a', target: { type: 'webhook', url: 'x', method: 'PUT' }, approval: true };
  expect(merge(base, mine, theirs)).toEqual({
    merged: { description: 'b', target: { type: 'webhook', url: 'y', method: 'PUT' }, approval: true },
    clashes: [],
  });
});

test('lists are merged by name, and texts by line', () => {
  const base = { tools: ['a', '10', 'b'], nodes: [{ id: 'x' }, { id: 'y' }], prompt: '1\n2\n3\n4\n5' };
  const mine = {
    tools: ['a', '10', 'c'],
    nodes: [{ id: 'x', tool: 't' }, { id: 'y' }],
    prompt: 'one\n2\n3\n4\n5',
  };
  const theirs = {
    tools: [{ name: 'a', approval: true }, '10', 'b', 'd'],
    nodes: [{ id: 'x' }],
    prompt: '1\n2\n3\n4\nfive',
  };
  expect(merge(base, mine, theirs)).toEqual({
    merged: {
      tools: [{ name: 'a', approval: true }, '10', 'c', 'd'],
      nodes: [{ id: 'x', tool: 't' }],
      prompt: 'one\n2\n3\n4\nfive',
    },
    clashes: [],
  });
});

test.each([
  ['a value', { n: 1 }, { n: 2 }, { n: 3 }, 'n'],
  [
    'an edit of what was removed',
    { nodes: [{ id: 'x' }] },
    { nodes: [{ id: 'x', tool: 't' }] },
    { nodes: [] },
    'nodes.x',
  ],
  ['two orders', { l: ['a', 'b', 'c'] }, { l: ['b', 'a', 'c'] }, { l: ['a', 'c', 'b'] }, 'l'],
  ['one line', { prompt: 'a\nb' }, { prompt: 'a\nc' }, { prompt: 'a\nd' }, 'prompt'],
  [
    'targets of two types',
    { target: { type: 'a', url: 'x' } },
    { target: { type: 'a', url: 'y' } },
    { target: { type: 'b' } },
    'target',
  ],
])('%s clashes, and either side can be taken', (_, base, mine, theirs, path) => {
  expect(merge(base, mine, theirs)).toMatchObject({ merged: mine, clashes: [{ path }] });
  expect(merge(base, mine, theirs, () => true).merged).toEqual(theirs);
});

test('their order of a list is kept beside my additions', () => {
  expect(merge({ l: ['a', 'b'] }, { l: ['a', 'b', 'c'] }, { l: ['b', 'a'] })).toEqual({
    merged: { l: ['b', 'a', 'c'] },
    clashes: [],
  });
});

test("an agent's patterns are merged by what they match", () => {
  const base = { tools: [{ match: 'a_*' }, 'b'] };
  const mine = { tools: [{ match: 'a_*', search: true }, 'b'] };
  const theirs = { tools: [{ match: 'a_*', approval: true }, 'b', { match: 'tag:c' }] };
  expect(merge(base, mine, theirs)).toEqual({
    merged: { tools: [{ match: 'a_*', search: true, approval: true }, 'b', { match: 'tag:c' }] },
    clashes: [],
  });
});

test('positions never clash, are taken whole, and do not keep a removed node', () => {
  const at = (x: number, y: number) => ({ position: { x, y } });
  const base = { nodes: [{ id: 'a', ...at(0, 0) }, { id: 'b' }, { id: 'c' }] };
  const mine = { nodes: [{ id: 'a', ...at(5, 0) }, { id: 'b', ...at(1, 1) }, { id: 'c' }] };
  const theirs = {
    nodes: [
      { id: 'a', tool: 't', ...at(0, 9) },
      { id: 'c', ...at(2, 2) },
    ],
  };
  expect(merge(base, mine, theirs)).toEqual({
    merged: {
      nodes: [
        { id: 'a', tool: 't', ...at(5, 0) },
        { id: 'c', ...at(2, 2) },
      ],
    },
    clashes: [],
  });
  expect([hasOnlyMoved(base, mine), hasOnlyMoved(base, theirs)]).toEqual([true, false]);
});

test('an argument that is called position is no place on the canvas', () => {
  const [base, mine, theirs] = [1, 2, 3].map((x) => ({
    nodes: [{ id: 'a', arguments: { position: { x, y: 0 } } }],
  }));
  expect(merge(base!, mine!, theirs!).clashes).toHaveLength(1);
  expect(hasOnlyMoved(base!, mine!)).toBe(false);
});
