import type { WebhookTarget } from '#contracts';
import { signatureHeaders } from '#egress';
import type { JsonObject } from '#json';
import { httpResult } from '../http-result';
import type { TargetSender } from '../target';
import { retellSigner } from './retell';
import { basicCredentials, webhookRequest } from './webhook-request';

/** APIs that take a key as the user name ask for a filler such as "x" as the password. */
const MIN_SECRET_CHARS = 4;

export function basicSecrets({ basic_auth }: Pick<WebhookTarget, 'basic_auth'>, scope: JsonObject): string[] {
  const basic = basic_auth && basicCredentials(basic_auth, scope);
  return basic ? [basic.token, basic.password].filter((text) => text.length >= MIN_SECRET_CHARS) : [];
}

export const webhook: TargetSender<WebhookTarget> = {
  traits: ({ method }) => ({ idempotent: method === 'GET', canLookUp: false }),

  prepare(target, call) {
    const request = webhookRequest(target, call);
    const signAsRetell = retellSigner(target.retell, call.scope, call.budget);
    return {
      derivedSecrets: basicSecrets(target, call.scope),
      async send({ sendHttp, traceparent, timeoutMs, signal }) {
        const headers = {
          ...request.headers,
          'idempotency-key': call.idempotencyKey,
          traceparent,
          ...(call.callbackUrl && { 'toolbus-callback-url': call.callbackUrl }),
          ...signatureHeaders(call.signingSecret, call.idempotencyKey, request.body ?? ''),
          ...signAsRetell(request.body ?? ''),
        };
        return httpResult(await sendHttp({ timeoutMs, signal, ...request, headers }), call.tool.outputs);
      },
    };
  },
};
