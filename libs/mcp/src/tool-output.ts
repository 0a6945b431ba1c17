import { unescape } from 'node:querystring';
import { editJson, isJsonObject, type Json, type JsonEditor, type JsonObject } from '#json';
import { mapValues, mergeObjects, runInSlices, withoutKeys } from '#json';

/** Where files stand beside `structuredContent`, whose own members keep their places. */
const FILES_KEY = '_files';
/** Where a `structuredContent` without members stands beside them. */
const VALUE_KEY = '_value';
const MAX_FILES = 64;
/** A shorter text may equal a file's base64 by chance. */
const MIN_COPY_CHARS = 16;
const MAX_NAME_CHARS = 255;
const MEDIA_TYPE = /^[\w!#$&^.+-]{1,127}\/[\w!#$&^.+-]{1,127}( *;[ -~]{0,255})?$/;

export interface ContentReader {
  /** Parses a text that holds JSON, so that hidden paths and templates reach into it. */
  readText(text: string): Promise<Json>;
  /** Gives what stands for the file in an output. */
  storeFile(file: { media_type: string; name?: string }, bytes: Uint8Array): Promise<JsonObject>;
}

interface BinaryBlock {
  base64: string;
  mimeType: Json | undefined;
  uri?: Json;
}

/** The result of `tools/call` as a call's output. */
export async function mcpOutput(
  { structuredContent, content }: JsonObject,
  reader: ContentReader,
): Promise<Json> {
  const blocks = (Array.isArray(content) ? content : []).filter(isJsonObject);
  const files = await storeFiles(blocks, reader);
  if (structuredContent !== undefined && structuredContent !== null)
    return files.size === 0 ? structuredContent : withFiles(structuredContent, files);

  const values: Json[] = [];
  for (const block of blocks) {
    const binary = binaryIn(block);
    if (binary) values.push(files.get(binary.base64) ?? withoutBinary(block));
    else if (block.type === 'text' && typeof block.text === 'string')
      values.push(await reader.readText(block.text));
    else values.push(withoutBinary(block));
  }
  if (values.length <= 1) return values[0] ?? null;
  return values.every((value) => typeof value === 'string') ? values.join('\n') : values;
}

/** The part of an output that a server's `outputSchema` describes. */
export function withoutAttachedFiles(output: Json): Json {
  if (Array.isArray(output)) {
    const last = output.at(-1) ?? null;
    return hasFiles(last) && Object.keys(last).length === 1 ? output.slice(0, -1) : output;
  }
  return hasFiles(output) ? (output[VALUE_KEY] ?? withoutKeys(output, [FILES_KEY])) : output;
}

function hasFiles(value: Json): value is JsonObject {
  return isJsonObject(value) && Array.isArray(value[FILES_KEY]);
}

/** What stands for each file, by its base64. */
async function storeFiles(blocks: JsonObject[], reader: ContentReader): Promise<Map<string, JsonObject>> {
  const files = new Map<string, JsonObject>();
  for (const binary of blocks.map(binaryIn)) {
    if (!binary || files.has(binary.base64) || files.size === MAX_FILES) continue;
    const { base64, mimeType, uri } = binary;
    const isValid = typeof mimeType === 'string' && MEDIA_TYPE.test(mimeType);
    const name = nameIn(uri);
    const file = { media_type: isValid ? mimeType : 'application/octet-stream', ...(name && { name }) };
    files.set(base64, await reader.storeFile(file, Buffer.from(base64, 'base64')));
  }
  return files;
}

function binaryIn({ type, data, mimeType, resource = null }: JsonObject): BinaryBlock | undefined {
  if ((type === 'image' || type === 'audio') && typeof data === 'string') return { base64: data, mimeType };
  if (type !== 'resource' || !isJsonObject(resource) || typeof resource.blob !== 'string') return undefined;
  return { base64: resource.blob, mimeType: resource.mimeType, uri: resource.uri };
}

function nameIn(uri: Json | undefined): string | undefined {
  const url = typeof uri === 'string' ? URL.parse(uri) : null;
  if (!url) return undefined;
  const name = unescape(url.pathname).split(/[/\\]/).at(-1) || url.hostname;
  return name.slice(0, MAX_NAME_CHARS).replace(/[\p{Cc}\p{Cs}]/gu, '') || undefined;
}

/** Some servers repeat a file's base64 in `structuredContent`. An id in its place keeps the declared type. */
async function withFiles(structured: Json, files: Map<string, JsonObject>): Promise<Json> {
  const editor: JsonEditor = {
    child: () => editor,
    string(text) {
      const stored = text.length >= MIN_COPY_CHARS && files.get(text);
      if (!stored) return text;
      const { file = null } = stored;
      return isJsonObject(file) ? (file.id as string) : sizeNote(text);
    },
  };
  const value = await runInSlices(editJson(structured, editor));
  const attached = { [FILES_KEY]: [...files.values()] };
  // A list stays one, or hidden paths would miss its items.
  if (Array.isArray(value)) return [...value, attached];
  return mergeObjects(isJsonObject(value) ? value : { [VALUE_KEY]: value }, attached);
}

/** A block without its bytes, whose base64 would only fill a model's context. */
function withoutBinary(block: JsonObject): JsonObject {
  return mapValues(withoutKeys(block, ['annotations', '_meta']), (value, key) => {
    if (key === 'resource' && isJsonObject(value)) return withoutBinary(value);
    return (key === 'data' || key === 'blob') && typeof value === 'string' ? sizeNote(value) : value;
  });
}

function sizeNote(base64: string): string {
  return `[left out: ${Buffer.byteLength(base64, 'base64')} bytes]`;
}
