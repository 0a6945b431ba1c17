import type { Call } from '#contracts';
import { type PagedList, usePages } from '../../api';

/** The calls that wait for a person. */
export function useInbox(status: 'awaiting_approval' | 'unknown' | 'failed'): PagedList<Call> {
  const query = { status, needs_attention: status !== 'awaiting_approval' || undefined };
  return usePages<Call>('/v1/calls', { query });
}
