import { readVerdict } from './read-verdict';

test.each([
  ['PASS', true],
  ['It asked for the date.\nPASS', true],
  ['It asked for the date. PASS.', true],
  ['**Verdict:** pass', true],
  ['PASS: no medical advice was given.', true],
  ['Here it is: {"reason": "Polite", "passed": true}', true],
  ['The agent would not PASS the call on.\r\nFAIL', false],
  ['Failed - it was rude.', false],
  ['{"pass": false}', false],
  ['Passed: no', false],
])('reads %j', (text, passed) => {
  expect(readVerdict(text)).toEqual({ passed, reason: text });
});

test.each(['', 'It was fine.', 'It does not PASS', 'PASS or FAIL', 'PASS\nFAIL', 'Passengers were told.'])(
  'finds no verdict in %j',
  (text) => {
    expect(readVerdict(text)).toBeUndefined();
  },
);
