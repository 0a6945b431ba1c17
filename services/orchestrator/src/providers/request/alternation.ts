import { callsIn, type ModelMessage, textOfParts, textParts } from '../../messages/message';

type AssistantMessage = Extract<ModelMessage, { role: 'assistant' }>;

export function paragraphs(texts: string[]): string {
  return texts.filter((text) => text.trim()).join('\n\n');
}

function userMessage(text: string): ModelMessage {
  return { role: 'user', parts: textParts(text) };
}

function speakerOf({ role }: ModelMessage): string {
  return role === 'system' ? 'user' : role;
}

function isBlank({ role, parts }: ModelMessage): boolean {
  if (role === 'user' || role === 'tool') return false;
  return !parts.some((part) => part.type === 'call' || (part.type === 'text' && part.text.trim()));
}

function asUserText({ role, parts }: ModelMessage): string {
  const text = textOfParts(parts);
  if (role === 'system') return `[System] ${text}`;
  return text.trim() ? text : '[No text]';
}

/** Reasoning keeps its offset in the text, so a message that began with reasoning still does. */
function withText(message: AssistantMessage, text: string): AssistantMessage {
  const reasoningEnd = message.parts.findLastIndex((part) => part.type === 'reasoning') + 1;
  let offset = 0;
  const head = message.parts
    .slice(0, reasoningEnd)
    .map((part) =>
      part.type === 'text' ? { ...part, text: text.slice(offset, (offset += part.text.length)) } : part,
    );
  const tail = [...textParts(text.slice(offset)), ...callsIn(message.parts.slice(reasoningEnd))];
  return { ...message, parts: [...head, ...tail] };
}

/** Joins neighbouring messages of one role. Of an assistant's, only the last keeps more than its text. */
function joined(neighbours: ModelMessage[]): ModelMessage[] {
  const last = neighbours.at(-1);
  if (last?.role === 'user' || last?.role === 'system')
    return [userMessage(paragraphs(neighbours.map(asUserText)))];
  if (last?.role !== 'assistant' || neighbours.length === 1) return neighbours;
  return [withText(last, paragraphs(neighbours.map(({ parts }) => textOfParts(parts))))];
}

/**
 * Reshapes a history into what the strictest APIs and chat templates ask for: one system text, a user
 * who speaks first, roles that alternate, nothing blank, and a last message that awaits an answer.
 */
export function alternating(
  system: string,
  history: ModelMessage[],
): { system: string; messages: ModelMessage[] } {
  const systemTexts = [system];
  const messages: ModelMessage[] = [];
  let neighbours: ModelMessage[] = [];
  const endNeighbours = (): void => {
    for (const message of joined(neighbours)) messages.push(message);
    neighbours = [];
  };
  for (const message of history) {
    if (isBlank(message)) continue;
    const [previous] = neighbours;
    if (previous && speakerOf(previous) !== speakerOf(message)) endNeighbours();
    if (message.role === 'system' && !previous) systemTexts.push(textOfParts(message.parts));
    else neighbours.push(message);
  }
  endNeighbours();
  if (messages[0]?.role !== 'user') messages.unshift(userMessage('[The conversation begins]'));
  if (messages.at(-1)?.role === 'assistant') messages.push(userMessage('[Continue]'));
  return { system: paragraphs(systemTexts), messages };
}
