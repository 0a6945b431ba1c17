import type { ReactNode } from 'react';
import type { TenantLimits, Usage } from '#contracts';
import { useGet, useReach } from '../../api';
import { formatCount, Loaded, Stat } from '../../kit';
import { MonthAllowances } from '../usage/month-allowances';
import { StorageAllowance } from '../usage/storage-allowance';
import styles from './users.module.css';

export function UserUsage({ user, limits }: { user: string; limits: TenantLimits }): ReactNode {
  const usage = useGet<Usage>('/v1/usage', { query: { user } });
  // A limited key cannot read the defaults.
  const withoutLimit = useReach().wholeTenant ? 'No limit' : 'A default limit may hold';
  const { requests_per_minute: rate } = limits;
  return (
    <Loaded query={usage}>
      {(used) => (
        <div className={styles.usage}>
          <MonthAllowances usage={used} limits={limits} withoutLimit={withoutLimit} />
          <StorageAllowance user={user} />
          <Stat label="Requests a minute" value={rate === undefined ? '–' : formatCount(rate)}>
            <p className="muted small">{rate === undefined ? withoutLimit : 'at most'}</p>
          </Stat>
        </div>
      )}
    </Loaded>
  );
}
