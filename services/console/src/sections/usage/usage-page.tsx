import type { ReactNode } from 'react';
import { useAccount, useGet } from '../../api';
import { formatBytes, formatCount, Page } from '../../kit';
import type { FileUsage } from './storage-allowance';
import { UsageReport } from './usage-report';

export function UsagePage(): ReactNode {
  const { tenant, limits, custom_tools } = useAccount();
  const stored = useGet<FileUsage>('/v1/usage/files').data;
  const allowances = [
    custom_tools.limit !== undefined &&
      `${custom_tools.used} of ${formatCount(custom_tools.limit)} custom tools`,
    limits.requests_per_minute !== undefined &&
      `${formatCount(limits.requests_per_minute)} requests a minute`,
    stored &&
      `${formatBytes(stored.bytes)}${stored.limit_bytes === undefined ? '' : ` of ${formatBytes(stored.limit_bytes)}`} in files`,
  ];
  return (
    <Page title="Usage" actions={<span className="muted">{allowances.filter(Boolean).join(' · ')}</span>}>
      <UsageReport root="/v1" since={tenant.created_at} limits={limits} />
    </Page>
  );
}
