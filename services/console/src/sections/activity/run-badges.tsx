import type { ReactNode } from 'react';
import type { WorkflowRun } from '#contracts';
import { Badge, formatCountOf, StatusBadge } from '../../kit';

const MINUTE = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/** The status, and what it would not tell by itself. */
export function RunBadges({ run }: { run: WorkflowRun }): ReactNode {
  const { status, wait_until, resume_of, resumed_as } = run;
  const nodes = Object.values(run.nodes);
  const itemsThat = (outcome: 'failed' | 'unknown'): number =>
    nodes.reduce((sum, { items }) => sum + (items?.[outcome] ?? 0), 0);
  const nodesThat = (outcome: 'failed' | 'unknown'): number =>
    status === 'succeeded' ? nodes.filter((node) => !node.items && node.status === outcome).length : 0;
  const faults = [
    [itemsThat('failed'), 'failed item', 'danger'],
    [itemsThat('unknown'), 'unknown item', 'warning'],
    [nodesThat('failed'), 'failed node', 'danger'],
    [nodesThat('unknown'), 'unknown node', 'warning'],
  ] as const;
  return (
    <span className="row wrap">
      {status === 'running' && wait_until ? (
        <Badge tone="accent">
          Waits until <time dateTime={wait_until}>{MINUTE.format(new Date(wait_until))}</time>
        </Badge>
      ) : (
        <StatusBadge status={status} />
      )}
      {faults.map(
        ([count, noun, tone]) =>
          count > 0 && (
            <Badge key={noun} tone={tone}>
              {formatCountOf(count, noun)}
            </Badge>
          ),
      )}
      {resumed_as && <Badge>Resumed</Badge>}
      {resume_of && <Badge>Resumes a run</Badge>}
    </span>
  );
}
