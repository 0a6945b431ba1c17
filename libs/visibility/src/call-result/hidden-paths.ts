import {
  isJsonObject,
  type Json,
  JsonError,
  type JsonObject,
  objectOf,
  parseJson,
  stringifyJson,
} from '#json';
import { HIDDEN, parsePath } from '#placeholders';
import { PathSet } from './path-set';

export interface SplitOutput {
  visible: Json;
  /** What was taken out. */
  hidden: Json[];
}

/** Takes the hidden paths out of an output. Where a path can be read in two ways, both are hidden. */
export function splitOutput(output: Json, paths: readonly string[] = []): SplitOutput {
  const hidden: Json[] = [];
  const steps = paths.map(parsePath).filter((path) => path !== undefined);
  return { visible: without(output, new PathSet(steps), hidden), hidden };
}

function without(value: Json, paths: PathSet, hidden: Json[]): Json {
  if (paths.isEmpty) return value;
  if (typeof value === 'string') return textWithout(value, paths, hidden);
  if (isJsonObject(value)) return objectWithout(value, paths, hidden);
  if (!Array.isArray(value)) return value;
  return value.map((item, index) => {
    const rest = paths.inItem(index);
    if (!rest.endsHere) return without(item, rest, hidden);
    // The other items keep their positions.
    hidden.push(item);
    return HIDDEN;
  });
}

function objectWithout(object: JsonObject, paths: PathSet, hidden: Json[]): JsonObject {
  const kept: [string, Json][] = [];
  for (const [key, member] of Object.entries(object)) {
    const rest = paths.inMember(key);
    if (rest.endsHere) hidden.push(member);
    else kept.push([key, without(member, rest, hidden)]);
  }
  return objectOf(kept);
}

/** JSON inside a string is hidden from too. If it cannot be read and names a hidden key, all of it is. */
function textWithout(text: string, paths: PathSet, hidden: Json[]): string {
  const names = text.includes('"') ? paths.lastKeys() : [];
  if (!names.some((name) => text.includes(`${name}"`) || text.includes(`${name}\\"`))) return text;
  try {
    const before = hidden.length;
    const visible = without(parseJson(text), paths, hidden);
    return hidden.length > before ? stringifyJson(visible) : text;
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    hidden.push(text);
    return HIDDEN;
  }
}
