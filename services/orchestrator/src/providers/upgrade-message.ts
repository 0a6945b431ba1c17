import { type JsonObject, withoutKeys } from '#json';
import { type ModelMessage, type ProviderData, textParts } from '../messages/message';
import { countIn, listIn, objectIn, textIn } from './json-fields';

/** An assistant's message in storage format 1. Each `opaque` is `{source, fields}`. */
interface Format1Message {
  content: string;
  calls?: { id: string; name: string; arguments: JsonObject; opaque?: JsonObject }[];
  /** Its `fields.blocks` lists the reasoning as `{block, text_before, calls_before}`. */
  opaque?: JsonObject;
}

type AssistantContent = Omit<Extract<ModelMessage, { role: 'assistant' }>, 'role'>;

function providerDataOf(source: string, fields: JsonObject): { providerData?: ProviderData } {
  return Object.keys(fields).length > 0 ? { providerData: { source, fields } } : {};
}

/** Turns a message of storage format 1 into parts, for which a model is sent the same request as before. */
export function upgradeAssistantMessage({ content, calls = [], opaque }: Format1Message): AssistantContent {
  const source = textIn(opaque?.source);
  const fields = objectIn(opaque?.fields);
  const parts: AssistantContent['parts'] = [];
  let textStart = 0;
  let callsStart = 0;
  const addUpTo = (textEnd: number, callsEnd: number): void => {
    parts.push(...textParts(content.slice(textStart, textEnd)));
    for (const { opaque: own, ...call } of calls.slice(callsStart, callsEnd)) {
      parts.push({ type: 'call', ...call, ...providerDataOf(textIn(own?.source), objectIn(own?.fields)) });
    }
    [textStart, callsStart] = [textEnd, callsEnd];
  };
  for (const { block, text_before, calls_before } of listIn(fields.blocks).map(objectIn)) {
    addUpTo(countIn(text_before) ?? 0, countIn(calls_before) ?? 0);
    parts.push({ type: 'reasoning', providerData: { source, fields: objectIn(block) } });
  }
  addUpTo(content.length, calls.length);
  return { parts, ...providerDataOf(source, withoutKeys(fields, ['blocks'])) };
}
