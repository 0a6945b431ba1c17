import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { callbackPath, type Failure, hasCode, isOutage, type ReplyOf, type RevealSecrets } from '#contracts';
import type { JsonObject } from '#json';
import { redactor, secretNamesIn } from '#placeholders';
import { withSchemaBudgetOf } from '#schema';
import { Log } from '#telemetry';
import { credentialsIn } from '#visibility';
import { CallInsertBudget, scopeOf, secretInputNames, withSecretInputs } from '../admission/final-arguments';
import { callbackToken } from '../callbacks/callback-token';
import { type AttemptResult, CLOSED_ELSEWHERE } from '../calls/attempt-result';
import { failureOf, UnsendableCall } from '../calls/failures';
import { markedScopeOf } from '../calls/restricted-scope';
import { type StoredCall, toolOf } from '../calls/stored-call';
import { isNested } from '../nested/nested-call';
import { RequestMemory } from '../scheduling/request-memory';
import { queueOf } from '../scheduling/tool-queue';
import type { AttemptContext, PreparedRequest, SendOutcome } from '../targets/target';
import { senderOf, targetOf } from '../targets/targets';
import { basicSecrets } from '../targets/webhook/webhook';
import { checkedResult } from './checked-result';
import { Secrets } from './secrets';

export interface PreparedAttempt {
  /** Never throws, and its result holds no secret. */
  run(action: 'send' | 'lookUp', context: AttemptContext): Promise<SendOutcome>;
  /** Frees the memory that is reserved for the request. */
  release(): void;
  /** To be stored with the attempt, where its result comes in a request of its own. */
  secretsSnapshot?: string;
}

type Preparation =
  | { type: 'ready'; attempt: PreparedAttempt }
  | { type: 'failed'; failure: Failure }
  | { type: 'no_memory' }
  | { type: 'outage' };

type Revealed = ReplyOf<typeof RevealSecrets>;

/** Builds the request for a call's next attempt. Secrets go no further than this class and the target. */
@Injectable()
export class AttemptPreparer {
  constructor(
    private readonly secrets: Secrets,
    private readonly memory: RequestMemory,
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  /** Never throws: an error other than an outage would recur at every attempt, so it fails the call. */
  async prepare(call: StoredCall): Promise<Preparation> {
    const concealed: string[] = [];
    try {
      const isAnsweredApart = Boolean(call.spec.callbackNonce) || targetOf(call).type === 'worker';
      const revealed = await this.reveal(call, isAnsweredApart);
      const queue = queueOf(call);
      if (this.memory.callsThatFit(queue) === 0) return { type: 'no_memory' };
      const token = callbackToken(call, revealed.webhook_secret);
      concealed.push(...Object.values(revealed.secrets), ...credentialsOf(call), ...(token ? [token] : []));
      const { request, insertedBytes } = this.build(call, revealed, token);
      const run = this.runnerOf(call, request, [...concealed, ...(request.derivedSecrets ?? [])]);
      const release = this.memory.tryReserve(queue, call.spec, insertedBytes);
      if (!release) return { type: 'no_memory' };
      return { type: 'ready', attempt: { run, release, secretsSnapshot: revealed.snapshot } };
    } catch (error) {
      if (isOutage(error)) return { type: 'outage' };
      const { code, message } = failureOf(error, call.id, this.log);
      return { type: 'failed', failure: { code, message: redactor(concealed).text(message) } };
    }
  }

  /** Throws `too_large` if the request would pass the limit, so that nobody is asked to approve it. */
  async checkSize(call: StoredCall): Promise<void> {
    if (toolOf(call).mode === 'mock' || isNested(call)) return;
    const revealed = await this.reveal(call);
    try {
      this.build(call, revealed, callbackToken(call, revealed.webhook_secret));
    } catch (error) {
      // Other errors are left to the attempt: a missing secret, for one, may be set by then.
      if (hasCode(error, 'too_large')) throw error;
    }
  }

  /** Checks and redacts a result that arrives in a request of its own: a worker's, or a callback. */
  async check(call: StoredCall, result: AttemptResult): Promise<AttemptResult> {
    const { secrets, earlier = [] } = await this.reveal(call);
    const sent = [secrets, ...earlier].flatMap((each) => [
      ...Object.values(each),
      ...basicSecretsOf(call, each),
    ]);
    const redact = redactor([...sent, ...credentialsOf(call)]);
    return checkedResult(result, toolOf(call), redact);
  }

  private reveal(call: StoredCall, takesSnapshot = false): Promise<Revealed> {
    const names = [...secretNamesIn(targetOf(call)), ...secretInputNames(toolOf(call))];
    const take_snapshot = (takesSnapshot && names.length > 0) || undefined;
    return this.secrets.reveal(call.tenantId, names, {
      snapshot: call.progress.secretsSnapshot,
      take_snapshot,
    });
  }

  private build(
    call: StoredCall,
    { secrets, webhook_secret }: Revealed,
    token: string | undefined,
  ): { request: PreparedRequest; insertedBytes: number } {
    const { spec } = call;
    const [tool, target] = [toolOf(call), targetOf(call)];
    const budget = new CallInsertBudget(spec.insertedBytes);
    const scope = { secrets, ...scopeOf(spec) };
    const input = withSecretInputs(tool, spec.arguments, scope, budget);
    const callbackUrl = token && this.callbackUrl(call, token);
    const callback: JsonObject = callbackUrl ? { callback: { url: callbackUrl } } : {};
    const request = senderOf(target).prepare(target, {
      tool,
      input,
      scope: { input, ...scope, ...callback },
      budget,
      idempotencyKey: spec.idempotencyKey,
      followsUnknown: spec.followsUnknown,
      timeZone: spec.scope.system.time_zone,
      signingSecret: webhook_secret,
      callbackUrl,
    });
    return { request, insertedBytes: budget.spentBytes - (spec.insertedBytes ?? 0) };
  }

  private runnerOf(call: StoredCall, request: PreparedRequest, concealed: string[]): PreparedAttempt['run'] {
    const redact = redactor(concealed);
    // The reply to a call with a callback is not its output.
    const tool = call.spec.callbackNonce ? { ...toolOf(call), outputs: undefined } : toolOf(call);
    return async (action, context) => {
      try {
        const result = await request[action]?.(context);
        if (!result) throw new Error(`A ${targetOf(call).type} target cannot ${action}`);
        if (result === CLOSED_ELSEWHERE) return result;
        return await withSchemaBudgetOf(call.tenantId, () => checkedResult(result, tool, redact));
      } catch (error) {
        const { code, message } = failureOf(error, call.id, this.log);
        return { kind: 'unknown', error: { code, message: redact.text(message) } };
      }
    };
  }

  private callbackUrl({ tenantId, id }: StoredCall, token: string): string {
    const { publicUrl } = this.config;
    if (publicUrl) return publicUrl + callbackPath(tenantId, id, token);
    throw new UnsendableCall(
      'invalid_target',
      'The tool has a callback, so the operator must set TOOLBUS_PUBLIC_URL.',
    );
  }
}

function credentialsOf({ spec }: StoredCall): string[] {
  return credentialsIn(spec.scope.variables, markedScopeOf(spec));
}

function basicSecretsOf(call: StoredCall, secrets: JsonObject): string[] {
  const target = targetOf(call);
  // A secret that was deleted while the job ran must not cost its result.
  const isWhole =
    'basic_auth' in target &&
    secretNamesIn(target.basic_auth ?? '').every((name) => Object.hasOwn(secrets, name));
  return isWhole ? basicSecrets(target, { ...scopeOf(call.spec), input: call.spec.arguments, secrets }) : [];
}
