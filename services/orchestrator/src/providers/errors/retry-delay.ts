import { retryAfterMs } from '#egress';
import { listIn, objectIn, textIn } from '../json-fields';
import type { ErrorReport } from './error-report';

export type ReplyHeaders = Partial<Record<string, string>>;

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const WAIT_IN_MESSAGE = /(?:try again|retry) (?:in|after) ((?:[\d.]{1,20} ?(?:ms|[smh])){1,3})/i;

/** Reads "250ms", "1m30.5s" and the like. */
function durationMs(text: string): number | undefined {
  const terms = [...text.toLowerCase().matchAll(/(\d{1,9}(?:\.\d{1,12})?) ?(ms|[smh])/g)];
  if (terms.length === 0) return undefined;
  return Math.ceil(
    terms.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0),
  );
}

/** How long the provider asks to be left alone. Google, and any error inside a stream, can say so only in the body. */
export function retryDelayMs({ message, fields }: ErrorReport, headers: ReplyHeaders): number | undefined {
  const milliseconds = headers['retry-after-ms'] ?? headers['x-ms-retry-after-ms'] ?? '';
  if (/^\d{1,12}(\.\d+)?$/.test(milliseconds)) return Math.ceil(Number(milliseconds));
  const retryInfo = listIn(fields.details).find((detail) => objectIn(detail).retryDelay);
  return (
    retryAfterMs(headers['retry-after']) ??
    durationMs(textIn(objectIn(retryInfo).retryDelay).slice(0, 32)) ??
    durationMs(WAIT_IN_MESSAGE.exec(message)?.[1] ?? '')
  );
}
