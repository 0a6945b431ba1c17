import type { Placement } from '#contracts';
import { type Json, type JsonObject, mergeObjects } from '#json';
import { hasHeader, isSetByToolbus } from '../../tools/targets/headers';
import { Unsupported } from '../converting/source';
import { type ApiDocument, listIn, objectIn, textIn } from './api-document';
import type { ArgumentList } from './argument-list';
import type { Credentials } from './security';

/** OpenAPI says to ignore parameters with these names. */
const RESERVED_HEADER = /^(accept|content-type|authorization)$/i;

/** An operation's parameters replace those of its path that have the same name and place. */
export function parametersOf(document: ApiDocument, ...lists: (Json | undefined)[]): JsonObject[] {
  const parameters = lists.flatMap(listIn).map((parameter) => document.object(parameter));
  if (parameters.some(({ name, in: place }) => !textIn(name) || !textIn(place))) {
    throw new Unsupported('One of its parameters has no `name` or no `in`.');
  }
  const keyOf = ({ name, in: place }: JsonObject): string =>
    `${place} ${place === 'header' ? String(name).toLowerCase() : name}`;
  return [...new Map(parameters.map((parameter) => [keyOf(parameter), parameter])).values()];
}

/** Gives the path as a template. Every brace of the document's becomes an argument or is encoded. */
export function addPathParameters(
  document: ApiDocument,
  path: string,
  parameters: JsonObject[],
  list: ArgumentList,
): string {
  const names = new Map<string, string>();
  return path.replace(/\{([^{}]+)\}|[{}]/g, (written, wireName?: string) => {
    if (wireName === undefined) return encodeURIComponent(written);
    if (!names.has(wireName)) {
      const declared = parameters.find((parameter) => parameter.in === 'path' && parameter.name === wireName);
      names.set(
        wireName,
        add(
          document,
          { name: wireName, schema: { type: 'string' }, ...declared, required: true },
          'path',
          list,
        ),
      );
    }
    return `{input.${names.get(wireName)}}`;
  });
}

export function addOtherParameters(
  document: ApiDocument,
  parameters: JsonObject[],
  credentials: Credentials,
  list: ArgumentList,
): void {
  const isSupplied = {
    query: (name: string) => credentials.query.has(name),
    header: (name: string) =>
      RESERVED_HEADER.test(name) || isSetByToolbus(name) || hasHeader(credentials.headers, name),
    cookie: (name: string) => credentials.cookies.has(name),
  };
  for (const place of ['query', 'header', 'cookie'] as const) {
    for (const parameter of parameters) {
      if (parameter.in === place && !isSupplied[place](String(parameter.name)))
        add(document, parameter, place, list);
    }
  }
}

function add(
  document: ApiDocument,
  parameter: JsonObject,
  place: Placement['in'],
  list: ArgumentList,
): string {
  const [[mediaType, media] = []] = Object.entries(objectIn(parameter.content));
  const schema = objectIn(media ? objectIn(media).schema : parameter.schema);
  const style = mediaType?.includes('json')
    ? { style: 'json' as const }
    : styleOf(document, parameter, schema, place);
  return list.add(
    String(parameter.name),
    described(schema, parameter.description),
    parameter.required === true,
    { in: place, ...style },
  );
}

/** Only what differs from how Toolbus would write the value anyway. */
function styleOf(
  document: ApiDocument,
  { style, explode }: JsonObject,
  schema: JsonObject,
  place: Placement['in'],
): Partial<Placement> {
  const isScalar = ['string', 'integer', 'number', 'boolean'].includes(
    document.object(schema).type as string,
  );
  if (isScalar && style !== 'label' && style !== 'matrix') return {};
  return {
    style: (style ?? (place === 'path' || place === 'header' ? 'simple' : 'form')) as Placement['style'],
    ...(typeof explode === 'boolean' && { explode }),
  };
}

export function described(schema: JsonObject, description: Json | undefined): JsonObject {
  return textIn(description) ? mergeObjects(schema, { description: description! }) : schema;
}
