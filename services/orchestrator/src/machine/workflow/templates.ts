import { type Failure, LIMITS } from '#contracts';
import { entriesOf, isJsonObject, type Json, type JsonObject, objectOf } from '#json';
import { fillStrictText, fillText, fillWith, solePlaceholder, valueAt } from '#placeholders';
import { jsonBytes } from '../payloads';
import type { Run } from '../state';

export const INSERTS_TOO_LARGE: Failure = {
  code: 'too_large',
  message: `The placeholders of a run may insert ${LIMITS.runInsertsBytes} bytes together. Name smaller parts of the outputs.`,
};

/** Counts what a template will insert against the run's limit. Gives false, and counts nothing, if it does not fit. */
export function reserveInserts(run: Pick<Run, 'insertedBytes'>, template: Json, scope: JsonObject): boolean {
  const sizes = new Map<string, number>();
  let total = run.insertedBytes;
  const count = (path: string): undefined => {
    if (total > LIMITS.runInsertsBytes) return;
    const size = sizes.get(path) ?? jsonBytes(valueAt(scope, path) ?? null);
    sizes.set(path, size);
    total += size;
  };
  const visit = (part: Json): void => {
    if (typeof part === 'string') fillWith(part, count);
    else if (Array.isArray(part) || isJsonObject(part)) Object.values(part).forEach(visit);
  };
  visit(template);
  if (total > LIMITS.runInsertsBytes) return false;
  run.insertedBytes = total;
  return true;
}

/** An argument that is only an unset placeholder is left out. One inside a longer text throws `MissingVariable`. */
export function fillArguments(template: JsonObject, scope: JsonObject): JsonObject {
  return fill(template, scope, fillStrictText, undefined) as JsonObject;
}

/** For a condition or the output. An unset placeholder is `null` alone, and stays as written in a longer text. */
export function fillValue(template: Json, scope: JsonObject): Json {
  return fill(template, scope, fillText, null) ?? null;
}

function fill(
  template: Json,
  scope: JsonObject,
  inText: (text: string, scope: JsonObject) => string,
  unset: null | undefined,
): Json | undefined {
  const fillPart = (part: Json): Json | undefined => fill(part, scope, inText, unset);
  if (Array.isArray(template)) return template.map((item) => fillPart(item) ?? null);
  if (isJsonObject(template)) {
    const members = entriesOf(template).map(([key, part]) => [key, fillPart(part)]);
    return objectOf(members.filter((member): member is [string, Json] => member[1] !== undefined));
  }
  if (typeof template !== 'string') return template;
  const path = solePlaceholder(template);
  if (path === undefined || !Object.hasOwn(scope, path.split(/[.[]/, 1)[0] ?? ''))
    return inText(template, scope);
  const value = valueAt(scope, path);
  return value === undefined ? unset : value;
}
