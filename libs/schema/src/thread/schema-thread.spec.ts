import { parseJson, stringifyJson } from '#json';
import { checkValueAsync, dropOptionalNullsAsync, isUndecided, normaliseParametersAsync } from '#schema';
import { withSchemaBudgetOf } from '#schema';
import * as compiling from '../checking/compile-schema';
import { CpuBudget } from '../checking/time-limits';
import { SchemaThread } from './schema-thread';

jest.mock('../checking/compile-schema', () => {
  const actual = jest.requireActual('../checking/compile-schema');
  return { ...actual, compileSchema: jest.fn(actual.compileSchema) };
});
const compileHere = compiling.compileSchema as jest.Mock;

const fields = Array.from({ length: 600 }, (_, index) => [`f${index}`, { type: 'string' }]);
const wide = { type: 'object', properties: Object.fromEntries(fields) };

beforeEach(() => compileHere.mockClear());

test('a small schema and value are checked in this thread', async () => {
  expect(await checkValueAsync({ type: 'string' }, 1)).toHaveLength(1);
  expect(compileHere).toHaveBeenCalled();
});

test('a large schema is saved and applied in another thread, with exact numbers and key order', async () => {
  const args: any = parseJson('{"f2":null,"9":9007199254740993,"1":0,"f3":3}');
  expect(await normaliseParametersAsync(wide, 'parameters')).toEqual(wide);
  expect(stringifyJson(await dropOptionalNullsAsync(wide, args))).toBe('{"9":9007199254740993,"1":0,"f3":3}');
  expect((await checkValueAsync(wide, args)).map(({ field }) => field)).toEqual(['f2', 'f3']);
  expect(compileHere).not.toHaveBeenCalled();
});

test("the other thread's refusal names the place", async () => {
  await expect(normaliseParametersAsync({ ...wide, required: true }, 'parameters')).rejects.toMatchObject({
    name: 'ToolbusError',
    code: 'invalid_request',
    extras: { errors: [{ field: 'parameters.required' }] },
  });
});

test('a check that runs out of time there is undecided, and is charged to its tenant', async () => {
  const charge = jest.spyOn(CpuBudget.prototype, 'charge');
  const check = () => checkValueAsync({ pattern: '^(?!b)(a+)+$' }, `${'a'.repeat(70_000)}!`);
  expect(isUndecided(await withSchemaBudgetOf('noisy', check))).toBe(true);
  expect(charge.mock.calls.map(([usedMs]) => usedMs > 0)).toEqual([true]);
  expect(compileHere).not.toHaveBeenCalled();
  charge.mockRestore();
});

test('a job that ends the thread fails alone', async () => {
  const unusable = checkValueAsync({ ...wide, $ref: '#/nowhere' }, {});
  const next = checkValueAsync(wide, {});
  await expect(unusable).rejects.toMatchObject({ message: expect.stringContaining('nowhere') });
  expect(await next).toEqual([]);
});

test('quick jobs that add up let the event loop run between them', async () => {
  let now = 0;
  const clock = jest.spyOn(performance, 'now').mockImplementation(() => now);
  const order: string[] = [];
  const thread = new SchemaThread({ work: () => (order.push('job'), (now += 20)) }, 'unused');
  setImmediate(() => order.push('other'));
  await Promise.all([1, 2, 3].map(() => thread.run('work', [], { isSlow: false })));
  clock.mockRestore();
  expect(order).toEqual(['job', 'job', 'other', 'job']);
});
