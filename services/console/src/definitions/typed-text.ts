import { type Json, JsonError, jsonEquals, type JsonObject, parseJson, stringifyJson, textOf } from '#json';
import { solePlaceholder } from '#placeholders';
import { choicesOf, isOfType, typesOf, type ValueType } from './declared-types';

export interface Declared {
  /** Without one that names a type, text stays text. */
  schema?: JsonObject;
  /** One placeholder alone, such as `{input.count}`, then stands for a value of any type. */
  placeholders?: boolean;
}

/** Empty text has no value. Text that does not fit is its own value, so that it is not lost, and has a fault. */
export interface Reading {
  value?: Json;
  /** Continues a sentence that starts with the field, as in "must be a whole number". */
  fault?: string;
}

const WANTED: Record<ValueType, string> = {
  string: 'text',
  number: 'a number, such as 19.9',
  integer: 'a whole number',
  boolean: 'true or false',
  array: 'a list in JSON, such as ["a", "b"]',
  object: 'an object in JSON, such as {"a": 1}',
  null: 'null',
};

// People also write +5, 007, .5 and 5., which JSON does not allow.
const NUMBER = /^(?:\+|(-))?(?=\.?\d)(\d*)(?:\.(\d*))?(e[+-]?\d+)?$/i;

/** The value of the declared type that the text stands for. A number keeps all of its digits. */
export function readText(text: string, declared: Declared = {}): Reading {
  if (text === '') return {};
  if (!faultOfValue(text, declared)) return { value: text };
  const bare = text.trim();
  if (bare === '') return {};
  const value = [bare, literalOf(bare)].find((one) => one !== undefined && !faultOfValue(one, declared));
  return value === undefined ? { value: text, fault: faultOfValue(text, declared) } : { value };
}

function literalOf(text: string): Json | undefined {
  const [isNumber, sign = '', whole = '', fraction, exponent = ''] = NUMBER.exec(text) ?? [];
  if (isNumber)
    return parseJson(sign + (whole.replace(/^0+/, '') || '0') + (fraction ? `.${fraction}` : '') + exponent);
  try {
    return parseJson(/^(true|false|null)$/i.test(text) ? text.toLowerCase() : text);
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}

export function textOfValue(value: Json | undefined): string {
  if (value === undefined) return '';
  return typeof value === 'string' ? value : stringifyJson(value, 2);
}

/** Checks the type and the choices. The server checks the rest of the schema. */
export function faultOfValue(
  value: Json | undefined,
  { schema, placeholders }: Declared,
): string | undefined {
  if (value === undefined) return undefined;
  if (placeholders && typeof value === 'string' && solePlaceholder(value) !== undefined) return undefined;
  const choices = choicesOf(schema);
  if (choices) {
    if (choices.some((choice) => jsonEquals(choice, value))) return undefined;
    return `must be one of ${choices.map(textOf).join(', ')}`;
  }
  const types = typesOf(schema);
  if (types.length === 0 || types.some((type) => isOfType(value, type))) return undefined;
  return `must be ${types.map((type) => WANTED[type]).join(', or ')}`;
}

/** After a change of type. A value that has no equal in the new type stays as it is, with a fault. */
export function convertValue(value: Json | undefined, declared: Declared): Reading {
  const fault = faultOfValue(value, declared);
  if (!fault) return { value };
  const converted = readText(textOf(value), declared);
  return converted.fault ? { value, fault } : converted;
}
