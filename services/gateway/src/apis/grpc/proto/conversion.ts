import { invalidField, LIMITS, ToolbusError } from '#contracts';
import { ExactNumber, type Json, JsonError, parseJsonInSteps, type Steps, stringifyJson } from '#json';
import type { Field, FieldType, Message } from './messages';

/** A message as the protobuf library reads and writes it. A field that is not set is absent. */
export type Wire = Record<string, unknown>;

const ZERO = { string: '', bytes: '', bool: false, int64: 0, double: 0 };

export function toWire(message: Message, value: unknown): Wire {
  const source = (message.isUnion ? { [typeof value]: value } : value) as Wire;
  const wire: Wire = {};
  for (const { key, name, type, label } of message.fields) {
    const given = source[key];
    if (given === undefined || (given === null && type !== 'json')) continue;
    wire[name] =
      label === 'repeated' ? (given as unknown[]).map((item) => write(type, item)) : write(type, given);
  }
  return wire;
}

function write(type: FieldType, value: unknown): unknown {
  if (type === 'json') return stringifyJson(value);
  // A lone surrogate is not UTF-8, and Go's client would refuse the whole reply.
  if (type === 'string') return (value as string).toWellFormed();
  if (type === 'int64' && value instanceof ExactNumber) return digitsOf(value);
  return typeof type === 'string' ? value : toWire(type, value);
}

/** The protobuf library would silently overflow on a total past int64. */
function digitsOf({ digits }: ExactNumber): string {
  if (BigInt(digits) < 2n ** 63n) return digits;
  throw new ToolbusError(
    'too_large',
    `The total ${digits} does not fit an int64. Read it as CSV or over HTTP.`,
  );
}

export function* fromWire(message: Message, wire: Wire, path = ''): Steps<Json> {
  const fields = message.isUnion ? message.fields.filter(({ name }) => name in wire) : message.fields;
  const entries: [string, Json][] = [];
  for (const field of fields) {
    const value = yield* readField(field, wire[field.name], path + field.name);
    if (value !== undefined) entries.push([field.key, value]);
  }
  if (!message.isUnion) return Object.fromEntries(entries);
  if (entries.length === 1) return entries[0]![1];
  throw invalidField(
    path.slice(0, -1),
    `must set one of ${message.fields.map(({ name }) => name).join(', ')}`,
  );
}

function* readField(
  { type, label, isRequired }: Field,
  given: unknown,
  path: string,
): Steps<Json | undefined> {
  if (label === 'repeated') {
    const items: Json[] = [];
    for (const item of (given ?? []) as unknown[]) {
      items.push(yield* read(type, item, `${path}[${items.length}]`));
      yield;
    }
    return items.length > 0 || isRequired ? items : undefined;
  }
  if (label === 'optional' ? given !== undefined : given) return yield* read(type, given, path);
  return isRequired && !label && typeof type === 'string' && type !== 'json' ? ZERO[type] : undefined;
}

function* read(type: FieldType, given: unknown, path: string): Steps<Json> {
  if (type === 'json') return yield* readJsonText(given as string, path);
  if (type === 'bytes') return (given as Buffer).toString('base64');
  return typeof type === 'string' ? (given as Json) : yield* fromWire(type, given as Wire, `${path}.`);
}

/** The same depth is allowed as in a REST body, where the field's own place counts too. */
function* readJsonText(text: string, field: string): Steps<Json> {
  try {
    return yield* parseJsonInSteps(text, { maxDepth: LIMITS.jsonDepth - field.split(/[.[]/).length });
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    const message = `cannot be read as JSON: ${error.message}`;
    const code = error.reason === 'depth' ? 'too_large' : 'invalid_request';
    throw new ToolbusError(code, `${field} ${message}`, { errors: [{ field, message }] });
  }
}
