import type { CaseStatus } from '#contracts';

function hasEnded(status: CaseStatus): boolean {
  return status !== 'queued' && status !== 'running';
}

/** A case passes only if all its trials do. A failure is certain, and so outranks an error. */
export function caseStatusOf(trials: CaseStatus[]): CaseStatus {
  if (trials.every((status) => status === 'queued')) return 'queued';
  if (!trials.every(hasEnded)) return 'running';
  return (['failed', 'error', 'cancelled'] as const).find((status) => trials.includes(status)) ?? 'passed';
}

/** A cancelled trial has no outcome, and does not count. */
export function passRateOf(trials: CaseStatus[]): number {
  const decided = trials.filter((status) => hasEnded(status) && status !== 'cancelled');
  return decided.filter((status) => status === 'passed').length / Math.max(decided.length, 1);
}
