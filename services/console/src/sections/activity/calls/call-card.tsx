import { clsx } from 'clsx';
import { ChevronRight, Wrench } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import { type Call, hasCallEnded } from '#contracts';
import { path, useCan } from '../../../api';
import { Attempts } from './attempts';
import { CallActions } from './call-actions';
import { CallData, CallProblem } from './call-data';
import { CallBadges } from './call-outcome';
import styles from './calls.module.css';
import { durationOf, excerptOf } from './summaries';
import { useCall } from './use-call';

/** A call among other things that happened. It opens by itself when it needs a decision or went wrong. */
export function CallCard({ call: told, showsAttempts }: { call: Call; showsAttempts?: boolean }): ReactNode {
  // No event tells of an approval, nor of the end of a call inside a workflow.
  const read = useCall(told.status === 'awaiting_approval' ? told.id : undefined);
  const call = read.data ?? told;
  const canApprove = useCan('approve');
  const [choice, setChoice] = useState<boolean>();
  const awaitsApproval = call.status === 'awaiting_approval';
  const isOpen = awaitsApproval || (choice ?? (Boolean(call.error) || call.status === 'dry_run'));
  return (
    <div
      className={clsx(styles.card, awaitsApproval && styles.asking)}
      role="group"
      aria-label={`Call to ${call.tool}`}
    >
      <button type="button" className={styles.head} aria-expanded={isOpen} onClick={() => setChoice(!isOpen)}>
        <Wrench className="muted" />
        <span className={clsx(styles.tool, 'strong truncate')}>{call.tool}</span>
        <span className="grow mono muted truncate">{!isOpen && excerptOf(call.arguments)}</span>
        <span className="muted small nowrap">{durationOf(call.created_at, call.finished_at)}</span>
        <CallBadges
          call={call}
          status={hasCallEnded(call.status) || awaitsApproval ? call.status : 'running'}
        />
        <ChevronRight className={styles.chevron} />
      </button>
      {isOpen && (
        <div className={styles.body}>
          <CallProblem call={call} />
          <CallData call={call} maxHeight={220} />
          <div className="row">
            <span className="grow small">
              <Link to={path`/activity/calls/${call.id}`}>Attempts and trace</Link>
            </span>
            {awaitsApproval && <CallActions call={call} size="small" />}
            {awaitsApproval && !canApprove && (
              <span className="muted small">Your key cannot approve calls.</span>
            )}
          </div>
        </div>
      )}
      {showsAttempts && call.attempts.length > 0 && (
        <div className={styles.body}>
          <Attempts call={call} />
        </div>
      )}
    </div>
  );
}
