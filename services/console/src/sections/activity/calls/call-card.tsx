import { clsx } from 'clsx';
import { ChevronRight, Wrench } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import { awaitsPerson, type Call, hasCallEnded } from '#contracts';
import { path, useCan } from '../../../api';
import { OutputFiles } from '../../../files/file-list';
import { Attempts } from './attempts';
import { CallActions } from './call-actions';
import { CallData, CallProblem } from './call-data';
import { CallBadges } from './call-outcome';
import styles from './calls.module.css';
import { ConnectPrompts } from './connect-prompts';
import { durationOf, excerptOf } from './summaries';

/** A call among other things that happened. It opens by itself when it needs a person or went wrong. */
export function CallCard({ call, showsAttempts }: { call: Call; showsAttempts?: boolean }): ReactNode {
  const canApprove = useCan('approve');
  const [choice, setChoice] = useState<boolean>();
  const awaitsApproval = call.status === 'awaiting_approval';
  const isWaiting = awaitsPerson(call.status);
  const isOpen = isWaiting || (choice ?? (Boolean(call.error) || call.status === 'dry_run'));
  return (
    <div
      className={clsx(styles.card, isWaiting && styles.asking)}
      role="group"
      aria-label={`Call to ${call.tool}`}
    >
      <button type="button" className={styles.head} aria-expanded={isOpen} onClick={() => setChoice(!isOpen)}>
        <Wrench className="muted" />
        <span className={clsx(styles.tool, 'strong truncate')}>{call.tool}</span>
        <span className="grow mono muted truncate">{!isOpen && excerptOf(call.arguments)}</span>
        <span className="muted small nowrap">{durationOf(call.created_at, call.finished_at)}</span>
        <CallBadges call={call} status={hasCallEnded(call.status) || isWaiting ? call.status : 'running'} />
        <ChevronRight className={styles.chevron} />
      </button>
      {isOpen && (
        <div className={styles.body}>
          <CallProblem call={call} />
          {call.status === 'awaiting_connection' && <ConnectPrompts calls={[call]} />}
          <CallData call={call} maxHeight={220} />
          <div className="row wrap">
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
      <div className={styles.body}>
        <OutputFiles output={call.output} />
      </div>
      {showsAttempts && call.attempts.length > 0 && (
        <div className={styles.body}>
          <Attempts call={call} />
        </div>
      )}
    </div>
  );
}
