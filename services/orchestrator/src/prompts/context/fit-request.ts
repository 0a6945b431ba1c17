import { isIdempotent, type Model } from '#contracts';
import type { ContextLimit } from '../../machine/state';
import type { NewMessage } from '../../messages/history-message';
import type { ModelMessage } from '../../messages/message';
import type { OfferedTool } from '../../providers';
import { modelMessages } from '../model-history';
import type { Offers } from '../offers';
import { fitHistory } from './fit-history';
import { historyTokens, requestTokens } from './sizes';
import { inputAllowance, knownLimit } from './window';

/** For what is added on the wire, such as a line that makes the roles alternate. */
const WIRE_TOKENS = 16;

/** What cannot be left out of a request is more than the model's `context_tokens` allows. */
export class ContextOverflow extends Error {}

interface RequestParts {
  system: string;
  tools: OfferedTool[];
  offers: Offers;
  messages: readonly NewMessage[];
  /** Goes after the messages, and is never cut. */
  closing: NewMessage[];
}

/** The messages to send. A limit learned from a refusal is only aimed at, as it may be lower than the true one. */
export function fitRequest(
  { system, tools, offers, messages, closing }: RequestParts,
  model: Model,
  learned: ContextLimit[] | undefined,
): ModelMessage[] {
  const allowance = inputAllowance(model);
  const limit = Math.min(allowance, knownLimit(learned, model));
  if (limit === Infinity) return modelMessages([...messages, ...closing]);
  const fixed = requestTokens({ system, tools, messages: [] }) + WIRE_TOKENS;
  const fitted = fitHistory(messages, closing, limit - fixed, harmlessIn(offers));
  const needed = historyTokens(fitted);
  if (fixed + needed <= allowance) return modelMessages(fitted);
  throw new ContextOverflow(
    `The prompt and tools take about ${fixed} tokens, and the system messages and the user's last message about ${needed}. ` +
      `The context_tokens of the model "${model.name}" leave ${allowance} for them. Send less, or raise context_tokens.`,
  );
}

function harmlessIn(offers: Offers): Set<string> {
  const harmless = [...offers.values()].filter((offer) =>
    offer.kind === 'tool' ? isIdempotent(offer.tool) : offer.kind !== 'client',
  );
  return new Set(harmless.map(({ name }) => name));
}
