import { type Json, JsonError, parseJson } from '#json';
import { faultsInFiles } from '../client/command-error';
import { offsetOfField } from './bundle-builder';
import { parseYaml, valueOfDocument, YamlError } from './yaml-text';

/** A JSON file, or one document of a YAML file. */
export interface SourceDocument {
  file: string;
  value: Json;
  lineOf(field: string): number;
}

export function documentsOf(file: string, text: string): SourceDocument[] {
  const documents = /\.json$/i.test(file) ? [jsonDocument(file, text)] : yamlDocuments(file, text);
  if (documents.length === 0) throw faultsInFiles([{ file, message: 'is empty, or holds only comments' }]);
  return documents;
}

function jsonDocument(file: string, text: string): SourceDocument {
  // JSON is YAML too, and only that parser keeps positions.
  const lineOf = (field: string): number => {
    const { documents, lineAt } = parseYaml(text);
    return lineAt(offsetOfField(documents[0]!, field));
  };
  try {
    return { file, value: parseJson(text), lineOf };
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    const line = Number(/line (\d+)/.exec(error.message)?.[1]);
    throw faultsInFiles([{ file, line, message: error.message }]);
  }
}

function yamlDocuments(file: string, text: string): SourceDocument[] {
  const { documents, lineAt } = parseYaml(text);
  try {
    return documents
      .map((document) => ({
        file,
        value: valueOfDocument(document),
        lineOf: (field: string) => lineAt(offsetOfField(document, field)),
      }))
      .filter(({ value }) => value !== null);
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    throw faultsInFiles([{ file, line: lineAt(error.offset), message: error.message }]);
  }
}
