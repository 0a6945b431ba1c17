import { entriesOf, isJsonObject, type Json, type JsonObject, mergeObjects, objectOf } from '#json';
import { plainFormOf } from './declared-types';
import { convertValue } from './typed-text';

export interface Parameter {
  name: string;
  schema: JsonObject;
  /** `schema` with its reference followed, for reading a value. */
  declared?: JsonObject;
  /** Undefined unless the schema has exactly one. */
  type?: string;
  description?: string;
  required: boolean;
}

const textAt = (value: Json | undefined): string | undefined =>
  typeof value === 'string' ? value : undefined;
const propertiesOf = (schema?: JsonObject): JsonObject =>
  isJsonObject(schema?.properties) ? schema.properties : {};
const requiredOf = (schema?: JsonObject): Json[] => (Array.isArray(schema?.required) ? schema.required : []);

export function parametersOf(schema: JsonObject | undefined): Parameter[] {
  return entriesOf(propertiesOf(schema)).map(([name, given]) => {
    const own = isJsonObject(given) ? given : {};
    const required = requiredOf(schema).includes(name);
    return {
      name,
      schema: own,
      declared: plainFormOf(own, schema ?? {}),
      type: textAt(own.type),
      description: textAt(own.description),
      required,
    };
  });
}

export const PARAMETER_TYPES = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'file'];

/** One of `PARAMETER_TYPES`, or empty unless the schema has exactly one type. */
export function typeChoiceOf({ type, format }: JsonObject): string {
  return type === 'string' && format === 'binary' ? 'file' : (textAt(type) ?? '');
}

/** The default follows where it can, and is otherwise left to be marked. Choices that cannot follow go. */
export function withType(given: JsonObject, type: string): JsonObject {
  const schema = retyped(given, type);
  const convert = (value: Json | undefined) => convertValue(value, { schema: { type: schema.type! } });
  const choices = (Array.isArray(schema.enum) ? schema.enum : []).map(convert).filter(({ fault }) => !fault);
  const listed = withKey(
    schema,
    'enum',
    choices.length > 0 ? choices.map(({ value = '' }) => value) : undefined,
  );
  return withKey(listed, 'default', convert(schema.default).value);
}

function retyped(given: JsonObject, type: string): JsonObject {
  if (type === 'file') return mergeObjects(retyped(given, 'string'), { format: 'binary' });
  const schema = typeChoiceOf(given) === 'file' ? withKey(given, 'format', undefined) : given;
  if (type !== 'array') return mergeObjects(withKey(schema, 'items', undefined), { type });
  // Providers refuse a list that does not say what it holds.
  return mergeObjects(schema, { type, items: schema.items ?? { type: 'string' } });
}

/** Sets a key in its place, or removes it. */
export function withKey(object: JsonObject | undefined, key: string, value: Json | undefined): JsonObject {
  if (value !== undefined) return mergeObjects(object, objectOf([[key, value]]));
  return objectOf(entriesOf(object ?? {}).filter(([other]) => other !== key));
}

/** Adds, replaces or removes one parameter. All else in the schema stays. */
export function withParameter(
  schema: JsonObject | undefined,
  name: string,
  next: Pick<Parameter, 'name' | 'schema' | 'required'> | undefined,
): JsonObject {
  const entries = entriesOf(propertiesOf(schema));
  const at = entries.findIndex(([key]) => key === name);
  const added: [string, Json][] = next ? [[next.name, next.schema]] : [];
  const properties = objectOf(entries.toSpliced(at < 0 ? entries.length : at, 1, ...added));
  const others = requiredOf(schema).filter((key) => key !== name);
  const required = next?.required ? [...others, next.name] : others;
  const typed = mergeObjects({ type: 'object' }, schema, { properties });
  return withKey(typed, 'required', required.length > 0 ? required : undefined);
}
