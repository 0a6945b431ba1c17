import fc from 'fast-check';
import { callsIn, textOfParts, textParts } from '../../messages/message';
import { fitHistory } from './fit-history';
import { historyTokens } from './sizes';
import { startWithin, textTokens } from './text-tokens';

const said = (role, text): any => ({ role, parts: textParts(text) });
const step = (id, results: string[], name = 'refund', args: object = { order: id }): any[] => [
  {
    role: 'assistant',
    parts: results.map((_, at) => ({ type: 'call', id: `${id} ${at}`, name, arguments: args })),
  },
  ...results.map((text, at) => ({ role: 'tool', parts: [{ type: 'result', callId: `${id} ${at}`, text }] })),
];
const exchange = (id, result, question = `Question ${id}`) => [
  said('user', question),
  ...step(id, [result]),
  said('assistant', 'Done.'),
];
const words = (count) => 'word '.repeat(count);
const fit = (history, budget) => fitHistory(history, [], budget, new Set(['look_up'])).messages;
const textsOf = (messages) => messages.map(({ parts }) => textOfParts(parts));
const range = (count) => Array.from({ length: count }, (_, index) => index);

test('whatever fills a history, it fits, ends with what was asked, and pairs each call with its result', () => {
  const text = fc
    .tuple(fc.constantFrom('word ', '7', '字', '😀', 'aB3', '\n'), fc.oneof(fc.nat(40), fc.nat(4000)))
    .map(([unit, count]) => unit.repeat(count));
  const steps = fc.array(fc.tuple(fc.array(text, { minLength: 1, maxLength: 4 }), text), { maxLength: 4 });
  const older = fc.array(fc.record({ question: text, steps, note: fc.option(text), late: fc.option(text) }));
  const stepsOf = (list, id) =>
    list.flatMap(([results, note], at) => step(`${id} ${at}`, results, 'refund', { note }));
  const property = fc.property(
    older,
    steps,
    fc.integer({ min: 1000, max: 20_000 }),
    (shapes, last, budget) => {
      const history = [
        said('system', 'Be brief.'),
        ...shapes.flatMap(({ question, steps: list, note, late }, id) => [
          ...(late === null
            ? []
            : [{ role: 'late_result', parts: [{ type: 'result', callId: 'x', text: late }] }]),
          said('user', question),
          ...stepsOf(list, id),
          ...(note === null ? [] : [said('system', note)]),
        ]),
        said('user', 'And now?'),
        ...stepsOf(last, 'last'),
      ];
      const fitted = fitHistory(history, [said('user', 'Closing')], budget, new Set()).messages;
      expect(historyTokens(fitted)).toBeLessThanOrEqual(budget);
      const texts = textsOf(fitted);
      expect([texts[0], texts.includes('And now?'), texts.at(-1)]).toEqual(['Be brief.', true, 'Closing']);
      expect(texts.every((each) => each.isWellFormed())).toBe(true);
      const calls = fitted.flatMap(({ parts }) => callsIn<any>(parts).map(({ id }) => id));
      expect(fitted.flatMap((message) => (message.role === 'tool' ? message.parts[0]!.callId : []))).toEqual(
        calls,
      );
    },
  );
  fc.assert(property, { seed: 14, numRuns: 300 });
});

