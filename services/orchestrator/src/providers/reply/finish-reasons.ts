import { ModelError } from '../model-error';
import type { ModelReply } from '../types';

// Gateways pass on the words of the provider behind them, so every API may give any of these.
const LENGTH = /^(length|model_length|max_(output_)?tokens|model_context_window_exceeded|incomplete)$/i;
const REFUSAL =
  /^(content_filter|refusal|safety|recitation|prohibited_content|blocklist|spii|sensitive|guardrail_intervened)/i;
const BROKEN_OFF = /^(error|abort|network_error|insufficient_system_resource)$/i;
const MALFORMED_CALL = /malformed_(function_call|tool_use)|unexpected_tool_call/i;

/** What ended a reply before the model had finished. Throws if the reason says that the reply is of no use. */
export function endingOf(reason: string): ModelReply['endedBy'] {
  if (MALFORMED_CALL.test(reason)) {
    throw new ModelError('call_rejected', 'The call was malformed, or named a tool that is not on offer.');
  }
  if (BROKEN_OFF.test(reason))
    throw new ModelError('model_incomplete', `The model broke off with "${reason}"`);
  if (LENGTH.test(reason)) return 'length';
  return REFUSAL.test(reason) ? 'refusal' : undefined;
}
