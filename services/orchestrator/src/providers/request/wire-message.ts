import type { JsonObject } from '#json';
import {
  callsIn,
  type ModelMessage,
  type Part,
  partsOfResult,
  type ProviderData,
  textOfParts,
  type TextPart,
} from '../../messages/message';
import type { FileContents } from '../types';
import type { ParameterAliases } from './parameter-aliases';
import { type WireContent, wireContent, withFilesRefused } from './wire-files';
import { wireCallId } from './wire-names';

interface WireCall {
  type: 'call';
  id: string;
  name: string;
  arguments: JsonObject;
  /** What this model attached to the call, such as a signature. */
  fields?: JsonObject;
}

type WirePart = TextPart | WireCall | { type: 'reasoning'; block: JsonObject };

/** A message with the names and ids that the model knows, and without any other model's provider data. */
export type WireMessage =
  | ({ role: 'user' } & WireContent)
  | { role: 'assistant'; parts: WirePart[]; fields?: JsonObject }
  | ({ role: 'tool'; callId: string; isError?: boolean } & WireContent);

/** `names` and `aliases` go by each tool's own name, and `source` identifies the model that is asked. */
export function toWireMessages(
  messages: ModelMessage[],
  names: Map<string, string>,
  aliases: Map<string, ParameterAliases>,
  source: string,
  contents?: FileContents,
): WireMessage[] {
  const ownFields = (data?: ProviderData): JsonObject | undefined =>
    data?.source === source ? data.fields : undefined;
  const wireParts = (parts: Part[]): WirePart[] => {
    const wire: WirePart[] = [];
    for (const part of parts) {
      if (part.type === 'text') {
        wire.push(part);
      } else if (part.type === 'call') {
        const name = names.get(part.name) ?? part.name;
        wire.push({
          type: 'call',
          id: wireCallId(part.id),
          name,
          arguments: aliases.get(part.name)?.toWire(part.arguments) ?? part.arguments,
          fields: ownFields(part.providerData),
        });
      } else if (part.type === 'reasoning' && ownFields(part.providerData)) {
        wire.push({ type: 'reasoning', block: part.providerData.fields });
      }
    }
    return wire;
  };
  const wire: WireMessage[] = [];
  for (const message of messages) {
    if (message.role === 'assistant') {
      wire.push({
        role: 'assistant',
        parts: wireParts(message.parts),
        fields: ownFields(message.providerData),
      });
    } else if (message.role === 'tool') {
      for (const result of message.parts) {
        const { callId, text, files, isError } = result;
        const content = files?.length ? wireContent(partsOfResult(result), contents) : { text };
        wire.push({ role: 'tool', callId: wireCallId(callId), ...content, isError });
      }
    } else {
      wire.push({ role: 'user', ...wireContent(message.parts, contents) });
    }
  }
  return wire;
}

export function hasFiles(message: WireMessage): boolean {
  return message.role !== 'assistant' && message.blocks !== undefined;
}

/** Where the messages begin that brought the newest files: a user's message, or the results of one step. */
export function startOfNewestFiles(messages: WireMessage[]): number {
  const newest = messages.findLastIndex(hasFiles);
  return messages.findLastIndex(({ role }, index) => role === 'assistant' && index < newest) + 1;
}

export function withoutFilesBefore(messages: WireMessage[], end: number): WireMessage[] {
  return messages.map((message, index) =>
    index < end && message.role !== 'assistant' && message.blocks
      ? { ...message, ...withFilesRefused(message) }
      : message,
  );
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
