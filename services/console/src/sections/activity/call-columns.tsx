import { clsx } from 'clsx';
import type { Call } from '#contracts';
import { path, withLabels } from '../../api';
import { type Column, RelativeTime } from '../../kit';
import { USER_COLUMN } from '../users/user-link';
import styles from './activity.module.css';
import { CallActions } from './calls/call-actions';
import { CallBadges } from './calls/call-outcome';
import { durationOf, excerptOf } from './calls/summaries';

export const CALL_ROWS = {
  rowKey: ({ id }: Call): string => id,
  rowLink: ({ id }: Call): string => path`/activity/calls/${id}`,
};

export const CALL_COLUMNS = {
  tool: { header: 'Tool', cell: ({ tool }) => <span className={styles.name}>{tool || '(no name)'}</span> },
  status: { header: 'Status', cell: (call) => <CallBadges call={call} /> },
  user: USER_COLUMN,
  arguments: {
    header: 'Arguments',
    cell: (call) => <span className={clsx(styles.excerpt, 'mono')}>{excerptOf(call.arguments)}</span>,
  },
  error: {
    header: 'Error',
    cell: ({ error }) => (
      <span className={styles.excerpt} title={error ? withLabels(error.message) : undefined}>
        {error && withLabels(error.message)}
      </span>
    ),
  },
  attempts: { header: 'Attempts', align: 'right', cell: ({ attempts }) => attempts.length },
  duration: {
    header: 'Duration',
    align: 'right',
    cell: (call) => <span className="nowrap">{durationOf(call.created_at, call.finished_at)}</span>,
  },
  started: { header: 'Started', align: 'right', cell: (call) => <RelativeTime time={call.created_at} /> },
  expires: {
    header: 'Expires',
    align: 'right',
    cell: ({ approval_expires_at: time }) => time && <RelativeTime time={time} />,
  },
  actions: {
    header: 'Actions',
    hideHeader: true,
    cell: (call) => (
      <div className={styles.actions}>
        <CallActions call={call} size="small" confirmsApproval />
      </div>
    ),
  },
} satisfies Record<string, Column<Call>>;
