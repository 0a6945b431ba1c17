import { LIMITS, type OpenApiSettings, type ToolInput, type WebhookTarget } from '#contracts';
import { type JsonObject, stringifyJson } from '#json';
import { hasHeader, mergeHeaders } from '../../tools/targets/headers';
import { Unsupported } from '../converting/source';
import { acceptHeader } from './accept-header';
import { type ApiDocument, textIn, textsIn } from './api-document';
import { ArgumentList } from './argument-list';
import { bundleSchema } from './bundle-schema';
import { listOf, type Note } from './notes';
import { addOtherParameters } from './other-parameters';
import { addPathParameters, parametersOf } from './parameters';
import { addBody, readBody } from './request-body';
import type { SchemaContext } from './request-schema';
import { type Credentials, credentialsFor } from './security';
import { serverUrl } from './server-url';
import { swaggerRequestBody } from './swagger-2';

const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'];
const DESCRIPTION_CHARS = 1024;
const REFERENCE_DEPTHS = [Infinity, 3, 2, 1, 0];
/** Leaves room for what normalising adds. */
const SCHEMA_BYTES = 0.75 * LIMITS.schemaBytes;

interface ApiOperation {
  method: string;
  path: string;
  pathItem: JsonObject;
  operation: JsonObject;
}

export function operationTool(
  document: ApiDocument,
  given: ApiOperation,
  settings: OpenApiSettings,
  note: Note,
): ToolInput {
  const { method, path, pathItem, operation } = given;
  if (!METHODS.includes(method)) throw new Unsupported(`A webhook does not send ${method}.`);
  const server = serverUrl(document, [operation, pathItem], settings);
  const credentials = credentialsFor(document, operation.security ?? document.root.security, settings);
  if (operation.callbacks) note('Its callbacks are left out.');
  document.notes.leaveOut(operation, ['externalDocs', 'responses']);

  const parameters = parametersOf(document, [pathItem.parameters, operation.parameters], note);
  const list = new ArgumentList();
  // Some documents tell two operations on one path apart by a fragment.
  const [sentPath = '', fragment] = path.split('#', 2);
  if (fragment !== undefined) note('The part of its path from "#" on is not sent.');
  const template = addPathParameters(document, sentPath, parameters, list, note);
  addOtherParameters(document, parameters, credentials, list, note);
  const body = addBody(document, requestBodyOf(document, given, parameters, note), list, note);

  if (list.renamed.length > 0)
    note(`Models know ${listOf(list.renamed)}. The request keeps the document's names.`);

  const placed = Object.entries(list.placements() ?? {});
  const placesAccept = placed.some(
    ([argument, { in: place, name = argument }]) => place === 'header' && /^accept$/i.test(name),
  );
  const accept = placesAccept ? undefined : acceptHeader(document, operation, note);
  const usualHeaders = {
    ...(accept && { Accept: accept }),
    ...(body.contentType && { 'Content-Type': body.contentType }),
  };
  const headers = headersOf(credentials, usualHeaders);
  const usualFormat = method === 'GET' || method === 'DELETE' ? 'none' : 'json';
  const target: WebhookTarget = {
    type: 'webhook',
    method: method as WebhookTarget['method'],
    url: withQuery(server + template, credentials.query),
    api_key: credentials.api_key,
    basic_auth: credentials.basic_auth,
    headers: Object.keys(headers).length > 0 ? headers : undefined,
    placements: list.placements(),
    body_format: body.format === usualFormat ? undefined : body.format,
    body: body.template,
  };
  const sendsFiles = body.format === 'multipart' || body.format === 'binary';
  const inputs = list.inputs();
  return {
    description: descriptionOf(given, note),
    parameters: fittedSchema(list.schema(body.additionalProperties), { document, sendsFiles, note }),
    ...(inputs && { inputs }),
    target: Object.fromEntries(
      Object.entries(target).filter(([, value]) => value !== undefined),
    ) as WebhookTarget,
  };
}

/** Either version's way is read in both, as documents mix them. */
function requestBodyOf(
  document: ApiDocument,
  { method, operation }: ApiOperation,
  parameters: JsonObject[],
  note: Note,
): JsonObject {
  const consumes = textsIn([operation.consumes ?? document.root.consumes ?? []].flat());
  const ofParameters = swaggerRequestBody(document, parameters, consumes, note);
  if (ofParameters && operation.requestBody)
    note('Its parameters in the body are left out, as it has a requestBody.');
  const body = operation.requestBody ? readBody(document, operation.requestBody, note) : (ofParameters ?? {});
  if (method !== 'GET') return body;
  if (body.required === true) throw new Unsupported('It needs a body, which GET does not send.');
  if (body.content) note('Its optional body is left out, as GET sends none.');
  return {};
}

function pairsOf(templates: Map<string, string>): string[] {
  return [...templates].map(([name, template]) => `${encodeURIComponent(name)}=${template}`);
}

function withQuery(url: string, query: Map<string, string>): string {
  return query.size === 0 ? url : `${url}${url.includes('?') ? '&' : '?'}${pairsOf(query).join('&')}`;
}

function headersOf({ headers, cookies }: Credentials, usual: Record<string, string>): Record<string, string> {
  const hasCookies = cookies.size > 0 && !hasHeader(headers, 'cookie');
  return mergeHeaders({ ...usual, ...(hasCookies && { Cookie: pairsOf(cookies).join('; ') }) }, headers);
}

function descriptionOf({ method, path, operation }: ApiOperation, note: Note): string {
  const texts = new Set(
    [operation.summary, operation.description].flatMap((text) => textIn(text)?.trim() ?? []),
  );
  const text =
    (operation.deprecated === true ? 'Deprecated. ' : '') + ([...texts].join('\n\n') || `${method} ${path}`);
  if (text.length <= DESCRIPTION_CHARS) return text;
  note(`Its description is cut at ${DESCRIPTION_CHARS} characters.`);
  return `${text.slice(0, DESCRIPTION_CHARS - 1).toWellFormed()}…`;
}

function fittedSchema(schema: JsonObject, context: SchemaContext): JsonObject {
  for (const depth of REFERENCE_DEPTHS) {
    const bundled = bundleSchema(schema, depth, context);
    if (Buffer.byteLength(stringifyJson(bundled)) > SCHEMA_BYTES) continue;
    if (depth !== Infinity)
      context.note(
        `Its schema is too large, so what lies more than ${depth} references deep is not checked.`,
      );
    return bundled;
  }
  throw new Unsupported(`Its parameters have more than ${SCHEMA_BYTES} bytes of schema.`);
}
