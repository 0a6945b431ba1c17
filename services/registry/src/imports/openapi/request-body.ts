import { bareMediaType, type WebhookTarget } from '#contracts';
import { entriesOf, type Json, type JsonObject, withoutKeys } from '#json';
import { Unsupported } from '../converting/source';
import { MEDIA_TYPE } from './accept-header';
import { type ApiDocument, objectIn } from './api-document';
import type { ArgumentList } from './argument-list';
import { addBodyFields, isSpreadable, mayBeObject } from './body-fields';
import { asFileId, isFileType, holdsFile, isEncoded, isFile, isSchemaless } from './files';
import { listOf, type Note } from './notes';
import { described, withSchemaInPlace } from './parameters';
import { partsOf } from './request-schema';
import { respelled } from './spelling';

type Format = Exclude<WebhookTarget['body_format'], undefined>;

interface BodyPlan {
  format: Format;
  /** Where it is not the format's own. */
  contentType?: string;
  template?: string;
  /** What the tool says of arguments that it does not declare. */
  additionalProperties?: Json;
}

/** One of the media types that a body may have. */
interface Offer {
  type: string;
  schema: JsonObject;
  encoding: JsonObject;
  format?: Format;
}

const NO_BODY: BodyPlan = { format: 'none', additionalProperties: false };
const BODY_FIELDS = ['content', 'description', 'required'];
const MEDIA_FIELDS = ['schema', 'encoding', 'example', 'examples'];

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

/** An operation's `requestBody`, also where its schema stands in it as in Swagger 2. */
export function readBody(document: ApiDocument, given: Json | undefined, note: Note): JsonObject {
  const body = respelled(document.object(given), [...BODY_FIELDS, 'schema'], 'the body', note);
  if (body.content !== undefined || body.schema === undefined) return body;
  note('Its body has a schema and no media type, so it is sent as JSON.');
  return { ...withoutKeys(body, ['schema']), content: { 'application/json': { schema: body.schema } } };
}

export function addBody(document: ApiDocument, body: JsonObject, list: ArgumentList, note: Note): BodyPlan {
  const offers = entriesOf(objectIn(body.content)).map(([type, media]) =>
    offerOf(document, type, media, note),
  );
  if (offers.length === 0) {
    if (body.required === true) note('It needs a body but does not describe one, so none is sent.');
    return NO_BODY;
  }
  const offer = chooseOffer(document, offers);
  const { type, format } = offer;
  const sent = format === 'binary' ? offers.filter((each) => each.format === 'binary') : [offer];
  const others = offers.filter((each) => !sent.includes(each)).map((each) => each.type);
  if (others.length > 0) note(`Its body is sent as ${type}, and never as ${listOf(others)}.`);

  const isRequired = body.required === true || offer.schema.required === true;
  const schema = offer.schema.required === true ? withoutKeys(offer.schema, ['required']) : offer.schema;
  const whole = (value: JsonObject, contentType?: string): BodyPlan => ({
    format: format!,
    contentType,
    template: `{input.${list.addWholeBody(value, isRequired)}}`,
    additionalProperties: false,
  });
  if (format === 'binary') {
    const types = sent.map((each) => each.type);
    if (type === '*/*' && !holdsFile(document, schema)) note('Its body may be anything, so it takes a file.');
    const file = asFileId(
      described({}, body.description ?? document.schema(schema).description),
      types.join(', '),
    );
    return whole(file, types.length === 1 && !type.includes('*') ? type : undefined);
  }
  if (format === 'text') return whole(described({ type: 'string', ...schema }, body.description), type);
  if (format === 'multipart' && holdsFile(document, schema)) {
    note('The document does not name the part that holds the file, so it is sent as "file".');
    list.add('file', described(schema, body.description), true, { in: 'body' });
    return { format, additionalProperties: false };
  }

  if (format === 'multipart' && type !== 'multipart/form-data')
    note('It has a file, so its form is sent as multipart.');
  const isOwnType = format !== 'json' || type === 'application/json' || type.includes('*');
  const contentType = isOwnType ? undefined : type;
  const parts = partsOf(document, schema);
  if (!isSpreadable(parts)) {
    if (Object.keys(offer.encoding).length > 0)
      note('The encoding of its fields is left out, as the body is one parameter.');
    return whole(described(schema, body.description), contentType);
  }
  addBodyFields(document, { ...offer, schema, isRequired }, list, note);
  if (body.description) document.notes.leaveOutField('requestBody.description');
  return { format: format!, contentType, additionalProperties: parts[0]!.additionalProperties };
}

function offerOf(document: ApiDocument, mediaType: string, given: Json, note: Note): Offer {
  const type = bareMediaType(mediaType);
  const media = withSchemaInPlace(document.object(given), MEDIA_FIELDS, `the body's ${type}`, note);
  document.notes.leaveOut(media, ['example', 'examples']);
  const schema = objectIn(media.schema);
  return { type, schema, encoding: objectIn(media.encoding), format: formatOf(document, type, schema) };
}

/** How Toolbus would write the body, if it can. */
function formatOf(document: ApiDocument, type: string, given: JsonObject): Format | undefined {
  const schema = document.schema(given);
  const format = FORMATS.find(([pattern]) => pattern.test(type))?.[1];
  if (format === 'form' || format === 'multipart') {
    if (holdsFile(document, schema)) return format === 'multipart' ? format : undefined;
    return mayBeObject(schema) ? format : undefined;
  }
  if (type.startsWith('multipart/') || (!format && !MEDIA_TYPE.test(type))) return undefined;
  if (isFile(schema) || (type === '*/*' && isSchemaless(schema))) return 'binary';
  if (format === 'json') return format;
  // Toolbus does not turn an object into XML.
  if ((schema.type ?? 'string') !== 'string' || schema.properties || schema.allOf) return undefined;
  const isText = !type.includes('*') && (isEncoded(schema) || !isFileType(type));
  return format ?? (isText ? 'text' : 'binary');
}

/** Of formats with the same fields, only multipart can carry those that are files. */
function chooseOffer(document: ApiDocument, offers: Offer[]): Offer {
  const writable = offers.filter(({ format }) => format !== undefined);
  const rank = ({ type, format }: Offer): number => {
    const index = FORMATS.findIndex(([pattern]) => pattern.test(type));
    return format === 'binary' || index < 0 ? FORMATS.length : index;
  };
  const [best] = writable.toSorted((a, b) => rank(a) - rank(b));
  if (!best) {
    const types = offers.map(({ type }) => type).join(', ');
    throw new Unsupported(`Its body is in a format that Toolbus does not write: ${types}.`);
  }
  const hasFiles = partsOf(document, best.schema)
    .flatMap(({ properties }) => Object.values(objectIn(properties)))
    .some((field) => holdsFile(document, field) && document.schema(field).readOnly !== true);
  if (!hasFiles) return best;
  const multipart = writable.find(({ format }) => format === 'multipart');
  return multipart ?? (best.format === 'form' ? { ...best, format: 'multipart' } : best);
}
