import type { UseQueryResult } from '@tanstack/react-query';
import type { Call } from '#contracts';
import { path, useGet } from '../../../api';

export function useCall(id: string | undefined): UseQueryResult<Call> {
  return useGet<Call>(id && path`/v1/calls/${id}`);
}
