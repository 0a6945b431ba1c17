import { hasCode, LIMITS, type ToolAnnotations, type ToolInput } from '#contracts';
import { isJsonObject, type Json, type JsonObject, withoutKeys } from '#json';
import { mapSubschemas, normaliseSchema } from '#schema';

const MAX_TITLE_CHARS = 1024;
const TAG = /^\P{Cc}{1,200}$/u;
const BASE64_NAMES: unknown[] = ['base64', 'byte'];
const HINTS = {
  readOnlyHint: 'read_only',
  destructiveHint: 'destructive',
  openWorldHint: 'open_world',
} as const;
const READ_FIELDS = [
  'name',
  'title',
  'description',
  'inputSchema',
  'outputSchema',
  'annotations',
  'execution',
];
/** Where FastMCP lists a tool's tags in `_meta`, since its version 3 and before. */
const TAG_HOLDERS = ['fastmcp', '_fastmcp'];

type ListedFields = Pick<ToolInput, 'description' | 'parameters' | 'outputs' | 'annotations' | 'tags'>;

/** Why an entry of `tools/list` cannot be a tool, if it cannot. */
export function mcpToolFault({ name, inputSchema, execution }: JsonObject): string | undefined {
  if (typeof name !== 'string' || !isJsonObject(inputSchema)) return 'It has no name or no inputSchema.';
  if (isJsonObject(execution) && execution.taskSupport === 'required')
    return 'It runs only as an MCP task, which Toolbus does not start.';
  return undefined;
}

/** The fields of a tool, but for its target. What is left out is added to `notes`. */
export function mcpToolFields(listed: JsonObject, notes: string[]): ListedFields {
  const { title, description = title, inputSchema } = listed;
  const schema = outputSchemaOf(listed, notes);
  const annotations = annotationsOf(listed, notes);
  const tags = mcpToolTags(listed);
  if (serverTagsOf(listed).some((tag) => !tags.includes(tag as string)))
    notes.push(`Some tags are left out: a tool has at most ${LIMITS.tagsPerTool}, of up to 200 characters.`);
  const unread = unreadFieldsOf(listed);
  if (unread.length > 0) notes.push(`Toolbus has no use for ${unread.join(', ')}.`);
  return {
    ...(typeof description === 'string' && { description }),
    parameters: withoutBinaryFormat(inputSchema as JsonObject, notes),
    ...(schema && { outputs: { schema } }),
    ...(Object.keys(annotations).length > 0 && { annotations }),
    ...(tags.length > 0 && { tags }),
  };
}

/** The server's own tags, after one for its hints. As in MCP, a tool is destructive unless it says otherwise. */
export function mcpToolTags(listed: JsonObject): string[] {
  const { readOnlyHint, destructiveHint } = objectOr(listed.annotations);
  const hinted = readOnlyHint === true ? ['read-only'] : destructiveHint === false ? [] : ['destructive'];
  const own = serverTagsOf(listed).filter((tag): tag is string => typeof tag === 'string' && TAG.test(tag));
  return [...new Set([...hinted, ...own])].slice(0, LIMITS.tagsPerTool);
}

function serverTagsOf({ _meta }: JsonObject): Json[] {
  return TAG_HOLDERS.flatMap((holder) => objectOr(objectOr(_meta)[holder]).tags ?? []);
}

/** Pydantic writes this for `bytes`. To Toolbus it means a file's id, which the server could do nothing with. */
function withoutBinaryFormat(schema: JsonObject, notes: string[]): JsonObject {
  const isBinary = schema.format === 'binary';
  if (isBinary)
    notes.push('A format of "binary" is left out: the server gets the text as it is, and no file.');
  return mapSubschemas(isBinary ? withoutKeys(schema, ['format']) : schema, (part) =>
    withoutBinaryFormat(part, notes),
  );
}

function outputSchemaOf({ outputSchema = null }: JsonObject, notes: string[]): JsonObject | undefined {
  if (outputSchema === null) return undefined;
  let fault = 'It is not an object.';
  try {
    if (isJsonObject(outputSchema))
      return withoutStrictChecks(normaliseSchema(outputSchema, 'outputSchema'), notes);
  } catch (error) {
    if (!hasCode(error, 'invalid_request')) throw error;
    fault = (error as Error).message;
  }
  notes.push(`Its outputSchema is left out, so results are not checked. ${fault}`);
  return undefined;
}

/**
 * A result that breaks the schema fails a call that has had its effect. Many servers do not check a `format`: Pydantic
 * writes a `date-time` without a zone. And a file's base64 is checked only after its id has taken its place.
 */
function withoutStrictChecks(schema: JsonObject, notes: string[]): JsonObject {
  const leftOut = (keywords: string[], note: string): string[] => {
    if (keywords.some((keyword) => keyword in schema) && !notes.includes(note)) notes.push(note);
    return keywords;
  };
  const isBase64 = [schema.contentEncoding, schema.format].some((name) => BASE64_NAMES.includes(name));
  const unchecked = [
    ...leftOut(
      ['format'],
      'Each format in its outputSchema is left out, as servers often do not keep to one.',
    ),
    ...leftOut(
      isBase64 ? ['pattern', 'minLength', 'maxLength'] : [],
      "Base64 in a result is not checked, as a file's id may take its place.",
    ),
  ];
  return mapSubschemas(withoutKeys(schema, unchecked), (part) => withoutStrictChecks(part, notes));
}

/** Hints are untrusted, so none of them changes how a call is run. */
function annotationsOf(listed: JsonObject, notes: string[]): ToolAnnotations {
  const hints = objectOr(listed.annotations);
  const annotations: ToolAnnotations = {};
  const title = listed.title ?? hints.title;
  if (typeof title === 'string') {
    annotations.title = title.slice(0, MAX_TITLE_CHARS).toWellFormed();
    if (title.length > MAX_TITLE_CHARS) notes.push(`Its title is cut to ${MAX_TITLE_CHARS} characters.`);
  }
  for (const [hint, field] of Object.entries(HINTS)) {
    const value = hints[hint];
    if (typeof value === 'boolean') annotations[field] = value;
  }
  if (hints.idempotentHint === true)
    notes.push('Its idempotentHint is not trusted. Set idempotent if sending a call twice is harmless.');
  return annotations;
}

function unreadFieldsOf(listed: JsonObject): string[] {
  const others = (object: Json | undefined, read: string[], prefix = ''): string[] =>
    Object.entries(objectOr(object))
      .filter(([key, value]) => value !== null && !read.includes(key))
      .map(([key]) => prefix + key);
  return [
    ...others(listed, [...READ_FIELDS, '_meta']),
    ...others(listed.annotations, ['title', 'idempotentHint', ...Object.keys(HINTS)], 'annotations.'),
    ...others(listed._meta, TAG_HOLDERS, '_meta.'),
  ];
}

function objectOr(value: Json | undefined): JsonObject {
  return isJsonObject(value) ? value : {};
}
