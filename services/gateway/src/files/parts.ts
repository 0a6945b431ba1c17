import {
  AppendMessage,
  type Content,
  CreateTurn,
  type InputPart,
  invalidField,
  type Operation,
} from '#contracts';
import { type JsonObject, mergeObjects } from '#json';
import type { CheckedInput } from '../requests/check-input';

/** The field that holds a text or a list of parts. `parts` stands beside it, for APIs whose fields have one type. */
const CONTENT_FIELDS = new Map<Operation, string>([
  [CreateTurn, 'input'],
  [AppendMessage, 'content'],
]);

const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;

/** Leaves at most one list of parts, each of which has exactly the fields of its form. */
export function withCheckedParts(operation: Operation, input: CheckedInput): CheckedInput {
  const field = CONTENT_FIELDS.get(operation);
  if (!field) return input;
  const content = input.body[field] as Content | undefined;
  const parts = input.body.parts as InputPart[] | undefined;
  const replacing = (name: string, list: InputPart[]): CheckedInput => ({
    ...input,
    body: mergeObjects(input.body, { [name]: list } as unknown as JsonObject),
  });

  if (Array.isArray(content)) {
    if (parts) throw invalidField('parts', `cannot be given when ${field} is a list`);
    return replacing(field, checkedParts(content, field));
  }
  if (!parts) {
    if (content === undefined && operation === AppendMessage) throw invalidField(field, 'is required');
    return input;
  }
  // A message that was read has its text in both places. A text that is only beside the parts must not be lost.
  const list = checkedParts(parts, 'parts');
  const lacksText = content && list.every(({ type }) => type !== 'text');
  return replacing('parts', lacksText ? [{ type: 'text', text: content }, ...list] : list);
}

interface BodyWithParts {
  input?: Content;
  content?: Content;
  parts?: InputPart[];
  messages?: BodyWithParts[];
}

export function partsIn({ input, content, parts, messages }: BodyWithParts): InputPart[] {
  return messages?.flatMap(partsIn) ?? [input, content, parts].find((value) => Array.isArray(value)) ?? [];
}

function checkedParts(parts: InputPart[], field: string): InputPart[] {
  return parts.map((part, index) => (part.type === 'text' ? textPart : filePart)(part, `${field}[${index}]`));
}

function textPart(part: InputPart, field: string): InputPart {
  const stray = (['file_id', 'media_type', 'data', 'name'] as const).find((name) => part[name] !== undefined);
  if (stray) throw invalidField(`${field}.${stray}`, 'belongs to a part of the type "file"');
  if (part.text === undefined) throw invalidField(`${field}.text`, 'is required');
  return { type: 'text', text: part.text };
}

function filePart({ text, file_id, media_type, data, name }: InputPart, field: string): InputPart {
  if (text !== undefined) throw invalidField(`${field}.text`, 'belongs to a part of the type "text"');
  if (file_id !== undefined) {
    if (data !== undefined) throw invalidField(`${field}.data`, 'cannot be given with file_id');
    // A part that was read also has the file's type and name, which are the stored file's to say.
    return { type: 'file', file_id: file_id.toLowerCase() };
  }
  if (data === undefined) throw invalidField(field, 'needs a file_id, or a media_type and data');
  if (media_type === undefined) throw invalidField(`${field}.media_type`, 'is required with data');
  assertBase64(data, `${field}.data`);
  return { type: 'file', media_type, data, ...(name !== undefined && { name }) };
}

/** Node's decoder skips what it cannot read, which would store other bytes than were meant. */
export function assertBase64(data: string, field: string): void {
  if (data.length % 4 === 0 && BASE64.test(data)) return;
  throw invalidField(
    field,
    data.startsWith('data:')
      ? 'must be base64 alone, without the "data:...;base64," of a URL'
      : 'must be base64: only A-Z, a-z, 0-9, "+" and "/", padded with "=", and with no line breaks',
  );
}
