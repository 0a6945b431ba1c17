import { derivedId, type Failure, hasCode, type Repair } from '#contracts';
import { isJsonObject, type JsonObject, parseJsonAsync, stringifyJson } from '#json';
import { checkArgumentCount } from '#schema';
import { type CallPart, callsIn, type ReasoningPart, type TextPart } from '../messages/message';
import type { ModelReply, UnparsedCall } from '../providers';
import type { RepairCall } from './call-repairs';

/** Arguments that cannot be read are `{}`, which every provider accepts in a history. */
export type RequestedCall = CallPart & { fault?: Failure; repairs?: Repair[] };

type ReadCall = Pick<RequestedCall, 'name' | 'arguments' | 'fault' | 'repairs'>;

type ReplyPart = TextPart | ReasoningPart | CallPart;

const QUOTED_CHARS = 2000;

/** The provider has disowned the reply, however whole its calls look. */
const DISOWNING_REASON = /^(?:refusal|schema_enforcement_failed|content_filter|safety|prohibited_content)/i;

/**
 * The parts to keep in the history, and the calls among them. Ids are derived, as providers omit and reuse theirs.
 * The conversation is a part of them, because a turn's id can recur once its first conversation has been deleted.
 * The history keeps a call as it was repaired, since a model copies its earlier calls.
 */
export async function readReplyParts(
  reply: ModelReply,
  turn: { id: string; steps: number },
  conversationId: string,
  repair?: RepairCall,
): Promise<{ parts: ReplyPart[]; calls: RequestedCall[] }> {
  const disowned = disownedFault(reply);
  const cutOff = reply.endedBy === 'length' ? callsIn(reply.parts).at(-1) : undefined;
  const calls: RequestedCall[] = [];
  const parts: ReplyPart[] = [];
  for (const part of reply.parts) {
    if (part.type !== 'call') {
      parts.push(part);
      continue;
    }
    const { argumentsText, ...named } = part;
    const { fault, repairs, ...read } = await (part === cutOff
      ? readCutOffCall(part)
      : readCall(part, disowned ? undefined : repair));
    const call = { id: derivedId(turn.id, conversationId, turn.steps, calls.length), ...named, ...read };
    calls.push({ fault: disowned ?? fault, repairs, ...call });
    parts.push(call);
  }
  return { parts, calls };
}

async function readCall(call: UnparsedCall, repair: RepairCall | undefined): Promise<ReadCall> {
  const repaired = await repair?.(call);
  const text = repaired?.arguments ? stringifyJson(repaired.arguments) : call.argumentsText;
  return { name: repaired?.name ?? call.name, repairs: repaired?.repairs, ...(await readArguments(text)) };
}

/** The last call of a reply that reached the token limit counts only if it is whole as it stands. */
async function readCutOffCall({ name, argumentsText }: UnparsedCall): Promise<ReadCall> {
  const read = await readArguments(argumentsText);
  if (argumentsText.trim() !== '' && read.fault?.code !== 'invalid_arguments') return { name, ...read };
  const message =
    'The reply reached its token limit before the arguments were complete. Call again with shorter ones.';
  return { name, arguments: {}, fault: { code: 'invalid_arguments', message } };
}

function disownedFault({ finishReason = '', endedBy }: ModelReply): Failure | undefined {
  const reason = DISOWNING_REASON.exec(finishReason)?.[0] ?? (endedBy === 'refusal' && endedBy);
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
