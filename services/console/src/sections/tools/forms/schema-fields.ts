import {
  entriesOf,
  isJsonObject,
  type Json,
  jsonEquals,
  type JsonObject,
  objectOf,
  ownValue,
  stringifyJson,
} from '#json';
import { plainFormOf, typesOf, type ValueType } from '../../../definitions/declared-types';
import { readText, textOfValue } from '../../../definitions/typed-text';
import { type Fault, jsonIn } from './faults';

const DEEPEST_GROUP = 3;
const PLAIN_KEY = /^[\p{L}\p{N}_$@-]+$/u;

export interface SchemaField {
  name: string;
  /** As a refusal names it, such as `arguments.address.city`. */
  path: string;
  isRequired: boolean;
  schema: JsonObject;
  kind: 'text' | 'number' | 'choice' | 'group' | 'file' | 'files' | 'json';
  choices: Json[];
  fields: SchemaField[];
}

/** What has been typed, by each field's path. A choice, and a list of files' ids, hold their value as JSON. */
export type Entries = Record<string, string>;

export function propertiesOf(schema: Json | undefined): [string, JsonObject][] {
  if (!isJsonObject(schema) || !isJsonObject(schema.properties)) return [];
  return entriesOf(schema.properties).map(([name, part]) => [name, isJsonObject(part) ? part : {}]);
}

export function requiredOf(schema: JsonObject): Json[] {
  return Array.isArray(schema.required) ? schema.required : [];
}

export function fieldsOf(root: JsonObject, parent = root, place: string[] = []): SchemaField[] {
  return propertiesOf(parent).map(([name, written]) => {
    const schema = plainFormOf(written, root);
    const steps = [...place, name];
    const types = typesBesidesNull(schema);
    const choices = Array.isArray(schema.enum) ? schema.enum : types[0] === 'boolean' ? [true, false] : [];
    const fields = steps.length < DEEPEST_GROUP ? fieldsOf(root, schema, steps) : [];
    const kind = choices.length > 0 ? 'choice' : fields.length > 0 ? 'group' : kindOf(schema, root);
    const isRequired = requiredOf(parent).includes(name);
    return { name, path: pathOf(steps), isRequired, schema, kind, choices, fields };
  });
}

function pathOf(steps: string[]): string {
  const written = steps.map((step) => (PLAIN_KEY.test(step) ? `.${step}` : `[${stringifyJson(step)}]`));
  return `arguments${written.join('')}`;
}

export function typesBesidesNull(schema: JsonObject): ValueType[] {
  return typesOf(schema).filter((type) => type !== 'null');
}

function kindOf(schema: JsonObject, root: JsonObject): SchemaField['kind'] {
  if (schema.format === 'binary') return 'file';
  if (isJsonObject(schema.items) && plainFormOf(schema.items, root).format === 'binary') return 'files';
  const types = typesBesidesNull(schema);
  if (types.includes('string')) return 'text';
  return types.length > 0 && types.every((type) => type === 'number' || type === 'integer')
    ? 'number'
    : 'json';
}

/** An empty field is left out. Numbers keep all their digits. */
export function valuesOf(fields: SchemaField[], entries: Entries, faults: Fault[]): JsonObject {
  return objectOf(
    fields.flatMap((field): [string, Json][] => {
      const value = valueOf(field, entries, faults);
      return value === undefined ? [] : [[field.name, value]];
    }),
  );
}

function valueOf(field: SchemaField, entries: Entries, faults: Fault[]): Json | undefined {
  if (field.kind === 'group') {
    const group = valuesOf(field.fields, entries, faults);
    return field.isRequired || Object.keys(group).length > 0 ? group : undefined;
  }
  const text = entries[field.path] ?? '';
  if (text === '') return undefined;
  if (field.kind === 'text' || field.kind === 'file') return text;
  if (field.kind !== 'number') return jsonIn(text, field.path, faults);
  const { value, fault } = readText(text, { schema: field.schema });
  if (fault) faults.push({ field: field.path, message: fault });
  return value;
}

/** The reverse of `valuesOf`, as far as the fields can hold the values. */
export function entriesFor(fields: SchemaField[], values: JsonObject): Entries {
  const entries = fields.flatMap(({ name, path, kind, fields: inner, choices }): [string, string][] => {
    const value = ownValue(values, name);
    if (value === undefined) return [];
    if (kind === 'group') return isJsonObject(value) ? Object.entries(entriesFor(inner, value)) : [];
    if (kind === 'files' && !Array.isArray(value)) return [];
    if (kind === 'choice' && !choices.some((choice) => jsonEquals(choice, value))) return [];
    return [[path, ['text', 'file', 'number'].includes(kind) ? textOfValue(value) : stringifyJson(value)]];
  });
  return Object.fromEntries(entries);
}
