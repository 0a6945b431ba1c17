import type { ReactNode } from 'react';
import { useGet, useReach } from '../../api';
import { formatBytes, formatCountOf } from '../../kit';
import { Allowance } from './month-allowances';

export interface FileUsage {
  files: number;
  bytes: number;
  limit_bytes?: number;
}

/** The tenant's, or one user's. A key that may not read it sees nothing. */
export function StorageAllowance({ user }: { user?: string }): ReactNode {
  const { wholeTenant, user: fixed } = useReach();
  const { data } = useGet<FileUsage>(wholeTenant || fixed ? '/v1/usage/files' : undefined, {
    query: { user },
  });
  if (!data) return null;
  return (
    <Allowance
      label={`Storage, in ${formatCountOf(data.files, 'file')}`}
      used={data.bytes}
      limit={data.limit_bytes}
      format={formatBytes}
    />
  );
}
