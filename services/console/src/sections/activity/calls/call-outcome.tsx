import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Call } from '#contracts';
import { path } from '../../../api';
import { AuthorName, Badge, Notice, RelativeTime, StatusBadge } from '../../../kit';
import { TestBadge } from '../../suites/test-badge';

/** The status, and what it would not tell by itself. */
export function CallBadges({ call, status = call.status }: { call: Call; status?: string }): ReactNode {
  return (
    <span className="row">
      <StatusBadge status={status} />
      <TestBadge work={call} />
      {call.repeat_of && <Badge>Repeat</Badge>}
      {call.repairs && <Badge>Repaired</Badge>}
      {call.resolution && <Badge>Resolved</Badge>}
    </span>
  );
}

/** Says that a call repeats another, what was repaired in it, and how a person has decided or resolved it. */
export function CallHistory({
  call: { repeat_of, repairs, decision, resolution, took_effect },
}: {
  call: Call;
}): ReactNode {
  return (
    <>
      {repeat_of && (
        <Notice>
          This repeats <Link to={path`/activity/calls/${repeat_of}`}>an earlier call</Link>. It sent nothing
          and is not counted.
        </Notice>
      )}
      {repairs && (
        <Notice>
          <strong>The model's call was repaired.</strong>
          {repairs.map((repair, index) => (
            <p key={index}>
              {repair.path && <span className="mono">{repair.path}: </span>}
              {repair.message}
            </p>
          ))}
        </Notice>
      )}
      {decision && (
        <Notice>
          {decision.approved ? 'Approved' : 'Rejected'} <RelativeTime time={decision.at} /> by{' '}
          <AuthorName author={decision} />
          {decision.reason ? (
            <>
              : <q>{decision.reason}</q>
            </>
          ) : (
            '.'
          )}
        </Notice>
      )}
      {took_effect && !resolution && (
        <Notice tone="warning">It did not succeed, but it had an effect.</Notice>
      )}
      {resolution && (
        <Notice>
          Resolved <RelativeTime time={resolution.at} />:{' '}
          {resolution.outcome === 'succeeded' ? 'it took effect' : 'it had no effect'}. {resolution.note}
        </Notice>
      )}
    </>
  );
}
