import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { callbackPath, type Failure } from '#contracts';
import type { JsonObject } from '#json';
import { redactor, secretNamesIn } from '#placeholders';
import { onSchemaTimeOf } from '#schema';
import { Log } from '#telemetry';
import { scopeOf, secretInputNames, withSecretInputs } from '../admission/final-arguments';
import { callbackToken } from '../callbacks/callback-token';
import { type AttemptResult, CLOSED_ELSEWHERE } from '../calls/attempt-result';
import { type StoredCall, toolOf } from '../calls/stored-call';
import {
  type AttemptContext,
  type Delivery,
  failureOf,
  type SendOutcome,
  Unsendable,
} from '../targets/target';
import { kindOf, targetOf } from '../targets/targets';
import { basicSecrets } from '../targets/webhook/webhook';
import { checkedResult } from './checked-result';
import { Secrets } from './secrets';

export interface PreparedDelivery {
  /** Never throws, and its result holds no secret. */
  attempt(action: 'send' | 'lookUp', context: AttemptContext): Promise<SendOutcome>;
}

const FAULT: Failure = { code: 'internal', message: 'Toolbus met a fault of its own, which is in its log.' };

/** Makes a call ready to send. Secrets go no further than this class and the target. */
@Injectable()
export class Deliveries {
  constructor(
    private readonly secrets: Secrets,
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  /** Gives a failure for a call that can never be sent. */
  async prepare(call: StoredCall): Promise<PreparedDelivery | Failure> {
    const tool = toolOf(call);
    const target = targetOf(call);
    const { secrets, webhook_secret } = await this.secrets.reveal(call.tenantId, secretNamesOf(call));
    const token = callbackToken(call, webhook_secret);
    const concealed = [...Object.values(secrets), ...(token ? [token] : [])];
    let redact = redactor(concealed);

    let delivery: Delivery;
    try {
      const scope = { secrets, ...scopeOf(call.spec) };
      const input = withSecretInputs(tool, call.spec.arguments, scope);
      const { idempotencyKey, followsUnknown } = call.spec;
      const callbackUrl = token && this.callbackUrl(call, token);
      const callback: JsonObject = callbackUrl ? { callback: { url: callbackUrl } } : {};
      const details = {
        tool,
        input,
        idempotencyKey,
        followsUnknown,
        timeZone: call.spec.scope.system.time_zone,
        signingSecret: webhook_secret,
        callbackUrl,
      };
      delivery = kindOf(target).prepare(target, { scope: { input, ...scope, ...callback }, ...details });
    } catch (error) {
      const { code, message } = failureOf(error) ?? this.fault(call, error);
      return { code, message: redact.text(message) };
    }

    const { derivedSecrets = [] } = delivery;
    if (derivedSecrets.length > 0) redact = redactor([...concealed, ...derivedSecrets]);
    // The reply to a call with a callback is not its output.
    const expected = token ? { ...tool, outputs: undefined } : tool;
    return {
      attempt: async (action, context) => {
        try {
          const result = await delivery[action]?.(context);
          if (!result) throw new Error(`A ${target.type} target cannot ${action}`);
          if (result === CLOSED_ELSEWHERE) return result;
          return onSchemaTimeOf(call.tenantId, () => checkedResult(result, expected, redact));
        } catch (error) {
          return { kind: 'unknown', error: this.fault(call, error) };
        }
      },
    };
  }

  /** Checks and redacts a result that arrives by itself: a worker's, or a callback. */
  async check(call: StoredCall, result: AttemptResult): Promise<AttemptResult> {
    const tool = toolOf(call);
    const { secrets } = await this.secrets.reveal(call.tenantId, secretNamesOf(call));
    return checkedResult(
      result,
      tool,
      redactor([...Object.values(secrets), ...basicSecretsOf(call, secrets)]),
    );
  }

  private callbackUrl({ tenantId, id }: StoredCall, token: string): string {
    const { publicUrl } = this.config;
    if (publicUrl) return publicUrl + callbackPath(tenantId, id, token);
    throw new Unsendable(
      'invalid_target',
      'The tool has a callback, so the operator must set TOOLBUS_PUBLIC_URL.',
    );
  }

  private fault(call: StoredCall, error: unknown): Failure {
    // The message is left out: it could quote a request, and so a secret.
    const { name, stack = '' } = error as Error;
    const frames = stack.split('\n').filter((line) => line.startsWith('    at '));
    this.log.error({ call_id: call.id, error: name, frames }, 'A target threw');
    return FAULT;
  }
}

function secretNamesOf(call: StoredCall): string[] {
  return [...secretNamesIn(targetOf(call)), ...secretInputNames(toolOf(call))];
}

function basicSecretsOf(call: StoredCall, secrets: JsonObject): string[] {
  const target = targetOf(call);
  // A secret that was deleted while the job ran must not cost its result.
  const isWhole =
    'basic_auth' in target &&
    secretNamesIn(target.basic_auth ?? '').every((name) => Object.hasOwn(secrets, name));
  return isWhole ? basicSecrets(target, { ...scopeOf(call.spec), secrets }) : [];
}
