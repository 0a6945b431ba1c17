import fc from 'fast-check';
import type { Json, JsonObject } from '#json';
import { checkValue } from '../checking/check-value';
import { normaliseSchema } from '../saving/normalise-schema';
import { PossibleValues } from './possible-values';

const ANY = Symbol('any item');
type Step = string | number | symbol;

const closed = (properties: object) => ({ type: 'object', properties, additionalProperties: false });
const text = { type: 'string' };
const tree = {
  $ref: '#/$defs/node',
  $defs: { node: closed({ next: { $ref: '#/$defs/node' }, name: text }) },
};

test.each<[object, Step[], boolean]>([
  [closed({ a: text }), ['a'], true],
  [closed({ a: text }), ['b'], false],
  [closed({ a: text }), ['constructor'], false],
  [closed({ a: text }), ['a', 'b'], false],
  [closed({ a: text }), [0], false],
  [{ type: 'object', properties: { a: text } }, ['b', 'c'], true],
  [{ ...closed({}), patternProperties: { '^x': text } }, ['x1'], true],
  [{ properties: { a: text }, unevaluatedProperties: false }, ['b'], false],
  [{ allOf: [{ properties: { b: text } }], unevaluatedProperties: false }, ['b'], true],
  [{ anyOf: [closed({ a: text }), closed({ b: text })] }, ['b'], true],
  [{ oneOf: [closed({ a: text }), { type: 'null' }] }, ['b'], false],
  [{ allOf: [{}, closed({ a: text })] }, ['b'], false],
  [tree, ['next', 'next', 'name'], true],
  [tree, ['next', 'next', 'nmae'], false],
  [{ enum: [{ a: 1 }, 'b'] }, ['a'], true],
  [{ enum: [{ a: 1 }, 'b'] }, ['b'], false],
  [{ items: closed({ a: text }) }, [ANY, 'b'], false],
  [{ prefixItems: [closed({ b: text })], items: text }, [ANY, 'b'], true],
  [{ prefixItems: [closed({ b: text })], items: text }, [1, 'b'], false],
  [{ maxItems: 2 }, [2], false],
])('%j may have %p: %s', (schema, steps, expected) => {
  expect(new PossibleValues(schema as JsonObject).mayHave(steps)).toBe(expected);
});

test('references that double at each level end as possible', () => {
  const level = (at: number) => ({ anyOf: [0, 1].map(() => ({ $ref: `#/$defs/${at + 1}` })) });
  const $defs = { ...Array.from({ length: 60 }, (_, at) => level(at)), 60: text };
  expect(new PossibleValues({ $ref: '#/$defs/0', $defs } as unknown as JsonObject).mayHave(['a'])).toBe(true);
});

function* pathsOf(value: Json, steps: Step[] = []): Generator<[Step[], Json]> {
  yield [steps, value];
  if (typeof value !== 'object' || value === null) return;
  for (const [key, member] of Object.entries(value))
    for (const step of Array.isArray(value) ? [Number(key), ANY] : [key])
      yield* pathsOf(member, [...steps, step]);
}

test('no path of a value that passes validation is ruled out', () => {
  const key = fc.constantFrom('a', 'b');
  const { value, schema } = fc.letrec<{ value: Json; schema: object; part: unknown }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom<Json>(null, 'a', 1),
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(key, tie('value'), { maxKeys: 2, noNullPrototype: true }),
    ),
    part: fc.oneof({ maxDepth: 2 }, fc.constantFrom(false, {}, text), tie('schema'), tie('schema')),
    schema: fc
      .array(
        fc.oneof(
          fc.record({ type: fc.constantFrom('object', 'array', ['array', 'object']) }),
          fc.record({ properties: fc.dictionary(key, tie('part'), { maxKeys: 2 }) }),
          fc.record({ patternProperties: fc.record({ '^a': tie('part') }) }),
          fc.record({ enum: fc.constant([{ a: [1] }, [], [null], 'a']) }),
          fc.record({ maxItems: fc.nat(2) }),
          fc.record({ $ref: fc.constant('#/$defs/shared') }),
          fc.record({ if: tie('part'), then: tie('part') }),
          ...['additionalProperties', 'unevaluatedProperties', 'items', 'additionalItems', 'not'].map(
            (keyword) => fc.record({ [keyword]: tie('part') }),
          ),
          ...['allOf', 'anyOf', 'oneOf', 'prefixItems', 'items'].map((keyword) =>
            fc.record({ [keyword]: fc.array(tie('part'), { minLength: 1, maxLength: 2 }) }),
          ),
        ),
        { minLength: 1, maxLength: 3 },
      )
      .map((parts) => Object.assign({}, ...parts) as object),
  }));
  const dialect = fc.constantFrom({}, { $schema: 'http://json-schema.org/draft-07/schema#' });
  const shared = fc.constantFrom<object>(closed({ a: {} }), { properties: { b: {} } }, { items: text });
  const values = fc.sample(value, { seed: 1, numRuns: 60 });
  const counts = { valid: 0, ruledOut: 0 };

  const property = fc.property(schema, dialect, shared, (body, declared, definition) => {
    let stored: JsonObject;
    try {
      const given = { ...declared, ...body, $defs: { shared: definition } };
      stored = normaliseSchema(JSON.parse(JSON.stringify(given)) as JsonObject, 'schema');
    } catch {
      return fc.pre(false);
    }
    const possible = new PossibleValues(stored);
    for (const each of values) {
      const isAllowed = [...pathsOf(each)].every(([steps, found]) =>
        possible.mayHave(steps, Array.isArray(found)),
      );
      const isValid = checkValue(stored, each).length === 0;
      if (isValid) counts.valid++;
      if (!isAllowed) counts.ruledOut++;
      if (isValid && !isAllowed) throw new Error(`Ruled out a path of ${JSON.stringify(each)}`);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
  expect(Math.min(counts.valid, counts.ruledOut)).toBeGreaterThan(1000);
});
