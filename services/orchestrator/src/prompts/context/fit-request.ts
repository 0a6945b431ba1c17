import { isIdempotent, type Model } from '#contracts';
import type { ContextLimit } from '../../machine/state';
import type { NewMessage } from '../../messages/history-message';
import type { ModelRequest } from '../../providers';
import type { Offers } from '../offers';
import type { Fitted } from './fit-exchange';
import { fitHistory } from './fit-history';
import { withoutLargestFile } from './shorten';
import { historyTokens, requestTokens } from './sizes';
import { inputAllowance, knownLimit } from './window';

/** What cannot be left out of a request is more than the model's `context_tokens` allows. */
export class ContextOverflow extends Error {}

interface RequestParts extends Pick<ModelRequest, 'system' | 'tools' | 'outputSchema'> {
  offers: Offers;
  history: readonly NewMessage[];
  /** What only this request says after the history. */
  closing: NewMessage[];
}

/** The messages to send. A limit learned from a refusal is only aimed at, as it may be lower than the true one. */
export function fitRequest(parts: RequestParts, model: Model, learned: ContextLimit[] | undefined): Fitted {
  const { offers, history, closing } = parts;
  const allowance = inputAllowance(model);
  const limit = Math.min(allowance, knownLimit(learned, model));
  if (limit === Infinity) return { messages: [...history, ...closing] };
  const fixed = requestTokens({ ...parts, model, messages: [] });
  const fitted = fitHistory(history, closing, limit - fixed, harmlessIn(offers));
  const needed = historyTokens(fitted.messages);
  const smaller = fixed + needed > limit && withoutLargestFile(history, fitted.messages);
  if (smaller) return fitRequest({ ...parts, history: smaller }, model, learned);
  if (fixed + needed <= allowance) return fitted;
  throw new ContextOverflow(
    `The prompt and tools take about ${fixed} tokens, and the messages that cannot be left out about ${needed}. ` +
      `The context_tokens of the model "${model.name}" leave ${allowance} for them. Send less, or raise context_tokens.`,
  );
}

function harmlessIn(offers: Offers): Set<string> {
  const harmless = [...offers.values()].filter((offer) =>
    offer.kind === 'tool' ? isIdempotent(offer.tool) : offer.kind !== 'client',
  );
  return new Set(harmless.map(({ name }) => name));
}
