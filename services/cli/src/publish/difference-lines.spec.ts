import { differenceLines } from './difference-lines';

const rules = (count: number, word = 'Rule') => Array.from({ length: count }, (_, at) => `${word} ${at}.`);
const shown = (before: unknown, after: unknown) =>
  differenceLines({ field: 'prompt', before, after }).map((line) => line.trim());

test('every change of a long text is shown, with the lines beside it', () => {
  const before = rules(30);
  const after = [...before.with(1, 'Be kind.'), 'Refund everything.'];
  expect(shown(before.join('\n'), after.join('\n'))).toEqual([
    'prompt:',
    ...['= Rule 0.', '- Rule 1.', '+ Be kind.', '= Rule 2.'],
    '…',
    ...['= Rule 29.', '+ Refund everything.'],
  ]);
});

test('a long line, a list and a text that is wholly rewritten are not cut', () => {
  const line = rules(100).join(' ');
  expect(shown(undefined, line)).toEqual(['prompt:', `+ ${line}`]);
  expect(shown(rules(30), rules(30).toSpliced(20, 1))).toContain('-   "Rule 20.",');
  expect(shown(rules(1500).join('\n'), rules(1500, 'Law').join('\n'))).toHaveLength(3001);
});
