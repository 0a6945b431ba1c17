import { isScalar, parseDocument, visit } from 'yaml';
import { LIMITS } from '#contracts';
import { type Json, objectOf, parseJson } from '#json';

const OPTIONS = {
  // This keeps big integers, as `mapAsMap` keeps the order of keys.
  intAsBigInt: true,
  merge: true,
  // Under YAML 1.1, an enum's `no` would be false and its dates would be objects.
  schema: 'core',
  resolveKnownTags: false,
  uniqueKeys: false,
  logLevel: 'error',
} as const;
const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

/** Fields that hold text, or a list of texts. */
const TEXT_FIELDS = new Set([
  ...['openapi', 'swagger', 'name', 'operationId', 'summary', 'description', 'title', 'pattern'],
  ...['url', 'host', 'basePath', 'tags'],
]);
/** Fields that hold values of the schema that they stand in. */
const VALUE_FIELDS = new Set(['enum', 'const', 'default', 'example', 'examples']);
/** Fields whose keys the author chooses, so that `default` or `name` there is no keyword. */
const NAMING_FIELDS = new Set([
  ...['properties', 'patternProperties', 'schemas', 'definitions', '$defs', 'parameters', 'requestBodies'],
  ...['responses', 'variables', 'encoding', 'headers', 'securitySchemes', 'securityDefinitions'],
]);

/** An unquoted scalar that YAML reads as a number or a boolean, though its place may call for text. */
class Unquoted {
  constructor(
    readonly text: string,
    readonly value: bigint | number | boolean,
  ) {}
}

type Mapping = Map<unknown, unknown>;
/** What the keys of a mapping are. A server's variable has texts for values, and no `type` that says so. */
type Keys = 'keywords' | 'names' | 'variables' | 'variable';

/** Reads `1.10` and `01234` as they are written wherever OpenAPI or a schema calls for text. */
export function readYaml(text: string, repeatedKeys: Set<string>): Json {
  // YAML counts a lone CR as a line break, and the parser does not.
  const document = parseDocument(text.replace(/\r\n?/g, '\n'), OPTIONS);
  if (document.errors[0]) throw document.errors[0];
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<string>();
      for (const { key } of items) {
        if (!isScalar(key) || key.source === '<<') continue;
        if (seen.has(key.source!)) repeatedKeys.add(key.source!);
        seen.add((key.value = key.source!));
      }
    },
    Scalar(_, node) {
      const { value } = node;
      if (typeof value !== 'bigint' && typeof value !== 'number' && typeof value !== 'boolean') return;
      const unquoted = new Unquoted(node.source!, value);
      node.toJSON = () => unquoted;
    },
  });
  return structureOf(document.toJS({ mapAsMap: true, maxAliasCount: 10_000 }), 'keywords', 0);
}

const TEXT: Mapping = new Map([['type', 'string']]);

function structureOf(node: unknown, keys: Keys, depth: number): Json {
  checkDepth(depth);
  if (Array.isArray(node)) return node.map((item) => structureOf(item, 'keywords', depth + 1));
  if (!(node instanceof Map)) return node instanceof Unquoted ? typedValueOf(node) : (node as Json);
  return mapMembers(node, (member, field) => {
    if (keys === 'names') return structureOf(member, 'keywords', depth + 1);
    if (keys === 'variables') return structureOf(member, 'variable', depth + 1);
    if (VALUE_FIELDS.has(field)) {
      const schema = keys === 'variable' ? TEXT : (node as Mapping);
      return field === 'enum' && Array.isArray(member)
        ? member.map((item) => valueOf(item, schema, depth + 2))
        : valueOf(member, schema, depth + 1);
    }
    const holdsText = TEXT_FIELDS.has(field) || (field === 'required' && Array.isArray(member));
    if (holdsText) return valueOf(member, TEXT, depth + 1);
    if (field === 'variables') return structureOf(member, 'variables', depth + 1);
    return structureOf(member, NAMING_FIELDS.has(field) ? 'names' : 'keywords', depth + 1);
  });
}

function valueOf(node: unknown, schema: unknown, depth: number): Json {
  checkDepth(depth);
  const keyword = (name: string, from = schema): unknown =>
    from instanceof Map ? (from as Mapping).get(name) : undefined;
  if (Array.isArray(node)) return node.map((item) => valueOf(item, keyword('items') ?? schema, depth + 1));
  if (node instanceof Map)
    return mapMembers(node, (member, name) =>
      valueOf(member, keyword(name, keyword('properties') ?? null), depth + 1),
    );
  if (!(node instanceof Unquoted)) return node as Json;

  const types = [keyword('type', keyword('items') ?? schema) ?? []]
    .flat()
    .map((type) => String(type).toLowerCase());
  const ownTypes = typeof node.value === 'boolean' ? ['boolean'] : ['number', 'integer'];
  if (types.some((type) => ownTypes.includes(type))) return typedValueOf(node);
  // With no type to go by, it is text if reading it as a number would lose how it is written.
  const isText =
    types.includes('string') || (typeof node.value !== 'boolean' && String(node.value) !== node.text);
  return isText ? node.text : typedValueOf(node);
}

function typedValueOf({ text, value }: Unquoted): Json {
  if (JSON_NUMBER.test(text)) return parseJson(text);
  if (typeof value === 'bigint') return parseJson(String(value));
  return typeof value === 'boolean' || Number.isFinite(value) ? value : text;
}

function mapMembers(mapping: Mapping, change: (member: unknown, key: string) => Json): Json {
  return objectOf(
    [...mapping].map(([key, member]) => {
      const name = key instanceof Unquoted ? key.text : String(key);
      return [name, change(member, name)];
    }),
  );
}

function checkDepth(depth: number): void {
  if (depth > LIMITS.jsonDepth) throw new Error(`It is nested more than ${LIMITS.jsonDepth} levels deep`);
}
