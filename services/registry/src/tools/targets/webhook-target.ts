import { invalidField, sendsBody, type WebhookTarget } from '#contracts';
import type { Json } from '#json';
import { placeholdersIn } from '#placeholders';
import { declaredParameterNames } from '#schema';
import { checkHeaderValue, choicesOf } from '../../definitions/field-checks';
import type { ToolBody } from '../tool-body';
import { checkHeaders, hasHeader, mergeHeaders } from './headers';
import { checkPlacements } from './placements';
import type { TargetOverrides, TargetType } from './target-type';
import { checkUrlTemplate } from './url-template';

export const webhookTarget: TargetType<WebhookTarget> = {
  defaults: () => ({}),

  check(target, tool, at) {
    const { method, body, retell, body_format = 'none' } = target;
    checkEndpoint(target, tool, at);
    if (method === 'GET' && body_format !== 'none') {
      throw invalidField(`${at}body_format`, 'must be none or left out, as GET sends no body');
    }
    if (body !== undefined && !sendsBody(target)) {
      const cause = target.body_format ? 'the body_format none' : method;
      throw invalidField(`${at}body`, `is not sent with ${cause}; remove it, or use POST, PUT or PATCH`);
    }
    if (body === undefined && (body_format === 'text' || body_format === 'binary')) {
      const example = body_format === 'text' ? '{input.text}' : '{input.file}';
      throw invalidField(`${at}body`, `is needed with the body_format ${body_format}, such as "${example}"`);
    }
    if (body !== undefined && retell)
      throw invalidField(`${at}body`, 'cannot go with retell, which sets the body');
    checkArgumentsExist(body ?? null, tool, `${at}body`);
    if (!target.callback && placeholdersIn(target).includes('callback.url')) {
      throw invalidField(`${at}callback`, 'is needed for {callback.url}; add "callback": {}');
    }
    checkPlacements(target, tool, at);
  },

  overridable: 'headers',
  override: overrideHeaders,
};

type Endpoint = Pick<WebhookTarget, 'url' | 'api_key' | 'basic_auth' | 'headers'>;

export function checkEndpoint(
  { url, api_key, basic_auth, headers = {} }: Endpoint,
  tool: ToolBody,
  at: string,
): void {
  checkUrlTemplate(url, `${at}url`);
  checkHeaderValue(api_key, `${at}api_key`);
  checkHeaders(headers, `${at}headers`);
  const [first, second] = [
    api_key !== undefined && 'api_key',
    basic_auth !== undefined && 'basic_auth',
    hasHeader(headers, 'authorization') && 'headers',
  ].filter(Boolean);
  if (second)
    throw invalidField(
      `${at}${first}`,
      `becomes the Authorization header, which ${second} also sets; keep one`,
    );
  checkArgumentsExist(url, tool, `${at}url`);
  checkArgumentsExist(headers, tool, `${at}headers`);
}

export function overrideHeaders<T extends Endpoint>(target: T, { headers = {} }: TargetOverrides): T {
  const { api_key, basic_auth, ...withoutKey } = target;
  const base = hasHeader(headers, 'authorization') ? (withoutKey as T) : target;
  return { ...base, headers: mergeHeaders(target.headers ?? {}, headers) };
}

/** What an override of this header takes the place of. */
export function valuesReplacedBy(header: string, { headers = {}, api_key, basic_auth }: Endpoint): string[] {
  const name = header.toLowerCase();
  const own = Object.entries(headers).find(([given]) => given.toLowerCase() === name)?.[1];
  return [own, ...(name === 'authorization' ? [api_key, basic_auth] : [])].flatMap((value) => value ?? []);
}

/** A schema that declares no names may still take any. */
export function checkArgumentsExist(template: Json, { parameters }: ToolBody, field: string): void {
  const declared = declaredParameterNames(parameters);
  if (declared.length === 0) return;
  const known = new Set(declared);
  for (const path of placeholdersIn(template)) {
    const name = /^input\.([^.[]+)/.exec(path)?.[1];
    if (name === undefined || known.has(name) || known.has(path.slice('input.'.length))) continue;
    throw invalidField(field, `uses {${path}}, but the tool's parameters are: ${choicesOf(declared)}`);
  }
}
