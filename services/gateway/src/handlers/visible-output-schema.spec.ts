import fc from 'fast-check';
import { runAtOnce } from '#json';
import { checkValue } from '#schema';
import { modelViewOf, userViewOf } from '#visibility';
import { visibleOutputSchema } from './visible-output-schema';

const { value } = fc.letrec<any>((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(48213, 7, true, null, 'text'),
    fc.array(tie('value'), { maxLength: 2 }),
    tie('object'),
  ),
  object: fc.dictionary(fc.constantFrom('a', 'b', 'a.b', '0'), tie('value'), { noNullPrototype: true }),
}));
const path = fc
  .array(fc.constantFrom('.a', '.b', '.0', '[]', '[0]', '[1]'), { minLength: 1, maxLength: 3 })
  .map((steps) => steps.join('').replace(/^\./, ''));

/** As strict as can be, for one or more values. */
function schemaOf(values: any[]): any {
  const typeOf = (each: any) => (each === null ? 'null' : Array.isArray(each) ? 'array' : typeof each);
  const objects = values.filter((each) => typeOf(each) === 'object');
  const keys = [...new Set(objects.flatMap(Object.keys))];
  const items = values.filter(Array.isArray).flat();
  return {
    type: [...new Set(values.map(typeOf))],
    enum: values,
    properties: Object.fromEntries(
      keys.map((key) => [key, schemaOf(objects.filter((each) => key in each).map((each) => each[key]))]),
    ),
    required: keys.filter((key) => objects.every((each) => key in each)),
    ...(items.length > 0 && { items: schemaOf(items) }),
  };
}

test("a model's view of an output fits the listed schema, whatever is hidden or masked", async () => {
  const property = fc.asyncProperty(
    value,
    fc.array(path, { maxLength: 3 }),
    fc.boolean(),
    async (output, hidden, masks) => {
      const tool = {
        outputs: { schema: schemaOf([output]), hidden },
        inputs: masks ? { b: { visible: false } } : undefined,
      };
      const call = {
        status: 'succeeded',
        output,
        arguments: { b: 48213 },
        created_at: '2030-01-31T12:00:00Z',
      };
      const record: any = { ...tool, call, scope: { variables: {}, system: {} } };
      const seen = runAtOnce(runAtOnce(modelViewOf(record, runAtOnce(userViewOf(record)))).output());
      expect(checkValue((await visibleOutputSchema(tool))!, seen)).toEqual([]);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 400 });
});

test('it names no hidden member, and quotes no example', async () => {
  const row = {
    properties: { sku: { type: 'string' }, cost: { type: 'number' } },
    required: ['sku', 'cost'],
  };
  const schema = {
    type: 'object',
    properties: { rows: { type: 'array', items: row } },
    examples: [{ cost: 9 }],
  };
  expect(await visibleOutputSchema({ outputs: { schema, hidden: ['rows[].cost'] } })).toEqual({
    type: 'object',
    properties: {
      rows: { type: 'array', items: { properties: { sku: { type: 'string' } }, required: ['sku'] } },
    },
  });
});
