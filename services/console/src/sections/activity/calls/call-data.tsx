import type { ReactNode } from 'react';
import type { Call } from '#contracts';
import { withLabels } from '../../../api';
import { CodeBlock, JsonView, Notice } from '../../../kit';
import { ArgumentFiles } from './input-files';
import { CallHistory } from './call-outcome';

export function CallData({ call, maxHeight }: { call: Call; maxHeight?: number }): ReactNode {
  const outputLabel = call.status === 'dry_run' ? 'What would be sent' : 'Output';
  return (
    <>
      <div className="columns">
        <Labelled label="Arguments">
          <JsonView label="Arguments" value={call.arguments} maxHeight={maxHeight} />
          <ArgumentFiles call={call} />
        </Labelled>
        {(call.output !== null || call.status === 'succeeded') && (
          <Labelled label={outputLabel}>
            <JsonView label={outputLabel} value={call.output} maxHeight={maxHeight} />
          </Labelled>
        )}
      </div>
      {call.text !== undefined && (
        <Labelled label="Text for the user">
          <CodeBlock label="Text for the user" text={call.text} maxHeight={maxHeight} />
        </Labelled>
      )}
    </>
  );
}

function Labelled({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <div className="field">
      <span className="muted small">{label}</span>
      {children}
    </div>
  );
}

export function CallProblem({ call }: { call: Call }): ReactNode {
  const { status, error, resolution, decision } = call;
  const tone = status === 'failed' ? 'danger' : status === 'unknown' ? 'warning' : 'neutral';
  return (
    <>
      <CallHistory call={call} />
      {/* A rejection's error only repeats its decision. */}
      {error && decision?.approved !== false && (
        <Notice tone={resolution ? 'neutral' : tone}>
          {status === 'unknown' && !resolution && <strong>This call may have taken effect. </strong>}
          {withLabels(error.message)} <span className="mono">({error.code})</span>
        </Notice>
      )}
    </>
  );
}
