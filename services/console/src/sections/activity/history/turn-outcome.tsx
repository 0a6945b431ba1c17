import type { ReactNode } from 'react';
import type { StopReason, Turn, TurnUsage } from '#contracts';
import { ownValue } from '#json';
import { withLabels } from '../../../api';
import { ButtonLink, formatCount, formatMoney, JsonView, Notice } from '../../../kit';
import { durationOf } from '../calls/summaries';

const REASONS: Partial<Record<StopReason, string>> = {
  interrupted: 'Interrupted',
  dry_run: 'Stopped at a dry run, so nothing was sent',
  silent: 'Ended with nothing more to say',
  tool_calls: 'Calls were handed to the client',
};

/** After these, the text that is shown is not a whole answer. */
const WARNINGS: Partial<Record<StopReason, string>> = {
  length: "The answer was cut off at the model's token limit. Raise the limit in the model's options.",
  refusal: "The model, or its provider's filter, declined to answer.",
  max_steps: "Stopped at the agent's limit of steps, before the model had answered.",
};

const CAUSES: Record<string, string> = {
  model_empty: 'The model gave no answer.',
  invalid_answer: 'The answer did not fit its schema.',
  context_overflow: "The request is too long for the model's context.",
};

export function turnSummary({ status, stop_reason, model, usage, created_at, finished_at }: Turn): string {
  const parts = [
    status === 'cancelled' ? 'Cancelled' : stop_reason && REASONS[stop_reason],
    model,
    durationOf(created_at, finished_at),
    tokensText(usage),
    usage.model_cost_micros > 0 && `cost ${formatMoney(usage.model_cost_micros)}`,
  ];
  return parts.filter(Boolean).join(' · ');
}

function tokensText({
  input_tokens,
  output_tokens,
  cache_read_tokens,
  cache_write_tokens,
}: TurnUsage): string {
  if (input_tokens + output_tokens === 0) return '';
  const cached = [
    cache_read_tokens && `${formatCount(cache_read_tokens)} read from cache`,
    cache_write_tokens && `${formatCount(cache_write_tokens)} written to cache`,
  ].filter(Boolean);
  return `${formatCount(input_tokens + output_tokens)} tokens${cached.length > 0 ? ` (${cached.join(', ')})` : ''}`;
}

/** What a turn has to tell besides its text and calls. */
export function TurnOutcome({ turn }: { turn: Turn }): ReactNode {
  return (
    <>
      {turn.data !== undefined && (
        <div className="field">
          <span className="muted small">The answer as data</span>
          <JsonView label="The answer as data" value={turn.data} maxHeight={220} />
        </div>
      )}
      <TurnWarnings turn={turn} />
      <TurnProblem turn={turn} />
    </>
  );
}

export function TurnWarnings({
  turn: { stop_reason, model, skipped_models = [] },
}: {
  turn: Turn;
}): ReactNode {
  const warning = stop_reason && WARNINGS[stop_reason];
  // After an outage has passed, the latest reply may be from a model that was skipped before.
  const isFallback = model !== undefined && skipped_models.every((skipped) => skipped.model !== model);
  return (
    <>
      {skipped_models.length > 0 && (
        <Notice tone="warning">
          <strong>{isFallback ? `The fallback ${model} answered.` : 'A fallback was asked.'}</strong>
          {skipped_models.map(({ model: skipped, error }, index) => (
            <p key={index}>
              {skipped} was passed over: {error.message} <span className="mono">({error.code})</span>
            </p>
          ))}
        </Notice>
      )}
      {warning && <Notice tone="warning">{warning}</Notice>}
    </>
  );
}

function TurnProblem({ turn: { error } }: { turn: Turn }): ReactNode {
  if (!error) return null;
  const cause = ownValue(CAUSES, error.code);
  const action = /^(model_|egress_|context_overflow)/.test(error.code) && (
    <ButtonLink to="/settings/models" size="small">
      Check the model
    </ButtonLink>
  );
  return (
    <Notice tone="danger" action={action}>
      {cause && <strong>{cause} </strong>}
      {withLabels(error.message)} <span className="mono">({error.code})</span>
    </Notice>
  );
}
