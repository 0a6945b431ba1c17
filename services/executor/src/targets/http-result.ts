import { LIMITS, type Outputs } from '#contracts';
import { type FailureReason, retryAfterMs } from '#egress';
import { type Json, JsonError, parseJsonAsync } from '#json';
import { withoutCallbackTokens } from '../callbacks/callback-token';
import type { AttemptResult, FailureKind } from '../calls/attempt-result';
import type { HttpOutcome, ReplyContent } from './http-reply';

const FAILURE_CODES: Record<FailureReason, string> = {
  blocked: 'address_blocked',
  invalid_request: 'invalid_target',
  no_connection: 'no_connection',
  timeout: 'timeout',
  connection_lost: 'connection_lost',
  bad_reply: 'bad_reply',
  too_many_redirects: 'too_many_redirects',
};

/** Classifies an HTTP exchange for the retry policy. */
export async function httpResult(outcome: HttpOutcome, outputs?: Outputs): Promise<AttemptResult> {
  if (outcome.type === 'failure') {
    const error = { code: FAILURE_CODES[outcome.reason], message: `${outcome.message}.` };
    if (outcome.sent) return { kind: 'unknown', error };
    return { kind: outcome.reason === 'no_connection' ? 'not_accepted' : 'refused', error };
  }
  const { status, redirected } = outcome;
  const answer = { output: await outputOf(outcome, Boolean(outputs?.hidden?.length)), httpStatus: status };
  if (status >= 200 && status < 300) return { kind: 'succeeded', ...answer };
  const waitMs = retryAfterMs(outcome.headers['retry-after']);
  const message = `The endpoint answered ${status}${redirected ? ' after a redirect' : ''}.`;
  const kind = redirected ? 'unknown' : kindOfStatus(status, waitMs !== undefined);
  return { kind, ...answer, retryAfterMs: waitMs, error: { code: 'http_error', message } };
}

function kindOfStatus(status: number, hasRetryAfter: boolean): FailureKind {
  if (status === 408 || status === 429 || (status === 503 && hasRetryAfter)) return 'not_accepted';
  if (status === 502 || status === 504) return 'unknown';
  return status >= 500 ? 'server_error' : 'refused';
}

/** Hidden paths cannot be taken out of JSON that cannot be read, so then none of it is kept. */
export async function outputOf(reply: ReplyContent, hasHiddenPaths: boolean): Promise<Json> {
  if (reply.file) return reply.file;
  const text = withoutCallbackTokens(reply.text);
  if (reply.truncated) {
    const marker = `[cut: the reply is longer than ${LIMITS.toolReplyBytes} bytes]`;
    return hasHiddenPaths ? marker : `${withoutLastWord(text)}\n${marker}`;
  }
  if (text === '') return null;
  try {
    return await parseJsonAsync(text);
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    return hasHiddenPaths && /^\s*[[{]/.test(text) ? '[left out: the reply cannot be read as JSON]' : text;
  }
}

/** Half of an echoed secret would escape redaction, so the cut falls between words where one ends nearby. */
function withoutLastWord(text: string): string {
  const tailStart = Math.max(0, text.length - 65_536);
  const lastBreak = Math.max(...[' ', '"', '\n'].map((mark) => text.lastIndexOf(mark)));
  return text.slice(0, Math.max(lastBreak, tailStart));
}
