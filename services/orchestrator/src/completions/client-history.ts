import { type ChatMessage, derivedId } from '#contracts';
import type { NamedFiles } from '../api/client-files';
import { clientMessage, type NewMessage } from '../messages/history-message';
import { textParts } from '../messages/message';
import { turnOfClientCall } from './client-call-ids';

/** The turns that gave the client the calls in these messages, oldest first. */
export function turnsOfClientCalls(messages: ChatMessage[]): string[] {
  const calls = messages.flatMap((message) => message.calls ?? []);
  return [...new Set(calls.flatMap(({ id }) => turnOfClientCall(id) ?? []))];
}

/**
 * The history for the model. A client knows only its own calls of a turn, so that turn's stored messages take
 * the place of the client's copy: they hold the agent's calls and the provider's own data too.
 */
export function clientHistory(
  turnId: string,
  messages: ChatMessage[],
  storedTurns: ReadonlyMap<string, NewMessage[]>,
  files: Pick<NamedFiles, 'read'>,
): NewMessage[] {
  const results = new Map(messages.flatMap(({ calls = [] }) => calls.map(({ id, result }) => [id, result])));
  const withClientsResult = ({ clientCallId, ...message }: NewMessage): NewMessage => {
    const text = clientCallId && results.get(clientCallId);
    if (message.role !== 'tool' || text === undefined) return message;
    return { ...message, parts: message.parts.map((part) => ({ ...part, text })) };
  };
  const restored = new Set<string>();

  return messages.flatMap((message, position): NewMessage[] => {
    const { role, content, parts, calls = [] } = message;
    if (calls.length === 0) return [clientMessage(role, files.read(parts ?? content))];
    // Some clients give each call of a turn a message of its own.
    const unrestored = turnsOfClientCalls([message]).filter((id) => !restored.has(id));
    for (const id of unrestored) restored.add(id);
    const stored = unrestored.flatMap((id) => storedTurns.get(id) ?? []).map(withClientsResult);

    const others = calls
      .filter(({ id }) => !storedTurns.has(turnOfClientCall(id) ?? ''))
      .map((call, index) => ({ ...call, id: derivedId(turnId, 'brought', position, index) }));
    if (others.length === 0) return stored;
    const callParts = others.map(({ result, ...call }) => ({ type: 'call' as const, ...call }));
    return [
      ...stored,
      { role: 'assistant', parts: [...textParts(stored.length > 0 ? '' : content), ...callParts] },
      ...others.map(({ id, result }): NewMessage => ({
        role: 'tool',
        parts: [{ type: 'result', callId: id, text: result }],
      })),
    ];
  });
}
