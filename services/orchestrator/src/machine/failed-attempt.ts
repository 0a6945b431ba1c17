import type { Setup } from '#contracts';
import type { ModelFailure } from '../providers';
import type { Change } from './change';
import { correctRejectedCall } from './corrections';
import { failed, finishTurn } from './finish-turn';
import { afterFailure, modelsOf, patienceOf, withSkipped } from './outage';
import type { ActiveTurn } from './state';

export interface FailureOutcome {
  type: 'failure';
  failure: ModelFailure;
  /** What clients have been sent of the reply. */
  partialText: string;
  /** Absent where it failed before a model had been chosen. */
  asked?: { setup: Setup; model: string };
  /** The provider refused the request for its length, and a shorter one can be made. */
  canShorten?: boolean;
}

/** Leaves the turn to ask this model or another, or ends it. */
export async function applyFailure(change: Change, turn: ActiveTurn, outcome: FailureOutcome): Promise<void> {
  const { failure, asked, canShorten } = outcome;
  if (!asked) return failure.retryable ? undefined : finishTurn(change, turn, failed(failure));
  if (canShorten || failure.code === 'call_rejected') {
    // The model is there, so there is nothing to wait for.
    if (turn.outage) turn.outage.next = { ...turn.outage.next, models: [asked.model] };
    return canShorten ? undefined : correctRejectedCall(change, turn, failure.message);
  }
  const models = modelsOf(asked.setup, change.state.context).map(({ name }) => name);
  const outage = afterFailure(turn.outage, {
    models,
    model: asked.model,
    failure,
    patienceMs: patienceOf(asked.setup, change.state.phone !== undefined),
    now: change.now.getTime(),
    jitter: Math.random(),
  });
  if (outage) {
    turn.outage = outage;
    return;
  }
  const others = (turn.outage?.failed ?? []).flatMap(({ model }) => (model === asked.model ? [] : model));
  turn.skippedModels = withSkipped(turn.skippedModels, others, turn.outage);
  await finishTurn(change, turn, failed(failure));
}
