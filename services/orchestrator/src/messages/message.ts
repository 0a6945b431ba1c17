import type { FileSummary } from '#contracts';
import type { JsonObject } from '#json';

/** Fields that only their provider understands. They are stored, and sent back to that provider alone. */
export interface ProviderData {
  /** The provider, host and model that made them. */
  source: string;
  fields: JsonObject;
}

export interface TextPart {
  type: 'text';
  text: string;
}

/** The bytes stay in the file store, and are read for each request to a model that accepts them. */
export interface FilePart {
  type: 'file';
  file: FileSummary;
}

/** A block of a model's reasoning, in its provider's own form. */
export interface ReasoningPart {
  type: 'reasoning';
  providerData: ProviderData;
}

export interface CallPart {
  type: 'call';
  /** Toolbus's own id, which is unique in the conversation. */
  id: string;
  name: string;
  arguments: JsonObject;
  providerData?: ProviderData;
}

export interface ResultPart {
  type: 'result';
  callId: string;
  text: string;
  files?: FileSummary[];
  isError?: boolean;
}

export type Part = TextPart | FilePart | ReasoningPart | CallPart | ResultPart;

/** A message as a model gets it. Each call is followed at once by its result, in the order of the calls. */
export type ModelMessage =
  | { role: 'system' | 'user'; parts: (TextPart | FilePart)[] }
  | { role: 'assistant'; parts: (TextPart | ReasoningPart | CallPart)[]; providerData?: ProviderData }
  | { role: 'tool'; parts: ResultPart[] };

export function textParts(text: string): TextPart[] {
  return text === '' ? [] : [{ type: 'text', text }];
}

/** The texts and results among the parts, joined with nothing between them. */
export function textOfParts(parts: readonly { type: string; text?: string }[]): string {
  return parts.map((part) => part.text ?? '').join('');
}

export function partsOfResult({ text, files = [] }: ResultPart): (TextPart | FilePart)[] {
  return [...textParts(text), ...files.map((file): FilePart => ({ type: 'file', file }))];
}

export function namesFiles(part: Part): boolean {
  return part.type === 'file' || (part.type === 'result' && part.files !== undefined);
}

export function filesOfParts(parts: readonly Part[]): FileSummary[] {
  return parts.filter(namesFiles).flatMap((part) => {
    if (part.type === 'file') return [part.file];
    return (part.type === 'result' && part.files) || [];
  });
}

export function callsIn<P extends { type: string }>(parts: readonly P[]): Extract<P, { type: 'call' }>[] {
  return parts.filter((part): part is Extract<P, { type: 'call' }> => part.type === 'call');
}

/** Keeps the first `length` units of the parts' text, and every part that is not text. */
export function startOfParts<P extends Part>(parts: readonly P[], length: number): P[] {
  let left = length;
  return parts.flatMap((part) => {
    if (part.type !== 'text') return [part];
    const text = startOf(part.text, left);
    left -= part.text.length;
    return text === '' ? [] : [{ ...part, text }];
  });
}

/** Never leaves half of a surrogate pair. */
export function startOf(text: string, length: number): string {
  if (length >= text.length) return text;
  const end = Math.max(length, 0);
  return text.slice(0, end > 0 && (text.codePointAt(end - 1) ?? 0) > 0xffff ? end - 1 : end);
}
