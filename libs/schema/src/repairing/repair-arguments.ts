import { LIMITS, type Repair } from '#contracts';
import { entriesOf, isJsonObject, type Json, JsonError, type JsonObject } from '#json';
import { parseJsonLazily, stringifyJson } from '#json';
import { checkValue, isUndecided, runTimed } from '../checking/check-value';
import type { CompiledSchema } from '../checking/compile-schema';
import { fieldAt, type Problem, shortened } from '../explaining/problem';
import { dropOptionalNulls } from '../parameters/optional-nulls';
import { Expectations } from './expectations';
import { isReading, Reader, type Reading } from './readings';

export interface RepairedArguments {
  arguments: JsonObject;
  repairs: Repair[];
}

/** Models copy these from the formats of calls and schemas. */
const ENVELOPES = new Set(['arguments', 'parameters', 'args', 'input', 'properties']);
const MAX_LAYERS = 3;
const MAX_PATH_CHARS = 200;

/**
 * Reads the arguments that a model wrote despite its slips. Gives nothing where they are valid already, or where there
 * is nothing to correct. A fault of syntax is corrected by itself, but values only where all of them then fit.
 */
export function repairArguments(schema: JsonObject, text: string): RepairedArguments | undefined {
  const given = objectIn(text);
  const problems = given && problemsOf(schema, given);
  if (problems && (problems.length === 0 || isUndecided(problems))) return undefined;

  const found = runTimed(schema, text.length, (compiled) => findReading(compiled, text));
  if (!found) return undefined;
  const { decoded, reading } = found;
  if (reading && isJsonObject(reading.value) && fits(schema, reading.value)) {
    const repairs = [...decoded.repairs, ...reading.slips.map(repairOf)];
    return {
      arguments: reading.value,
      repairs: boundRepairs(repairs, reading.slipCount - reading.slips.length),
    };
  }
  return given ? undefined : decoded;
}

/** Keeps the list short. `unlisted` counts the repairs that are not in it. */
function boundRepairs(repairs: Repair[], unlisted: number): Repair[] {
  const kept = repairs.slice(0, LIMITS.repairsPerCall);
  const others = repairs.length - kept.length + unlisted;
  return others === 0 ? kept : [...kept, { path: '', message: `And ${others} more.` }];
}

function repairOf({ place, message }: Reading['slips'][number]): Repair {
  return { path: shortened(fieldAt(place), MAX_PATH_CHARS), message };
}

function objectIn(text: string): JsonObject | undefined {
  try {
    const value = parseJsonLazily(text);
    return isJsonObject(value) ? value : undefined;
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}

function problemsOf(schema: JsonObject, args: JsonObject): Problem[] {
  return checkValue(schema, dropOptionalNulls(schema, args));
}

/** Decoding a string can nest the arguments deeper than any that a model may send. */
function fits(schema: JsonObject, args: JsonObject): boolean {
  return objectIn(stringifyJson(args)) !== undefined && problemsOf(schema, args).length === 0;
}

function findReading(
  { document }: CompiledSchema,
  text: string,
): { decoded: RepairedArguments; reading?: Reading } | undefined {
  const reader = new Reader();
  const expected = new Expectations(document).of([document.root]);
  const isEnvelope = (key: string): boolean =>
    ENVELOPES.has(key) && expected.every((variant) => variant.namesMeantBy(key).length === 0);

  const decoded = decodeWhole(reader, text, []);
  if (!decoded) return undefined;
  const outcome = reader.read(expected, decoded.arguments);
  if (outcome !== 'none') return { decoded, reading: isReading(outcome) ? outcome : undefined };

  const [[key, content] = ['', null], ...others] = entriesOf(decoded.arguments);
  const opened = others.length === 0 && isEnvelope(key) && objectWithin(reader, content, []);
  const inner = opened && reader.read(expected, opened.arguments);
  if (!inner || !isReading(inner)) return { decoded };
  const slips = [{ place: [], message: `The arguments were taken out of "${key}".` }, ...inner.slips];
  return { decoded, reading: { value: inner.value, slips, slipCount: inner.slipCount + 1 } };
}

function decodeWhole(reader: Reader, text: string, messages: string[]): RepairedArguments | undefined {
  const json = reader.decode(text);
  if (!json) return undefined;
  return objectWithin(
    reader,
    json.value,
    json.isCorrected ? [...messages, 'The JSON syntax was corrected.'] : messages,
  );
}

function objectWithin(reader: Reader, value: Json, messages: string[]): RepairedArguments | undefined {
  if (isJsonObject(value))
    return { arguments: value, repairs: [...new Set(messages)].map((message) => ({ path: '', message })) };
  if (messages.length > MAX_LAYERS) return undefined;
  if (typeof value === 'string')
    return decodeWhole(reader, value, [...messages, 'JSON inside a string was decoded.']);
  if (!Array.isArray(value) || value.length !== 1) return undefined;
  return objectWithin(reader, value[0] as Json, [...messages, 'A list of one was read as its item.']);
}
