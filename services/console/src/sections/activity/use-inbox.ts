import type { Call } from '#contracts';
import { type PagedList, usePages } from '../../api';

export const LIST_REFRESH_MS = 5000;

/** The calls that wait for a person. */
export function useInbox(status: 'awaiting_approval' | 'unknown' | 'failed'): PagedList<Call> {
  const query = { status, needs_attention: status !== 'awaiting_approval' || undefined };
  return usePages<Call>('/v1/calls', { query, refetchInterval: LIST_REFRESH_MS });
}
