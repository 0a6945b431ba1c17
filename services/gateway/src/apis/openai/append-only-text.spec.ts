import fc from 'fast-check';
import { AppendOnlyText } from './append-only-text';

/** Each attempt but the last is voided, back to `kept`. */
function stream(kept: string, attempts: string[][]) {
  const text = new AppendOnlyText();
  let sent = text.add(kept);
  attempts.forEach((deltas, index) => {
    if (index > 0) text.reset(kept);
    for (const delta of deltas) sent += text.add(delta);
  });
  const output = kept + attempts.at(-1)!.join('');
  return { sent: sent + text.finish(output), output, hasVoidText: text.hasVoidText };
}

test.each([
  ['says the same', '', [['Your to'], ['Your', ' total', ' is 5']], 'Your total is 5', false],
  ['says something else', '', [['Your total'], ['Your', ' sum']], 'Your total\n\nYour sum', true],
  ['stops sooner', '', [['Yes, and'], ['Yes']], 'Yes, and\n\nYes', true],
  ['follows earlier text', 'Wait.', [['\n\nIt'], ['\n\nNo']], 'Wait.\n\nIt\n\nNo', true],
])('a retry that %s', (_, kept, attempts, sent, hasVoidText) => {
  expect(stream(kept, attempts)).toMatchObject({ sent, hasVoidText });
});

test('the stream ends with the last attempt, and is the output unless it says otherwise', () => {
  const deltas = fc.array(fc.constantFrom('a', 'b', 'ab'), { maxLength: 4 });
  const property = fc.property(
    fc.constantFrom('', 'Hi.'),
    fc.array(deltas, { minLength: 1, maxLength: 4 }),
    (kept, attempts) => {
      const { sent, output, hasVoidText } = stream(kept, attempts);
      expect(sent.endsWith(attempts.at(-1)!.join(''))).toBe(true);
      expect(sent !== output).toBe(hasVoidText);
    },
  );
  fc.assert(property, { seed: 5, numRuns: 500 });
});
