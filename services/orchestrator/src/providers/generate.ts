import { LIMITS, type ProviderName } from '#contracts';
import type { Egress } from '#egress';
import { anthropic } from './anthropic';
import { chatCompletions } from './chat-completions';
import { ModelError } from './model-error';
import { postToModel } from './post-to-model';
import type { Provider } from './provider';
import { KeyRedaction } from './reply/key-redaction';
import { ReplyBuilder } from './reply/reply-builder';
import { forcesCall, toWireRequest, withCallAskedInPrompt } from './request/wire-request';
import { responses } from './responses';
import { scriptedOutcome } from './scripted';
import type { ModelOutcome, ModelRequest } from './types';

const PROVIDERS: Record<Exclude<ProviderName, 'scripted'>, Provider> = {
  'openai-compatible': chatCompletions,
  openai: responses,
  anthropic,
};

function refusesToolChoice(error: unknown): boolean {
  return error instanceof ModelError && error.code === 'model_error' && /tool.choice/i.test(error.message);
}

/** One attempt at a model's next reply. Whether to try again is the caller's decision. */
export async function generate(
  request: ModelRequest,
  egress: Egress,
  silenceMs: number = LIMITS.modelSilenceMs,
): Promise<ModelOutcome> {
  const { model, signal } = request;
  if (model.provider === 'scripted') return scriptedOutcome(request);
  const provider = PROVIDERS[model.provider];
  const redaction = new KeyRedaction(model.api_key, request.onText);
  const reply = new ReplyBuilder((text) => redaction.stream(text));
  try {
    const wire = await toWireRequest(request, provider.defaultBaseUrl);
    const options = { provider, egress, signal, silenceMs };
    await postToModel(wire, reply, options).catch((error: unknown) => {
      // Which models refuse a forced call changes too often to list, and a refused request is not charged.
      if (reply.started || !forcesCall(wire) || !refusesToolChoice(error)) throw error;
      return postToModel(withCallAskedInPrompt(wire), reply, options);
    });
    redaction.endStream();
    return { reply: redaction.reply(reply.build(wire)) };
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    const { code, retryable, details } = error;
    const { started, usage } = reply;
    return {
      failure: { code, message: redaction.message(error.message), retryable, ...details, started, usage },
    };
  }
}
