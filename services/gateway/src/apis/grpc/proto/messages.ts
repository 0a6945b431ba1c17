export type Scalar = 'string' | 'bytes' | 'bool' | 'int64' | 'double';

/** `json` is a string that holds JSON text. */
export type FieldType = Scalar | 'json' | Message;

export interface Field {
  /** The field's name in JSON. */
  key: string;
  /** The field's name in the proto. */
  name: string;
  type: FieldType;
  /** Without one, a field that is not required counts as absent when it has its zero value. */
  label?: 'optional' | 'repeated';
  isRequired: boolean;
  comment?: string;
  /** 0 until the message is numbered. */
  number: number;
}

export interface Message {
  name: string;
  comment?: string;
  fields: Field[];
  /** It stands for the one field that is set, whose key is the JSON type of its value. */
  isUnion?: boolean;
  retiredNumbers: number[];
}

export function typeNameOf(type: FieldType): string {
  if (type === 'json') return 'string';
  return typeof type === 'string' ? type : type.name;
}

export function pascalCase(words: string): string {
  return words.replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase());
}

export function snakeCase(words: string): string {
  return words
    .replace(/(?<=[a-z0-9])(?=[A-Z])|\W/g, '_')
    .replace(/^_+/, '')
    .toLowerCase();
}
