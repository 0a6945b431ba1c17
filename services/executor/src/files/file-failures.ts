import { hasCode, isOutage } from '#contracts';
import type { FailedAttempt } from '../calls/attempt-result';

export const FILE_GONE = {
  code: 'file_not_found',
  message: 'A file that the arguments name has been deleted. Nothing was sent.',
};

/** For a file that could not be read before any of the request was sent. */
export function unreadFile(error: unknown): FailedAttempt {
  if (hasCode(error, 'not_found')) return { kind: 'refused', error: FILE_GONE };
  if (!isOutage(error) && (error as Error).name !== 'AbortError') throw error;
  const message = 'A file that the arguments name could not be read. Nothing was sent.';
  return { kind: 'not_accepted', error: { code: 'file_unavailable', message } };
}
