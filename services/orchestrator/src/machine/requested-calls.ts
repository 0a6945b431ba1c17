import { derivedId, type Failure, hasCode } from '#contracts';
import { isJsonObject, type JsonObject, parseJsonAsync } from '#json';
import { checkArgumentCount } from '#schema';
import type { CallPart, ReasoningPart, TextPart } from '../messages/message';
import type { ModelReply } from '../providers';

/** With a `fault`, the arguments are `{}`, which every provider accepts in a history. */
export type RequestedCall = CallPart & { fault?: Failure };

type ReplyPart = TextPart | ReasoningPart | CallPart;

const QUOTED_CHARS = 2000;

/** The parts to keep in the history, and the calls among them. Ids are derived, as providers omit and reuse theirs. */
export async function readReplyParts(
  reply: ModelReply,
  turnId: string,
  step: number,
): Promise<{ parts: ReplyPart[]; calls: RequestedCall[] }> {
  const calls: RequestedCall[] = [];
  const parts: ReplyPart[] = [];
  for (const part of reply.parts) {
    if (part.type !== 'call') {
      parts.push(part);
      continue;
    }
    const { argumentsText, ...named } = part;
    const { arguments: values, fault } = await readArguments(argumentsText);
    const call = { id: derivedId(turnId, step, calls.length), arguments: values, ...named };
    calls.push({ fault, ...call });
    parts.push(call);
  }
  return { parts, calls };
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
