// Which of a conversation's calls a case expects, and which it answers.
import type { Call, SuiteCase } from '#contracts';
import { NO_TEST_RESULT } from '#contracts';
import { jsonEquals } from '#json';
import { callsAtAnyDepth, type PastCall, type PastTurn } from './transcript';

/** A replay refuses such a call again, before it asks for a result. */
const REFUSALS = new Set(['invalid_arguments', 'unknown_tool', 'reply_discarded', 'repeated_call']);
/** A call that was stopped from outside says nothing of how its workflow would end. */
const STOPS = new Set(['cancelled', 'timeout']);

function wasRefused({ record: { call }, nested }: PastCall): boolean {
  const { code = '' } = call.error ?? {};
  return !nested && (REFUSALS.has(code) || (code === 'too_large' && call.attempts.length === 0));
}

function wasNotApproved({ status, error }: Call): boolean {
  return status === 'rejected' && (error?.code === 'rejected' || error?.code === 'approval_expired');
}

/** Gives nothing where a replay may make calls, though none can be listed. */
export function expectedCallsOf(turns: PastTurn[]): PastCall[] | undefined {
  const all = turns.flatMap(({ calls }) => calls);
  const unordered = new Set(turns.flatMap(callsInNoFixedOrder).map(({ record }) => record.call.tool));
  const listed = all.filter((call) => !wasRefused(call) && !unordered.has(call.record.call.tool));
  return listed.length > 0 || (all.length === 0 && !turns.at(-1)?.isCutShort) ? listed : undefined;
}

/** Once a workflow's nodes have run side by side, the order of the later ones depends on which ends first. */
function callsInNoFixedOrder({ workflow, calls }: PastTurn): PastCall[] {
  const nodeCalls = new Set(Object.values(workflow?.nodes ?? {}).map(({ call_id }) => call_id));
  const first = calls.findIndex(({ isConcurrent, record }) => isConcurrent && nodeCalls.has(record.call.id));
  return first < 0 ? [] : calls.slice(first + 1);
}

/** A tool whose calls were decided both ways is approved, and the refused ones are answered with their error. */
export function approvalsOf(turns: PastTurn[]): NonNullable<SuiteCase['approvals']> {
  const calls = callsAtAnyDepth(turns).map(({ record }) => record.call);
  return Object.fromEntries([
    ...calls.filter(wasNotApproved).map(({ tool }) => [tool, false] as const),
    ...calls.filter(({ decision }) => decision?.approved).map(({ tool }) => [tool, true] as const),
  ]);
}

/** The calls at any depth that need a result, in the order in which they were made. */
export function answeredCallsOf(turns: PastTurn[]): PastCall[] {
  const approvals = new Map(Object.entries(approvalsOf(turns)));
  const all = callsAtAnyDepth(turns);
  const runAgain = new Set(all.filter(canRunAgain).map(({ record }) => record.call.id));
  const needsResult = (past: PastCall): boolean => {
    const { id, tool, status, error, repeat_of = id } = past.record.call;
    if (wasRefused(past) || status === 'dry_run' || error?.code === NO_TEST_RESULT) return false;
    return !runAgain.has(repeat_of) && !(wasNotApproved(past.record.call) && approvals.get(tool) === false);
  };
  const needing = new Set(all.filter(needsResult));
  // A workflow cannot run again for one call while a result answers its equal.
  const isAnswered = (past: PastCall): boolean =>
    needing.has(past) || (past.nested !== undefined && [...needing].some((other) => isSameCall(past, other)));
  const answeredIn = (inner: PastTurn[] = []): PastCall[] =>
    inner.flatMap(({ calls }) =>
      calls.flatMap((call) => (isAnswered(call) ? [call] : answeredIn(call.nested))),
    );
  return answeredIn(turns);
}

function isSameCall({ record: { call: a } }: PastCall, { record: { call: b } }: PastCall): boolean {
  return a.tool === b.tool && jsonEquals(a.arguments, b.arguments);
}

/** Whether its work ends as it did, given the results of the calls inside it. A model's outage does not recur. */
function canRunAgain({ nested, record: { call } }: PastCall): boolean {
  if (!nested) return false;
  if (call.status === 'succeeded') return true;
  const failed = nested
    .flatMap(({ calls }) => calls)
    .filter(({ record }) => record.call.error && record.call.status !== 'cancelled');
  const isExplained = failed.length > 0 && failed.every((inner) => !inner.nested || canRunAgain(inner));
  return isExplained && !STOPS.has(call.error?.code ?? '');
}
