import { isJsonObject, type Json } from './json-value';
import { ownValue } from './objects';
import { stringifyJson } from './stringify';

interface Difference {
  field: string;
  before?: Json;
  after?: Json;
}

export function differencesOf(before: Json | undefined, after: Json | undefined, field = ''): Difference[] {
  if (before === undefined || after === undefined) return before === after ? [] : [{ field, before, after }];
  if (stringifyJson(before) === stringifyJson(after)) return [];
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length) {
    return before.flatMap((item, index) => differencesOf(item, after[index], `${field}[${index}]`));
  }
  if (!isJsonObject(before) || !isJsonObject(after)) return [{ field, before, after }];
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key) =>
    differencesOf(ownValue(before, key), ownValue(after, key), field ? `${field}.${key}` : key),
  );
}
