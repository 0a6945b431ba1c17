import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { ScheduleRun } from '#contracts';
import { path } from '../../api';
import { StatusBadge } from '../../kit';

function pageOfRun({ type, id, workflow, conversation_id }: ScheduleRun): string | undefined {
  if (id === undefined) return undefined;
  if (type === 'call') return path`/activity/calls/${id}`;
  return type === 'workflow_run' && workflow
    ? path`/workflows/${workflow}?run=${id}`
    : path`/activity/conversations/${conversation_id!}`;
}

/** It links to the work, where some was started. */
export function RunStatus({ run }: { run: ScheduleRun }): ReactNode {
  const page = pageOfRun(run);
  const badge = <StatusBadge status={run.status} />;
  return page ? <Link to={page}>{badge}</Link> : badge;
}
