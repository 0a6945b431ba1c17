import { totalFields } from '#contracts';
import { type JsonNumber, parseStoredJson } from '#json';

export type Measure = keyof typeof totalFields;
export const MEASURES = Object.keys(totalFields) as Measure[];

/** A plain number where a double holds it, and its digits otherwise. */
export function exactNumber(digits: string | bigint): JsonNumber {
  return parseStoredJson<JsonNumber>(String(digits));
}

export function sumOf(amounts: JsonNumber[]): JsonNumber {
  return exactNumber(amounts.reduce<bigint>((sum, amount) => sum + BigInt(String(amount)), 0n));
}

export function eachMeasure(valueOf: (measure: Measure) => JsonNumber): Record<Measure, JsonNumber> {
  const entries = MEASURES.map((measure) => [measure, valueOf(measure)]);
  return Object.fromEntries(entries) as Record<Measure, JsonNumber>;
}
