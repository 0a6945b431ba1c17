import { invalidField, type OpenApiSettings } from '#contracts';
import { entriesOf, isJsonObject, type Json } from '#json';
import { type SourceOperation, Unsupported } from '../converting/source';
import { ApiDocument, readDocument, textIn, textsIn } from './api-document';
import { operationTool } from './operation-tool';
import { checkSchemesExist } from './security';

const METHODS = new Set(['get', 'post', 'put', 'patch', 'delete', 'head', 'options', 'trace']);

export async function openApiOperations(text: string, settings: OpenApiSettings): Promise<SourceOperation[]> {
  const document = await ApiDocument.of(readDocument(text));
  const { paths } = document.root;
  if (!isJsonObject(paths)) throw invalidField('document', 'has no `paths`, so there is nothing to import');
  checkSchemesExist(document, settings);
  return entriesOf(paths)
    .filter(([path]) => !path.startsWith('x-'))
    .flatMap(([path, item]) => {
      try {
        return operationsAt(document, path, item, settings);
      } catch (error) {
        const toTool = (): never => {
          throw error;
        };
        return [{ operation: path, id: path, tags: [], toTool }];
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
  const pathItem = document.object(item);
  return entriesOf(pathItem).flatMap(([key, operation]) => {
    if (!METHODS.has(key) || !isJsonObject(operation)) return [];
    const method = key.toUpperCase();
    return {
      operation: `${method} ${path}`,
      id: textIn(operation.operationId) ?? `${key} ${path}`,
      tags: textsIn(operation.tags),
      toTool: (notes: string[]) =>
        operationTool(document, { method, path, pathItem, operation }, settings, notes),
    };
  });
}
