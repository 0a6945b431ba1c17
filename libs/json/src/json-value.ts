import { isWritingJson, rawJson } from './stringify';

export type Json = null | boolean | number | ExactNumber | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}
export type JsonNumber = number | ExactNumber;

const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;

/** A number that a double would round. `toString()` gives its digits. */
export class ExactNumber {
  constructor(readonly digits: string) {
    if (!NUMBER.test(digits)) throw new TypeError('An ExactNumber needs the digits of a JSON number.');
  }

  toString(): string {
    return this.digits;
  }

  /** Outside `stringifyJson`, the nearest double is the best that can be written. */
  toJSON(): string | number {
    return isWritingJson() ? rawJson(this.digits) : Number(this.digits);
  }
}

export function isJsonNumber(value: unknown): value is JsonNumber {
  return typeof value === 'number' || value instanceof ExactNumber;
}

export function isJsonObject(value: unknown): value is JsonObject {
  return (
    typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber)
  );
}
