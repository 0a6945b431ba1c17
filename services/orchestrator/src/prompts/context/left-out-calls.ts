import { stringifyJson } from '#json';
import type { NewMessage } from '../../messages/history-message';
import { callsIn, textParts } from '../../messages/message';
import { messageTokens } from './sizes';
import { startWithin, textTokens } from './text-tokens';

const HEADING =
  '[Not from the user. Earlier messages were left out. They held these calls: do not repeat them.]';
const HEADING_TOKENS = messageTokens({ role: 'user', parts: textParts(HEADING) });
const ARGUMENT_TOKENS = 40;
const RESULT_TOKENS = 30;
const LATE_RESULT_TOKENS = 60;
/** The share of the note that may list calls one by one. The rest is kept for counting the others. */
const LISTED_SHARE = 0.85;

interface Entry {
  tool?: string;
  hasEffect: boolean;
  describe(): string;
}

function excerpt(text: string, tokens: number): string {
  const start = startWithin(text, tokens);
  return start.replaceAll('\n', ' ') + (start.length < text.length ? '…' : '');
}

function entriesIn(messages: readonly NewMessage[], harmlessTools: ReadonlySet<string>): Entry[] {
  const calls = new Map(
    messages
      .flatMap((message) => (message.role === 'assistant' ? callsIn(message.parts) : []))
      .map((call) => [call.id, call]),
  );
  return messages.flatMap((message) => {
    if (message.role !== 'tool' && message.role !== 'late_result') return [];
    return message.parts.map(({ callId, text }): Entry => {
      const call = calls.get(callId);
      const hasEffect = !call || !harmlessTools.has(call.name);
      if (!call || message.role === 'late_result')
        return { hasEffect, describe: () => `- ${excerpt(text, LATE_RESULT_TOKENS)}` };
      const describe = (): string =>
        `- ${call.name} ${excerpt(stringifyJson(call.arguments), ARGUMENT_TOKENS)} gave: ${excerpt(text, RESULT_TOKENS)}`;
      return { tool: call.name, hasEffect, describe };
    });
  });
}

function countsOf(entries: Entry[]): string[] {
  const counts = new Map<string, number>();
  for (const { tool } of entries) if (tool) counts.set(tool, (counts.get(tool) ?? 0) + 1);
  return counts.size > 0
    ? [`- Also: ${[...counts].map(([tool, count]) => `${tool} (${count})`).join(', ')}`]
    : [];
}

/**
 * Stands in for messages that are left out, so that the model still knows what it has done. Calls that are not
 * harmless to repeat get the room first, newest first, and those of them that find none are counted.
 */
export function leftOutCallsNote(
  messages: readonly NewMessage[],
  harmlessTools: ReadonlySet<string>,
  tokens: number,
): { messages: NewMessage[]; hidesEffects: boolean } {
  const entries = entriesIn(messages, harmlessTools);
  const lines = new Map<Entry, string>();
  let room = (tokens - HEADING_TOKENS) * LISTED_SHARE;
  for (const entry of entries.toReversed().sort((a, b) => Number(b.hasEffect) - Number(a.hasEffect))) {
    const line = entry.describe();
    room -= textTokens(line) + 1;
    if (room < 0) break;
    lines.set(entry, line);
  }
  const unlisted = entries.filter((entry) => entry.hasEffect && !lines.has(entry));
  const listed = entries.flatMap((entry) => lines.get(entry) ?? []);
  const note = [[...countsOf(unlisted), ...listed], listed]
    .filter((body) => body.length > 0)
    .map((body): NewMessage => ({ role: 'user', parts: textParts([HEADING, ...body].join('\n')) }))
    .find((message) => messageTokens(message) <= tokens);
  return { messages: note ? [note] : [], hidesEffects: unlisted.length > 0 };
}