test('old results are shortened, oldest first, before anything that the user said is left out', () => {
  const history = [
    ...range(10).flatMap((id) => exchange(id, `Refunded ${id}. ${words(400)}`)),
    said('user', 'Now'),
  ];
  const texts = textsOf(fit(history, 4000));
  expect(texts.filter((text) => text.startsWith('Question'))).toHaveLength(10);
  const results = texts.filter((text) => text.startsWith('Refunded'));
  expect(results[0]).toMatch(/^Refunded 0\. .*\n\[The rest was left out/);
  expect(results.at(-1)).toBe(`Refunded 9. ${words(400)}`);
});

test('a call that was left out is still known, and lookups give way to it', () => {
  const lookups = range(60).flatMap((id) => [said('user', words(20)), ...step(id, ['Found.'], 'look_up')]);
  const [note, ...rest] = textsOf(
    fit([...exchange('A7', 'Refunded 20 euros.'), ...lookups, said('user', 'Now')], 1000),
  );
  expect(note).toContain('- refund {"order":"A7"} gave: Refunded 20 euros.');
  expect(rest.join()).not.toContain('A7');
});

test('calls that the note has no room for are counted', () => {
  const fitted = fit([...range(500).flatMap((id) => exchange(id, 'Refunded.')), said('user', 'Now')], 2000);
  const note = textsOf(fitted)[0];
  const counted = Number(/Also: refund \((\d+)\)/.exec(note)![1]);
  expect(counted + note.match(/gave:/g).length + fitted.filter(({ role }) => role === 'tool').length).toBe(
    500,
  );
});

test('a huge result of this turn is cut, and costs neither a short one nor what the user said before', () => {
  const history = [...exchange(0, 'Refunded.'), said('user', 'Now'), ...step(1, [words(1e6), 'Short.'])];
  const fitted = fit(history, 2000);
  expect(textsOf(fitted)).toEqual(expect.arrayContaining(['Question 0', 'Short.']));
  expect(historyTokens(fitted)).toBeGreaterThan(1900);
});

test('a message that was too long to be answered does not push out what came before it', () => {
  const history = [...exchange(0, 'Refunded.'), said('user', words(1e5)), said('user', 'Sorry')];
  expect(textsOf(fit(history, 2000))).toEqual([
    'Question 0',
    '',
    'Refunded.',
    'Done.',
    expect.stringContaining('left out'),
    'Sorry',
  ]);
});

test('a turn of very many steps keeps its question, its last step, and a note of the others', () => {
  const history = [said('user', 'Refund all'), ...range(200).flatMap((id) => step(id, [`Refunded ${id}.`]))];
  const texts = textsOf(fit(history, 2000));
  expect([texts[0], texts[1], texts.at(-1)]).toEqual([
    'Refund all',
    expect.stringContaining('Also: refund'),
    'Refunded 199.',
  ]);
});

test("a turn's own call stays in view, however little room there is", () => {
  const history = [...exchange(0, 'Refunded.'), said('user', 'Now'), ...step(1, [`Refunded. ${words(500)}`])];
  expect(textsOf(fit(history, -50))).toEqual(['Now', '', expect.stringMatching(/^Refunded\./)]);
});

test('a step that is too wide is listed in all the room there is, and says if an effect is missing', () => {
  const wide = (count, name) => [said('user', 'Now'), ...step(1, Array(count).fill(words(200)), name)];
  const fitted = (count, name) => fitHistory(wide(count, name), [], 3000, new Set(['look_up']));
  expect(textsOf(fitted(32, 'refund').messages)[1].match(/gave:/g)).toHaveLength(32);
  const cases = [fitted(32, 'refund'), fitted(128, 'refund'), fitted(128, 'look_up')];
  expect(cases.map(({ hidesEffects }) => hidesEffects)).toEqual([false, true, false]);
});

test.each([
  ['short results', 10, 20],
  ['long results', 300, 20],
  ['long questions', 10, 200],
])(
  'with %s, most turns of a trimmed history begin as the turn before did',
  (_, resultWords, questionWords) => {
    const history: any[] = [];
    let [previous, changes] = ['', 0];
    for (const id of range(200)) {
      const [question, ...rest] = exchange(id, words(resultWords), words(questionWords));
      const sent = textsOf(fit([...history, question], 12_000)).join('|');
      if (!sent.startsWith(previous)) changes++;
      previous = sent;
      history.push(question, ...rest);
    }
    expect(changes).toBeGreaterThan(0);
    expect(changes).toBeLessThan(50);
  },
);

test('ids, numbers and other scripts count for more than their bytes suggest', () => {
  // As cl100k_base counts them.
  const least = {
    '9f86d081884c7d659a2feaa0c55ad015': 19,
    '7, 14, 21, 28, 35': 13,
    明日の朝十時に予約したい: 14,
  };
  for (const [text, tokens] of Object.entries(least)) expect(textTokens(text)).toBeGreaterThanOrEqual(tokens);
  expect(startWithin('😀😀', 4.5)).toBe('😀');
});
