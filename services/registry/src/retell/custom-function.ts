import { CREDENTIAL_HEADER, type Outputs, type ToolInput, type WebhookTarget } from '#contracts';
import { objectOf, textOf } from '#json';
import { isOutputPath } from '#placeholders';
import { checkHeaders } from '../tools/targets/headers';
import { parametersOf } from './parameters';
import type { Source } from './source';

const RETELL_TIMEOUT_MS = 120_000;
const RETELL_RESULT_CHARS = 15_000;
const ORIGIN = /^(?:[^/?#]*\/\/)?[^/?#]*/;
const SUBDOMAIN = /^https?:\/\/[\w.-]*\{\{[^{}]+\}\}[\w-]*(\.[\w-]+){2,}$/;

export function customFunction(source: Source): ToolInput {
  const { part, options } = source;
  const method = (part.text('method') ?? 'POST').toUpperCase() as WebhookTarget['method'];
  const args_at_root = part.flag('args_at_root') || undefined;
  const retries = part.number('max_retry');
  part.skip('parameter_type');
  if (retries) {
    part.report(
      'max_retry',
      'Only a request that was not accepted is sent again, unless you mark the tool idempotent.',
    );
  }
  if (!args_at_root && method !== 'GET' && method !== 'DELETE') {
    part.report('', 'The endpoint gets call.transcript and call.metadata empty.');
  }
  const retell = {
    name: part.requiredText('name'),
    args_at_root,
    agent_id: options.retell_agent_id,
    api_key: options.retell_api_key,
  };
  return {
    ...parametersOf(source),
    target: { type: 'webhook', url: urlOf(source), method, headers: headersOf(source), retell },
    outputs: outputsOf(source),
    timeout_ms: part.number('timeout_ms') ?? RETELL_TIMEOUT_MS,
    // Retell sends a GET once too, so an endpoint may do anything on one.
    idempotent: false,
    ...(retries && { retry: { max_attempts: retries + 1 } }),
  };
}

function encode(text: string): string {
  return encodeURIComponent(text.toWellFormed());
}

function urlOf(source: Source): string {
  const { part, state, variables } = source;
  const [given = '', fragment] = withFixedServer(part.requiredText('url').trim(), source).split('#', 2);
  if (fragment) part.report('url', 'The part from "#" on is not sent.');
  const braces = (text: string): string => text.replace(/[{}]/g, encode);
  const url = variables.translate(given, { part, key: 'url', state, encode: braces });
  const pairs = part.entries('query_params').map(([name, value]) => {
    const [key, text] = [`query_params.${name}`, textOf(value ?? '')];
    if (CREDENTIAL_HEADER.test(name) && !text.includes('{{')) {
      part.report(
        key,
        "It can be read in the tool's URL. If it is a credential, put a {secrets.NAME} in its place.",
      );
    }
    return `${encode(name)}=${variables.translate(text, { part, key, state, encode })}`;
  });
  if (pairs.length === 0) return url;
  return `${url.replace(/[?&]$/, '')}${/\?./.test(url) ? '&' : '?'}${pairs.join('&')}`;
}

function withFixedServer(url: string, { part, variables }: Source): string {
  return url.replace(ORIGIN, (origin) => {
    const fixed = SUBDOMAIN.test(origin) ? origin : variables.withDefaults(origin);
    if (fixed !== origin)
      part.report('url', 'A variable cannot choose the server, so its default is written in.');
    return fixed;
  });
}

function headersOf({ part, state, variables }: Source): Record<string, string> | undefined {
  const headers = part.entries('headers').flatMap(([name, value]): [string, string][] => {
    const key = `headers.${name}`;
    const text = variables.translate(textOf(value ?? ''), { part, key, state });
    const checked = part.unlessRefused(key, () => {
      checkHeaders(Object.fromEntries([[name, text]]), 'headers');
      return text;
    });
    return checked === undefined ? [] : [[name, checked]];
  });
  return headers.length > 0 ? Object.fromEntries(headers) : undefined;
}

function outputsOf({ part }: Source): Outputs {
  const captured = part.entries('response_variables').flatMap(([name, given]): [string, string][] => {
    const path = textOf(given)
      .trim()
      .replace(/^\$(\.|(?=\[)|$)/, '');
    if (isOutputPath(path) && !path.includes('*')) return [[name, path]];
    part.report(
      `response_variables.${name}`,
      'It is left out: only a path such as rows[0].id can be followed.',
    );
    return [];
  });
  const variables = captured.length > 0 ? (objectOf(captured) as Record<string, string>) : undefined;
  return { max_chars: RETELL_RESULT_CHARS, variables };
}
