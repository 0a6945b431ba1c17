import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { WorkflowRun } from '#contracts';
import { api, path, useAction, useCan } from '../../api';
import { OutputFiles } from '../../files/file-list';
import { Button, Facts, formatDuration, JsonView, Notice, RelativeTime, toast, TraceLink } from '../../kit';
import { ConnectPrompts } from '../activity/calls/connect-prompts';
import { InputFiles } from '../activity/calls/input-files';
import { RunBadges } from '../activity/run-badges';
import { UserLink } from '../users/user-link';
import { NodeBadge } from './node-progress';
import { ResumeRun } from './resume-run';
import { RunButton } from './run-button';
import { canResume, countsText, lossesOf } from './run-outcome';
import type { WorkflowProps } from './workflow-props';
import styles from './workflows.module.css';

interface RunDetailsProps extends WorkflowProps {
  run: WorkflowRun;
  onSelect: (node: string) => void;
}

export function RunDetails({ run, onSelect, ...props }: RunDetailsProps): ReactNode {
  const cancel = useAction(() => api.post<WorkflowRun>(path`/v1/workflow-runs/${run.id}/cancel`), {
    refresh: ['/v1/workflow-runs'],
    onSuccess: ({ status }) =>
      toast(
        status === 'succeeded' || status === 'failed'
          ? `The run had already ${status}`
          : 'No further node will start',
      ),
  });
  const canRun = useCan('run') && !run.suite_run_id;
  const canCancel = canRun && !run.finished_at;
  const losses = run.status === 'succeeded' ? lossesOf(run) : [];
  const linkTo = (id: string | undefined, text: string): ReactNode =>
    id && <Link to={path`/workflows/${run.workflow}?run=${id}`}>{text}</Link>;
  return (
    <>
      <div className="row between">
        <span role="status" aria-label="Status of the run">
          <RunBadges run={run} />
        </span>
        {canCancel && (
          <Button size="small" busy={cancel.isPending} onClick={() => cancel.mutate()}>
            Cancel the run
          </Button>
        )}
        {canRun && run.finished_at && run.status !== 'succeeded' && <RunButton again={run} {...props} />}
      </div>
      {run.error && (
        <Notice tone={run.status === 'failed' ? 'danger' : 'warning'}>{run.error.message}</Notice>
      )}
      {losses.length > 0 && (
        <Notice tone="warning">
          The run went on to its end, but not everything succeeded: {losses.join('; ')}.
        </Notice>
      )}
      {canRun && canResume(run) && <ResumeRun key={run.id} run={run} {...props} />}
      {!run.finished_at && <ConnectPrompts calls={run.calls} />}
      <Facts
        facts={{
          User: run.user && <UserLink id={run.user} />,
          Started: <RelativeTime time={run.created_at} />,
          Took: run.finished_at && formatDuration(Date.parse(run.finished_at) - Date.parse(run.created_at)),
          Version: run.workflow_version,
          Schedule: run.schedule && <Link to={path`/schedules/${run.schedule}`}>{run.schedule}</Link>,
          Resumes: linkTo(run.resume_of, 'The earlier run'),
          'Resumed as': linkTo(run.resumed_as, 'The later run'),
          Trace: <TraceLink traceId={run.trace_id} />,
        }}
      />
      <ul className={styles.steps} aria-label="Nodes of the run">
        {Object.entries(run.nodes).map(([id, progress]) => (
          <li key={id}>
            <button type="button" onClick={() => onSelect(id)}>
              <span className="grow truncate">
                {id}
                {progress.items && <span className={styles.counts}> {countsText(progress.items)}</span>}
              </span>{' '}
              <NodeBadge progress={progress} />
            </button>
          </li>
        ))}
      </ul>
      {run.status === 'succeeded' && (
        <div className="stack tight">
          <h3>Output</h3>
          <OutputFiles output={run.output} />
          <JsonView label="Output of the run" value={run.output} />
        </div>
      )}
      <div className="stack tight">
        <h3>Input</h3>
        <JsonView label="Input of the run" value={run.input} />
        <InputFiles
          input={run.input}
          definition={path`/v1/workflows/${run.workflow}/versions/${run.workflow_version}`}
        />
      </div>
    </>
  );
}
