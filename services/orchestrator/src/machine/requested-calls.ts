import { derivedId, type Failure, hasCode } from '#contracts';
import { isJsonObject, type JsonObject, parseJsonAsync } from '#json';
import { checkArgumentCount } from '#schema';
import type { CallPart, ReasoningPart, TextPart } from '../messages/message';
import type { ModelReply } from '../providers';

/** Arguments that cannot be read are `{}`, which every provider accepts in a history. */
export type RequestedCall = CallPart & { fault?: Failure };

type ReplyPart = TextPart | ReasoningPart | CallPart;

const QUOTED_CHARS = 2000;

/** The provider has disowned the reply, however whole its calls look. */
const DISOWNING_REASON = /^(?:refusal|schema_enforcement_failed|content_filter|safety|prohibited_content)/i;

/**
 * The parts to keep in the history, and the calls among them. Ids are derived, as providers omit and reuse theirs.
 * The conversation is a part of them, because a turn's id can recur once its first conversation has been deleted.
 */
export async function readReplyParts(
  reply: ModelReply,
  turn: { id: string; steps: number },
  conversationId: string,
): Promise<{ parts: ReplyPart[]; calls: RequestedCall[] }> {
  const disowned = disownedFault(reply);
  const calls: RequestedCall[] = [];
  const parts: ReplyPart[] = [];
  for (const part of reply.parts) {
    if (part.type !== 'call') {
      parts.push(part);
      continue;
    }
    const { argumentsText, ...named } = part;
    const { arguments: values, fault } = await readArguments(argumentsText);
    const call = {
      id: derivedId(turn.id, conversationId, turn.steps, calls.length),
      arguments: values,
      ...named,
    };
    calls.push({ fault: disowned ?? fault, ...call });
    parts.push(call);
  }
  return { parts, calls };
}

function disownedFault({ finishReason = '' }: ModelReply): Failure | undefined {
  const reason = DISOWNING_REASON.exec(finishReason)?.[0];
  if (!reason) return undefined;
  return {
    code: 'reply_discarded',
    message: `The provider ended the reply with "${reason}", so its calls were not made.`,
  };
}

async function readArguments(text: string): Promise<{ arguments: JsonObject; fault?: Failure }> {
  let cause = 'they are not an object';
  try {
    const value = text.trim() === '' ? null : await parseJsonAsync(text);
    if (isJsonObject(value)) checkArgumentCount(value);
    if (value === null || isJsonObject(value)) return { arguments: value ?? {} };
  } catch (error) {
    if (hasCode(error, 'too_large'))
      return { arguments: {}, fault: { code: error.code, message: error.message } };
    cause = (error as Error).message;
  }
  const quoted = text.slice(0, QUOTED_CHARS).toWellFormed();
  const message = `The arguments must be one JSON object (${cause}). Call again with valid ones. They were: ${quoted}`;
  return { arguments: {}, fault: { code: 'invalid_arguments', message } };
}
