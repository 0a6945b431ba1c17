import type { ReactNode } from 'react';
import type { WorkflowRun } from '#contracts';
import { api, path, useAction, useCan } from '../../api';
import { OutputFiles } from '../../files/file-list';
import {
  Button,
  Facts,
  formatDuration,
  JsonView,
  Notice,
  RelativeTime,
  StatusBadge,
  TraceLink,
} from '../../kit';
import { ConnectPrompts } from '../activity/calls/connect-prompts';
import { InputFiles } from '../activity/calls/input-files';
import { UserLink } from '../users/user-link';
import styles from './workflows.module.css';

export function RunDetails({
  run,
  onSelect,
}: {
  run: WorkflowRun;
  onSelect: (node: string) => void;
}): ReactNode {
  const cancel = useAction(() => api.post(path`/v1/workflow-runs/${run.id}/cancel`), {
    refresh: ['/v1/workflow-runs'],
    done: 'No further node will start',
  });
  const canCancel = useCan('run') && !run.finished_at;
  return (
    <>
      <div className="row between">
        <span role="status" aria-label="Status of the run">
          <StatusBadge status={run.status} />
        </span>
        {canCancel && (
          <Button size="small" busy={cancel.isPending} onClick={() => cancel.mutate()}>
            Cancel the run
          </Button>
        )}
      </div>
      {run.error && (
        <Notice tone={run.status === 'failed' ? 'danger' : 'warning'}>{run.error.message}</Notice>
      )}
      {!run.finished_at && <ConnectPrompts calls={run.calls} />}
      <Facts
        facts={{
          User: run.user && <UserLink id={run.user} />,
          Started: <RelativeTime time={run.created_at} />,
          Took: run.finished_at && formatDuration(Date.parse(run.finished_at) - Date.parse(run.created_at)),
          Version: run.workflow_version,
          Trace: <TraceLink traceId={run.trace_id} />,
        }}
      />
      <ul className={styles.steps} aria-label="Nodes of the run">
        {Object.entries(run.nodes).map(([id, progress]) => (
          <li key={id}>
            <button type="button" onClick={() => onSelect(id)}>
              <span className="grow truncate">{id}</span> <StatusBadge status={progress.status} />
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
