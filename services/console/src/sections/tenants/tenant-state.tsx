import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Tenant } from '#contracts';
import { hasCode, path, useAll, useGet } from '../../api';
import { Badge } from '../../kit';

/** Once a tenant's data is erased, only the list of deleted ones has it. */
export function useTenant(
  id: string,
): Pick<UseQueryResult<Tenant>, 'data' | 'error'> & { refetch: () => unknown } {
  const current = useGet<Tenant>(path`/v1/tenants/${id}`);
  const isGone = hasCode(current.error, 'not_found');
  const deleted = useAll<Tenant>('/v1/tenants', { query: { deleted: true }, enabled: isGone });
  if (!isGone) return current;
  return {
    data: deleted.data?.find((tenant) => tenant.id === id),
    error: deleted.data ? current.error : deleted.error,
    refetch: deleted.refetch,
  };
}

/** Shows its children, unless the tenant has been deleted. */
export function TenantBadge({ tenant, children }: { tenant: Tenant; children: ReactNode }): ReactNode {
  if (tenant.erasing) return <Badge tone="warning">Erasing</Badge>;
  return tenant.deleted_at ? <Badge tone="danger">Deleted</Badge> : <Badge>{children}</Badge>;
}
