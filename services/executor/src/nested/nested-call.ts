import { type Failure, type NestedReport, nestedWorkOf, type VariableScope } from '#contracts';
import { entriesOf } from '#json';
import { hiddenNames } from '../admission/final-arguments';
import type { AttemptResult } from '../calls/attempt-result';
import { hasSamePending, withPending } from '../calls/pending-calls';
import { restrictedScopeOf } from '../calls/restricted-scope';
import { retryPolicy, type RetryPolicy } from '../calls/retry-policy';
import { type StoredCall, toolOf } from '../calls/stored-call';
import { finishAttempt, withProgress } from '../calls/transitions';

const MAX_FAILED_FOLLOWS = 5;
/** A run that waits for a time is still asked about this often, in case word of its end was lost. */
const MAX_PAUSE_MS = 6 * 3_600_000;

/** Whether the orchestrator does the call's work: that of a workflow, an agent or a model. */
export function isNested({ spec }: StoredCall): boolean {
  return nestedWorkOf(spec.tool?.target) !== undefined;
}

/** A run retries its own nodes, and running it again would repeat those that had finished. */
export function nestedPolicy(call: StoredCall): RetryPolicy {
  return { ...retryPolicy(toolOf(call), { canLookUp: false }), idempotent: false };
}

/** Its `hidden_values` are those in the input that the run must not show to its own models. */
export function scopeForRun(call: StoredCall): VariableScope {
  const { arguments: input } = call.spec;
  const scope = restrictedScopeOf(call.spec);
  const names = hiddenNames(toolOf(call));
  const own = entriesOf(input).filter(([name]) => names.includes(name));
  const hidden_values = [...own.map(([name, value]) => ({ name, value })), ...(scope.hidden_values ?? [])];
  return { ...scope, hidden_values };
}

/** Only a `timeout_ms` that the tool states applies, as a run may wait a day for a person. */
function deadlineOf(call: StoredCall): number {
  const startedAt = call.progress.attempts.at(-1)?.started_at;
  return startedAt === undefined ? Infinity : Date.parse(startedAt) + (toolOf(call).timeout_ms ?? Infinity);
}

export function isOverdue(call: StoredCall, now: number): boolean {
  return now > deadlineOf(call);
}

export function resultOf(
  { status, output, error }: NestedReport,
  overdue: boolean,
): AttemptResult | undefined {
  if (status === 'running' || status === 'awaiting_approval' || status === 'awaiting_connection')
    return undefined;
  if (status === 'succeeded') return { kind: 'succeeded', output };
  const cause = error ?? { code: 'cancelled', message: 'The call was cancelled.' };
  const timeout = { code: 'timeout', message: `The tool's timeout_ms has passed. ${cause.message}` };
  return {
    kind: status === 'unknown' ? 'unknown' : 'refused',
    error: overdue && cause.code === 'cancelled' ? timeout : cause,
  };
}

export function applyReport(
  call: StoredCall,
  report: NestedReport,
  result?: AttemptResult,
): StoredCall | undefined {
  if (call.status !== 'running') return undefined;
  const { pending_approvals = [], pending_connections = [] } = report;
  const reported = withProgress(withPending(call, [...pending_approvals, ...pending_connections]), {
    failedFollows: undefined,
    tookEffect: report.took_effect,
  });
  if (result) {
    const ended = finishAttempt(reported, result, nestedPolicy(call));
    return report.status === 'cancelled' && call.progress.cancelRequested
      ? { ...ended, status: 'cancelled' }
      : ended;
  }
  const dueInMs = pauseMs(call, report, Date.now());
  if (dueInMs > 0) return { ...reported, dueInMs };
  return hasSamePending(call, reported) && !call.progress.failedFollows ? undefined : reported;
}

/** How long nothing can happen unannounced. A cancellation makes the call due at once. */
function pauseMs(call: StoredCall, { wait_until }: NestedReport, now: number): number {
  if (wait_until === undefined || call.progress.cancelRequested) return 0;
  return Math.min(Date.parse(wait_until) - now, deadlineOf(call) - now, MAX_PAUSE_MS);
}

/** One error may pass. After several in a row the call ends, as `unknown` because its run may have started. */
export function applyFailedFollow(call: StoredCall, error: Failure): StoredCall | undefined {
  if (call.status !== 'running') return undefined;
  const failedFollows = (call.progress.failedFollows ?? 0) + 1;
  if (failedFollows < MAX_FAILED_FOLLOWS) return withProgress(call, { failedFollows });
  return finishAttempt(withPending(call), { kind: 'unknown', error }, nestedPolicy(call));
}
