import type { SuiteRunSummary } from '#contracts';

const POLL_MS = 1000;

/** A `refetchInterval` that lasts only while one of the runs is open. */
export function pollWhileOpen(runs: readonly (SuiteRunSummary | undefined)[] = []): number | false {
  return runs.some((run) => run?.status === 'running') && POLL_MS;
}
