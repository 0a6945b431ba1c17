import { entriesOf, isJsonObject, type Json, type JsonObject, objectOf, stringifyJson } from '#json';
import { listIn, objectIn, textIn } from '../json-fields';
import { paragraphs } from './alternation';
import { mapSubschemas, pointerKey } from './subschemas';
import { aliasesOf } from './wire-names';

const CLAUDE_PARAMETER = /^[\w.-]{1,64}$/;
const KEYED_BY_NAME = new Set(['properties', 'dependentRequired', 'dependentSchemas', 'dependencies']);
const POSSIBLE_ALIAS_KEY = /(?<!\\)"([\w-]{1,64})"(?=\s*:)/g;

const known = new WeakMap<JsonObject, ParameterAliases | undefined>();

function namesIn(root: JsonObject): string[] {
  const names = new Set<string>();
  const visit = (schema: JsonObject): JsonObject => {
    for (const name of Object.keys(objectIn(schema.properties))) names.add(name);
    for (const name of listIn(schema.required)) names.add(textIn(name));
    return mapSubschemas(schema, visit);
  };
  visit(root);
  return [...names];
}

/**
 * Other names for those of a tool's parameters that Claude's API refuses. A name has one alias at every depth,
 * so that arguments are translated without following the schema.
 */
export class ParameterAliases {
  /** The tool's schema, with the aliases. */
  readonly schema: JsonObject;
  private readonly ownNames: Map<string, string>;

  private constructor(
    parameters: JsonObject,
    private readonly aliases: Map<string, string>,
  ) {
    this.ownNames = new Map([...aliases].map(([own, alias]) => [alias, own]));
    this.schema = this.inSchema(parameters);
  }

  /** Gives nothing if no parameter needs an alias. */
  static of(parameters: JsonObject): ParameterAliases | undefined {
    if (!known.has(parameters)) {
      const aliases = aliasesOf(namesIn(parameters), CLAUDE_PARAMETER);
      known.set(parameters, aliases.size > 0 ? new ParameterAliases(parameters, aliases) : undefined);
    }
    return known.get(parameters);
  }

  toWire(values: JsonObject): JsonObject {
    const renamed = (value: Json): Json => {
      if (Array.isArray(value)) return value.map(renamed);
      return isJsonObject(value) ? this.toWire(value) : value;
    };
    return objectOf(entriesOf(values).map(([name, value]) => [this.aliasOf(name), renamed(value)]));
  }

  /** Works on the text, which keeps digits and key order, and may be cut off. */
  fromWire(argumentsText: string): string {
    return argumentsText.replace(POSSIBLE_ALIAS_KEY, (key, name: string) =>
      this.ownNames.has(name) ? stringifyJson(this.ownNames.get(name)) : key,
    );
  }

  private aliasOf(name: string): string {
    return this.aliases.get(name) ?? name;
  }

  private inSchema(given: JsonObject): JsonObject {
    const schema = mapSubschemas(given, (subschema) => this.inSchema(subschema));
    return objectOf(entriesOf(schema).map(([keyword, value]) => [keyword, this.inKeyword(keyword, value)]));
  }

  private inKeyword(keyword: string, value: Json): Json {
    if (keyword === 'required') return this.inNames(value);
    if (keyword === '$ref') return this.inReference(textIn(value));
    if (['default', 'const', 'enum', 'examples'].includes(keyword))
      return this.toWire({ value }).value ?? null;
    if (!KEYED_BY_NAME.has(keyword) || !isJsonObject(value)) return value;
    return objectOf(
      entriesOf(value).map(([name, member]) => [
        this.aliasOf(name),
        keyword === 'properties' ? this.described(name, member) : this.inNames(member),
      ]),
    );
  }

  private inNames(names: Json): Json {
    return Array.isArray(names) ? names.map((name) => this.aliasOf(textIn(name))) : names;
  }

  private inReference(reference: string): string {
    return reference.replace(
      /(?<=\/properties\/)[^/]+/g,
      (step) => this.aliases.get(pointerKey(step)) ?? step,
    );
  }

  /** Descriptions and validation errors use the own name, and an alias may keep little of it. */
  private described(name: string, schema: Json): Json {
    if (!this.aliases.has(name) || !isJsonObject(schema)) return schema;
    const description = paragraphs([textIn(schema.description), `Stands for ${stringifyJson(name)}.`]);
    return { ...schema, description };
  }
}
