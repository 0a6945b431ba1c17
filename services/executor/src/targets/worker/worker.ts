import type { WorkerResult, WorkerTarget } from '#contracts';
import type { AttemptResult, FailedAttempt, FailureKind } from '../../calls/attempt-result';
import type { TargetSender } from '../target';

export const worker: TargetSender<WorkerTarget> = {
  prepare: (target, { tool, input }) => ({
    send: ({ runOnWorker }) =>
      runOnWorker({ group: target.group, function: target.function ?? tool.name, arguments: input }),
  }),
};

type ErrorKind = NonNullable<NonNullable<WorkerResult['error']>['kind']>;

const KINDS: Record<ErrorKind, FailureKind> = {
  refused: 'refused',
  crashed: 'server_error',
  busy: 'not_accepted',
  unknown: 'unknown',
};

function failure(kind: FailureKind, code: string, message: string): FailedAttempt {
  return { kind, error: { code, message } };
}

export const NO_WORKER = failure('not_accepted', 'no_connection', 'No worker is connected for this tool.');
export const WORKER_LOST = failure('unknown', 'connection_lost', 'The worker went away without a result.');
export const STOPPED = failure('unknown', 'executor_lost', 'Toolbus stopped before the worker had a result.');

export function timedOut(timeoutMs: number): FailedAttempt {
  return failure('unknown', 'timeout', `The worker gave no result within ${timeoutMs} ms.`);
}

/** Classifies a worker's answer for the retry policy. */
export function resultOf({ output = null, error }: WorkerResult): AttemptResult {
  if (!error) return { kind: 'succeeded', output };
  return { ...failure(KINDS[error.kind ?? 'refused'], 'worker_error', error.message), output };
}
