import { type TProperties, Type } from '@sinclair/typebox';
import fc from 'fast-check';
import { Closed } from '#contracts';
import { runAtOnce } from '#json';
import { fromWire } from './conversion';
import { MessageCatalog } from './message-catalog';
import { type FieldRecord, numberFields } from './numbering';

function release(properties: TProperties, before: FieldRecord = {}) {
  const message = new MessageCatalog().define('M', [Closed(properties)]);
  return { message, ...numberFields([message], before) };
}

test('whatever is added, moved or removed, a number never means two fields', () => {
  const fields = fc.dictionary(fc.constantFrom(...'abcdef'), fc.constantFrom(Type.String(), Type.Integer()));
  const history = fc.property(fc.array(fields, { maxLength: 8 }), (releases) => {
    const meanings = new Map<number, string>();
    let previous: string[] = [];
    let record: FieldRecord = {};
    for (const properties of releases) {
      const next = release(properties, record);
      const numbered = next.message.fields.map(({ name, type, number }) => `${type} ${name} = ${number}`);
      next.message.fields.forEach(({ number }, index) => {
        expect(meanings.get(number) ?? numbered[index]).toBe(numbered[index]);
        meanings.set(number, numbered[index]!);
      });
      expect(next.breaks).toHaveLength(previous.filter((field) => !numbered.includes(field)).length);
      [previous, record] = [numbered, next.record];
    }
  });
  fc.assert(history, { seed: 1, numRuns: 200 });
});

test('a new field goes last, and a lost field or message is reported', () => {
  const first = release({ a: Type.String(), b: Type.String() });
  const second = release({ c: Type.Boolean(), b: Type.String() }, { ...first.record, Old: '' });
  expect(second.record).toEqual({ M: '-, string b, bool c' });
  expect(second.message.retiredNumbers).toEqual([1]);
  expect(second.breaks).toEqual(['M has lost "string a"', 'Old is gone']);
});

test('a field that becomes optional keeps its declaration, and can be left out', () => {
  const first = release({ a: Type.String() });
  const second = release({ a: Type.Optional(Type.String()) }, first.record);
  expect([second.record, second.breaks]).toEqual([first.record, []]);
  expect([fromWire(first.message, {}), fromWire(second.message, {})].map(runAtOnce)).toEqual([{ a: '' }, {}]);
});
