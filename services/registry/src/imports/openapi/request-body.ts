import type { Placement, WebhookTarget } from '#contracts';
import { entriesOf, type Json, type JsonObject, ownValue } from '#json';
import { Unsupported } from '../converting/source';
import { type ApiDocument, objectIn, textIn, textsIn } from './api-document';
import type { ArgumentList } from './argument-list';
import { described } from './parameters';
import { partsOf, readOnlyNames } from './request-schema';

type Format = Exclude<WebhookTarget['body_format'], undefined>;

interface BodyPlan {
  format: Format;
  /** Where it is not the format's own. */
  contentType?: string;
  template?: string;
  /** What the tool says of arguments that it does not declare. */
  additionalProperties?: Json;
}

const NO_BODY: BodyPlan = { format: 'none', additionalProperties: false };

/** In the order of preference. None lets a brace through, which could be a placeholder. */
const FORMATS: [RegExp, Format][] = [
  [/^application\/json$/, 'json'],
  [/^application\/merge-patch\+json$/, 'json'],
  [/^(application|text)\/([\w.+-]+\+)?json$/, 'json'],
  [/^application\/x-www-form-urlencoded$/, 'form'],
  [/^multipart\/form-data$/, 'multipart'],
  [/^(\*|application)\/\*(\+json)?$/, 'json'],
  [/^(text\/[\w.+-]+|application\/([\w.-]+\+)?(xml|yaml|x-yaml|x-ndjson|graphql|sql))$/, 'text'],
];

/** OpenAPI 3.1 marks a file by its media type. */
const BINARY_TYPE = /^((image(?!\/svg)|audio|video|font)\/|application\/(octet-stream|pdf|g?zip)\b)/i;

/** A body that uses one of these cannot be spread among the other parameters. */
const NOT_SPREADABLE = [
  ...['oneOf', 'anyOf', 'not', 'if', 'enum', 'const', 'minProperties', 'maxProperties', 'patternProperties'],
  ...['propertyNames', 'dependencies', 'dependentRequired', 'dependentSchemas', 'unevaluatedProperties'],
];

export function addBody(
  document: ApiDocument,
  body: JsonObject,
  list: ArgumentList,
  notes: string[],
): BodyPlan {
  const offered = entriesOf(objectIn(body.content)).map(([type, media]) => ({
    type: type.split(';', 1)[0]!.trim().toLowerCase(),
    media: objectIn(media),
  }));
  for (const [pattern, format] of FORMATS) {
    const { type, media } = offered.find((each) => pattern.test(each.type)) ?? {};
    if (!type || !media) continue;
    const schema = format === 'text' ? textSchema(document, media.schema) : objectIn(media.schema);
    if (!schema || isFile(document, schema)) continue;
    const isForm = format === 'form' || format === 'multipart';
    if (isForm && !mayBeObject(document.object(schema))) continue;
    const isOwnType = format === 'json' ? type === 'application/json' || type.includes('*') : isForm;
    const plan = { format, ...(!isOwnType && { contentType: type }) };
    const parts = partsOf(document, schema);
    if (format !== 'text' && isSpreadable(parts)) {
      spread(document, schema, isForm ? objectIn(media.encoding) : undefined, list, notes);
      return { ...plan, additionalProperties: parts[0]!.additionalProperties };
    }
    const name = list.addWholeBody(described(schema, body.description), body.required === true);
    return { ...plan, template: `{input.${name}}`, additionalProperties: false };
  }
  if (offered.length === 0) return NO_BODY;
  throw new Unsupported(
    `Its body is a file or in a format that Toolbus does not write: ${offered.map(({ type }) => type).join(', ')}.`,
  );
}

/** Toolbus does not turn an object into XML. */
function textSchema(document: ApiDocument, schema: Json | undefined): JsonObject | undefined {
  const { type = 'string', properties, allOf } = document.object(schema);
  return type === 'string' && !properties && !allOf ? { type, ...objectIn(schema) } : undefined;
}

function isFile(document: ApiDocument, schema: Json): boolean {
  const resolved = document.object(schema);
  return [resolved, document.object(resolved.items)].some(
    ({ type, format, contentMediaType, contentEncoding }) =>
      type === 'file' ||
      format === 'binary' ||
      (BINARY_TYPE.test(textIn(contentMediaType) ?? '') && !contentEncoding),
  );
}

function mayBeObject({ type = 'object' }: JsonObject): boolean {
  return [type].flat().includes('object');
}

function isSpreadable(parts: JsonObject[]): boolean {
  const isPlain = (part: JsonObject): boolean =>
    mayBeObject(part) && !NOT_SPREADABLE.some((keyword) => Object.hasOwn(part, keyword));
  const isClosed = parts[0]!.additionalProperties === false;
  return (
    parts.every(isPlain) &&
    (isClosed || parts.some(({ properties }) => Object.keys(objectIn(properties)).length > 0))
  );
}

/** Makes each field of the body a parameter, so that each can be hidden or given a default. `encodings` is a form's. */
function spread(
  document: ApiDocument,
  schema: JsonObject,
  encodings: JsonObject | undefined,
  list: ArgumentList,
  notes: string[],
): void {
  const parts = partsOf(document, schema);
  const required = new Set(parts.flatMap((part) => textsIn(part.required)));
  const fields = new Map<string, Json[]>();
  for (const [name, field] of parts.flatMap(({ properties }) => entriesOf(objectIn(properties)))) {
    fields.set(name, [...(fields.get(name) ?? []), field]);
  }
  for (const name of required) if (!fields.has(name)) fields.set(name, [{}]);
  for (const name of readOnlyNames(document, parts[0]!)) fields.delete(name);

  for (const [name, schemas] of fields) {
    if (encodings && schemas.some((field) => isFile(document, field))) {
      if (required.has(name))
        throw new Unsupported(`It needs a file in "${name}", and Toolbus does not send files.`);
      notes.push(`"${name}" is left out, as it is a file.`);
      continue;
    }
    const { style, explode } = objectIn(ownValue(encodings, name));
    const placement = {
      in: 'body',
      ...((style ?? explode) !== undefined && { style: style ?? 'form' }),
      ...(typeof explode === 'boolean' && { explode }),
    };
    list.add(
      name,
      schemas.length > 1 ? { allOf: schemas } : schemas[0]!,
      required.has(name),
      placement as Placement,
    );
  }
}
