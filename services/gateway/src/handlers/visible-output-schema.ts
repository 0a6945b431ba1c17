import type { EffectiveTool, Tool } from '#contracts';
import { entriesOf, isJsonObject, type Json, type JsonObject, objectOf, withoutKeys } from '#json';
import { parsePath } from '#placeholders';
import { checkValueAsync, mapSubschemas } from '#schema';
import { variableUsesOf } from '#visibility';

/** Those that the executor checks at least as strictly as a client does. */
const SHARED_FORMATS: Json[] = [
  'date',
  'date-time',
  'duration',
  'email',
  'hostname',
  'ipv4',
  'ipv6',
  'uri',
  'uuid',
];
/** Older clients read every schema as draft-07, and keep one schema for each `$id`. */
const MISREAD_KEYWORDS = ['prefixItems', 'minContains', '$id', '$dynamicRef', '$recursiveRef'];
const MASKED_TYPES: Json[] = ['number', 'integer', 'boolean'];

export type ShapedTool = Pick<Tool, 'mode' | 'mock' | 'target' | 'inputs' | 'outputs' | 'result'>;

/** A schema that names nothing hidden, and that a model's view of each success fits. Not every tool has one. */
export async function visibleOutputSchema(tool: ShapedTool): Promise<JsonObject | undefined> {
  const { mode, mock, target, outputs: { schema, hidden = [] } = {}, result } = tool;
  if (!schema || mode === 'dry_run' || result?.type === 'template') return undefined;
  // A workflow's nodes decide what is hidden in its output.
  if (target?.type === 'workflow') return undefined;
  if (mode === 'mock' && (await checkValueAsync(schema, mock?.output ?? null)).length > 0) return undefined;

  const isMasked = mayMaskEchoes(tool);
  if (hidden.length === 0 && !isMasked && !mayBeMisread(schema)) return withSharedFormats(schema);
  const outline = outlineOf(schema, hidden.map(keysOf), isMasked);
  return outline.type === undefined ? undefined : outline;
}

/** An echo of a hidden value becomes the text `[hidden]`, whatever its type was. */
function mayMaskEchoes(tool: ShapedTool): boolean {
  const { inputs = {}, outputs } = tool;
  return (
    Object.values(inputs).some(({ visible }) => visible === false) ||
    Boolean(outputs?.hidden?.length && outputs.variables) ||
    Boolean(variableUsesOf(tool as EffectiveTool).credentials)
  );
}

function mayBeMisread(schema: JsonObject): boolean {
  let isFound = MISREAD_KEYWORDS.some((keyword) => keyword in schema);
  mapSubschemas(schema, (part) => ((isFound ||= mayBeMisread(part)), part));
  return isFound;
}

function withSharedFormats(schema: JsonObject): JsonObject {
  const isShared = SHARED_FORMATS.includes(schema.format ?? null);
  return mapSubschemas(isShared ? schema : withoutKeys(schema, ['format']), withSharedFormats);
}

/** The keys of a hidden path, which passes through lists. A key of digits may be a position, so it hides its parent. */
function keysOf(path: string): string[] {
  const keys = (parsePath(path) ?? []).filter((step) => typeof step === 'string');
  const position = keys.findIndex((key) => /^\d+$/.test(key));
  return position < 0 ? keys : keys.slice(0, position);
}

/** Only names, types and descriptions, since any other keyword may quote a hidden value or depend on one. */
function outlineOf(schema: Json, hidden: string[][], isMasked: boolean): JsonObject {
  if (!isJsonObject(schema)) return {};
  const { type, title, description, properties, required, items, prefixItems } = schema;
  const outline: JsonObject = {};
  if (type !== undefined) outline.type = isMasked ? withMask(type) : type;
  if (title !== undefined) outline.title = title;
  if (description !== undefined) outline.description = description;
  if (hidden.some((keys) => keys.length === 0)) return outline;

  const isVisible = (key: string): boolean => pathsInside(key, hidden).every((rest) => rest.length > 0);
  if (isJsonObject(properties)) {
    const members = entriesOf(properties).filter(([key]) => isVisible(key));
    outline.properties = objectOf(
      members.map(([key, member]) => [key, outlineOf(member, pathsInside(key, hidden), isMasked)]),
    );
  }
  if (Array.isArray(required)) outline.required = (required as string[]).filter(isVisible);
  if (isJsonObject(items) && prefixItems === undefined) outline.items = outlineOf(items, hidden, isMasked);
  return outline;
}

/** What is left of each path that goes through this key, which may hold dots. */
function pathsInside(key: string, paths: string[][]): string[][] {
  const parts = key.split('.');
  return paths
    .filter((keys) => parts.every((part, at) => part === keys[at]))
    .map((keys) => keys.slice(parts.length));
}

function withMask(type: Json): Json {
  const types = Array.isArray(type) ? type : [type];
  const lacksMask = types.some((each) => MASKED_TYPES.includes(each)) && !types.includes('string');
  return lacksMask ? [...types, 'string'] : type;
}
