import type { JsonObject } from '#json';
import {
  callsIn,
  type ModelMessage,
  type ProviderData,
  textOfParts,
  type TextPart,
} from '../../messages/message';
import { wireCallId } from './wire-names';

export interface WireCall {
  type: 'call';
  id: string;
  name: string;
  arguments: JsonObject;
  /** What this model attached to the call, such as a signature. */
  fields?: JsonObject;
}

export type WirePart = TextPart | WireCall | { type: 'reasoning'; block: JsonObject };

/** A message with the names and ids that the model knows, and without any other model's provider data. */
export type WireMessage =
  | { role: 'user'; text: string }
  | { role: 'assistant'; parts: WirePart[]; fields?: JsonObject }
  | { role: 'tool'; callId: string; text: string; isError?: boolean };

/** `names` has the wire name of each tool, and `source` identifies the model that is asked. */
export function toWireMessages(
  messages: ModelMessage[],
  names: Map<string, string>,
  source: string,
): WireMessage[] {
  const ownFields = (data?: ProviderData): JsonObject | undefined =>
    data?.source === source ? data.fields : undefined;
  return messages.flatMap((message): WireMessage | WireMessage[] => {
    if (message.role === 'tool') {
      return message.parts.map(({ callId, text, isError }) => ({
        role: 'tool',
        callId: wireCallId(callId),
        text,
        isError,
      }));
    }
    if (message.role !== 'assistant') return { role: 'user', text: textOfParts(message.parts) };
    const parts = message.parts.flatMap((part): WirePart | [] => {
      if (part.type === 'text') return part;
      const fields = ownFields(part.providerData);
      if (part.type === 'reasoning') return fields ? { type: 'reasoning', block: fields } : [];
      const name = names.get(part.name) ?? part.name;
      return { type: 'call', id: wireCallId(part.id), name, arguments: part.arguments, fields };
    });
    return { role: 'assistant', parts, fields: ownFields(message.providerData) };
  });
}

export function calledNames(messages: (ModelMessage | WireMessage)[]): string[] {
  const names = new Set<string>();
  for (const message of messages) {
    if (message.role !== 'assistant') continue;
    for (const part of message.parts) if (part.type === 'call') names.add(part.name);
  }
  return [...names];
}

/**
 * The parts for an API that takes reasoning back in its place. Between two blocks of reasoning, the text comes
 * first and then the calls. Blank text and reasoning with nothing after it are left out, as the APIs refuse them.
 */
export function partsToReplay(parts: WirePart[]): WirePart[] {
  const replayed: WirePart[] = [];
  let section: WirePart[] = [];
  const endSection = (): void => {
    const text = textOfParts(section);
    if (text.trim()) replayed.push({ type: 'text', text });
    for (const call of callsIn(section)) replayed.push(call);
    section = [];
  };
  for (const part of parts) {
    if (part.type === 'reasoning') {
      endSection();
      replayed.push(part);
    } else {
      section.push(part);
    }
  }
  endSection();
  return replayed.slice(0, replayed.findLastIndex((part) => part.type !== 'reasoning') + 1);
}
