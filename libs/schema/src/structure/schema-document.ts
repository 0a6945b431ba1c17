import { isJsonObject, type Json, type JsonObject, ownValue } from '#json';
import { membersOf, type Place, schemasIn, subschemasOf } from './subschemas';

/** Only gives relative `$id`s something to resolve against. */
const DEFAULT_BASE = 'schema://root/';

/** A whole schema, indexed so that references inside it can be followed. Nothing is ever fetched. */
export class SchemaDocument {
  /** Every schema in the document, outermost first, with its place. */
  readonly places = new Map<JsonObject, Place>();
  private readonly bases = new Map<JsonObject, string>();
  private readonly byUri = new Map<string, JsonObject>();
  private readonly targets = new Map<JsonObject, Json | undefined>();

  constructor(readonly root: JsonObject) {
    this.byUri.set(DEFAULT_BASE, root);
    this.index(root, [], DEFAULT_BASE);
  }

  /** What the schema's `$ref` points to. Nothing if it has none, or if that is not in this document. */
  targetOf(schema: JsonObject): Json | undefined {
    if (typeof schema.$ref !== 'string') return undefined;
    if (!this.targets.has(schema)) this.targets.set(schema, this.resolve(schema.$ref, schema));
    return this.targets.get(schema);
  }

  /** The schemas that a value must also match whenever it matches this one. */
  partsOf(schema: JsonObject): JsonObject[] {
    return [...schemasIn(this.targetOf(schema)), ...schemasIn(schema.allOf)];
  }

  /** The schemas that may be tried on the very value that this one is tried on. */
  appliedBy(schema: JsonObject): JsonObject[] {
    const { anyOf, oneOf, not, then, dependentSchemas, dependencies } = schema;
    const dependent = [...membersOf(dependentSchemas), ...membersOf(dependencies)].map(([, value]) => value);
    const others = [anyOf, oneOf, not, schema.if, then, schema.else, dependent].flatMap(schemasIn);
    return [...this.partsOf(schema), ...others];
  }

  private index(schema: JsonObject, place: Place, outerBase: string): void {
    const id = typeof schema.$id === 'string' ? splitUri(schema.$id, outerBase) : undefined;
    const base = id?.document ?? outerBase;
    this.places.set(schema, place);
    this.bases.set(schema, base);
    if (!this.byUri.has(base)) this.byUri.set(base, schema);
    for (const anchor of [id?.fragment, schema.$anchor, schema.$dynamicAnchor]) {
      if (anchor && typeof anchor === 'string') this.byUri.set(`${base}#${anchor}`, schema);
    }
    for (const [subschema, steps] of subschemasOf(schema)) this.index(subschema, [...place, ...steps], base);
  }

  private resolve(reference: string, from: JsonObject): Json | undefined {
    const uri = splitUri(reference, this.bases.get(from) ?? DEFAULT_BASE);
    if (!uri) return undefined;
    const [anchor, ...steps] = uri.fragment.split('/');
    if (anchor) return this.byUri.get(`${uri.document}#${uri.fragment}`);
    return steps.map(unescapePointer).reduce(memberOf, this.byUri.get(uri.document));
  }
}

/** The starting schemas and all that `next` leads to, each once. */
export function reachable(starts: JsonObject[], next: (schema: JsonObject) => JsonObject[]): JsonObject[] {
  const found = new Set(starts);
  for (const schema of found) for (const other of next(schema)) found.add(other);
  return [...found];
}

export function unescapePointer(step: string): string {
  return step.replaceAll('~1', '/').replaceAll('~0', '~');
}

export function memberOf(value: Json | undefined, step: string): Json | undefined {
  if (Array.isArray(value)) return value[Number(step)];
  return isJsonObject(value) ? ownValue(value, step) : undefined;
}

function splitUri(reference: string, base: string): { document: string; fragment: string } | undefined {
  try {
    const url = new URL(reference, base);
    const fragment = decodeURIComponent(url.hash.slice(1));
    url.hash = '';
    return { document: url.href, fragment };
  } catch {
    return undefined;
  }
}

export const META_SCHEMAS = {
  'draft-07': 'http://json-schema.org/draft-07/schema',
  '2019-09': 'https://json-schema.org/draft/2019-09/schema',
  '2020-12': 'https://json-schema.org/draft/2020-12/schema',
} as const;
export type Dialect = keyof typeof META_SCHEMAS;

export function dialectOf({ root, places }: SchemaDocument): Dialect {
  const declared = typeof root.$schema === 'string' ? root.$schema : '';
  if (/draft-0[4-7]/.test(declared)) return 'draft-07';
  if (declared.includes('2019-09')) return '2019-09';
  if (declared.includes('2020-12')) return '2020-12';
  const schemas = [...places.keys()];
  if (schemas.some(({ $id }) => typeof $id === 'string' && /#./.test($id))) return 'draft-07';
  // 2019-09 is the newest draft that writes a tuple as a list of `items`.
  const older = schemas.some((schema) => Array.isArray(schema.items) || '$recursiveRef' in schema);
  return older ? '2019-09' : '2020-12';
}

export function isMetaSchema(reference: unknown): boolean {
  return Object.values(META_SCHEMAS).some((uri) => reference === uri || reference === `${uri}#`);
}
