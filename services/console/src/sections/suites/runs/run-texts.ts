import type { CaseOutcome, SuiteRunSummary } from '#contracts';
import { formatCount, formatCountOf } from '../../../kit';

/** "3 passed, 1 failed", or how far an open run has come. */
export function tallyOf({ status, progress, passed, failed, errors }: SuiteRunSummary): string {
  if (status === 'running')
    return `${formatCount(progress.done)} of ${formatCountOf(progress.total, 'trial')}`;
  const parts = [
    `${formatCount(passed)} passed`,
    failed > 0 && `${formatCount(failed)} failed`,
    errors > 0 && formatCountOf(errors, 'error'),
  ];
  return parts.filter(Boolean).join(', ');
}

/** What was tested: "Version 3", or "Version 3 on small". */
export function subjectOf({ agent_version, model }: SuiteRunSummary): string {
  return `Version ${agent_version}${model ? ` on ${model}` : ''}`;
}

/** Undefined until a trial has ended. Only a case that has never failed shows 100%. */
export function passRateOf({ pass_rate, trials }: CaseOutcome): string | undefined {
  if (!trials.some(({ status }) => ['passed', 'failed', 'error'].includes(status))) return undefined;
  return `${Math.min(Math.round(pass_rate * 100), pass_rate < 1 ? 99 : 100)}%`;
}
