import { StepForward } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { WorkflowRun } from '#contracts';
import { api, path, ToolbusError, useAction, useCan } from '../../api';
import { Button, ErrorNotice, Notice, StatusBadge } from '../../kit';
import { CallActions } from '../activity/calls/call-actions';
import { useCall } from '../activity/calls/use-call';
import type { WorkflowProps } from './workflow-props';
import styles from './workflows.module.css';

export function ResumeRun({ run, editing, trials }: WorkflowProps & { run: WorkflowRun }): ReactNode {
  const canRead = useCan('read');
  const resume = useAction(
    () => api.post<WorkflowRun>(path`/v1/workflow-runs/${run.id}/resume`, { wait: !canRead }),
    { inlineError: true, refresh: [], onSuccess: (next) => trials.watch(next) },
  );
  const doubts = canRead ? doubtsIn(resume.error) : [];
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
      {doubts.length === 0 ? (
        <ErrorNotice error={resume.error} />
      ) : (
        <>
          <Notice tone="warning">
            It was not resumed, as that could repeat an effect. Resolve or retry these calls, let any retry
            end, and resume again.
          </Notice>
          <ul className={`${styles.steps} ${styles.items}`} aria-label="Calls to resolve or retry">
            {doubts.map((doubt) => (
              <DoubtfulCall key={doubt.callId} {...doubt} />
            ))}
          </ul>
        </>
      )}
    </div>
  );
}

interface Doubt {
  /** Such as `pay`, or `send[7]` for an item. */
  place: string;
  callId: string;
}

/** The calls that a refusal names, which may be those of inner or earlier runs. */
function doubtsIn(error: unknown): Doubt[] {
  if (!(error instanceof ToolbusError) || error.code !== 'conflict') return [];
  return error.errors.flatMap(({ field, call_id: callId }) =>
    callId ? { place: field.replace(/^nodes\./, ''), callId } : [],
  );
}

function DoubtfulCall({ place, callId }: Doubt): ReactNode {
  const call = useCall(callId).data;
  const status = call?.resolution ? 'resolved' : call?.retried_as ? 'retried' : call?.status;
  return (
    <li className="row wrap">
      <Link className="grow" to={path`/activity/calls/${callId}`}>
        {place}
      </Link>
      {status && <StatusBadge status={status} />}
      {call && !call.resolution && (
        <div className="row">
          <CallActions call={call} size="small" />
        </div>
      )}
    </li>
  );
}
