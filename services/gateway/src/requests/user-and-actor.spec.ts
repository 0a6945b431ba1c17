import fc from 'fast-check';
import { personIn } from './user-and-actor';

const printable = fc
  .string({ unit: 'binary', minLength: 1, maxLength: 200 })
  .map((text) => text.replace(/\p{Cc}/gu, '%'));

test('any id comes through a header encoded, and as it is unless it looks encoded', () => {
  const id = fc.oneof(printable, fc.constantFrom('%41', "UTF-8''a", ' a ', '😀'.repeat(200)));
  const property = fc.property(id, (text) => {
    expect(personIn('H', `UTF-8''${encodeURIComponent(text)}`)).toBe(text);
    if (!text.startsWith("UTF-8''")) expect(personIn('H', text)).toBe(text);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each(['', "UTF-8''", "utf-8''%", "UTF-8''%ED%A0%80", "UTF-8''%00", 'a\tb', '😀'.repeat(201)])(
  'the value %# is refused by the name of its header',
  (written) => expect(() => personIn('Toolbus-Actor', written)).toThrow(/^Toolbus-Actor must/),
);
