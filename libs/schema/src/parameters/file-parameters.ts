import type { Inputs } from '#contracts';
import { editJson, isJsonObject, type Json, type JsonEditor, type JsonObject, ownValue } from '#json';
import { type Steps, stringifyJson, withoutKeys } from '#json';
import { reachable, SchemaDocument } from '../structure/schema-document';
import { itemSchema, listIn, membersOf, rewriteSchema, schemasIn } from '../structure/subschemas';
import { visibleParameters } from './visible-parameters';

const FILE_HINT = 'Takes the id of a file. Any other value is sent as text.';

/** Is given a string that stands where the schema has `"format": "binary"`, and the argument that it is in. */
type Replace = (text: string, argument: string) => string;

/** A quick test, which may say yes in error. */
export function takesFiles(schema: JsonObject): boolean {
  return stringifyJson(schema).includes('"format":"binary"');
}

/** The schema as a model is sent it. Some providers refuse `"format": "binary"`, and it would make a model write bytes. */
export function offeredParameters(schema: JsonObject, inputs: Inputs | undefined): JsonObject {
  const visible = visibleParameters(schema, inputs);
  if (!takesFiles(visible)) return visible;
  return rewriteSchema(visible, (part) => {
    if (part.format !== 'binary') return part;
    const own = typeof part.description === 'string' ? part.description.trim() : '';
    const description = own ? `${own}\n${FILE_HINT}` : FILE_HINT;
    return { ...withoutKeys(part, ['format', 'contentMediaType']), description };
  });
}

/** The arguments with each value of a file parameter, at any depth, replaced. */
export function* replaceFileArguments(
  schema: JsonObject,
  args: JsonObject,
  replace: Replace,
): Steps<JsonObject> {
  const editor = new FileFinder(new SchemaDocument(schema), [schema], replace);
  return (yield* editJson(args, editor)) as JsonObject;
}

/** For one place in the arguments. The items of a list share one finder, however many there are. */
class FileFinder implements JsonEditor {
  private readonly schemas: JsonObject[];
  private readonly tupleLength: number;
  private readonly children = new Map<string | number, FileFinder | undefined>();

  constructor(
    private readonly document: SchemaDocument,
    own: JsonObject[],
    private readonly change: Replace,
    private readonly argument?: string,
  ) {
    this.schemas = reachable(own, (schema) => [
      ...document.partsOf(schema),
      ...[schema.anyOf, schema.oneOf, schema.then, schema.else].flatMap(schemasIn),
      ...membersOf(schema.dependentSchemas).flatMap(([, dependent]) => schemasIn(dependent)),
    ]);
    const tuples = this.schemas.flatMap(({ items, prefixItems }) => [listIn(items), listIn(prefixItems)]);
    this.tupleLength = Math.max(0, ...tuples.map((tuple) => tuple.length));
  }

  string(text: string): string {
    const isFile = this.schemas.some(({ format }) => format === 'binary');
    return isFile ? this.change(text, this.argument ?? '') : text;
  }

  child(step: string | number): FileFinder | undefined {
    const kind = typeof step === 'number' ? Math.min(step, this.tupleLength) : step;
    if (!this.children.has(kind)) this.children.set(kind, this.newChild(step));
    return this.children.get(kind);
  }

  private newChild(step: string | number): FileFinder | undefined {
    const own = this.schemas.map((schema) => memberSchema(schema, step)).filter(isJsonObject);
    if (own.length === 0) return undefined;
    return new FileFinder(this.document, own, this.change, this.argument ?? String(step));
  }
}

function memberSchema(schema: JsonObject, step: string | number): Json | undefined {
  if (typeof step === 'number') return itemSchema(schema, step);
  const { properties, additionalProperties } = schema;
  return (isJsonObject(properties) ? ownValue(properties, step) : undefined) ?? additionalProperties;
}
