import type { UseMutationResult } from '@tanstack/react-query';
import type { Call } from '#contracts';
import { api, path, useAction } from '../../../api';

export type CallTask = 'approve' | 'reject' | 'resolve' | 'retry';

/** The reply is the call as it then stands, or the new one after a retry. */
export function useCallRequest(
  { id }: Call,
  verb: CallTask | 'cancel',
  options: { done?: string; inlineError?: boolean; onSuccess?: (reply: Call) => void },
): UseMutationResult<Call, Error, object> {
  return useAction((body: object) => api.post<Call>(path`/v1/calls/${id}/${verb}`, body), {
    refresh: ['/v1/calls', '/v1/workflow-runs'],
    ...options,
  });
}
