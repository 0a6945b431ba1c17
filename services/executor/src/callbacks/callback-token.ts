import { createHmac, timingSafeEqual } from 'node:crypto';
import { REDACTED } from '#contracts';
import type { StoredCall } from '../calls/stored-call';

// No encoding changes these characters, so a token is recognised wherever it is echoed.
const ANY_TOKEN = /tbcb_[0-9a-f]{64}/g;

/** Endpoints hold the signing secret too, but not the nonce, so none can forge another call's token. */
export function callbackToken({ id, spec }: StoredCall, signingSecret: string): string | undefined {
  if (!spec.callbackNonce) return undefined;
  const signed = `callback.${id.toLowerCase()}.${spec.callbackNonce}`;
  return `tbcb_${createHmac('sha256', signingSecret).update(signed).digest('hex')}`;
}

export function isTokenOf(call: StoredCall, signingSecret: string, given: string): boolean {
  const expected = Buffer.from(callbackToken(call, signingSecret) ?? '');
  const actual = Buffer.from(given);
  return expected.length > 0 && expected.length === actual.length && timingSafeEqual(expected, actual);
}

/** Another tool, such as one that lists jobs, may show a call's callback URL. */
export function withoutCallbackTokens(text: string): string {
  return text.replace(ANY_TOKEN, REDACTED);
}
