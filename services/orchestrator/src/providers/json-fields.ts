import { isJsonObject, type Json, type JsonObject, parseJson, stringifyJson } from '#json';

// A server may put anything anywhere, so a field of the wrong type reads as an empty one.

export function objectIn(value: Json | undefined): JsonObject {
  return isJsonObject(value) ? value : {};
}

export function listIn(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

export function textIn(value: Json | undefined): string {
  return typeof value === 'string' ? value : '';
}

/** Bounded so that a sum of a few counts fits any integer column. */
export function countIn(value: Json | undefined): number | undefined {
  return typeof value === 'number' && Number.isInteger(value) && value >= 0 && value < 2 ** 29
    ? value
    : undefined;
}

/** Some servers send arguments as an object where JSON text belongs. */
export function argumentsIn(value: Json | undefined): string {
  if (value === undefined || value === null) return '';
  return typeof value === 'string' ? value : stringifyJson(value);
}

/** The value that a text stands for, if it is JSON. */
export function jsonIn(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}
