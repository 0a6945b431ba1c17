import { invalidField, type OpenApiSettings } from '#contracts';
import { entriesOf, isJsonObject, type Json, type JsonObject, textOf } from '#json';
import { type SourceOperation, Unsupported } from '../converting/source';
import { ApiDocument, objectIn, textIn } from './api-document';
import { type DocumentNotes, listOf } from './notes';
import { operationTool } from './operation-tool';
import { readDocument } from './read-document';
import { checkSchemesExist } from './security';
import { asList, respelled } from './spelling';

const METHODS = ['get', 'post', 'put', 'patch', 'delete', 'head', 'options', 'trace'];
const PATH_FIELDS = [...METHODS, 'summary', 'description', 'servers', 'parameters'];
const OPERATION_FIELDS = [
  ...[
    'operationId',
    'tags',
    'summary',
    'description',
    'externalDocs',
    'deprecated',
    'parameters',
    'requestBody',
  ],
  ...['responses', 'callbacks', 'security', 'servers', 'consumes', 'produces', 'schemes'],
];

/** What concerns the whole document goes into `notes`, also later, as its operations become tools. */
export async function openApiOperations(
  text: string,
  settings: OpenApiSettings,
  notes: DocumentNotes,
): Promise<SourceOperation[]> {
  const document = await ApiDocument.of(readDocument(text, notes.add), notes);
  const { paths } = document.root;
  if (!isJsonObject(paths)) throw invalidField('document', 'has no `paths`, so there is nothing to import');
  checkSchemesExist(document, settings);
  const webhooks = Object.keys(objectIn(document.root.webhooks));
  if (webhooks.length > 0)
    notes.add(`Webhooks are requests that the API sends, and are left out: ${listOf(webhooks)}.`);
  return entriesOf(paths)
    .filter(([path]) => !path.startsWith('x-'))
    .flatMap(([path, item]) => {
      try {
        return operationsAt(document, path, item, settings);
      } catch (error) {
        return unusable(path, error);
      }
    });
}

function operationsAt(
  document: ApiDocument,
  path: string,
  item: Json,
  settings: OpenApiSettings,
): SourceOperation[] {
  // Anything else would become part of the server's name.
  if (!path.startsWith('/')) throw new Unsupported('Its path does not start with "/".');
  if (!isJsonObject(item)) throw new Unsupported('It holds no operations.');
  const pathItem = respelled(document.object(item), PATH_FIELDS, `the path ${path}`, document.notes.add);
  return entriesOf(pathItem).flatMap(([key, given]) => {
    if (!METHODS.includes(key)) return [];
    const method = key.toUpperCase();
    if (!isJsonObject(given)) return unusable(`${method} ${path}`, new Unsupported('It is not an object.'));
    const early: string[] = [];
    const noteEarly = (sentence: string): void => void early.push(sentence);
    let operation: JsonObject;
    try {
      operation = respelled(document.object(given), OPERATION_FIELDS, 'the operation', noteEarly);
    } catch (error) {
      return unusable(`${method} ${path}`, error);
    }
    if (pathItem.summary ?? pathItem.description)
      document.notes.leaveOutField("a path's summary and description");
    return {
      operation: `${method} ${path}`,
      id: textIn(textOf(operation.operationId ?? '')) ?? `${key} ${path}`,
      tags: asList(operation.tags, 'its tags', noteEarly).map((tag) => textOf(objectIn(tag).name ?? tag)),
      toTool(notes: string[]) {
        notes.push(...early);
        const note = (sentence: string): void => void notes.push(sentence);
        return operationTool(document, { method, path, pathItem, operation }, settings, note);
      },
    };
  });
}

/** It is listed as skipped, if it is chosen. */
function unusable(operation: string, error: unknown): SourceOperation {
  const toTool = (): never => {
    throw error;
  };
  return { operation, id: operation, tags: [], toTool };
}
