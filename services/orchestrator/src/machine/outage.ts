import { DEFAULT_PATIENCE_MS, type Model, type Setup, type SkippedModel, type WorkContext } from '#contracts';
import { startOf } from '../messages/message';
import type { ModelFailure } from '../providers';
import type { FailedModel, NextAttempt, Outage } from './state';

/** A caller would rather hear an apology than wait longer. */
const PHONE_PATIENCE_MS = 8000;
const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 8000;
/** The provider charges for each reply that breaks off. */
const MAX_BROKEN_REPLIES = 4;
const CAUSE_CHARS = 300;

const PASSED_OVER = {
  code: 'model_unavailable',
  message: 'It has been failing, so it is passed over for a while.',
};

/** In the order in which they are asked. A test has no fallbacks, whose answers would pass for the model's. */
export function modelsOf({ model, fallbacks = [] }: Setup, { test }: WorkContext): Model[] {
  return model ? [model, ...(test ? [] : fallbacks)] : [];
}

export function patienceOf({ model }: Setup, isOnPhone: boolean): number {
  const patienceMs = model?.patience_ms ?? DEFAULT_PATIENCE_MS;
  return isOnPhone ? Math.min(patienceMs, PHONE_PATIENCE_MS) : patienceMs;
}

/** The fault is the model's own, so another may do better. */
export function isUnavailable({ retryable, isUnusable }: ModelFailure): boolean {
  return retryable || isUnusable === true;
}

interface FailedAttempt {
  /** The agent's model, and then its fallbacks. */
  models: string[];
  model: string;
  failure: ModelFailure;
  patienceMs: number;
  now: number;
  /** From 0 to 1. */
  jitter: number;
}

/** The outage with this attempt in it and the next one planned, or nothing where the turn must fail. */
export function afterFailure(outage: Outage | undefined, attempt: FailedAttempt): Outage | undefined {
  const { models, model, failure, patienceMs, now } = attempt;
  // A fallback that refuses the request is only left out, as the first model may still come back.
  if (model === models[0] && !isUnavailable(failure)) return undefined;
  const since = outage?.since ?? now;
  const earlier = outage?.failed ?? [];
  const before = earlier.find((each) => each.model === model);
  const attempts = (before?.attempts ?? 0) + 1;
  const brokenReplies = (before?.brokenReplies ?? 0) + (failure.code === 'model_incomplete' ? 1 : 0);
  const error = { code: failure.code, message: startOf(failure.message, CAUSE_CHARS) };
  const retryAt =
    brokenReplies < MAX_BROKEN_REPLIES ? retryTime(attempt, attempts, since + patienceMs) : undefined;
  const latest = { model, error, attempts, brokenReplies, retryAt };
  const failed = [...earlier.filter((each) => each.model !== model), latest];
  const next = nextAttempt(models, failed, now);
  return next && { since, failed, next };
}

function retryTime(
  { failure, now, jitter }: FailedAttempt,
  attempts: number,
  deadline: number,
): number | undefined {
  if (!failure.retryable || now >= deadline) return undefined;
  const backoff = Math.min(FIRST_DELAY_MS * 2 ** (attempts - 1), LONGEST_DELAY_MS) * (0.5 + jitter / 2);
  const retryAt = Math.ceil(Math.max(Math.min(now + backoff, deadline), now + (failure.retryAfterMs ?? 0)));
  return retryAt <= deadline ? retryAt : undefined;
}

/** Each model is asked once without a wait. After that, the one that is due first is. */
function nextAttempt(models: string[], failed: FailedModel[], now: number): NextAttempt | undefined {
  const untried = models.filter((name) => !failed.some(({ model }) => model === name));
  const waiting = failed.flatMap(({ model, retryAt }) => (retryAt === undefined ? [] : { model, retryAt }));
  const isLastResort = untried.length + waiting.length === 1;
  if (untried.length > 0) return { models: untried, notBefore: now, isLastResort };
  const [due] = waiting.sort((a, b) => a.retryAt - b.retryAt);
  return due && { models: [due.model], notBefore: due.retryAt, isLastResort };
}

/** Adds the models that come before the one which was asked, each with its latest known cause. */
export function withSkipped(
  skipped: SkippedModel[] | undefined,
  before: string[],
  outage: Outage | undefined,
): SkippedModel[] | undefined {
  const byName = new Map(skipped?.map((each) => [each.model, each.error]));
  for (const name of before) {
    const failed = outage?.failed.find(({ model }) => model === name);
    byName.set(name, failed?.error ?? byName.get(name) ?? PASSED_OVER);
  }
  return byName.size > 0 ? [...byName].map(([model, error]) => ({ model, error })) : undefined;
}
