import type { CalConfig } from '#contracts';
import { bearerOf } from '#contracts';
import { type Json, type JsonObject, stringifyJson, textOf } from '#json';
import { valueAt } from '#placeholders';
import type { AttemptResult, FailedAttempt } from '../../../calls/attempt-result';
import { UnsendableCall } from '../../../calls/failures';
import { httpResult } from '../../http-result';
import type { AttemptContext } from '../../target';
import { withQuery } from '../../webhook/webhook-url';

const BASE_URL = 'https://api.cal.com';
const MAX_MESSAGE_CHARS = 500;
const REQUESTS = {
  slots: { method: 'GET', path: '/v2/slots', version: '2024-09-04' },
  create_booking: { method: 'POST', path: '/v2/bookings', version: '2026-02-25' },
  list_bookings: { method: 'GET', path: '/v2/bookings', version: '2026-05-01' },
} as const;

type CalRequest = keyof typeof REQUESTS;
export type CalApi = (request: CalRequest, fields: JsonObject) => Promise<AttemptResult>;

/** The requests of one attempt, which share its time. A failure carries Cal.com's message and not its body. */
export function calApi(
  config: CalConfig,
  { sendHttp, traceparent, timeoutMs, signal }: AttemptContext,
): CalApi {
  const deadline = performance.now() + timeoutMs;
  const base = (config.base_url ?? BASE_URL).trim().replace(/(\/v2)?\/?$/, '');
  return async (request, fields) => {
    const { method, path, version } = REQUESTS[request];
    const outcome = await sendHttp({
      method,
      ...(method === 'GET'
        ? { url: withQuery(base + path, Object.entries(fields)) }
        : { url: base + path, body: stringifyJson(fields) }),
      headers: {
        authorization: bearerOf(textOf(config.api_key).trim()),
        'cal-api-version': config.api_versions?.[request] ?? version,
        'content-type': 'application/json',
        traceparent,
      },
      timeoutMs: Math.max(1, Math.ceil(deadline - performance.now())),

      signal,
    });
    const result = await httpResult(outcome);
    return result.kind === 'succeeded' || !result.httpStatus ? result : explained(result);
  };
}

function explained({ output = null, ...failure }: FailedAttempt): FailedAttempt {
  const said = textOf(valueAt(output, 'error.message') ?? valueAt(output, 'message') ?? '');
  // It is left out whole, because half of an echoed key would escape redaction.
  const reason = said && said.length <= MAX_MESSAGE_CHARS ? `: ${said}` : '.';
  const message = `Cal.com answered ${failure.httpStatus}${reason}`;
  return { ...failure, error: { ...failure.error, message } };
}

/** Cal.com answers a version that it does not know in its oldest format, and does not say so. */
export function unreadable(request: CalRequest, httpStatus?: number): FailedAttempt {
  const message = `Cal.com's reply is not in the expected format. Check config.base_url and config.api_versions.${request}.`;
  return { kind: 'refused', httpStatus, error: { code: 'bad_reply', message } };
}

export function eventTypeOf({
  event_type_id,
  event_type_slug = '',
  username,
  team_slug = '',
}: CalConfig): JsonObject {
  if (event_type_id === undefined) {
    return { eventTypeSlug: event_type_slug, ...(username ? { username } : { teamSlug: team_slug }) };
  }
  const id = textOf(event_type_id).trim();
  if (/^[1-9]\d{0,14}$/.test(id)) return { eventTypeId: Number(id) };
  throw new UnsendableCall('invalid_target', 'config.event_type_id must be a whole number.');
}

/** Models send "" or null for an argument that they have no value for. */
export function givenText(value: Json | undefined): string | undefined {
  return textOf(value ?? '').trim() || undefined;
}
