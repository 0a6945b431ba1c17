import { Document, isScalar, LineCounter, type Node, parseAllDocuments, visit } from 'yaml';
import type { DocumentOptions, ParseOptions, ScalarTag, SchemaOptions } from 'yaml';
import { LIMITS } from '#contracts';
import { ExactNumber, type Json, objectOf, parseJson } from '#json';

const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;
const ALIAS_EXPANSIONS = 10_000;

/** YAML 1.2 with merge keys, and no types that JSON lacks. */
const OPTIONS: DocumentOptions & ParseOptions & SchemaOptions = {
  schema: 'core',
  merge: true,
  resolveKnownTags: false,
  stringKeys: true,
  prettyErrors: false,
};

export class YamlError extends Error {
  constructor(
    readonly offset: number,
    message: string,
  ) {
    super(message);
  }
}

export function parseYaml(text: string): { documents: Document.Parsed[]; lineAt(offset: number): number } {
  const lineCounter = new LineCounter();
  // YAML counts a lone CR as a line break, and the parser does not.
  const lines = text.replace(/\r\n?/g, '\n');
  const documents = [...parseAllDocuments(lines, { ...OPTIONS, lineCounter })];
  return { documents, lineAt: (offset) => lineCounter.linePos(offset).line };
}

/** Exact, or a YamlError where YAML would read something other than what was probably meant. */
export function valueOfDocument(document: Document.Parsed): Json {
  const [error] = [...document.errors, ...document.warnings];
  if (error) throw new YamlError(error.pos[0], `Invalid YAML: ${error.message}`);
  const refuse = (node: Node, message: string): never => {
    throw new YamlError(node.range?.[0] ?? 0, message);
  };
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value !== 'number') return;
      const source = node.source!;
      if (!JSON_NUMBER.test(source)) {
        refuse(node, `${source} could be text or a number; put it in quotes, or write it as JSON would`);
      }
      node.value = parseJson(source);
      // Without a tag, yaml would call an ExactNumber's toJSON and round it.
      if (node.value instanceof ExactNumber) node.toJSON = () => node.value;
    },
    Map(_, node) {
      const bare = node.flow && node.items.find(({ value }) => value === null)?.key;
      if (isScalar(bare)) refuse(node, `{${bare.source}} is a mapping in YAML; put a placeholder in quotes`);
    },
    Alias(_, node, ancestors) {
      const target = node.resolve(document);
      if (!target) refuse(node, `*${node.source} names no anchor; put text that starts with * in quotes`);
      if (ancestors.includes(target!)) refuse(node, `*${node.source} is inside its own anchor`);
    },
  });
  try {
    return jsonOf(document.toJS({ mapAsMap: true, maxAliasCount: ALIAS_EXPANSIONS }), LIMITS.jsonDepth);
  } catch (error) {
    throw new YamlError(document.range[0], `Invalid YAML: ${(error as Error).message}`);
  }
}

function jsonOf(value: unknown, levels: number): Json {
  if (levels < 0) throw new Error(`it is nested more than ${LIMITS.jsonDepth} levels deep`);
  if (Array.isArray(value)) return value.map((item) => jsonOf(item, levels - 1));
  if (!(value instanceof Map)) return value as Json;
  return objectOf([...(value as Map<string, unknown>)].map(([key, item]) => [key, jsonOf(item, levels - 1)]));
}

const exactNumber: ScalarTag = {
  tag: 'tag:toolbus:number',
  default: true,
  identify: (value) => value instanceof ExactNumber,
  resolve: (digits) => new ExactNumber(digits),
  stringify: ({ value }) => String(value),
};

/** Text that is safe only with escapes: odd characters, space at the edge of a line, or the merge key. */
const NEEDS_ESCAPES = /(?!\n)[\p{C}\u2028\u2029]|^\s| \n|\n\n$|^<<$/u;

export function yamlOf(value: Json): string {
  const document = new Document(value, {
    ...OPTIONS,
    merge: false,
    customTags: [exactNumber],
    aliasDuplicateObjects: false,
  });
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === 'string' && NEEDS_ESCAPES.test(node.value)) node.type = 'QUOTE_DOUBLE';
    },
  });
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
}
