import { type ReactNode, useEffect, useRef } from 'react';
import { useSearchParams } from 'react-router';
import { Card, RelativeTime, StatusBadge, TraceLink } from '../../kit';
import styles from './activity.module.css';
import type { Exchange, Step } from './history/exchanges';
import { StepView } from './history/step-view';
import { TurnOutcome, turnSummary } from './history/turn-outcome';

const ACTORS: Record<Step['kind'], string> = {
  user: 'User',
  system: 'System',
  text: 'Reply',
  call: 'Call',
  earlier_call: 'Call',
  found: 'Search',
  speech: 'Speech',
  state: 'State',
  agent: 'Hand-off',
  ended: 'End',
};

export function ExchangeTimeline({ exchange: { turn, number, steps } }: { exchange: Exchange }): ReactNode {
  const list = useRef<HTMLOListElement>(null);
  const isLinkedTo = useSearchParams()[0].get('turn') === turn?.id;
  useEffect(() => {
    if (isLinkedTo) list.current?.closest('section')?.scrollIntoView();
  }, [isLinkedTo]);
  const status = turn && (
    <>
      <span className="muted small">
        <RelativeTime time={turn.created_at} />
      </span>
      <StatusBadge status={turn.status} />
    </>
  );
  return (
    <Card title={turn ? `Turn ${number}` : 'Added to the history'} actions={status}>
      <ol ref={list} className={styles.timeline}>
        {steps.map((step) => (
          <li key={step.key}>
            <span className="muted small">{ACTORS[step.kind]}</span>
            <StepView step={step} showsAttempts />
          </li>
        ))}
      </ol>
      {turn && <TurnOutcome turn={turn} />}
      {turn && (
        <div className={styles.turnFoot}>
          <span className="muted small">{turnSummary(turn)}</span>
          <span className="row muted small">
            Trace <TraceLink traceId={turn.trace_id} />
          </span>
        </div>
      )}
    </Card>
  );
}
