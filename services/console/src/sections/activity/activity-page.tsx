import type { ReactNode } from 'react';
import { Outlet } from 'react-router';
import type { Call } from '#contracts';
import { type PagedList, useReach } from '../../api';
import { Badge, NavTabs, Page } from '../../kit';
import { useInbox } from './use-inbox';

export function ActivityPage(): ReactNode {
  const approvals = [useInbox('awaiting_approval')];
  const failures = [useInbox('unknown'), useInbox('failed')];
  const tabs = [
    { to: '/activity', label: 'Calls', end: true },
    { to: '/activity/turns', label: 'Turns' },
    { to: '/activity/conversations', label: 'Conversations' },
    ...(useReach().workflows ? [{ to: '/activity/runs', label: 'Runs' }] : []),
    { to: '/activity/approvals', label: <Counted label="Approvals" lists={approvals} /> },
    { to: '/activity/failed', label: <Counted label="Failed or unknown" lists={failures} /> },
    { to: '/activity/files', label: 'Files' },
  ];
  return (
    <Page title="Activity">
      <NavTabs label="Activity" tabs={tabs} />
      <Outlet />
    </Page>
  );
}

function Counted({ label, lists }: { label: string; lists: PagedList<Call>[] }): ReactNode {
  const count = lists.reduce((sum, { rows = [] }) => sum + rows.length, 0);
  return (
    <>
      {label}
      {count > 0 && (
        <Badge tone="warning">
          {count}
          {lists.some(({ hasMore }) => hasMore) && '+'}
        </Badge>
      )}
    </>
  );
}
