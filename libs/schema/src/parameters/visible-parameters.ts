import type { Inputs } from '#contracts';
import { isJsonObject, type Json, type JsonObject, mapValues, objectOf, withoutKeys } from '#json';
import { reachable, SchemaDocument } from '../structure/schema-document';
import { listIn, mapSubschemas, membersOf, subschemasOf } from '../structure/subschemas';

const DEFINITIONS = ['$defs', 'definitions', 'components'];
const DEPENDENCIES = ['dependencies', 'dependentRequired', 'dependentSchemas'];

/** The names of the arguments, wherever at the top level the schema declares or requires them. */
export function declaredParameterNames(schema: JsonObject): string[] {
  const names = topLevelSchemas(new SchemaDocument(schema)).flatMap(({ properties, required }) => [
    ...membersOf(properties).map(([name]) => name),
    ...listIn(required).map(String),
  ]);
  return [...new Set(names)];
}

export function hiddenParameterNames(inputs: Inputs = {}): string[] {
  return Object.keys(inputs).filter((name) => inputs[name]?.visible === false);
}

/** The schema for the model: no trace of a hidden parameter, and one with a default is not required. */
export function visibleParameters(schema: JsonObject, inputs: Inputs | undefined): JsonObject {
  const settings = Object.entries(inputs ?? {});
  const hidden = hiddenParameterNames(inputs);
  const defaulted = settings.filter(([, input]) => input.default !== undefined).map(([name]) => name);
  if (hidden.length + defaulted.length === 0) return schema;

  const topLevel = new Set(topLevelSchemas(new SchemaDocument(schema)));
  const rewrite = (part: JsonObject): JsonObject => {
    const rewritten = mapSubschemas(part, rewrite);
    return topLevel.has(part) ? withoutParameters(rewritten, hidden, [...hidden, ...defaulted]) : rewritten;
  };
  const visible = rewrite(schema);
  return hidden.length > 0 ? withoutUnusedDefinitions(withSharedTargetsKept(visible, schema)) : visible;
}

function topLevelSchemas(document: SchemaDocument): JsonObject[] {
  return reachable([document.root], (schema) => document.appliedBy(schema));
}

function withoutParameters(schema: JsonObject, hidden: string[], supplied: string[]): JsonObject {
  const stillAsked = (names: Json): Json =>
    Array.isArray(names) ? names.filter((name) => !supplied.includes(name as string)) : names;
  const shown = (value: Json): Json => (isJsonObject(value) ? withoutKeys(value, hidden) : value);

  const changed = mapValues(schema, (value, keyword) => {
    if (keyword === 'required') return stillAsked(value);
    if (['properties', 'default', 'example'].includes(keyword)) return shown(value);
    if (keyword === 'examples' && Array.isArray(value)) return value.map(shown);
    if (!DEPENDENCIES.includes(keyword) || !isJsonObject(value)) return value;
    return mapValues(withoutKeys(value, hidden), stillAsked);
  });
  return listIn(changed.required).length > 0 ? changed : withoutKeys(changed, ['required']);
}

/** zod-to-json-schema writes a repeated type as a `$ref` to its first use, which may just have been removed. */
function withSharedTargetsKept(visible: JsonObject, whole: JsonObject): JsonObject {
  const [after, before] = [new SchemaDocument(visible), new SchemaDocument(whole)];
  const moved = new Map<Json, [name: string, schema: Json]>();
  const repair = (part: JsonObject): JsonObject => {
    const { $ref } = part;
    const repaired = mapSubschemas(part, repair);
    const lost = $ref !== undefined && after.targetOf(part) === undefined && before.targetOf(part);
    if (!lost) return repaired;
    const entry = moved.get($ref) ?? [`shared_type_${moved.size + 1}`, {}];
    if (!moved.has($ref)) {
      moved.set($ref, entry);
      entry[1] = isJsonObject(lost) ? repair(withoutKeys(lost, ['default', 'example', 'examples'])) : lost;
    }
    return { ...repaired, $ref: `#/$defs/${entry[0]}` };
  };
  const repaired = repair(visible);
  if (moved.size === 0) return visible;
  return { ...repaired, $defs: objectOf([...membersOf(repaired.$defs), ...moved.values()]) };
}

/** A definition that only a hidden parameter used could list its values. */
function withoutUnusedDefinitions(schema: JsonObject): JsonObject {
  const document = new SchemaDocument(schema);
  const isDefinition = ([keyword]: readonly (string | number)[]): boolean =>
    DEFINITIONS.includes(`${keyword}`);
  const used = new Set(
    reachable([schema], (part) => [
      ...subschemasOf(part).flatMap(([subschema, steps]) => (isDefinition(steps) ? [] : [subschema])),
      ...document.partsOf(part),
    ]),
  );
  const isUsed = (part: JsonObject): boolean =>
    used.has(part) || '$dynamicAnchor' in part || subschemasOf(part).some(([subschema]) => isUsed(subschema));
  const usedOnly = (definitions: Json): JsonObject =>
    objectOf(membersOf(definitions).filter(([, part]) => !isJsonObject(part) || isUsed(part)));

  const pruned = mapValues(schema, (value, keyword) => {
    if (!DEFINITIONS.includes(keyword) || !isJsonObject(value)) return value;
    if (keyword !== 'components') return usedOnly(value);
    return mapValues(value, (group, kind) => (kind === 'schemas' ? usedOnly(group) : group));
  });
  const emptied = DEFINITIONS.filter((keyword) => membersOf(pruned[keyword]).length === 0);
  return withoutKeys(pruned, emptied);
}
