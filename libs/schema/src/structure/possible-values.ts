import { isJsonObject, type Json, type JsonObject, memberAt, ownValue } from '#json';
import { type Dialect, dialectOf, SchemaDocument } from './schema-document';
import { listIn, membersOf } from './subschemas';

/** A key, a position in a list, or a symbol for any position. */
type Step = string | number | symbol;

/** Past these, whatever is asked counts as possible. */
const MAX_VISITS = 100_000;
const MAX_DEPTH = 200;

/**
 * Says which paths the values that fit a schema can have. It says no only where that is sure, so it runs no patterns
 * and passes over `not` and conditions.
 */
export class PossibleValues {
  private readonly document: SchemaDocument;
  private readonly dialect: Dialect;
  private visitsLeft = MAX_VISITS;

  constructor(schema: JsonObject) {
    this.document = new SchemaDocument(schema);
    this.dialect = dialectOf(this.document);
  }

  /** With `isList`, what is at the path must be a list. */
  mayHave(steps: Step[], isList = false): boolean {
    return this.allows(this.document.root, steps, isList, 0);
  }

  private allows(schema: Json | undefined, steps: Step[], isList: boolean, depth: number): boolean {
    if (!isJsonObject(schema)) return schema !== false;
    if (depth > MAX_DEPTH || --this.visitsLeft < 0) return true;
    const [step, ...rest] = steps;
    const here = (part: Json | undefined): boolean => this.allows(part, steps, isList, depth + 1);
    const inside = (part: Json | undefined): boolean => this.allows(part, rest, isList, depth + 1);
    const has = (value: Json): boolean => hasPath(value, steps, isList);
    const { type, const: constant, enum: choices, allOf, anyOf, oneOf } = schema;

    const needed = typeof step === 'string' ? 'object' : (step !== undefined || isList) && 'array';
    if (needed && type !== undefined && ![type].flat().includes(needed)) return false;
    if (constant !== undefined && !has(constant)) return false;
    if (Array.isArray(choices) && !choices.some(has)) return false;
    if (!here(this.document.targetOf(schema)) || !listIn(allOf).every(here)) return false;
    if ([anyOf, oneOf].some((branches) => Array.isArray(branches) && !branches.some(here))) return false;
    if (step === undefined) return true;
    return typeof step === 'string'
      ? inside(this.memberSchema(schema, step))
      : this.itemSchemas(schema, step).some(inside);
  }

  private memberSchema(schema: JsonObject, key: string): Json | undefined {
    const { properties, patternProperties, additionalProperties, unevaluatedProperties } = schema;
    // Ajv checks no property of this name.
    if (key === '__proto__') return undefined;
    const declared = isJsonObject(properties) ? ownValue(properties, key) : undefined;
    if (declared !== undefined || membersOf(patternProperties).length > 0) return declared;
    const standsAlone =
      this.dialect !== 'draft-07' && !APPLYING_KEYWORDS.some((keyword) => keyword in schema);
    return additionalProperties ?? (standsAlone ? unevaluatedProperties : undefined);
  }

  /** The item must fit one of these. */
  private itemSchemas(schema: JsonObject, step: number | symbol): (Json | undefined)[] {
    const { prefixItems, items, additionalItems, maxItems } = schema;
    if (typeof maxItems === 'number' && maxItems <= (typeof step === 'number' ? step : 0)) return [];
    const [first, others] = Array.isArray(items)
      ? [items, additionalItems]
      : [this.dialect === '2020-12' ? listIn(prefixItems) : [], items];
    return typeof step === 'number' ? [first[step] ?? others] : [...first, others];
  }
}

/** What these apply may evaluate further properties. */
const APPLYING_KEYWORDS = [
  ...['$ref', '$dynamicRef', '$recursiveRef', 'allOf', 'anyOf', 'oneOf'],
  ...['if', 'dependentSchemas', 'dependencies'],
];

function hasPath(value: Json | undefined, [step, ...rest]: Step[], isList: boolean): boolean {
  if (value === undefined) return false;
  if (step === undefined) return !isList || Array.isArray(value);
  const found = typeof step === 'symbol' ? listIn(value) : [memberAt(value, step)];
  return found.some((each) => hasPath(each, rest, isList));
}
