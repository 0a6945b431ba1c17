import type { CustomFetch } from 'openid-client';
import type { Egress, EgressOutcome, EgressRequest } from '#egress';
import { OAuthError } from './oauth-error';

const MAX_REPLY_BYTES = 256 * 1024;
const TIMEOUT_MS = 10_000;

export type ServiceReply = Pick<Extract<EgressOutcome, { type: 'reply' }>, 'status' | 'headers' | 'text'>;
type ServiceRequest = Pick<EgressRequest, 'url' | 'method' | 'headers' | 'body'> & { timeoutMs?: number };

/** Only a GET follows redirects, since any other request holds a credential. */
export async function askService(egress: Egress, request: ServiceRequest): Promise<ServiceReply> {
  const outcome = await egress.send({
    ...request,
    timeoutMs: request.timeoutMs ?? TIMEOUT_MS,
    maxBytes: MAX_REPLY_BYTES,
    followRedirects: request.method === 'GET',
    confidential: true,
  });
  if (outcome.type === 'failure') throw new OAuthError(outcome.message);
  if (outcome.truncated) throw new OAuthError(`The service's reply is longer than ${MAX_REPLY_BYTES} bytes`);
  return outcome;
}

/** A `fetch` for openid-client. `adapt` puts a reply into the standard's form, since the library takes no other. */
export function serviceFetch(
  egress: Egress,
  adapt: (reply: ServiceReply) => Response,
  timeoutMs?: number,
): CustomFetch {
  return async (url, { method, headers, body }) => {
    const text = (body as URLSearchParams | string | undefined)?.toString();
    return adapt(await askService(egress, { url, method, headers, body: text, timeoutMs }));
  };
}

export function isSuccess({ status }: ServiceReply): boolean {
  return status >= 200 && status < 300;
}

export type Fields = Record<string, unknown>;

export function asFields(value: unknown): Fields | undefined {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Fields) : undefined;
}

/** Reads JSON, or else a form, whatever type the reply declares. */
export function fieldsOf({ text }: ServiceReply): Fields {
  try {
    return asFields(JSON.parse(text)) ?? {};
  } catch {
    return Object.fromEntries(new URLSearchParams(text.trim()));
  }
}

export function textIn(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function textsIn(value: unknown): string[] | undefined {
  return Array.isArray(value) ? value.flatMap((item) => textIn(item) ?? []) : undefined;
}
