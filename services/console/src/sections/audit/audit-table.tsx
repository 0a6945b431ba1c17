import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { AuditEntry } from '#contracts';
import { entriesOf, textOf } from '#json';
import { type PagedList, path } from '../../api';
import { AuthorName, type Column, PagedTable } from '../../kit';
import { shortId } from '../activity/calls/summaries';
import styles from './audit.module.css';

const TIME = new Intl.DateTimeFormat('en', {
  dateStyle: 'medium',
  timeStyle: 'medium',
  hourCycle: 'h23',
  timeZone: 'UTC',
});

const COLUMNS: Column<AuditEntry>[] = [
  {
    header: 'When (UTC)',
    cell: ({ at }) => (
      <time className="nowrap" dateTime={at}>
        {TIME.format(new Date(at))}
      </time>
    ),
  },
  { header: 'Action', cell: ({ action }) => <span className="mono">{action}</span> },
  { header: 'Target', cell: (entry) => <span className={styles.text}>{targetOf(entry)}</span> },
  {
    header: 'By',
    cell: (entry) => (
      <span className={styles.text}>
        {entry.key_id === null && !entry.action.startsWith('tenants.') ? (
          'Toolbus'
        ) : (
          <AuthorName author={entry} />
        )}
      </span>
    ),
  },
  {
    header: 'Details',
    cell: (entry) => <span className={`muted small ${styles.text}`}>{detailsOf(entry)}</span>,
  },
];

function detailsOf({ details = {}, target, user_digest }: AuditEntry): string {
  const parts = entriesOf(details).map(([name, value]) => `${name}: ${textOf(value)}`);
  if (user_digest && user_digest !== target) parts.push(`user: ${shortId(user_digest)}`);
  return parts.join(' · ');
}

function targetOf({ action, target, user_digest }: AuditEntry): ReactNode {
  if (target === user_digest)
    return (
      <span title={`The log keeps only a digest of a user's id: ${target}`}>
        A user <span className="mono muted">{shortId(target)}</span>
      </span>
    );
  if (!action.startsWith('calls.')) return target;
  return (
    <Link to={path`/activity/calls/${target}`}>
      Call <span className="mono">{shortId(target)}</span>
    </Link>
  );
}

export function AuditTable({ list, empty }: { list: PagedList<AuditEntry>; empty: ReactNode }): ReactNode {
  return (
    <PagedTable label="Audit entries" list={list} columns={COLUMNS} rowKey={({ id }) => id} empty={empty} />
  );
}
