import type { CaseDifference, CaseOutcome, Verdict } from '#contracts';
import { type Json, stringifyJson } from '#json';
import { jsonBytes } from '../../machine/payloads';
import type { Difference } from './check-expectation';
import { inTurn, shortened } from './wording';

export type Findings = Pick<CaseOutcome, 'reasons' | 'differences' | 'verdicts'>;

export interface TrialEnd extends Findings {
  status: 'passed' | 'failed' | 'error';
}

/** All the findings in one run's reply, which stays under the 4 MiB that gRPC clients take by default. */
const RUN_BYTES = 3 * 1024 * 1024;
const CASE_BYTES = 256 * 1024;
const MIN_CHARS = 256;

export function passedWith(verdicts: Verdict[]): TrialEnd {
  return { status: 'passed', reasons: [], differences: [], verdicts };
}

export function failedWith(found: Difference[], turn: number | undefined, verdicts: Verdict[]): TrialEnd {
  const differences = found.map((difference) => ({ turn, ...difference }));
  return {
    status: 'failed',
    reasons: found.map(({ reason }) => inTurn(turn, reason)),
    differences,
    verdicts,
  };
}

export function errorWith(reason: string, verdicts: Verdict[] = []): TrialEnd {
  return { status: 'error', reasons: [reason], differences: [], verdicts };
}

/** Cuts long values, and then leaves out the last items, until the findings fit their case's share of a reply. */
export function fitFindings(findings: Findings, caseCount: number): Findings {
  const room = Math.min(CASE_BYTES, RUN_BYTES / caseCount);
  let chars = Math.floor(room / 2);
  let items = Math.max(findings.reasons.length, findings.verdicts.length);
  for (;;) {
    const fitted = cut(findings, chars, items);
    if (jsonBytes(fitted) <= room || chars === 0) return fitted;
    if (chars > MIN_CHARS || items <= 1) chars = Math.floor(chars / 2);
    else items = Math.floor(items / 2);
  }
}

function cut({ reasons, differences, verdicts }: Findings, chars: number, items: number): Findings {
  const more = reasons.length - items;
  return {
    reasons: [
      ...reasons.slice(0, items).map((reason) => shortened(reason, chars)),
      ...(more > 0 ? [`${more} more ${more === 1 ? 'difference is' : 'differences are'} left out.`] : []),
    ],
    differences: differences.slice(0, items).map((difference) => cutDifference(difference, chars)),
    // A trial stops at the turn that fails, so the last verdict matters most.
    verdicts: verdicts.slice(-items).map((each) => ({ ...each, reason: shortened(each.reason, chars) })),
  };
}

function cutDifference(difference: CaseDifference, chars: number): CaseDifference {
  const cutValue = (value: Json): Json => {
    const text = typeof value === 'string' ? value : stringifyJson(value);
    return text.length > chars ? shortened(text, chars) : value;
  };
  const { reason, expected, actual } = difference;
  return {
    ...difference,
    reason: shortened(reason, chars),
    expected: cutValue(expected),
    actual: cutValue(actual),
  };
}
