import type { ReactNode } from 'react';
import type { ItemCounts, NodeProgress } from '#contracts';
import { Progress, StatusBadge } from '../../kit';
import { countsText, doneOf, hasLosses } from './run-outcome';
import { formatTime } from './wait-text';
import styles from './workflows.module.css';

export function NodeBadge({ progress }: { progress: NodeProgress }): ReactNode {
  const { status, items, wait_until, reused } = progress;
  if (status === 'running' && wait_until) return <StatusBadge status="waiting" tone="accent" />;
  if (status === 'succeeded' && hasLosses(items))
    return <StatusBadge status="succeeded_in_part" tone="warning" />;
  return reused && status === 'succeeded' ? (
    <StatusBadge status="reused" tone="success" />
  ) : (
    <StatusBadge status={status} />
  );
}

export function ItemProgress({ items }: { items: ItemCounts }): ReactNode {
  const text = countsText(items);
  return (
    <div className={styles.progress}>
      <Progress label="Items done" done={doneOf(items)} total={items.total} />
      <p className="muted truncate" title={text}>
        {text}
      </p>
    </div>
  );
}

export function WaitsUntil({ time }: { time: string }): ReactNode {
  return (
    <p className="muted small truncate">
      Until <time dateTime={time}>{formatTime(time)}</time>
    </p>
  );
}
