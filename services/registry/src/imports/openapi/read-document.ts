import { invalidField } from '#contracts';
import { isJsonObject, type Json, type JsonObject, parseJson } from '#json';
import { listOf, type Note } from './notes';
import { respelled } from './spelling';
import { readYaml } from './yaml-document';

const ROOT_FIELDS = [
  ...[
    'openapi',
    'info',
    'jsonSchemaDialect',
    'servers',
    'paths',
    'webhooks',
    'components',
    'security',
    'tags',
  ],
  ...['externalDocs', 'swagger', 'host', 'basePath', 'schemes', 'consumes', 'produces', 'definitions'],
  ...['parameters', 'responses', 'securityDefinitions'],
];
const VERSION = /^(2(\.0)?$|3(\.[01](\.|$)|$))/;

/** Parses JSON or YAML. Throws a ToolbusError for what is not an OpenAPI document. */
export function readDocument(text: string, note: Note): JsonObject {
  // UTF-16 without a byte order mark is also valid UTF-8.
  if (text.includes('\0')) throw invalidField('document', 'is not UTF-8 text; save it as UTF-8');
  if (text.includes('\uFFFD'))
    note('It holds U+FFFD, which marks a character that was lost in a wrong encoding. Save it as UTF-8.');
  const repeated = new Set<string>();
  const parsed = parseEither(text.replace(/^\uFEFF/, ''), repeated);
  if (repeated.size > 0)
    note(`Where a key is written twice, only its last value is read: ${listOf(repeated)}.`);
  const document = isJsonObject(parsed) ? respelled(parsed, ROOT_FIELDS, 'the document', note) : {};
  if (VERSION.test(String(document.openapi ?? document.swagger).trim())) return document;
  throw invalidField(
    'document',
    'must be OpenAPI 3.0 or 3.1, or Swagger 2, with that version in `openapi` or `swagger`',
  );
}

function parseEither(text: string, repeated: Set<string>): Json {
  const format = /^\s*\{\s*"/.test(text) ? 'JSON' : 'YAML';
  try {
    return format === 'JSON' ? readJson(text, repeated) : readYaml(text, repeated);
  } catch (error) {
    const [firstLine = ''] = (error as Error).message.split('\n', 1);
    throw invalidField(
      'document',
      `cannot be read as ${format}: ${firstLine.slice(0, 300).replace(/:$/, '')}`,
    );
  }
}

const STRING_OR_BRACE = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}]/g;

function readJson(text: string, repeated: Set<string>): Json {
  const value = parseJson(text);
  const open: Set<string>[] = [];
  for (const [token, key, colon] of text.matchAll(STRING_OR_BRACE)) {
    if (token === '{') open.push(new Set());
    else if (token === '}') open.pop();
    else if (colon && open.at(-1)!.has(key!)) repeated.add(JSON.parse(key!) as string);
    else if (colon) open.at(-1)!.add(key!);
  }
  return value;
}
