import type { FuncKeywordDefinition, ValidateFunction } from 'ajv';
import type Ajv from 'ajv/dist/core';
import { canonicalJson, compareNumbers, ExactNumber, isJsonNumber, isJsonObject } from '#json';
import { isMultipleOf, isWholeNumber, type Json, type JsonNumber, mapValues } from '#json';

type DataContext = Parameters<ValidateFunction>[1];

/** The original of each array or object that was copied for Ajv. */
const originals = new WeakMap<object, Json>();

const NUMBER_RULES: Record<string, (value: JsonNumber, limit: JsonNumber) => boolean> = {
  minimum: (value, limit) => compareNumbers(value, limit) >= 0,
  maximum: (value, limit) => compareNumbers(value, limit) <= 0,
  exclusiveMinimum: (value, limit) => compareNumbers(value, limit) > 0,
  exclusiveMaximum: (value, limit) => compareNumbers(value, limit) < 0,
  multipleOf: isMultipleOf,
};

/**
 * Ajv would take an ExactNumber for an object, so it is shown a copy with a double of the same type in that
 * place. The keywords below, which are all that look at a number's value, go back to the original.
 */
export function validateExactly(validate: ValidateFunction, value: Json): boolean {
  const parentData = withDoubles([value]) as Json[];
  const context = { instancePath: '', parentData, parentDataProperty: 0, dynamicAnchors: {} };
  return validate(parentData[0], { ...context, rootData: parentData[0] as object });
}

/** Only the arrays and objects that lead to an ExactNumber are copied. */
function withDoubles(value: Json): Json {
  if (value instanceof ExactNumber) return isWholeNumber(value) ? 1 : 0.5;
  if (!Array.isArray(value) && !isJsonObject(value)) return value;
  const members = Array.isArray(value) ? value : Object.values(value);
  const copies = members.map(withDoubles);
  if (copies.every((copied, index) => copied === members[index])) return value;
  let next = 0;
  const copy = Array.isArray(value) ? copies : mapValues(value, () => copies[next++] as Json);
  originals.set(copy, value);
  return copy;
}

function originalOf(data: Json, context: DataContext): Json {
  if (typeof data === 'object' && data !== null) return originals.get(data) ?? data;
  if (typeof data !== 'number' || !context?.parentData) return data;
  const parent = originals.get(context.parentData) as Record<string | number, Json> | undefined;
  return parent?.[context.parentDataProperty] ?? data;
}

/** Besides being exact, these take linear time and are safe for keys such as `valueOf`, unlike Ajv's own. */
export function useExactKeywords(ajv: Ajv): void {
  const replace = (
    keyword: string,
    type: FuncKeywordDefinition['type'],
    ruleFor: (setting: Json) => (value: Json) => boolean,
  ): void => {
    const compile = (setting: Json) => {
      const rule = ruleFor(setting);
      return (data: Json, context?: DataContext) => rule(originalOf(data, context));
    };
    ajv.removeKeyword(keyword).addKeyword({ keyword, type, errors: false, compile });
  };

  replace('const', undefined, (allowed) => isAmong([allowed]));
  replace('enum', undefined, (allowed) => isAmong(allowed as Json[]));
  replace('uniqueItems', 'array', (wanted) => (items) => !wanted || areUnique(items as Json[]));
  for (const [keyword, holds] of Object.entries(NUMBER_RULES)) {
    replace(
      keyword,
      'number',
      (limit) => (value) => !isJsonNumber(limit) || holds(value as JsonNumber, limit),
    );
  }
}

function isAmong(allowed: Json[]): (value: Json) => boolean {
  const texts = new Set(allowed.map(canonicalJson));
  const isContainer = (value: Json): boolean => Array.isArray(value) || isJsonObject(value);
  // A large array or object is then refused without being read.
  const allowsContainers = allowed.some(isContainer);
  return (value) => (allowsContainers || !isContainer(value)) && texts.has(canonicalJson(value));
}

function areUnique(items: Json[]): boolean {
  const seen = new Set<string>();
  return items.every((item, index) => seen.add(canonicalJson(item)).size > index);
}
