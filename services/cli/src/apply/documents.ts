import { type Document, isAlias, isMap, isNode, isScalar, isSeq, type Node } from 'yaml';
import { type Json, JsonError, parseJson } from '#json';
import { faultsInFiles } from '../client/command-error';
import { parseYaml, valueOfDocument, YamlError } from './yaml-text';

/** A JSON file, or one document of a YAML file. */
export interface SourceDocument {
  file: string;
  value: Json;
  lineOf(field: string): number;
}

export function documentsOf(file: string, text: string): SourceDocument[] {
  // UTF-16 without a byte order mark is also valid UTF-8.
  if (text.includes('\0')) throw faultsInFiles([{ file, message: 'is not UTF-8 text; save it as UTF-8' }]);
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

/** Where a field such as `tools[2].target.url` starts. For one that is absent, where its nearest parent does. */
function offsetOfField(document: Document.Parsed, field: string): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range[0] ?? 0;
  for (let rest = field; rest !== '';) {
    const step = stepInto(isAlias(node) ? node.resolve(document) : node, rest);
    if (!step) break;
    node = step.value;
    offset = step.start.range?.[0] ?? offset;
    rest = rest.slice(step.length).replace(/^\./, '');
  }
  return offset;
}

interface Step {
  start: Node;
  value: unknown;
  /** Of the part of the field that it took. */
  length: number;
}

function stepInto(node: unknown, field: string): Step | undefined {
  const index = /^\[(\d+)]/.exec(field);
  if (isSeq(node) && index) {
    const item = node.items[Number(index[1])];
    return isNode(item) ? { start: item, value: item, length: index[0].length } : undefined;
  }
  if (!isMap(node)) return undefined;
  // A key may hold dots, so the keys that are there decide how the field divides.
  const steps = node.items.flatMap(({ key, value }) => {
    if (!isScalar(key)) return [];
    return [String(key.source), `[${JSON.stringify(key.source)}]`]
      .filter((written) => field.startsWith(written) && /^($|[.[])/.test(field.slice(written.length)))
      .map(({ length }) => ({ start: key, value, length }));
  });
  return steps.sort((a, b) => b.length - a.length)[0];
}
