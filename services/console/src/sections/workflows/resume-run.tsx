import { StepForward } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Call, WorkflowRun } from '#contracts';
import { api, hasCode, path, useAction, useCan, usePages } from '../../api';
import { Button, ErrorNotice } from '../../kit';
import { CallActions } from '../activity/calls/call-actions';
import { shortId } from '../activity/calls/summaries';
import type { WorkflowProps } from './workflow-props';
import styles from './workflows.module.css';

export function ResumeRun({ run, editing, trials }: WorkflowProps & { run: WorkflowRun }): ReactNode {
  const canRead = useCan('read');
  const resume = useAction(
    () => api.post<WorkflowRun>(path`/v1/workflow-runs/${run.id}/resume`, { wait: !canRead }),
    { inlineError: true, refresh: [], onSuccess: (next) => trials.watch(next) },
  );
  const isOlder = editing.hasChanges || editing.version !== run.workflow_version;
  return (
    <div className="stack tight">
      <div>
        <Button variant="primary" icon={StepForward} busy={resume.isPending} onClick={() => resume.mutate()}>
          Resume
        </Button>
      </div>
      <p className="field-hint">
        What has succeeded is not run again.
        {isOlder && ` It goes on in version ${run.workflow_version}, without the edits made since.`}
      </p>
      <ErrorNotice error={resume.error} />
      {canRead && hasCode(resume.error, 'conflict') && <CallsInDoubt run={run} />}
    </div>
  );
}

function CallsInDoubt({ run }: { run: WorkflowRun }): ReactNode {
  const list = usePages<Call>('/v1/calls', {
    query: { conversation_id: run.conversation_id, status: 'unknown', needs_attention: true },
  });
  if (!list.rows?.length) return <ErrorNotice error={list.error} />;
  return (
    <>
      <ul className={`${styles.steps} ${styles.items}`} aria-label="Calls to resolve or retry">
        {list.rows.map((call) => (
          <li key={call.id} className="row wrap">
            <Link className="grow" to={path`/activity/calls/${call.id}`}>
              {call.tool} <span className="mono">{shortId(call.id)}</span>
            </Link>
            <CallActions call={call} size="small" />
          </li>
        ))}
      </ul>
      {list.hasMore && (
        <Button size="small" busy={list.isLoadingMore} onClick={list.loadMore}>
          Load more
        </Button>
      )}
    </>
  );
}
