import fc from 'fast-check';
import { PlainWords, plainWordsOf } from './plain-words';

const CONVERTED = [
  ['## Hours\n* **Monday**: nine to five', 'Hours.\nMonday: nine to five'],
  ['Hours\n=====\n\n---\n\n> - [x] Open ##\r\n  + late!\n', 'Hours.\nOpen.\nlate!'],
  ['1. *First* one\n2. __Second__ ***one***', '1. First one.\n2. Second one'],
  ['It is _at 5_ or *at 6*, ~~not 7~~.', 'It is at 5 or at 6, not 7.'],
  ['See [our map](https://example.com/a_(b) "Map") or ![a photo](x.png).', 'See our map or a photo.'],
  ['See [our map][1].[^2]\n\n[1]: https://example.com', 'See our map.'],
  ['Write to <help@example.com>, or [ring](tel:123)', 'Write to help@example.com, or ring'],
  ['| Day | Hours |\n|:--|--:|\n| **Mon** | 9-5 |\n|Tue|closed|', 'Day, Hours.\nMon, 9-5.\nTue, closed'],
  ['Day | Hours\n--- | ---\nMon | 9', 'Day, Hours.\nMon, 9'],
  ['Type `a | b`:\n```text\nAB_12\n```\nor ```X7```', 'Type a | b:\nAB_12.\nor X7'],
  ['Great 🎉\n👨‍👩‍👧 Press 1️⃣ 👍🏽 in 🇳🇴 ❤️ now', 'Great.\nPress 1 in now'],
  ['R&amp;D<br />is <b>open</b>, 5 \\* 2', 'R&D is open, 5 * 2'],
  ['**营业时间：**周一*九点*。好', '营业时间：周一九点。好'],
  ['It is **cut off', 'It is cut off'],
  [`*${'very '.repeat(20)}long*`, `${'very '.repeat(20)}long`],
  ['```\n```\n***\n🎉', ''],
  ['**-5** or *$5*\n**1.** One\n- -3', '-5 or $5.\n1. One.\n-3'],
  ['Type `__x__`, `_id` or `<b>a**b`', 'Type __x__, _id or <b>a**b'],
  ['_a_b@example.com_ or _https://example.com/_a_.', 'a_b@example.com or https://example.com/_a.'],
  ['Mon ✅\nTue ❌\n➖💲5 ➕ 2 ✖️ 🔟', 'Mon ✓.\nTue ✗.\n−$5 + 2 × 10'],
  ['```1234', '1234'],
];
const UNCHANGED = [
  '2 * 3 and 2*3*4 and 2 ** 3 and a*b*c',
  'snake_case_name and first_last@example.com',
  '#5 is next, in C# too',
  'Press * or #, or dial *67 or *123#.',
  '-5 degrees, +1 555, ~10 minutes, 3 < 4 > 2, [sic] (so)',
  '1042.',
  '1. One',
  '>5 kg costs $10',
  '> $50 is free',
  '>= 5 items',
  'Dial **21*5550100#',
  '_kim@example.com or kim_@example.com',
  'https://example.com/_next/_a_/~b~~c?d[e][f]=1',
  '[Pay]: https://example.com/pay',
  'Seat [12][A]',
  'https://example.com/a_b_c?d=1&e=2',
  'Wait <break time="1s"/> for <say-as interpret-as="digits">12</say-as>',
  'می‌خواهم क्‍ष',
];

test.each([...CONVERTED, ...UNCHANGED.map((text) => [text, text])])('%j is said as %j', (markdown, words) => {
  expect(plainWordsOf(markdown)).toBe(words);
});

test.each([
  ['We', 'We'],
  ['Hello!', 'Hello!'],
  ['## Ho', 'Ho'],
  ['* **Monday and ', 'Monday and'],
  ['明日は', '明日は'],
  ['See [the map](https://exa', 'See'],
])('of %j, %j is given before any more comes', (start, words) => {
  expect(new PlainWords().push(start).text).toBe(words);
});

test('the words and their places do not depend on how the text is divided', () => {
  const marks = [
    ...'*_`#>|-[]()!<~\\&:.1a é。\n',
    '**',
    '```',
    '🎉',
    '\ufe0f',
    'word ',
    '](x)',
    '<b>',
    '&amp;',
  ];
  const samples = [...CONVERTED.map(([markdown]) => markdown), ...UNCHANGED];
  const part = fc.oneof({ weight: 12, arbitrary: fc.constantFrom(...marks) }, fc.constantFrom(...samples));
  const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 });
  const read = (markdown: string, sizes: number[]) => {
    const words = new PlainWords();
    const given = [];
    for (let at = 0, n = 0; at < markdown.length; n++) {
      given.push(words.push(markdown.slice(at, (at += sizes[n % sizes.length]))));
    }
    given.push(words.end());
    return { text: given.map(({ text }) => text).join(''), offsets: given.flatMap(({ offsets }) => offsets) };
  };
  const property = fc.property(fc.array(part, { size: 'medium', maxLength: 30 }), sizes, (parts, sizes) => {
    const markdown = parts.join('');
    const whole = read(markdown, [markdown.length]);
    expect(read(markdown, sizes)).toEqual(whole);
    expect(whole.offsets).toHaveLength(whole.text.length);
    expect(whole.offsets).toEqual(whole.offsets.toSorted((a, b) => a - b));
  });
  fc.assert(property, { seed: 14, numRuns: 1000 });
});

test('past 20,000 characters the text is passed on as it is', () => {
  const rest = ' *a [b'.repeat(50_000);
  expect(plainWordsOf('**word** '.repeat(3000) + rest).endsWith(`**word** ${rest}`)).toBe(true);
});
