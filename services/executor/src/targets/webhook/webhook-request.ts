import { bearerOf, sendsBody, type WebhookTarget } from '#contracts';
import { entriesOf, isJsonObject, type Json, type JsonObject, objectOf, textOf } from '#json';
import { fillStrictJson, fillStrictText, type InsertBudget, placeholdersIn } from '#placeholders';
import { declaredParameterNames } from '#schema';
import { UnsendableCall } from '../../calls/failures';
import type { CallContext } from '../target';
import type { BodyPiece } from './multipart';
import { placeArguments, type PlacedArguments } from './placed-arguments';
import { retellBody } from './retell';
import { writeBody } from './webhook-body';
import { fillUrl, splitUrl, withPairs, withQuery } from './webhook-url';

type RequestContext = Pick<CallContext, 'tool' | 'input' | 'scope'> & Partial<CallContext>;

interface WebhookRequest {
  url: string;
  method: string;
  headers: Record<string, string>;
  body?: string | BodyPiece[];
}

export function webhookRequest(target: WebhookTarget, call: RequestContext): WebhookRequest {
  const { method = 'POST' } = target;
  const template = splitUrl(target.url);
  const placed = placeArguments(target, call.input, call.budget);
  const url = withPairs(fillUrl(template, call.scope, call.budget, placed.path), placed.query);
  const headers = withPlacedHeaders(headersOf(target, call), placed);
  if (!sendsBody(target)) {
    return { method, headers, url: withQuery(url, argumentsNotIn(target.url, placed.rest), call.budget) };
  }
  const absent = target.body === undefined ? [] : absentInputs(call);
  if (target.body !== undefined && absent.includes(target.body)) return { method, url, headers };
  const { files } = call;
  const input = files?.withStandIns(placed.rest) ?? placed.rest;
  const scope = files ? { ...call.scope, input: files.withStandIns(call.input) } : call.scope;
  const value = bodyOf(target, template.path, { ...call, input, scope }, absent);
  const { contentType, content } = writeBody(target, value, call);
  return { method, url, headers: { 'content-type': contentType, ...headers }, body: content };
}

function bodyOf({ body, retell }: WebhookTarget, path: string, call: RequestContext, absent: Json[]): Json {
  if (body !== undefined) return fillStrictJson(withoutAbsentInputs(body, absent), call.scope, call.budget);
  // Copying would build large arguments, which are otherwise passed on as text.
  const args = placeholdersIn(path).length > 0 ? objectOf(argumentsNotIn(path, call.input)) : call.input;
  return retell && !retell.args_at_root
    ? retellBody(retell, args, call.scope, call.idempotencyKey ?? '')
    : args;
}

function argumentsNotIn(template: string, input: JsonObject): [string, Json][] {
  const used = placeholdersIn(template);
  return entriesOf(input).filter(([name]) => !used.includes(`input.${name}`));
}

/** The placeholders of the optional parameters that this call leaves out. */
function absentInputs({ tool, input }: RequestContext): Json[] {
  const absent = declaredParameterNames(tool.parameters).filter((name) => !Object.hasOwn(input, name));
  return absent.map((name) => `{input.${name}}`);
}

function withoutAbsentInputs(template: Json, absent: Json[]): Json {
  if (Array.isArray(template)) return template.map((item) => withoutAbsentInputs(item, absent));
  if (!isJsonObject(template)) return template;
  const kept = entriesOf(template).filter(([, value]) => !absent.includes(value));
  return objectOf(kept.map(([name, value]) => [name, withoutAbsentInputs(value, absent)]));
}

export function headersOf(
  { api_key, basic_auth, headers }: Pick<WebhookTarget, 'api_key' | 'basic_auth' | 'headers'>,
  call: RequestContext,
): Record<string, string> {
  const given = headers ? entriesOf(withoutAbsentInputs(headers, absentInputs(call)) as JsonObject) : [];
  const filled = (template: Json): string =>
    fillStrictText(textOf(template), call.scope, undefined, call.budget);
  const values = given.map(([name, template]): [string, string] => [name, filled(template)]);
  if (api_key !== undefined) values.unshift(['authorization', bearerOf(filled(api_key))]);
  if (basic_auth !== undefined)
    values.unshift(['authorization', `Basic ${basicToken(basic_auth, call.scope, call.budget)}`]);
  return Object.fromEntries(values.map(([name, value]) => [name.toLowerCase(), headerValue(name, value)]));
}

/** Without a colon, the whole is the user name, as for APIs that take their key there. */
function basicToken(template: string, scope: JsonObject, budget?: InsertBudget): string {
  const filled = fillStrictText(template, scope, undefined, budget).trim();
  return Buffer.from(filled.includes(':') ? filled : `${filled}:`).toString('base64');
}

function withPlacedHeaders(
  own: Record<string, string>,
  { headers, cookies }: PlacedArguments,
): Record<string, string> {
  const placed = Object.fromEntries(
    headers.map(([name, value]) => [name.toLowerCase(), headerValue(name, value)]),
  );
  const all = { ...placed, ...own };
  return cookies.length > 0 ? { ...all, cookie: [all.cookie ?? [], cookies].flat().join('; ') } : all;
}

function headerValue(name: string, given: string): string {
  const value = given.trim();
  if (/(?!\t)\p{Cc}/u.test(value)) {
    const message = `The value for the header "${name}" must not hold a line break or another control character.`;
    throw new UnsendableCall('invalid_arguments', message);
  }
  // A header is written one byte for each character, so this sends UTF-8.
  return Buffer.from(value).toString('latin1');
}
