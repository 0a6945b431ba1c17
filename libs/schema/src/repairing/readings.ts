import { LIMITS } from '#contracts';
import { canonicalJson, entriesOf, isJsonNumber, isJsonObject, type Json, jsonEquals } from '#json';
import { type JsonObject, objectOf, parseJson } from '#json';
import { shortened } from '../explaining/problem';
import type { Place } from '../structure/subschemas';
import type { Expectation, Variant } from './expectations';
import { type LooseJson, readLooseJson } from './loose-json';

/** The message quotes no value. */
interface Slip {
  place: Place;
  message: string;
}

/** A value that fits, and what had to be corrected for that. */
export interface Reading {
  value: Json;
  /** The first of `slipCount`. */
  slips: Slip[];
  slipCount: number;
}

type Outcome = Reading | 'none' | 'several';

const NUMERAL = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const OPENS_JSON = /^\s*(?:[[{]|```)/;
const MEANS_NOTHING = /^(?:null|none|)$/i;
/** Items with commas between them, or one in quotes that may not be part of it. */
const UNCLEAR_ITEM = /[,;\n]|^["']/;
const MAX_NAME_CHARS = 64;

/** Finds the one way, if there is one, in which a value can be read as what a schema expects. */
export class Reader {
  private readonly outcomes = new Map<Expectation, Map<Json, Outcome>>();
  private readonly decoded = new Map<string, LooseJson | undefined>();
  /** The ways in which each number was written. */
  private readonly numerals = new Map<string, Set<string>>();

  /** Reads a text as JSON, and remembers how it wrote its numbers. */
  decode(text: string): LooseJson | undefined {
    if (this.decoded.has(text)) return this.decoded.get(text);
    const json = readLooseJson(text);
    this.decoded.set(text, json);
    for (const numeral of new Set(json?.numerals)) {
      const key = canonicalJson(parseJson(numeral));
      this.numerals.set(key, (this.numerals.get(key) ?? new Set<string>()).add(numeral));
    }
    return json;
  }

  /** A value that fits as it is has no other reading. */
  read(expected: Expectation, value: Json): Outcome {
    if (!isContainer(value)) return this.readAnew(expected, value, true);
    // Each branch of a recursive union would otherwise read all that lies below it again.
    const known = this.outcomes.get(expected) ?? new Map<Json, Outcome>();
    this.outcomes.set(expected, known);
    const outcome = known.get(value) ?? this.readAnew(expected, value, true);
    known.set(value, outcome);
    return outcome;
  }

  private readAnew(expected: Expectation, value: Json, mayNest: boolean): Outcome {
    const outcomes: Outcome[] = [];
    for (const variant of expected) {
      const outcome = this.readAsItsType(variant, value);
      if (isReading(outcome) && outcome.slipCount === 0) return outcome;
      outcomes.push(outcome);
    }
    for (const variant of expected) {
      outcomes.push(...this.conversions(variant, value));
      if (mayNest && variant.isList) outcomes.push(this.readAsLoneItem(variant, value));
    }
    if (mayNest && Array.isArray(value) && value.length === 1 && value[0] !== null) {
      const single = expected.filter((variant) => !variant.isList);
      const outcome = this.readAnew(single, value[0] as Json, false);
      outcomes.push(withSlip(outcome, 'A list of one was read as its item.'));
    }
    return theOnly(outcomes);
  }

  private readAsItsType(variant: Variant, value: Json): Outcome {
    if (!variant.accepts(value)) return 'none';
    if (isJsonObject(value)) return this.readObject(variant, value);
    if (!Array.isArray(value)) return unchanged(value);
    const read = (item: Json, index: number): Outcome => this.read(variant.item(index), item);
    return joined(value, [...value.entries()], read, (items) => items);
  }

  private readObject(variant: Variant, object: JsonObject): Outcome {
    const members = entriesOf(object);
    const asNamed = this.readMembers(variant, object, members);
    if (asNamed !== 'none') return asNamed;

    const meant = members.map(([key]) => (variant.declared.has(key) ? [] : variant.namesMeantBy(key)));
    if (meant.every((names) => names.length === 0)) return 'none';
    const renamed = members.map(([key, value], at): [string, Json] => [meant[at]?.[0] ?? key, value]);
    if (meant.some((names) => names.length > 1) || new Map(renamed).size < members.length) return 'several';
    return members.reduceRight(
      (outcome, [key], at) => {
        const name = meant[at]?.[0];
        if (name === undefined) return outcome;
        return withSlip(outcome, `It was named ${JSON.stringify(shortened(key, MAX_NAME_CHARS))}.`, [name]);
      },
      this.readMembers(variant, objectOf(renamed), renamed),
    );
  }

  private readMembers(variant: Variant, object: JsonObject, members: [string, Json][]): Outcome {
    if (!variant.required.every((name) => Object.hasOwn(object, name))) return 'none';
    // An optional null is dropped later, with or without repair.
    const read = (value: Json, key: string): Outcome =>
      value === null && variant.declared.has(key) && !variant.required.includes(key)
        ? unchanged(value)
        : this.read(variant.member(key), value);
    return joined(object, members, read, (values) =>
      objectOf(members.map(([key], at) => [key, values[at] as Json])),
    );
  }

  private conversions(variant: Variant, value: Json): Outcome[] {
    const as = (converted: Json, message: string): Outcome =>
      variant.accepts(converted) ? withSlip(unchanged(converted), message) : 'none';
    if (isJsonNumber(value)) {
      const written = [...(this.numerals.get(canonicalJson(value)) ?? [])];
      return written.map((numeral) => as(numeral, 'A number was read as a string.'));
    }
    if (typeof value !== 'string' && typeof value !== 'boolean') return [];
    const outcomes = variant
      .choicesMeantBy(String(value))
      .map((choice) => as(choice, 'It was read as the allowed value that it spells.'));
    if (typeof value === 'boolean') return outcomes;

    const word = value.trim().toLowerCase();
    if (NUMERAL.test(word)) outcomes.push(as(parseJson(word), 'A string was read as a number.'));
    else if (word === 'true' || word === 'false')
      outcomes.push(as(word === 'true', 'A string was read as a boolean.'));
    else if (word === 'null') outcomes.push(as(null, 'A string was read as null.'));
    else if (OPENS_JSON.test(value)) {
      const inner = this.decode(value)?.value ?? null;
      if (isContainer(inner))
        outcomes.push(withSlip(this.readAsItsType(variant, inner), 'JSON inside a string was decoded.'));
    }
    return outcomes;
  }

  private readAsLoneItem(variant: Variant, value: Json): Outcome {
    if (meansNothing(value) || !variant.accepts([value])) return 'none';
    const expected = variant.item(0);
    const item = this.readAnew(expected, value, false);
    if (!isReading(item)) return item;
    if (typeof item.value === 'string' && !expected.every(({ choices }) => choices.length > 0)) {
      // This is a list that is encoded, and perhaps cut off.
      if (OPENS_JSON.test(item.value)) return 'none';
      if (UNCLEAR_ITEM.test(item.value)) return 'several';
    }
    const list = { ...item, value: [item.value], slips: item.slips.map((slip) => inside(0, slip)) };
    return withSlip(list, 'A lone value was read as a list of one.');
  }
}

export function isReading(outcome: Outcome): outcome is Reading {
  return typeof outcome === 'object';
}

function isContainer(value: Json): value is Json[] | JsonObject {
  return Array.isArray(value) || isJsonObject(value);
}

/** For a list, such a value may as well mean an empty one. */
function meansNothing(value: Json): boolean {
  if (typeof value === 'string') return MEANS_NOTHING.test(value.trim());
  return value === null || (isContainer(value) && Object.keys(value).length === 0);
}

function unchanged(value: Json): Reading {
  return { value, slips: [], slipCount: 0 };
}

function withSlip(outcome: Outcome, message: string, place: Place = []): Outcome {
  if (!isReading(outcome)) return outcome;
  const slips = [{ place, message }, ...outcome.slips].slice(0, LIMITS.repairsPerCall);
  return { value: outcome.value, slips, slipCount: outcome.slipCount + 1 };
}

function inside(step: string | number, { place, message }: Slip): Slip {
  return { place: [step, ...place], message };
}

function theOnly(outcomes: Outcome[]): Outcome {
  const [first, ...others] = outcomes.filter(isReading).sort((a, b) => a.slipCount - b.slipCount);
  if (outcomes.includes('several') || others.some(({ value }) => !jsonEquals(value, first?.value)))
    return 'several';
  return first ?? 'none';
}

/** The reading of a list or an object, from those of its parts. */
function joined<Step extends string | number>(
  whole: Json,
  parts: [Step, Json][],
  read: (part: Json, step: Step) => Outcome,
  build: (values: Json[]) => Json,
): Outcome {
  const values: Json[] = [];
  const slips: Slip[] = [];
  let slipCount = 0;
  for (const [step, part] of parts) {
    const outcome = read(part, step);
    if (outcome === 'none') return outcome;
    if (outcome === 'several') continue;
    values.push(outcome.value);
    slipCount += outcome.slipCount;
    for (const slip of outcome.slips)
      if (slips.length < LIMITS.repairsPerCall) slips.push(inside(step, slip));
  }
  if (values.length < parts.length) return 'several';
  return slipCount === 0 ? unchanged(whole) : { value: build(values), slips, slipCount };
}
