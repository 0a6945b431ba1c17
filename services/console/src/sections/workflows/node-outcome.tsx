import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { pendingApprovalsOf, type WorkflowRun } from '#contracts';
import { ownValue } from '#json';
import { path } from '../../api';
import { OutputFiles } from '../../files/file-list';
import { JsonView, Notice } from '../../kit';
import { CallActions } from '../activity/calls/call-actions';
import { ConnectPrompts } from '../activity/calls/connect-prompts';
import { ArgumentFiles } from '../activity/calls/input-files';
import { LoopItems } from './loop-items';
import { ItemProgress, NodeBadge, WaitsUntil } from './node-progress';

/** What one node has done in a run. */
export function NodeOutcome({ run, id }: { run: WorkflowRun; id: string }): ReactNode {
  const progress = ownValue(run.nodes, id);
  const call = run.calls.find((one) => one.id === progress?.call_id);
  if (!progress) return <p className="muted">This node was not in the version that ran.</p>;
  const failure = progress.error ?? (progress.status === 'pending' ? run.error : undefined);
  return (
    <div className="stack tight" role="group" aria-label={`Outcome of ${id}`}>
      <div className="row between">
        <NodeBadge progress={progress} />
        {progress.call_id && <Link to={path`/activity/calls/${progress.call_id}`}>Open the call</Link>}
      </div>
      {call && <ConnectPrompts calls={[call]} />}
      {failure && <Notice tone="danger">{failure.message}</Notice>}
      {progress.status === 'skipped' && (
        <p className="muted">Its condition was not met, or a node before it did not run.</p>
      )}
      {progress.reused && (
        <p className="muted">It was not run again. This is its outcome in the earlier run.</p>
      )}
      {progress.status === 'running' && progress.wait_until && <WaitsUntil time={progress.wait_until} />}
      {progress.items && (
        <>
          <ItemProgress items={progress.items} />
          {progress.output_omitted && (
            <p className="muted">Its outputs are too large to keep together. Each item's call has its own.</p>
          )}
          <LoopItems run={run} node={id} />
        </>
      )}
      {call && (
        <>
          <h3>Arguments</h3>
          <JsonView label="Arguments" value={call.arguments} maxHeight={160} />
          <ArgumentFiles call={call} />
        </>
      )}
      {progress.output !== null && !progress.items && (
        <>
          <h3>Output</h3>
          <OutputFiles output={progress.output} />
          <JsonView label="Output" value={progress.output} maxHeight={260} />
        </>
      )}
      {call && (
        <div className="row wrap">
          <CallActions call={call} />
        </div>
      )}
      {call?.status === 'running' &&
        pendingApprovalsOf(call).map((nested) => (
          <div key={nested.id} className="row wrap">
            <span className="grow truncate">{nested.tool}</span>
            <CallActions call={nested} size="small" confirmsApproval />
          </div>
        ))}
    </div>
  );
}
