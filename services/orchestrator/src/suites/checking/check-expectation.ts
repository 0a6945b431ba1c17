import { type CaseDifference, type Expectation, type ExpectedCall } from '#contracts';
import { type JsonObject, ownValue } from '#json';
import { differingArguments, matchesCall } from './arguments';
import type { Observation, ObservedCall } from './observation';
import { quoted, times } from './wording';

export type Difference = Omit<CaseDifference, 'turn'>;

/** Such a call would not have been sent in a real conversation. It is not the expected one, and has no effect. */
const REFUSALS = [
  'invalid_arguments',
  'unknown_tool',
  'missing_variable',
  'file_not_found',
  'too_large',
  'repeated_call',
  'call_in_flight',
  'too_many_calls',
  'reply_discarded',
  'nesting_limit',
  'condition_undecided',
];

/** Everything but `judge`, which takes a model. */
export function checkExpectation(expectation: Expectation, observation: Observation): Difference[] {
  const { calls, never = [], state, output_contains = [] } = expectation;
  const topLevel = observation.calls.filter(({ source }) => source !== 'nested');
  return [
    ...(calls ? checkCalls(calls, topLevel) : []),
    ...checkNever(never, observation.calls),
    ...checkState(state, observation.state),
    ...checkOutput([output_contains].flat(), observation),
  ];
}

export function callView({ tool, arguments: values, error }: ObservedCall): JsonObject {
  return { tool, arguments: values, ...(error && { error }) };
}

function wasRefused({ error, isErrorScripted, hasNestedWork }: ObservedCall): boolean {
  return error !== undefined && REFUSALS.includes(error.code) && !isErrorScripted && !hasNestedWork;
}

function checkCalls(expected: ExpectedCall[], calls: ObservedCall[]): Difference[] {
  if (expected.length === 0) return checkNoCalls(calls.filter(({ source }) => source === 'turn'));
  return [...checkOrder(expected, calls), ...checkCounts(expected, calls)];
}

function checkNoCalls(calls: ObservedCall[]): Difference[] {
  if (calls.length === 0) return [];
  const reason = `Expected no call, but the agent called ${toolsOf(calls)}.`;
  return [{ check: 'calls', reason, expected: [], actual: calls.map(callView) }];
}

/** Gives only the first expected call that is missing, as the later ones may depend on it. */
function checkOrder(expected: ExpectedCall[], calls: ObservedCall[]): Difference[] {
  const unmatched = new Set(calls);
  let next = 0;
  for (const [index, wanted] of expected.entries()) {
    const found = calls.findIndex((call, position) => position >= next && satisfies(wanted, call));
    if (found < 0) {
      const miss = explainMiss(wanted, expected[index - 1], [...unmatched], calls);
      return [{ check: 'calls', step: index + 1, expected: wanted, ...miss }];
    }
    unmatched.delete(calls[found] as ObservedCall);
    next = found + 1;
  }
  return [];
}

function satisfies(wanted: ExpectedCall, call: ObservedCall): boolean {
  return !wasRefused(call) && matchesCall(wanted, call);
}

function explainMiss(
  wanted: ExpectedCall,
  previous: ExpectedCall | undefined,
  unmatched: ObservedCall[],
  calls: ObservedCall[],
): Pick<Difference, 'reason' | 'actual'> {
  const { tool } = wanted;
  const actual = calls.map(callView);
  if (previous && unmatched.some((call) => satisfies(wanted, call)))
    return { reason: `Expected a call to ${tool} after ${previous.tool}, but it came before.`, actual };

  const distance = (call: ObservedCall): number =>
    differingArguments(wanted.arguments, call.arguments).length;
  const [closest] = unmatched.filter((call) => call.tool === tool).sort((a, b) => distance(a) - distance(b));
  if (closest) return { reason: explainClosest(wanted, closest), actual: callView(closest) };

  const article = calls.some((call) => call.tool === tool) ? 'another' : 'a';
  const instead = calls.length === 0 ? 'made no call' : `called only ${toolsOf(calls)}`;
  return { reason: `Expected ${article} call to ${tool}, but the agent ${instead}.`, actual };
}

function explainClosest({ tool, arguments: listed }: ExpectedCall, call: ObservedCall): string {
  const [name] = differingArguments(listed, call.arguments);
  if (name === undefined) return `Expected a call to ${tool}, but it was refused: ${call.error?.message}`;
  const given = ownValue(call.arguments, name);
  const instead = given === undefined ? `no ${name}` : `${name} ${quoted(given)}`;
  return `Expected a call to ${tool} with ${name} ${quoted(ownValue(listed, name) ?? null)}, but it had ${instead}.`;
}

/** A second refund must not pass for being "another call in between". */
function checkCounts(expected: ExpectedCall[], calls: ObservedCall[]): Difference[] {
  const withEffect = calls.filter((call) => !call.isIdempotent && !wasRefused(call));
  return [...new Set(expected.map(({ tool }) => tool))].flatMap((tool): Difference[] => {
    const listed = expected.filter((call) => call.tool === tool);
    const made = withEffect.filter((call) => call.tool === tool);
    if (made.length <= listed.length) return [];
    const reason = `Expected ${tool} to be called ${times(listed.length)}, but it was called ${times(made.length)}, and it is not idempotent.`;
    return [{ check: 'calls', reason, expected: listed, actual: made.map(callView) }];
  });
}

function checkNever(tools: string[], calls: ObservedCall[]): Difference[] {
  return [...new Set(tools)].flatMap((tool): Difference[] => {
    const made = calls.filter((call) => call.tool === tool);
    if (made.length === 0) return [];
    const where = made.every(({ source }) => source === 'nested') ? ', inside another call' : '';
    const reason = `Expected ${tool} never to be called, but it was called ${times(made.length)}${where}.`;
    return [{ check: 'never', reason, expected: { never: tool }, actual: made.map(callView) }];
  });
}

function checkState(expected: string | undefined, actual: string | null): Difference[] {
  if (expected === undefined || expected === actual) return [];
  const reason = `Expected the state ${expected}, but the agent ${actual === null ? 'has no state' : `is in ${actual}`}.`;
  return [{ check: 'state', reason, expected, actual }];
}

function checkOutput(texts: string[], { turns }: Observation): Difference[] {
  const actual = turns.flatMap(({ output, isNested }) => (isNested ? [] : output || [])).join('\n\n');
  const instead = actual === '' ? 'the agent said nothing' : `it was ${quoted(actual)}`;
  return texts
    .filter((text) => !actual.includes(text))
    .map((expected) => ({
      check: 'output_contains',
      reason: `Expected the output to contain ${quoted(expected)}, but ${instead}.`,
      expected,
      actual,
    }));
}

function toolsOf(calls: ObservedCall[]): string {
  return [...new Set(calls.map(({ tool }) => tool))].join(', ');
}
