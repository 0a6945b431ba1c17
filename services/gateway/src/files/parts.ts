import {
  AppendMessage,
  type Content,
  CreateTurn,
  type InputPart,
  invalidField,
  type Operation,
} from '#contracts';
import { checkedParts } from '#files';
import { type JsonObject, mergeObjects } from '#json';
import type { CheckedInput } from '../requests/check-input';

/** The field that holds a text or a list of parts. `parts` stands beside it, for APIs whose fields have one type. */
const CONTENT_FIELDS = new Map<Operation, string>([
  [CreateTurn, 'input'],
  [AppendMessage, 'content'],
]);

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
