import type { WebhookTarget } from '#contracts';
import { webhookSigner } from '#egress';
import type { JsonObject } from '#json';
import { basicAuthSecrets, fillStrictText } from '#placeholders';
import { unreadFile } from '../../files/file-failures';
import { httpResult } from '../http-result';
import type { TargetSender } from '../target';
import { retellSigners } from './retell';
import { signedBody } from './signed-body';
import { webhookRequest } from './webhook-request';

export function basicSecrets({ basic_auth }: Pick<WebhookTarget, 'basic_auth'>, scope: JsonObject): string[] {
  return basic_auth ? basicAuthSecrets(fillStrictText(basic_auth, scope)) : [];
}

export const webhook: TargetSender<WebhookTarget> = {
  prepare(target, call) {
    const request = webhookRequest(target, call);
    const signersForRetell = retellSigners(target.retell, call.scope, call.budget);
    return {
      derivedSecrets: basicSecrets(target, call.scope),
      async send({ sendHttp, storeFile, traceparent, timeoutMs, signal }) {
        const signers = [webhookSigner(call.signingSecret, call.idempotencyKey), ...signersForRetell()];
        const signed = await signedBody(request.body, signers, signal).catch(unreadFile);
        if ('kind' in signed) return signed;
        const headers = {
          ...request.headers,
          'idempotency-key': call.idempotencyKey,
          traceparent,
          ...(call.callbackUrl && { 'toolbus-callback-url': call.callbackUrl }),
          ...signed.headers,
        };
        const outcome = await sendHttp(
          { timeoutMs, signal, ...request, headers, body: signed.body },
          // With a callback, the reply only acknowledges the call.
          call.callbackUrl ? undefined : storeFile,
        );
        return httpResult(outcome, call.tool.outputs);
      },
    };
  },
};
