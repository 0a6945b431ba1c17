import { type EgressOutcome, retryAfterMs } from '#egress';
import type { AttemptOutcome } from './queue';

export const GONE = 410;

/** What becomes of a notification that had failed so often before this attempt. The reply's body is not kept. */
export function outcomeOf(outcome: EgressOutcome, failures: number): AttemptOutcome {
  if (outcome.type === 'failure') {
    const error = { code: outcome.reason, message: outcome.message };
    return retrying({ outcome: outcome.sent ? 'unknown' : 'failed', error }, retryDelayMs(failures + 1));
  }
  const { status: http_status, headers } = outcome;
  if (http_status >= 200 && http_status < 300) {
    return { status: 'delivered', attempt: { outcome: 'succeeded', http_status } };
  }
  const error = { code: 'http_error', message: `The receiver answered ${http_status}.` };
  const delayMs =
    http_status === GONE ? undefined : retryDelayMs(failures + 1, retryAfterMs(headers['retry-after']));
  return retrying({ outcome: 'failed', http_status, error }, delayMs);
}

function retrying(attempt: AttemptOutcome['attempt'], retryInMs: number | undefined): AttemptOutcome {
  return { status: retryInMs === undefined ? 'failed' : 'pending', attempt, retryInMs };
}

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;

/** Quick at first, as somebody may be waiting for an approval, then about three days in all. */
const DELAYS_MS = [
  ...[5 * SECOND, 30 * SECOND, 2 * MINUTE, 10 * MINUTE, 30 * MINUTE],
  ...[2, 5, 10, 14, 20, 24].map((hours) => hours * HOUR),
];

/** How long to wait after that many failures in a row, or nothing when it is time to give up. */
function retryDelayMs(failures: number, askedMs = 0, jitter = Math.random()): number | undefined {
  const delay = DELAYS_MS[failures - 1];
  return delay && Math.max(delay * (1 + jitter / 10), Math.min(askedMs, 24 * HOUR));
}
