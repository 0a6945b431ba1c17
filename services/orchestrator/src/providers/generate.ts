import { LIMITS, type ProviderName } from '#contracts';
import type { Egress } from '#egress';
import { anthropic } from './anthropic';
import { chatCompletions } from './chat-completions';
import { ModelError } from './model-error';
import { postToModel } from './post-to-model';
import type { Provider } from './provider';
import { KeyRedaction } from './reply/key-redaction';
import { ReplyBuilder } from './reply/reply-builder';
import { credentialsOf, mergedHeaders } from './request/headers';
import { hasFiles, startOfNewestFiles } from './request/wire-message';
import { forcesCall, toWireRequest, type WireRequest, withWorkaround } from './request/wire-request';
import { applicable, type Workaround, workaroundFor } from './request/workarounds';
import { responses } from './responses';
import { scriptedOutcome } from './scripted';
import type { ModelOutcome, ModelRequest } from './types';

const PROVIDERS: Record<Exclude<ProviderName, 'scripted'>, Provider> = {
  'openai-compatible': chatCompletions,
  openai: responses,
  anthropic,
};

/** Each workaround is tried at most once. */
function workaroundsLeft(wire: WireRequest, ofProvider: Workaround[]): Workaround[] {
  const firstWithFiles = wire.messages.findIndex(hasFiles);
  const ofAnyProvider = applicable({
    askCallInPrompt: forcesCall(wire),
    omitEarlierFiles: firstWithFiles >= 0 && firstWithFiles < startOfNewestFiles(wire.messages),
    omitFiles: firstWithFiles >= 0,
  });
  const all = [...ofAnyProvider, ...ofProvider];
  return all.filter((workaround) => !wire.workarounds.includes(workaround));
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
  const redaction = new KeyRedaction(credentialsOf(request), request.onText);
  let reply: ReplyBuilder | undefined;
  try {
    let wire = await toWireRequest(request, provider.defaultBaseUrl);
    for (;;) {
      reply = new ReplyBuilder(wire, (text) => redaction.stream(text));
      const http = provider.buildRequest(wire);
      const headers = mergedHeaders(http.headers, wire.headers);
      try {
        await postToModel({ ...http, headers }, reply, { provider, egress, signal, silenceMs });
        break;
      } catch (error) {
        const workaround = reply.isEmpty && workaroundFor(error, workaroundsLeft(wire, http.workarounds));
        if (!workaround) throw error;
        wire = withWorkaround(wire, workaround);
      }
    }
    const built = reply.build();
    redaction.endStream();
    return { reply: redaction.reply(built) };
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    const { code, retryable, details } = error;
    const { started = false, usage } = reply ?? {};
    return {
      failure: { code, message: redaction.message(error.message), retryable, ...details, started, usage },
    };
  }
}
