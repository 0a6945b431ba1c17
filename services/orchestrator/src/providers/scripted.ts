import type { ScriptedOptions } from '#contracts';
import { stringifyJson } from '#json';
import { textParts } from '../messages/message';
import { StopTexts } from './text/stop-texts';
import type { UnparsedCall, ModelOutcome, ModelRequest } from './types';

const DEFAULT_REPLIES: ScriptedOptions['replies'] = [{ text: 'This is a scripted reply.' }];

function failure(code: string, message: string): ModelOutcome {
  return { failure: { code, message, retryable: false, started: false } };
}

export function scriptedOutcome(request: ModelRequest): ModelOutcome {
  const { model, position, toolChoice, signal, onText } = request;
  if (signal.aborted) return failure('aborted', 'The request was stopped');
  const { replies = DEFAULT_REPLIES } = (model.options ?? {}) as Partial<ScriptedOptions>;
  const reply = replies[position % replies.length];
  if (!reply) return failure('model_error', 'A scripted model needs at least one reply in options.replies');
  const stops = new StopTexts(request.stop);
  const text = stops.push(reply.text ?? '') + stops.end();
  for (const word of text.match(/\S+\s*|\s+/g) ?? []) onText(word);
  const calls = (toolChoice === 'none' || stops.isReached ? [] : (reply.calls ?? [])).map(
    (call): UnparsedCall => ({
      type: 'call',
      name: call.name,
      argumentsText: stringifyJson(call.arguments ?? {}),
    }),
  );
  return {
    reply: {
      parts: [...textParts(text), ...calls],
      usage: { input_tokens: 0, output_tokens: 0 },
      finishReason: calls.length > 0 ? 'tool_calls' : 'stop',
      reachedStop: stops.isReached || undefined,
      responseModel: model.model,
    },
  };
}
