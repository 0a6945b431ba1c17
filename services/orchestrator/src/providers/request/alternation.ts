import { callsIn, type ModelMessage, textOfParts, textParts } from '../../messages/message';

type UserMessage = Exclude<ModelMessage, { role: 'assistant' | 'tool' }>;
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
  return parts.every((part) => part.type === 'reasoning' || (part.type === 'text' && !part.text.trim()));
}

/** Each part becomes a paragraph, or a block of its own. */
function asUserParts({ role, parts }: UserMessage): UserMessage['parts'] {
  const [first, ...rest] = parts;
  if (role === 'system' && first?.type === 'text') return [...textParts(`[System] ${first.text}`), ...rest];
  return parts.some((part) => part.type === 'file' || part.text.trim()) ? parts : textParts('[No text]');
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
    return [{ role: 'user', parts: (neighbours as UserMessage[]).flatMap(asUserParts) }];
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
    // No API takes a file in its system text.
    if (message.role === 'system' && !previous && message.parts.every((part) => part.type === 'text'))
      systemTexts.push(...message.parts.map((part) => part.text));
    else neighbours.push(message);
  }
  endNeighbours();
  if (messages[0]?.role !== 'user') messages.unshift(userMessage('[The conversation begins]'));
  if (messages.at(-1)?.role === 'assistant') messages.push(userMessage('[Continue]'));
  return { system: paragraphs(systemTexts), messages };
}
