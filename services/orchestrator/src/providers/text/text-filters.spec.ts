import fc from 'fast-check';
import { PossibleCall } from './possible-call';
import { StopTexts } from './stop-texts';
import { ThinkingTags } from './thinking-tags';
import { writtenCalls } from './written-calls';

const callable = new Map([['stock', {}]]);
const sizes = fc.integer({ min: 1, max: 12 });
const textOf = (...words: string[]) => fc.array(fc.constantFrom(...words)).map((some) => some.join(''));
const pushed = (filter: { push(text: string): string }, text: string, size: number) =>
  (text.match(new RegExp(`[^]{1,${size}}`, 'g')) ?? []).map((piece) => filter.push(piece)).join('');

it('stops where a reader of single characters would, however the text is split', () => {
  const stops = fc.array(fc.stringMatching(/^[ab]{1,4}$/), { maxLength: 4 });
  const property = fc.property(textOf('a', 'b', 'c'), stops, sizes, (text, texts, size) => {
    let expected = text;
    for (let end = text.length; end > 0; end--) {
      const longest = Math.max(
        ...texts.filter((stop) => text.slice(0, end).endsWith(stop)).map(({ length }) => length),
      );
      if (longest > 0) expected = text.slice(0, end - longest);
    }
    const filter = new StopTexts(texts);
    expect(pushed(filter, text, size) + filter.end()).toBe(expected);
  });
  fc.assert(property, { seed: 3, numRuns: 500 });
});

it('drops exactly the thinking, however the text is split', () => {
  const thought = textOf('Hm', '<', '</thin', '<think>', '\n');
  const answer = textOf(' ', 'nine', '<', '<think>', '</think>').map((text) => `At${text}`);
  const property = fc.property(
    fc.array(thought, { minLength: 1, maxLength: 3 }),
    answer,
    sizes,
    (thoughts, text, size) => {
      const filter = new ThinkingTags({ model: 'm', system: '', messages: [] });
      const whole = thoughts.map((one) => ` <think>${one}</think>\n`).join('') + text;
      expect(pushed(filter, whole, size) + filter.end(false)).toBe(text);
    },
  );
  fc.assert(property, { seed: 3, numRuns: 500 });
});

it('loses no text while it waits for a call, and lets no call out', () => {
  const call = '{"name":"stock","arguments":{}}';
  const words = textOf(
    call,
    call,
    ' ',
    '```',
    'json',
    '[',
    ']',
    '{',
    '"',
    '<tool_call>',
    '<function=stock>',
    'stock(',
    ')',
  );
  const property = fc.property(words, sizes, (text, size) => {
    const filter = new PossibleCall(callable);
    const out = pushed(filter, text, size);
    expect(out + filter.held).toBe(text);
    if (writtenCalls(text, callable) && !/^\s*```\s*```/.test(text)) expect(out).toBe('');
  });
  fc.assert(property, { seed: 3, numRuns: 1000 });
});
