import { isJsonNumber, isJsonObject, type Json, type JsonObject, ownValue, textOf, withoutKeys } from '#json';
import { mapSubschemas } from '#schema';

// The SDK applies these rules only inside `callTool`, which may send a call twice.

const KEYWORD = 'x-mcp-header';
const TOKEN = /^[!#$%&'*+.^`|~\w-]+$/;
const TYPES: Json[] = ['string', 'integer', 'boolean'];
const PLAIN_VALUE = /^[!-~]([ -~]*[!-~])?$/;
const ENCODED_VALUE = /^=\?base64\?.*\?=$/;

interface Declaration {
  path: string[];
  name: Json;
  type: Json | undefined;
}

/** The `Mcp-Param-*` headers that repeat the arguments which a schema marks with `x-mcp-header`. */
export function parameterHeaders(parameters: JsonObject, args: JsonObject): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const { path, name } of declarationsIn(parameters)) {
    const value = path.reduce<Json | undefined>(
      (at, key) => (isJsonObject(at) ? ownValue(at, key) : undefined),
      args,
    );
    const isScalar = typeof value === 'string' || typeof value === 'boolean' || isJsonNumber(value);
    if (isScalar && isToken(name)) headers[`Mcp-Param-${name}`] = headerValue(textOf(value));
  }
  return headers;
}

/** Why MCP forbids a client over HTTP to use a tool with this schema, if it does. */
export function parameterHeaderFault(parameters: JsonObject): string | undefined {
  const declarations = declarationsIn(parameters);
  if (markCount(parameters) > declarations.length)
    return `Its ${KEYWORD} is somewhere other than on a property that is reached through "properties" alone.`;
  const seen = new Set<string>();
  for (const { path, name, type = null } of declarations) {
    const subject = `The ${KEYWORD} of ${path.join('.')}`;
    if (!isToken(name)) return `${subject} is not a header's name.`;
    if (!TYPES.includes(type)) return `${subject} is not on a string, an integer or a boolean.`;
    if (seen.has(name.toLowerCase())) return `${subject} is also that of another property.`;
    seen.add(name.toLowerCase());
  }
  return undefined;
}

/** For a schema that is offered to other clients: the marks concern only the server behind the tool. */
export function withoutParameterHeaders(schema: JsonObject): JsonObject {
  return mapSubschemas(withoutKeys(schema, [KEYWORD]), withoutParameterHeaders);
}

function declarationsIn({ properties }: JsonObject, parents: string[] = []): Declaration[] {
  return Object.entries(isJsonObject(properties) ? properties : {}).flatMap(([key, schema]) => {
    if (!isJsonObject(schema)) return [];
    const path = [...parents, key];
    const name = schema[KEYWORD];
    return [
      ...(name === undefined ? [] : [{ path, name, type: schema.type }]),
      ...declarationsIn(schema, path),
    ];
  });
}

function markCount(schema: JsonObject): number {
  let count = KEYWORD in schema ? 1 : 0;
  mapSubschemas(schema, (part) => ((count += markCount(part)), part));
  return count;
}

function isToken(name: Json): name is string {
  return typeof name === 'string' && TOKEN.test(name);
}

function headerValue(text: string): string {
  if (PLAIN_VALUE.test(text) && !ENCODED_VALUE.test(text)) return text;
  return `=?base64?${Buffer.from(text).toString('base64')}?=`;
}
