import { isJsonObject, type Json, type JsonObject, ownValue } from '#json';
import { compilePattern } from '../checking/patterns';
import { TimeLimitExceeded } from '../checking/time-limits';
import type { SchemaDocument } from '../structure/schema-document';
import { itemSchema, listIn, membersOf } from '../structure/subschemas';
import { meetsOwnKeywords } from './own-keywords';
import { Spellings } from './spellings';

/** Unions side by side multiply. */
const MAX_VARIANTS = 2000;

/** What may stand at one place in a value: any one of these. */
export type Expectation = Variant[];

/** Takes a schema's references and unions apart, once for each place however many values stand there. */
export class Expectations {
  private readonly ids = new Map<Json, number>();
  private readonly known = new Map<string, Expectation>();
  private readonly patterns = new Map<string, { test(text: string): boolean }>();

  constructor(private readonly document: SchemaDocument) {}

  /** For a value that must match all of these. */
  of(schemas: Json[]): Expectation {
    const key = schemas.map((schema) => this.idOf(schema)).join();
    let expectation = this.known.get(key);
    if (!expectation) {
      expectation = this.combinationsOf(schemas).map((parts) => new Variant([...new Set(parts)], this));
      this.known.set(key, expectation);
    }
    return expectation;
  }

  readonly matches = (pattern: string, text: string): boolean => {
    const compiled = this.patterns.get(pattern) ?? compilePattern(pattern);
    this.patterns.set(pattern, compiled);
    return compiled.test(text);
  };

  private idOf(schema: Json): number {
    const id = this.ids.get(schema) ?? this.ids.size;
    this.ids.set(schema, id);
    return id;
  }

  private combinationsOf(schemas: Json[]): JsonObject[][] {
    return product(schemas.map((schema) => this.variantsOf(schema)));
  }

  private variantsOf(schema: Json): JsonObject[][] {
    if (!isJsonObject(schema)) return schema === false ? [] : [[]];
    const unions = [schema.anyOf, schema.oneOf].filter((branches) => Array.isArray(branches));
    return product([
      [[schema]],
      this.combinationsOf(this.document.partsOf(schema)),
      ...unions.map((branches) => branches.flatMap((branch) => this.variantsOf(branch))),
    ]);
  }
}

function product(factors: JsonObject[][][]): JsonObject[][] {
  return factors.reduce(
    (combinations, choices) => {
      if (combinations.length * choices.length > MAX_VARIANTS) throw new TimeLimitExceeded();
      return combinations.flatMap((chosen) => choices.map((choice) => [...chosen, ...choice]));
    },
    [[]],
  );
}

/**
 * Schemas that all apply to one value, with a branch of each union chosen. Conditions and `not` are left out, so it
 * may accept more than the schema does.
 */
export class Variant {
  readonly required: string[];
  readonly declared: Set<string>;
  /** The values of `enum` and `const`. */
  readonly choices: Json[];
  private readonly members = new Map<string, Expectation>();
  private nameSpellings?: Spellings;
  private choiceSpellings?: Spellings;

  constructor(
    private readonly schemas: JsonObject[],
    private readonly expectations: Expectations,
  ) {
    this.required = schemas.flatMap(({ required }) => listIn(required).map(String));
    const described = schemas.flatMap(({ properties }) => membersOf(properties).map(([name]) => name));
    this.declared = new Set([...described, ...this.required]);
    this.choices = schemas.flatMap((schema) =>
      schema.const === undefined ? listIn(schema.enum) : [schema.const],
    );
  }

  /** Leaves the value's members and items aside. */
  accepts(value: Json): boolean {
    return this.schemas.every((schema) => meetsOwnKeywords(schema, value, this.expectations.matches));
  }

  get isList(): boolean {
    return this.schemas.some(({ type }) => [type].flat().includes('array'));
  }

  member(key: string): Expectation {
    const expected =
      this.members.get(key) ??
      this.expectations.of(this.schemas.flatMap((schema) => this.memberSchemas(schema, key)));
    if (this.declared.has(key)) this.members.set(key, expected);
    return expected;
  }

  item(index: number): Expectation {
    return this.expectations.of(this.schemas.map((schema) => itemSchema(schema, index) ?? true));
  }

  namesMeantBy(key: string): string[] {
    return (this.nameSpellings ??= new Spellings(this.declared)).meantBy(key);
  }

  choicesMeantBy(text: string): string[] {
    this.choiceSpellings ??= new Spellings(this.choices.filter((choice) => typeof choice === 'string'));
    return this.choiceSpellings.meantBy(text);
  }

  private memberSchemas(schema: JsonObject, key: string): Json[] {
    const named = isJsonObject(schema.properties) ? ownValue(schema.properties, key) : undefined;
    const matching = membersOf(schema.patternProperties).flatMap(([pattern, member]) =>
      this.expectations.matches(pattern, key) ? [member] : [],
    );
    if (named !== undefined) return [named, ...matching];
    if (matching.length > 0) return matching;
    return [
      schema.additionalProperties ?? (schema.unevaluatedProperties !== false || this.declared.has(key)),
    ];
  }
}
