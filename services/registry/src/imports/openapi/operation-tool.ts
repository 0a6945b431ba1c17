import { LIMITS, type OpenApiSettings, type ToolInput, type WebhookTarget } from '#contracts';
import { type Json, type JsonObject, ownValue, stringifyJson, textOf } from '#json';
import { hasHeader, mergeHeaders } from '../../tools/targets/headers';
import { Unsupported } from '../converting/source';
import { type ApiDocument, listIn, objectIn, textIn, textsIn } from './api-document';
import { ArgumentList } from './argument-list';
import { bundleSchema } from './bundle-schema';
import { addOtherParameters, addPathParameters, parametersOf } from './parameters';
import { addBody } from './request-body';
import { type Credentials, credentialsFor } from './security';
import { swaggerParameter, swaggerRequestBody, swaggerServers } from './swagger-2';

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
  notes: string[],
): ToolInput {
  const { method, path, pathItem, operation } = given;
  const { root, isSwagger } = document;
  if (!METHODS.includes(method)) throw new Unsupported(`A webhook does not send ${method}.`);
  const servers = isSwagger
    ? swaggerServers(root, operation)
    : [operation, pathItem, root].map((each) => each.servers).find((each) => listIn(each).length > 0);
  const server = serverUrl(servers, settings);
  const credentials = credentialsFor(document, operation.security ?? root.security, settings);

  const declared = parametersOf(document, pathItem.parameters, operation.parameters);
  const parameters = isSwagger ? declared.map(swaggerParameter) : declared;
  const list = new ArgumentList();
  // Some documents tell two operations on one path apart by a fragment.
  const template = addPathParameters(document, path.split('#', 1)[0]!, parameters, list);
  addOtherParameters(document, parameters, credentials, list);

  const requestBody = isSwagger
    ? swaggerRequestBody(declared, textsIn(operation.consumes ?? root.consumes))
    : document.object(operation.requestBody);
  if (method === 'GET' && requestBody.required === true)
    throw new Unsupported('It needs a body, which GET does not send.');
  if (method === 'GET' && requestBody.content)
    notes.push('Its optional body is left out, as GET sends none.');
  const body = addBody(document, method === 'GET' ? {} : requestBody, list, notes);

  const headers = headersOf(credentials, {
    ...(answersJson(document, operation) && { Accept: 'application/json' }),
    ...(body.contentType && { 'Content-Type': body.contentType }),
  });
  const usualFormat = method === 'GET' || method === 'DELETE' ? 'none' : 'json';
  const target: WebhookTarget = {
    type: 'webhook',
    method: method as WebhookTarget['method'],
    url: withKeys(server + template, credentials),
    api_key: credentials.api_key,
    basic_auth: credentials.basic_auth,
    headers: Object.keys(headers).length > 0 ? headers : undefined,
    placements: list.placements(),
    body_format: body.format === usualFormat ? undefined : body.format,
    body: body.template,
  };
  return {
    description: descriptionOf(given),
    parameters: fittedSchema(document, list.schema(body.additionalProperties), notes),
    target: Object.fromEntries(
      Object.entries(target).filter(([, value]) => value !== undefined),
    ) as WebhookTarget,
  };
}

function pairsOf(templates: Map<string, string>): string[] {
  return [...templates].map(([name, template]) => `${encodeURIComponent(name)}=${template}`);
}

function withKeys(url: string, { query }: Credentials): string {
  return query.size === 0 ? url : `${url}${url.includes('?') ? '&' : '?'}${pairsOf(query).join('&')}`;
}

function headersOf({ headers, cookies }: Credentials, usual: Record<string, string>): Record<string, string> {
  const hasCookies = cookies.size > 0 && !hasHeader(headers, 'cookie');
  return mergeHeaders({ ...usual, ...(hasCookies && { Cookie: pairsOf(cookies).join('; ') }) }, headers);
}

function answersJson(document: ApiDocument, operation: JsonObject): boolean {
  if (document.isSwagger)
    return textsIn(operation.produces ?? document.root.produces).includes('application/json');
  try {
    return Object.entries(objectIn(operation.responses)).some(
      ([status, response]) =>
        status.startsWith('2') && 'application/json' in objectIn(document.object(response).content),
    );
  } catch {
    // A response that cannot be looked up does not prevent a call.
    return false;
  }
}

function descriptionOf({ method, path, operation }: ApiOperation): string {
  const texts = new Set(
    [operation.summary, operation.description].flatMap((text) => textIn(text)?.trim() ?? []),
  );
  const text =
    (operation.deprecated === true ? 'Deprecated. ' : '') + ([...texts].join('\n\n') || `${method} ${path}`);
  return text.length > DESCRIPTION_CHARS ? `${text.slice(0, DESCRIPTION_CHARS - 1).toWellFormed()}…` : text;
}

function fittedSchema(document: ApiDocument, schema: JsonObject, notes: string[]): JsonObject {
  for (const depth of REFERENCE_DEPTHS) {
    const bundled = bundleSchema(document, schema, depth);
    if (Buffer.byteLength(stringifyJson(bundled)) > SCHEMA_BYTES) continue;
    if (depth !== Infinity)
      notes.push(`Its schema is too large, so what lies more than ${depth} references deep is not checked.`);
    return bundled;
  }
  throw new Unsupported(`Its parameters have more than ${SCHEMA_BYTES} bytes of schema.`);
}

/** What an operation's path is added to. It never holds a placeholder that the document wrote. */
function serverUrl(servers: Json | undefined, { base_url, url: documentUrl }: OpenApiSettings): string {
  if (base_url !== undefined) return base_url.replace(/\/+$/, '');
  const { url, variables } = objectIn(listIn(servers)[0]);
  const filled = (textIn(url) ?? '/').replace(/\{([^{}]*)\}/g, (written, name: string) =>
    textOf(objectIn(ownValue(objectIn(variables), name)).default ?? written),
  );
  const server = /[{}]/.test(filled) ? null : URL.parse(filled, documentUrl);
  if (server?.protocol !== 'http:' && server?.protocol !== 'https:') {
    throw new Unsupported(`The document gives no whole address for its server ("${filled}"). Set base_url.`);
  }
  return server.origin + server.pathname.replace(/\/+$/, '');
}
