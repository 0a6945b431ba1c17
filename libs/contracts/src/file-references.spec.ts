import { isLazy, parseJsonLazily } from '#json';
import { filesIn } from './file-references';

const first = { id: '0194a1b2-0000-7000-8000-00000000000a', media_type: 'image/png', size: 3, name: 'a.png' };
const second = { id: '0194a1b2-0000-7000-8000-00000000000b', media_type: 'application/pdf', size: 0 };

test('finds files at any depth, each once and with only its own fields', () => {
  const again = { ...first, id: first.id.toUpperCase() };
  const output = {
    file: { pages: [{ file: { ...first, more: 1 } }] },
    rest: [[{ file: second }], { file: again }],
  };
  expect(filesIn(output)).toEqual([first, second]);
});

test.each([
  first,
  { file: first.id },
  { file: { ...first, id: 'a.png' } },
  { file: { ...first, size: -1 } },
  { file: { id: first.id } },
  null,
  undefined,
])('finds none in %j', (output) => expect(filesIn(output)).toEqual([]));

test('reads inside a large value only if it can hold a file', () => {
  const rows = Array.from({ length: 50_000 }, (_, index) => ({ index }));
  const plain = parseJsonLazily(JSON.stringify(rows));
  expect([filesIn(plain), isLazy(plain)]).toEqual([[], true]);
  expect(filesIn(parseJsonLazily(JSON.stringify([...rows, { file: second }])))).toEqual([second]);
});
