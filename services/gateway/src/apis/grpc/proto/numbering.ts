import { type Field, type Message, typeNameOf } from './messages';

/** For each message, its fields as declared, in the order of their numbers and joined by commas. */
export type FieldRecord = Readonly<Record<string, string>>;

export interface Numbering {
  record: FieldRecord;
  /** Recorded messages and fields that no longer exist, which would break released clients. */
  breaks: string[];
}

const RETIRED = '-';

/** Gives recorded fields their numbers again, and new ones the next. No number is ever used twice. */
export function numberFields(messages: Message[], recorded: FieldRecord): Numbering {
  const record: Record<string, string> = {};
  const breaks: string[] = [];
  for (const message of messages.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    const before = recorded[message.name]?.split(', ').filter(Boolean) ?? [];
    const slots = before.map((declaration) => {
      const field = message.fields.find(
        (one) => withoutPresence(declare(one)) === withoutPresence(declaration),
      );
      if (field) keepPresence(field, declaration);
      else if (declaration !== RETIRED) breaks.push(`${message.name} has lost "${declaration}"`);
      return field;
    });
    slots.push(...message.fields.filter((field) => !slots.includes(field)));
    slots.forEach((field, index) =>
      field ? (field.number = index + 1) : message.retiredNumbers.push(index + 1),
    );
    message.fields.sort((a, b) => a.number - b.number);
    record[message.name] = slots.map((field) => (field ? declare(field) : RETIRED)).join(', ');
  }
  const lost = Object.keys(recorded).filter((name) => !Object.hasOwn(record, name));
  return { record, breaks: [...breaks, ...lost.map((name) => `${name} is gone`)] };
}

export function declare({ label, type, name }: Field): string {
  return [label, typeNameOf(type), name].filter(Boolean).join(' ');
}

function withoutPresence(declaration: string): string {
  return declaration.replace(/^optional /, '');
}

/** Adding or dropping `optional` would change the field's type in generated code. */
function keepPresence(field: Field, declaration: string): void {
  if (field.label !== 'repeated') field.label = declaration.startsWith('optional ') ? 'optional' : undefined;
}
