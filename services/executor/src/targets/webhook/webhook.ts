import type { WebhookTarget } from '#contracts';
import { signatureHeaders } from '#egress';
import type { JsonObject } from '#json';
import { basicAuthSecrets, fillStrictText } from '#placeholders';
import { httpResult } from '../http-result';
import type { TargetSender } from '../target';
import { retellSigner } from './retell';
import { webhookRequest } from './webhook-request';

export function basicSecrets({ basic_auth }: Pick<WebhookTarget, 'basic_auth'>, scope: JsonObject): string[] {
  return basic_auth ? basicAuthSecrets(fillStrictText(basic_auth, scope)) : [];
}

export const webhook: TargetSender<WebhookTarget> = {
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
