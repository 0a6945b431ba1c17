import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { WorkflowRun } from '#contracts';
import { ownValue } from '#json';
import { path } from '../../api';
import { OutputFiles } from '../../files/file-list';
import { JsonView, Notice, StatusBadge } from '../../kit';
import { CallActions } from '../activity/calls/call-actions';
import { ConnectPrompts } from '../activity/calls/connect-prompts';
import { ArgumentFiles } from '../activity/calls/input-files';

/** What one node has done in a run. */
export function NodeOutcome({ run, id }: { run: WorkflowRun; id: string }): ReactNode {
  const progress = ownValue(run.nodes, id);
  const call = run.calls.find((one) => one.id === progress?.call_id);
  if (!progress) return <p className="muted">This node was not in the version that ran.</p>;
  const failure = progress.error ?? (progress.status === 'pending' ? run.error : undefined);
  return (
    <div className="stack tight" role="group" aria-label={`Outcome of ${id}`}>
      <div className="row between">
        <StatusBadge status={progress.status} />
        {call && <Link to={path`/activity/calls/${call.id}`}>Open the call</Link>}
      </div>
      {call && <ConnectPrompts calls={[call]} />}
      {failure && <Notice tone="danger">{failure.message}</Notice>}
      {progress.status === 'skipped' && (
        <p className="muted">Its condition was not met, or a node before it did not run.</p>
      )}
      {call && (
        <>
          <h3>Arguments</h3>
          <JsonView label="Arguments" value={call.arguments} maxHeight={160} />
          <ArgumentFiles call={call} />
        </>
      )}
      {progress.output !== null && (
        <>
          <h3>Output</h3>
          <OutputFiles output={progress.output} />
          <JsonView label="Output" value={progress.output} maxHeight={260} />
        </>
      )}
      {call?.status === 'awaiting_approval' && (
        <div className="row">
          <CallActions call={call} />
        </div>
      )}
    </div>
  );
}
