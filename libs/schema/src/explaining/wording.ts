import type { ErrorObject } from 'ajv';
import { ExactNumber, isJsonObject, type Json, type JsonObject, stringifyJson } from '#json';
import { listIn, membersOf, schemasIn } from '../structure/subschemas';
import { shortened } from './problem';

/** One thing that is wrong. It never quotes the value, which may be hidden or secret. */
export interface Fault {
  /** A JSON Pointer to the value that was checked. */
  pointer: string;
  /** The member of that value that is missing, unknown or wrongly named. */
  key?: string;
  kind: 'type' | 'choice' | 'missing' | 'other';
  message: string;
  /** For a wrong type or choice: what would have been right. */
  expected?: string[];
}

const MAX_LISTED = 30;
const MAX_QUOTED_CHARS = 200;

const TYPE_NAMES: Record<string, string> = {
  string: 'a string',
  number: 'a number',
  integer: 'an integer',
  boolean: 'true or false',
  array: 'an array',
  object: 'an object',
  null: 'null',
};

const FORMAT_EXAMPLES: Record<string, string> = {
  date: '2030-01-31',
  time: '14:30:00',
  'date-time': '2030-01-31T14:30:00Z',
  duration: 'PT30M',
  email: 'name@example.com',
  uri: 'https://example.com/page',
};

/** `[before the limit, the unit after it]`. */
const BOUNDS: Record<string, [string, string?]> = {
  minimum: ['be at least'],
  maximum: ['be at most'],
  exclusiveMinimum: ['be greater than'],
  exclusiveMaximum: ['be less than'],
  multipleOf: ['be a multiple of'],
  minLength: ['have at least', 'character'],
  maxLength: ['have at most', 'character'],
  minItems: ['have at least', 'item'],
  maxItems: ['have at most', 'item'],
  minProperties: ['have at least', 'field'],
  maxProperties: ['have at most', 'field'],
  items: ['have at most', 'item'],
  additionalItems: ['have at most', 'item'],
  unevaluatedItems: ['have at most', 'item'],
};

export function listed(items: string[], conjunction: 'or' | 'and'): string {
  if (items.length > MAX_LISTED) {
    return `${items.slice(0, MAX_LISTED).join(', ')} ${conjunction} ${items.length - MAX_LISTED} others`;
  }
  return items.length > 1 ? `${items.slice(0, -1).join(', ')} ${conjunction} ${items.at(-1)}` : items.join();
}

export function expecting(
  at: Pick<Fault, 'pointer' | 'key'>,
  kind: Fault['kind'],
  expected: string[],
): Fault {
  const message = expected.length > 0 ? `must be ${listed(expected, 'or')}` : 'is not allowed';
  return { pointer: at.pointer, key: at.key, kind, expected, message };
}

/** `isContract` is for Toolbus's own schemas: their descriptions explain patterns, and no field is hidden. */
export function faultOf(error: ErrorObject, isContract: boolean): Fault {
  const { keyword, instancePath: pointer } = error;
  const params = error.params as Record<string, string | undefined>;
  const schema = isJsonObject(error.parentSchema) ? error.parentSchema : {};
  switch (keyword) {
    case 'type':
    case 'jsonType':
      return typeFault(error, schema);
    case 'enum':
      return expecting({ pointer }, 'choice', listIn(schema.enum).map(quoted));
    case 'const':
      return expecting({ pointer }, 'choice', [quoted(schema.const)]);
    case 'discriminator':
      return expecting({ pointer, key: params.tag }, 'choice', tagsOf(schema, params.tag));
    case 'required':
      return { pointer, key: params.missingProperty, kind: 'missing', message: 'is required' };
    case 'dependencies':
    case 'dependentRequired': {
      const message = `is required when ${params.property} is given`;
      return { pointer, key: params.missingProperty, kind: 'other', message };
    }
    case 'additionalProperties':
    case 'unevaluatedProperties': {
      const key = params.additionalProperty ?? params.unevaluatedProperty;
      return { pointer, key, kind: 'other', message: unknownField(isContract ? schema : {}) };
    }
    default:
      return { pointer, kind: 'other', message: messageOf(error, schema, isContract) };
  }
}

function typeFault({ instancePath: pointer, data }: ErrorObject, schema: JsonObject): Fault {
  const types = [schema.type].flat().map(String);
  if (data instanceof ExactNumber && types.some((type) => type === 'number' || type === 'integer')) {
    return { pointer, kind: 'other', message: 'must be a number of at most 15 digits' };
  }
  if (Array.isArray(schema.enum)) return expecting({ pointer }, 'type', schema.enum.map(quoted));
  if ('const' in schema) return expecting({ pointer }, 'type', [quoted(schema.const)]);
  const names = types.map((type) => TYPE_NAMES[type] ?? type);
  return expecting({ pointer }, 'type', names);
}

function messageOf(error: ErrorObject, schema: JsonObject, isContract: boolean): string {
  const { keyword } = error;
  const bound = BOUNDS[keyword];
  if (bound) {
    const limit = String(error.params.limit ?? schema[keyword]);
    if (keyword === 'minLength' && limit === '1') return 'must not be empty';
    return `must ${bound[0]} ${limit}${bound[1] ? ` ${bound[1]}${limit === '1' ? '' : 's'}` : ''}`;
  }
  switch (keyword) {
    case 'pattern':
      if (isContract && typeof schema.description === 'string') return `must be ${schema.description}`;
      return `must match the pattern ${shortened(String(schema.pattern), MAX_QUOTED_CHARS)}`;
    case 'format': {
      const example = FORMAT_EXAMPLES[String(schema.format)];
      return `must be a valid ${String(schema.format)}${example ? `, such as ${example}` : ''}`;
    }
    case 'uniqueItems':
      return 'must not hold the same item twice';
    case 'contains':
      return 'must hold the required number of items that match `contains`';
    case 'oneOf':
      return 'must match only one of the allowed forms, and matches several';
    case 'not':
    case 'false schema':
      return 'is not allowed';
    default:
      return error.message ?? 'is invalid';
  }
}

function unknownField(schema: JsonObject): string {
  const known = membersOf(schema.properties).filter(([, field]) => !(isJsonObject(field) && field.readOnly));
  const names = known.map(([name]) => name);
  return names.length > 0 ? `is not a known field (known: ${names.join(', ')})` : 'is not a known field';
}

function tagsOf(union: JsonObject, tag: string | undefined): string[] {
  const fields = schemasIn(union.oneOf).flatMap((variant) => membersOf(variant.properties));
  const tags = schemasIn(fields.filter(([name]) => name === tag).map(([, field]) => field));
  return tags.flatMap((field) => (Array.isArray(field.enum) ? field.enum : [field.const])).map(quoted);
}

function quoted(value: Json | undefined): string {
  return shortened(stringifyJson(value), MAX_QUOTED_CHARS);
}
