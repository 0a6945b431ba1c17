import fc from 'fast-check';
import type { CallRecord } from '#contracts';
import { isJsonObject, type Json, runAtOnce, stringifyJson, textOf } from '#json';
import { encodedForms } from '#placeholders';
import { HiddenValues } from './hidden-values';
import { StandIns } from './stand-ins';

const SEED = { seed: 17, numRuns: 300 };

const secret = fc.oneof(
  fc.stringMatching(/^[A-Z][a-z0-9]{3}[ /"&é-][a-z0-9]{6,12}$/),
  fc.integer({ min: 10_000_000, max: 2 ** 31 }),
  fc.uuid(),
);
const random = fc
  .integer({ min: 1, max: 2 ** 31 - 2 })
  .map((seed) => () => (seed = (seed * 48_271) % (2 ** 31 - 1)) / (2 ** 31 - 1));

function conceal(output: Json, source: () => number): any {
  const record = {
    call: { status: 'succeeded', arguments: {}, output, created_at: '2027-01-01T00:00:00Z' },
    outputs: { hidden: ['hidden'] },
    scope: { variables: {}, system: {} },
  } as CallRecord;
  const hidden = new HiddenValues();
  const { visibleOutput } = runAtOnce(hidden.addCall(record, 0));
  return runAtOnce(new StandIns(hidden, source).replace(output, visibleOutput));
}

function shapeOf(value: Json): unknown {
  if (Array.isArray(value)) return value.map(shapeOf);
  if (isJsonObject(value)) return Object.values(value).map(shapeOf);
  return value === null ? null : typeof value;
}

test('no hidden value is left, raw or encoded, and each has one stand-in of its length', () => {
  const property = fc.property(fc.array(secret, { minLength: 1, maxLength: 8 }), random, (values, source) => {
    const texts = values.map(textOf);
    const forms = texts.flatMap(encodedForms);
    const echoes = { whole: values, prose: `(${texts.join(') (')})`, forms, keys: { [texts[0]!]: 1 } };
    const result = conceal({ ...echoes, hidden: values }, source);
    const standIns: string[] = result.hidden.map(textOf);

    expect(forms.filter((form) => stringifyJson(result).includes(stringifyJson(form).slice(1, -1)))).toEqual(
      [],
    );
    expect(result).toMatchObject({
      whole: result.hidden,
      prose: `(${standIns.join(') (')})`,
      keys: { [standIns[0]!]: 1 },
    });
    expect(standIns.map(({ length }) => length)).toEqual(texts.map(({ length }) => length));
  });
  fc.assert(property, SEED);
});

test('any hidden value keeps its types and its structure', () => {
  const key = fc.stringMatching(/^[a-z]{1,5}$/);
  const { value } = fc.letrec<{ value: Json }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(
        fc.string({ unit: 'binary' }),
        fc.double({ noNaN: true, noDefaultInfinity: true, min: 0.001, max: 1e9 }),
        fc.integer(),
        fc.boolean(),
        fc.constant(null),
      ),
      fc.array(tie('value')),
      fc.dictionary(key, tie('value'), { noNullPrototype: true }),
    ),
  }));
  const property = fc.property(value, random, (hidden, source) => {
    const flatten = (each: Json) => JSON.parse(stringifyJson(each));
    expect(shapeOf(flatten(conceal({ hidden }, source).hidden))).toEqual(shapeOf(hidden));
  });
  fc.assert(property, SEED);
});

test('a search that would take many minutes is refused', () => {
  const hidden = Array.from({ length: 1400 }, (_, index) => `${'x'.repeat(8 + index)}y`);
  const output = { hidden, text: 'x'.repeat(1_000_000) };
  expect(() => conceal(output, Math.random)).toThrow('too many hidden values');
});
