// What fails a case, or keeps it from being decided, whatever it expects.
import { NO_TEST_RESULT } from '#contracts';
import { callView, type Difference } from './check-expectation';
import type { Observation, ObservedTurn } from './observation';
import { quoted } from './wording';

/** Turns' error codes that say nothing of how the agent behaves. */
const OBSTACLES = [
  'model_error',
  'model_unavailable',
  'model_incomplete',
  'egress_blocked',
  'missing_variable',
  'budget_exceeded',
  'generation_lost',
  'not_found',
  'invalid_request',
  'internal',
];

/** The same for calls. Only nested work can time out here, and it waits for nothing but models. */
const CALL_OBSTACLES = [
  'timeout',
  'not_found',
  'conversation_deleted',
  'file_unavailable',
  'test_call_not_sent',
  'internal',
];

/** Why the work cannot be judged, if it cannot. */
export function obstacleIn({ calls, turns }: Observation): string | undefined {
  const failed = turns.find(({ error }) => error && OBSTACLES.includes(error.code));
  if (failed) return `The agent could not answer (${failed.error?.code}): ${failed.error?.message}`;
  const call = calls.find(
    ({ error, isErrorScripted }) => error && !isErrorScripted && CALL_OBSTACLES.includes(error.code),
  );
  if (call)
    return `The call to ${call.tool} could not be answered (${call.error?.code}): ${call.error?.message}`;
  return turns.some(wasCancelledByClient) ? 'The turn was cancelled.' : undefined;
}

function wasCancelledByClient({ status, error, isNested }: ObservedTurn): boolean {
  return !isNested && status === 'cancelled' && error?.code !== 'conversation_ended';
}

export function checkWork({ calls, turns }: Observation): Difference[] {
  const unanswered = calls.filter(({ error }) => error?.code === NO_TEST_RESULT);
  const failed = turns.flatMap(({ status, error, isNested }) =>
    status === 'failed' && error && !isNested ? [error] : [],
  );
  return [
    ...unanswered.map((call): Difference => ({
      check: 'results',
      reason: `The call to ${call.tool} with ${quoted(call.arguments)} has no result in the case, and the tool has no mock.`,
      expected: null,
      actual: callView({ ...call, error: undefined }),
    })),
    ...failed.map((error): Difference => ({
      check: 'turn',
      reason: `The turn failed (${error.code}): ${error.message}`,
      expected: { status: 'completed' },
      actual: { status: 'failed', error },
    })),
  ];
}

export function endedEarly(reason: string, turnsLeft: number): Difference {
  const left = turnsLeft === 1 ? 'this turn' : `the last ${turnsLeft} turns`;
  return {
    check: 'turn',
    reason: `The conversation had ended with ${reason}, so ${left} could not be run.`,
    expected: { conversation: 'open' },
    actual: { conversation: 'ended', reason },
  };
}
