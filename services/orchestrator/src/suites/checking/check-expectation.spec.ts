import fc from 'fast-check';
import type { Expectation, ExpectedCall } from '#contracts';
import { type JsonObject, parseJson } from '#json';
import { checkExpectation } from './check-expectation';
import type { ObservedCall } from './observation';

const call = (tool: string, values: JsonObject = {}, fields: Partial<ObservedCall> = {}): ObservedCall => ({
  tool,
  arguments: values,
  source: 'turn',
  isIdempotent: false,
  isErrorScripted: false,
  hasNestedWork: false,
  ...fields,
});
const refused = (code: string) => ({ error: { code, message: 'It is wrong.' } });
const check = (expectation: Expectation, calls: ObservedCall[]) =>
  checkExpectation(expectation, { calls, turns: [], state: null });
const reasons = (...args: Parameters<typeof check>) => check(...args).map(({ reason }) => reason);

describe('any calls', () => {
  const tools = fc.constantFrom('read', 'refund', 'send');
  const values = fc.dictionary(fc.constantFrom('a', 'b'), fc.integer({ min: 0, max: 1 }));
  const calls = fc.array(
    fc
      .tuple(tools, values, fc.constantFrom('turn', 'turn', 'on_start', 'nested'), fc.nat(4))
      .map(([tool, given, source, fault]) =>
        call(tool, given, {
          source,
          isIdempotent: tool === 'read',
          ...(fault === 0 && refused('invalid_arguments')),
        }),
      ),
    { maxLength: 7 },
  );
  const expected = fc.array(fc.record({ tool: tools, arguments: values }), { minLength: 1, maxLength: 3 });
  const counted = (made: ObservedCall[]) => made.filter(({ source, error }) => source !== 'nested' && !error);

  /** Tries every way to match them, where the checker takes the first. */
  function isSubsequence([wanted, ...rest]: ExpectedCall[], made: ObservedCall[]): boolean {
    if (!wanted) return true;
    const fits = ({ tool, arguments: given }: ObservedCall) =>
      tool === wanted.tool &&
      Object.entries(wanted.arguments ?? {}).every(([name, value]) => given[name] === value);
    return made.some((each, index) => fits(each) && isSubsequence(rest, made.slice(index + 1)));
  }

  test('pass exactly if the expected ones are a subsequence, and no listed effect is repeated', () => {
    const property = fc.property(expected, calls, (wanted, made) => {
      const count = (list: { tool: string }[], name: string) =>
        list.filter(({ tool }) => tool === name).length;
      const isRepeated = wanted.some(
        ({ tool }) => tool !== 'read' && count(counted(made), tool) > count(wanted, tool),
      );
      expect(check({ calls: wanted }, made).length === 0).toBe(
        isSubsequence(wanted, counted(made)) && !isRepeated,
      );
    });
    fc.assert(property, { seed: 3, numRuns: 2000 });
  });

  test('differ at the first step that cannot be matched', () => {
    const property = fc.property(expected, calls, (wanted, made) => {
      const first = wanted.findIndex((_, index) => !isSubsequence(wanted.slice(0, index + 1), counted(made)));
      const steps = check({ calls: wanted }, made).filter(({ step }) => step);
      expect(steps.map(({ step, expected }) => [step, expected])).toEqual(
        first < 0 ? [] : [[first + 1, wanted[first]]],
      );
      for (const { reason } of steps)
        expect(reason).toMatch(/^Expected an?(other)? call to \w+\b.*, but .*\.$/);
    });
    fc.assert(property, { seed: 3, numRuns: 1000 });
  });

  test('pass what a recording of them expects', () => {
    const property = fc.property(calls, (made) => {
      fc.pre(counted(made).length > 0);
      const recorded = counted(made).map(({ tool, arguments: given }) => ({ tool, arguments: given }));
      expect(check({ calls: recorded }, made)).toEqual([]);
    });
    fc.assert(property, { seed: 3, numRuns: 500 });
  });

  test('break `never` at any depth, even if they were refused', () => {
    const property = fc.property(tools, calls, (tool, made) => {
      expect(check({ never: [tool] }, made)).toHaveLength(made.some((each) => each.tool === tool) ? 1 : 0);
    });
    fc.assert(property, { seed: 3, numRuns: 500 });
  });
});

test.each<[ExpectedCall[], ObservedCall[], string]>([
  [[{ tool: 'a' }], [], 'Expected a call to a, but the agent made no call.'],
  [[{ tool: 'a' }], [call('b'), call('c')], 'Expected a call to a, but the agent called only b, c.'],
  [[{ tool: 'a' }, { tool: 'a' }], [call('a')], 'Expected another call to a, but the agent called only a.'],
  [
    [{ tool: 'a' }, { tool: 'b' }],
    [call('b'), call('a')],
    'Expected a call to b after a, but it came before.',
  ],
  [[{ tool: 'a', arguments: { n: 1 } }], [call('a')], 'Expected a call to a with n 1, but it had no n.'],
  [
    [{ tool: 'a', arguments: { n: 1 } }],
    [call('a', { n: '1' })],
    'Expected a call to a with n 1, but it had n "1".',
  ],
  [
    [{ tool: 'a' }],
    [call('a', {}, refused('unknown_tool'))],
    'Expected a call to a, but it was refused: It is wrong.',
  ],
  [
    [{ tool: 'a' }],
    [call('a'), call('a')],
    'Expected a to be called once, but it was called twice, and it is not idempotent.',
  ],
  [[], [call('a', {}, { source: 'on_start' }), call('b')], 'Expected no call, but the agent called b.'],
])('says why %j differs', (calls, made, reason) => {
  expect(reasons({ calls }, made)).toEqual([reason]);
});

test('a repeat that Toolbus refused is no second effect', () => {
  expect(reasons({ calls: [{ tool: 'a' }] }, [call('a'), call('a', {}, refused('repeated_call'))])).toEqual(
    [],
  );
});

test('a workflow that ran is the expected call, whatever error it passes on', () => {
  const ran = call('a', {}, { ...refused('too_large'), hasNestedWork: true });
  expect(reasons({ calls: [{ tool: 'a' }] }, [ran])).toEqual([]);
});

test('compares numbers by value, and a listed object whole', () => {
  const calls = (text: string) => [{ tool: 'a', arguments: parseJson(text) as JsonObject }];
  const made = [
    call('a', parseJson('{"n": 1.50, "id": 9007199254740993, "to": {"x": 1, "y": 2}}') as JsonObject),
  ];
  expect(check({ calls: calls('{"n": 15e-1, "to": {"y": 2, "x": 1}, "absent": null}') }, made)).toEqual([]);
  expect(check({ calls: calls('{"id": 9007199254740992}') }, made)).toHaveLength(1);
  expect(check({ calls: calls('{"to": {"x": 1}}') }, made)).toHaveLength(1);
});
