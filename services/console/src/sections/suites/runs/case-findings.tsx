import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { CaseDifference, CaseOutcome, Verdict } from '#contracts';
import { path } from '../../../api';
import { CodeBlock, JsonView, Notice, sentenceOf, StatusBadge } from '../../../kit';
import styles from '../suites.module.css';

const CHECKS: Record<CaseDifference['check'], string> = {
  calls: 'expected calls',
  never: 'forbidden tools',
  state: 'state',
  output_contains: 'reply',
  judge: 'judge',
  results: 'results',
  turn: 'outcome',
};

/** Why a case ended as it did, and the way to its conversations. */
export function CaseFindings({ outcome }: { outcome: CaseOutcome }): ReactNode {
  const { status, reasons, differences, verdicts } = outcome;
  const isTold = (reason: string): boolean =>
    differences.some((difference) => reason.includes(difference.reason));
  const verdictOf = ({ check, turn }: CaseDifference): Verdict | undefined =>
    verdicts.find((verdict) => check === 'judge' && verdict.turn === turn);
  const otherVerdicts = verdicts.filter((verdict) => !differences.some((one) => verdictOf(one) === verdict));
  return (
    <>
      {reasons
        .filter((reason) => !isTold(reason))
        .map((reason, index) => (
          <Notice key={index} tone={status === 'error' ? 'warning' : 'neutral'}>
            {reason}
          </Notice>
        ))}
      {differences.map((difference, index) => (
        <Difference key={index} difference={difference} verdict={verdictOf(difference)} />
      ))}
      {otherVerdicts.map((verdict, index) => (
        <ModelVerdict key={index} verdict={verdict} />
      ))}
      <Trials outcome={outcome} />
    </>
  );
}

function Difference({ difference, verdict }: { difference: CaseDifference; verdict?: Verdict }): ReactNode {
  const { turn, check, step, reason, expected, actual } = difference;
  const place = `${turn ? `Turn ${turn}` : 'Whole conversation'}, ${step ? `expected call ${step}` : CHECKS[check]}`;
  return (
    <div className="stack tight" role="group" aria-label={place}>
      <p className="strong small">{place}</p>
      <p>{verdict ? `A model's verdict, by ${verdict.model}: the criteria are not met.` : reason}</p>
      <div className={styles.sides}>
        <Side label={verdict ? 'Criteria' : 'Expected'} value={expected} />
        <Side label={verdict ? "The model's reason" : 'Actual'} value={actual} />
      </div>
    </div>
  );
}

function Side({ label, value }: { label: string; value: unknown }): ReactNode {
  return (
    <div className="field">
      <span className="muted small">{label}</span>
      {typeof value === 'string' || value === null ? (
        <CodeBlock label={label} text={value || 'Nothing'} maxHeight={280} />
      ) : (
        <JsonView label={label} value={value} maxHeight={280} />
      )}
    </div>
  );
}

function ModelVerdict({ verdict: { turn, model, passed, reason } }: { verdict: Verdict }): ReactNode {
  return (
    <Notice action={<StatusBadge status={passed ? 'passed' : 'failed'} />}>
      <p className="strong">
        A model's verdict{turn && ` on turn ${turn}`}, by {model}
      </p>
      <q>{reason}</q>
    </Notice>
  );
}

function Trials({ outcome: { trials, conversation_id } }: { outcome: CaseOutcome }): ReactNode {
  const linkTo = (id: string, text: string): ReactNode => (
    <Link to={path`/activity/conversations/${id}`}>{text}</Link>
  );
  if (trials.length <= 1)
    return conversation_id && <p className="small">{linkTo(conversation_id, 'Open the conversation')}</p>;
  return (
    <p className="row wrap small">
      {trials.map(({ status, conversation_id: id }, index) => {
        const text = `Trial ${index + 1}: ${sentenceOf(status)}`;
        return (
          <span key={index} className="muted">
            {id ? linkTo(id, text) : text}
          </span>
        );
      })}
    </p>
  );
}
