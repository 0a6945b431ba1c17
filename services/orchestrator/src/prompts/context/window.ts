import type { Model } from '#contracts';
import type { ContextLimit } from '../../machine/state';
import type { ModelOutcome, ModelRequest } from '../../providers';
import { maxOutputTokens } from '../token-estimate';
import { requestTokens } from './sizes';

const USUAL_REPLY_ROOM = 1024;
/** Leaves room for the reply, and for the estimate to be off by another ratio on the next request. */
const SHARE_OF_WINDOW = 0.85;
/** Where the provider gives no figures: a request is most often only just too long. */
const FIRST_CUT = 0.75;
const FURTHER_CUT = 0.5;

/** The most that `context_tokens` allows a request, once the reply has its room. */
export function inputAllowance(model: Model): number {
  const { context_tokens: window } = model;
  if (window === undefined) return Infinity;
  const reply = maxOutputTokens(model) ?? Math.min(USUAL_REPLY_ROOM, window / 8);
  return Math.floor(window - Math.min(reply, window / 2));
}

export function knownLimit(limits: ContextLimit[] | undefined, { name, version }: Model): number {
  return limits?.find((limit) => limit.model === name && limit.version === version)?.tokens ?? Infinity;
}

/** Lowers the conversation's limit where the provider has refused a request, or counted more than `context_tokens`. */
export function learnWindow(
  request: Pick<ModelRequest, 'model' | 'system' | 'tools' | 'messages'>,
  outcome: ModelOutcome,
  limits: ContextLimit[] | undefined,
): { contextLimit?: ContextLimit; canShorten?: boolean } {
  const { model } = request;
  const known = knownLimit(limits, model);
  const lowered = (tokens: number): ContextLimit => ({
    model: model.name,
    version: model.version,
    tokens: Math.min(Math.floor(tokens), known),
  });
  if ('reply' in outcome) {
    const share = inputAllowance(model) / (outcome.reply.usage?.input_tokens ?? 0);
    return share < 1 ? { contextLimit: lowered(requestTokens(request) * share * SHARE_OF_WINDOW) } : {};
  }
  if (outcome.failure.code !== 'context_overflow') return {};
  const estimate = requestTokens(request);
  // A request passes its limit only once all that can be left out has been.
  if (estimate > known) return {};
  const { windowTokens = Infinity, requestTokens: counted = estimate } = outcome.failure.overflow ?? {};
  const blindShare = known === Infinity ? FIRST_CUT : FURTHER_CUT;
  const share = windowTokens < counted ? (windowTokens / counted) * SHARE_OF_WINDOW : blindShare;
  return { contextLimit: lowered(estimate * share), canShorten: true };
}
