import { type Json, stringifyJson } from '#json';
import type { NewMessage } from './history-message';
import { callsIn, filesOfParts, type Part } from './message';

// Toolbus's ids are UUIDs of version 7 or 8, so a client's own, which are mostly of version 4, cost no query.
const ID = /[\da-f]{8}-[\da-f]{4}-[78][\da-f]{3}-[\da-f]{4}-[\da-f]{12}/gi;

/** Whatever in these values may be a file's id, once and in order. */
export function possibleFileIds(...values: (Json | undefined)[]): string[] {
  const ids = values.flatMap((value) => (value === undefined ? [] : (stringifyJson(value).match(ID) ?? [])));
  return [...new Set(ids.map((id) => id.toLowerCase()))];
}

/** Its files, and those that its calls may name. */
export function fileIdsOfMessage({ parts }: NewMessage): string[] {
  const args = callsIn<Part>(parts).map((call) => call.arguments);
  return [...filesOfParts(parts).map(({ id }) => id), ...possibleFileIds(...args)];
}

/** For an order: the files that a definition names, which its conversation need not hold. */
export function definedFiles(...values: (Json | undefined)[]): string[] | undefined {
  const ids = possibleFileIds(...values);
  return ids.length > 0 ? ids : undefined;
}
