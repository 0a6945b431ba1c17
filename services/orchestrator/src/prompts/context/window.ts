import type { Model } from '#contracts';
import type { ContextLimit } from '../../machine/state';
import { type ModelOutcome, type ModelRequest, requiredMaxTokens } from '../../providers';
import { maxOutputTokens } from '../token-estimate';
import { requestTokens } from './sizes';

const USUAL_REPLY_ROOM = 1024;
/** Leaves room for the reply, and for the estimate to be off by another ratio on the next request. */
const MARGIN_CUT = 0.85;
/** Where the provider gives no figures: a request is most often only just too long. */
const FIRST_CUT = 0.75;
const FURTHER_CUT = 0.5;

/** The most that `context_tokens` allows a request, once the reply has its room. */
export function inputAllowance(model: Model): number {
  const { context_tokens: window } = model;
  if (window === undefined) return Infinity;
  const reply = maxOutputTokens(model) ?? requiredMaxTokens(model) ?? Math.min(USUAL_REPLY_ROOM, window / 8);
  return Math.floor(window - Math.min(reply, window / 2));
}

export function knownLimit(limits: ContextLimit[] | undefined, { name, version }: Model): number {
  return limits?.find((limit) => limit.model === name && limit.version === version)?.tokens ?? Infinity;
}

/** Lowers the conversation's limit where the provider has refused a request, or counted more than `context_tokens`. */
export function learnWindow(
  request: Pick<ModelRequest, 'model' | 'system' | 'tools' | 'messages' | 'outputSchema'>,
  outcome: ModelOutcome,
  limits: ContextLimit[] | undefined,
): { contextLimit?: ContextLimit; canShorten?: boolean } {
  const { model } = request;
  const known = knownLimit(limits, model);
  /** Only the history can shrink, so `kept` is a share of what is left for that. */
  const lowered = (fitting: number, kept: number): ContextLimit => {
    const fixed = requestTokens({ ...request, messages: [] });
    const tokens = Math.min(Math.ceil(fixed + (fitting - fixed) * kept) - 1, known);
    return { model: model.name, version: model.version, tokens };
  };
  if ('reply' in outcome) {
    const share = inputAllowance(model) / (outcome.reply.usage?.input_tokens ?? 0);
    return share < 1 ? { contextLimit: lowered(requestTokens(request) * share, MARGIN_CUT) } : {};
  }
  if (outcome.failure.code !== 'context_overflow') return {};
  const estimate = requestTokens(request);
  // A request passes its limit only once all that can be left out has been.
  if (estimate > known) return {};
  const { windowTokens = Infinity, requestTokens: counted = estimate } = outcome.failure.overflow ?? {};
  const contextLimit =
    windowTokens < counted
      ? lowered((estimate * windowTokens) / counted, MARGIN_CUT)
      : lowered(estimate, known === Infinity ? FIRST_CUT : FURTHER_CUT);
  return { contextLimit, canShorten: true };
}
