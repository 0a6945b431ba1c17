import { derivedId, type Failure, hasCode } from '#contracts';
import { isJsonObject, type JsonObject, parseJsonLazily } from '#json';
import { checkArgumentCount } from '#schema';
import type { CallPart, ReasoningPart, TextPart } from '../messages/message';
import type { ModelReply } from '../providers';

/** With a `fault`, the arguments are `{}`, which every provider accepts in a history. */
export type RequestedCall = CallPart & { fault?: Failure };

const QUOTED_CHARS = 2000;

/** The parts to keep in the history, and the calls among them. Ids are derived, as providers omit and reuse theirs. */
export function readReplyParts(
  reply: ModelReply,
  turnId: string,
  step: number,
): { parts: (TextPart | ReasoningPart | CallPart)[]; calls: RequestedCall[] } {
  const calls: RequestedCall[] = [];
  const parts = reply.parts.map((part) => {
    if (part.type !== 'call') return part;
    const { argumentsText, ...named } = part;
    const { arguments: values, fault } = readArguments(argumentsText);
    const call = { id: derivedId(turnId, step, calls.length), arguments: values, ...named };
    calls.push({ fault, ...call });
    return call;
  });
  return { parts, calls };
}

function readArguments(text: string): { arguments: JsonObject; fault?: Failure } {
  let cause = 'they are not an object';
  try {
    const value = text.trim() === '' ? null : parseJsonLazily(text);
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
