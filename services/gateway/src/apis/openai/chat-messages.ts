import { type Static, Type } from '@sinclair/typebox';
import { type ChatMessage, Choice, invalidField, LIMITS } from '#contracts';
import { isJsonObject, JsonError, type JsonObject, parseJsonInSteps, type Steps } from '#json';
import { OpenAiPart, readContent } from './chat-content';

const Text = Type.String();
const ToolCall = Type.Object({
  id: Text,
  function: Type.Object({ name: Type.String({ minLength: 1 }), arguments: Type.Optional(Text) }),
});

/** Unknown fields are allowed, because clients send a reply's message back with whatever fields their library added. */
export const OpenAiMessage = Type.Object({
  role: Choice(['system', 'developer', 'user', 'assistant', 'tool']),
  content: Type.Optional(Type.Union([Text, Type.Array(OpenAiPart), Type.Null()])),
  tool_calls: Type.Optional(
    Type.Union([Type.Array(ToolCall, { maxItems: LIMITS.callsPerStep }), Type.Null()]),
  ),
  tool_call_id: Type.Optional(Type.Union([Text, Type.Null()])),
});
type OpenAiMessage = Static<typeof OpenAiMessage>;

interface Unanswered {
  field: string;
  call: NonNullable<ChatMessage['calls']>[number];
}

/** Moves each tool message into the call that it answers. */
export function* readMessages(given: OpenAiMessage[]): Steps<ChatMessage[]> {
  const messages: ChatMessage[] = [];
  let unanswered: Unanswered[] = [];
  for (const [index, message] of given.entries()) {
    const field = `messages[${index}]`;
    const read = readContent(message.content ?? '', message.role === 'user', `${field}.content`);
    if (message.role === 'tool') {
      const answered = unanswered.find(({ call }) => call.id === message.tool_call_id);
      if (!answered)
        throw invalidField(
          `${field}.tool_call_id`,
          'must name an unanswered call of the assistant message before it.',
        );
      answered.call.result = read.content;
      unanswered = unanswered.filter((other) => other !== answered);
      continue;
    }
    requireAnswered(unanswered);
    const toolCalls = message.role === 'assistant' ? (message.tool_calls ?? []) : [];
    const calls: Unanswered['call'][] = [];
    for (const { id, function: called } of toolCalls) {
      calls.push({ id, name: called.name, arguments: yield* argumentsOf(called.arguments), result: '' });
      yield;
    }
    unanswered = calls.map((call, position) => ({ call, field: `${field}.tool_calls[${position}]` }));
    const role = message.role === 'developer' ? 'system' : message.role;
    messages.push({ role, ...read, ...(calls.length > 0 && { calls }) });
  }
  requireAnswered(unanswered);
  return messages;
}

function requireAnswered([first]: Unanswered[]): void {
  if (first)
    throw invalidField(
      first.field,
      'needs a tool message with its id as tool_call_id, right after this message.',
    );
}

/** Another model may have written broken arguments, which must not block the chat for ever. */
function* argumentsOf(text = ''): Steps<JsonObject> {
  try {
    const value = yield* parseJsonInSteps(text);
    return isJsonObject(value) ? value : {};
  } catch (error) {
    if (error instanceof JsonError) return {};
    throw error;
  }
}
