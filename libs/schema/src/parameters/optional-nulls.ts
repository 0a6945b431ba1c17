import { editJson, isJsonObject, type Json, type JsonEditor, type JsonObject, ownValue } from '#json';
import { REMOVE, runAtOnce, stringifyJson } from '#json';
import { runBounded } from '../checking/check-value';
import { reachable, type SchemaDocument } from '../structure/schema-document';
import { itemSchema, listIn, membersOf, schemasIn } from '../structure/subschemas';

/** The schemas of one value: those it must match, and those it may match as well. */
interface Applying {
  certain: JsonObject[];
  possible: JsonObject[];
}

/** Drops each `null`, at any depth, that was given for a declared field that is optional and not nullable. */
export function dropOptionalNulls(schema: JsonObject, args: JsonObject): JsonObject {
  const text = stringifyJson(args);
  if (!text.includes('":null')) return args;
  const cleaned = runBounded(schema, text.length, ({ document }) => {
    const root = { certain: [document.root], possible: [document.root] };
    return runAtOnce(editJson(args, new NullDropper(document, root)));
  });
  return isJsonObject(cleaned) ? cleaned : args;
}

/** For one place in the schema. What applies to a member is worked out once, however many rows have it. */
class NullDropper implements JsonEditor {
  private readonly applying: Applying;
  private readonly declaredKeys: Set<string>;
  /** Items from this index on have the same schemas. */
  private readonly tupleLength: number;
  /** Undeclared keys all have the same schemas, and are kept under `undefined`. */
  private readonly children = new Map<string | number | undefined, JsonEditor | undefined>();

  constructor(
    private readonly document: SchemaDocument,
    own: Applying,
    private readonly isDroppedIfNull = false,
  ) {
    const certain = reachable(own.certain, (schema) => document.partsOf(schema));
    const possible = reachable(own.possible, (schema) => [
      ...document.partsOf(schema),
      ...[schema.anyOf, schema.oneOf, schema.then, schema.else].flatMap(schemasIn),
    ]);
    this.applying = { certain, possible };
    this.declaredKeys = new Set(
      possible.flatMap(({ properties }) => membersOf(properties).map(([key]) => key)),
    );
    const tuples = possible.flatMap(({ items, prefixItems }) => [listIn(items), listIn(prefixItems)]);
    this.tupleLength = Math.max(0, ...tuples.map((tuple) => tuple.length));
  }

  replace(json: string): typeof REMOVE | undefined {
    return this.isDroppedIfNull && json === 'null' ? REMOVE : undefined;
  }

  child(step: string | number): JsonEditor | undefined {
    const kind = this.kindOf(step);
    if (!this.children.has(kind)) this.children.set(kind, this.newChild(step));
    return this.children.get(kind);
  }

  private kindOf(step: string | number): string | number | undefined {
    if (typeof step === 'number') return Math.min(step, this.tupleLength);
    return this.declaredKeys.has(step) ? step : undefined;
  }

  private newChild(step: string | number): JsonEditor | undefined {
    const own = this.inside((schema) =>
      typeof step === 'number'
        ? itemSchema(schema, step)
        : (propertySchema(schema, step) ?? schema.additionalProperties),
    );
    if (own.possible.length === 0) return undefined;
    return new NullDropper(this.document, own, typeof step === 'string' && this.dropsNullAt(step));
  }

  private dropsNullAt(key: string): boolean {
    if (this.applying.certain.some((schema) => listIn(schema.required).includes(key))) return false;
    const { certain, possible } = this.inside((schema) => propertySchema(schema, key));
    const refuses = (schema: JsonObject): boolean => !acceptsNull(this.document, schema);
    return certain.some(refuses) || (possible.length > 0 && possible.every(refuses));
  }

  private inside(pick: (schema: JsonObject) => Json | undefined): Applying {
    const { certain, possible } = this.applying;
    return {
      certain: certain.map(pick).filter(isJsonObject),
      possible: possible.map(pick).filter(isJsonObject),
    };
  }
}

function propertySchema({ properties }: JsonObject, key: string): Json | undefined {
  return isJsonObject(properties) ? ownValue(properties, key) : undefined;
}

function acceptsNull(document: SchemaDocument, schema: Json | undefined): boolean {
  if (!isJsonObject(schema)) return schema !== false;
  const accepts = (other: Json | undefined): boolean => acceptsNull(document, other);
  const { type = 'null', enum: choices = [null], const: constant = null, anyOf, oneOf, not } = schema;
  return (
    [type].flat().includes('null') &&
    listIn(choices).includes(null) &&
    constant === null &&
    document.partsOf(schema).every(accepts) &&
    (anyOf === undefined || listIn(anyOf).some(accepts)) &&
    (oneOf === undefined || listIn(oneOf).filter(accepts).length === 1) &&
    (not === undefined || !accepts(not)) &&
    (schema.if === undefined || accepts(accepts(schema.if) ? schema.then : schema.else))
  );
}
