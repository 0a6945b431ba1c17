import { ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import { usePages } from '../../api';
import { type Column, Empty, PagedTable } from '../../kit';
import { CALL_ROWS } from '../activity/call-columns';
import { CALL_LIST_COLUMNS } from '../activity/call-list';
import { CONVERSATION_COLUMNS, CONVERSATION_ROWS } from '../activity/conversation-list';
import { FileTable } from '../activity/file-table';
import { RUN_COLUMNS, RUN_ROWS } from '../activity/run-list';
import { AuditTable } from '../audit/audit-table';
import { USER_COLUMN } from './user-link';

export function activityTabsOf(user: string): { value: string; label: string; content: ReactNode }[] {
  return [
    {
      value: 'conversations',
      label: 'Conversations',
      content: (
        <WorkList
          label="Conversations"
          address="/v1/conversations"
          user={user}
          columns={CONVERSATION_COLUMNS}
          {...CONVERSATION_ROWS}
        />
      ),
    },
    {
      value: 'calls',
      label: 'Calls',
      content: (
        <WorkList label="Calls" address="/v1/calls" user={user} columns={CALL_LIST_COLUMNS} {...CALL_ROWS} />
      ),
    },
    {
      value: 'runs',
      label: 'Runs',
      content: (
        <WorkList label="Runs" address="/v1/workflow-runs" user={user} columns={RUN_COLUMNS} {...RUN_ROWS} />
      ),
    },
    { value: 'files', label: 'Files', content: <FileTable query={{ user }} /> },
  ];
}

interface WorkListProps<Row> {
  label: string;
  address: string;
  user: string;
  columns: readonly Column<Row>[];
  rowKey: (row: Row) => string;
  rowLink: (row: Row) => string;
}

function WorkList<Row>({ address, user, columns, ...table }: WorkListProps<Row>): ReactNode {
  return (
    <PagedTable
      list={usePages<Row>(address, { query: { user } })}
      columns={columns.filter(({ header }) => header !== USER_COLUMN.header)}
      empty={<Empty title={`This user has no ${table.label.toLowerCase()}`} />}
      {...table}
    />
  );
}

export function UserAudit({ user }: { user: string }): ReactNode {
  return (
    <AuditTable
      list={usePages('/v1/audit', { query: { user } })}
      empty={<Empty icon={ScrollText} title="No entry concerns this user" />}
    />
  );
}
