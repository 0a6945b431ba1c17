import { surprisesIn } from './judge';

const run = (...statuses: string[]) => ({
  scenario: 'a',
  version: 'v',
  checks: statuses.map((status, at) => ({ id: `c${at}`, status, description: 'Why' })),
});

test.each<[string[], string[], string[]]>([
  [['SUCCESS'], [], []],
  [['FAILURE'], ['a'], []],
  [['SUCCESS', 'WARNING'], ['a:c1'], []],
  [['SUCCESS', 'FAILURE'], [], ['a (v) fails c1: Why']],
  [['FAILURE', 'FAILURE'], ['a:c1'], ['a (v) fails c0: Why']],
  [['SUCCESS'], ['a'], ['a (v) now passes.']],
  [['SUCCESS'], ['a:c0', 'b'], ['a:c0 now passes, or did not run.', 'b now passes, or did not run.']],
  [['SKIPPED'], [], ['a (v) checked nothing.']],
])('the checks %j, with %j expected to fail, give %j', (statuses, expected, surprises) => {
  expect(surprisesIn([run(...statuses)], expected)).toEqual(surprises);
});
