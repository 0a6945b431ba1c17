import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { callbackPath, hasCode, isOutage } from '#contracts';
import type { ConnectionObstacle, Failure, ReplyOf, RevealSecrets } from '#contracts';
import type { Json, JsonObject } from '#json';
import { type Redactor, redactor, secretNamesIn } from '#placeholders';
import { withSchemaBudgetOf } from '#schema';
import { Log } from '#telemetry';
import {
  CallInsertBudget,
  connectorsOf,
  redactedTokens,
  scopeOf,
  secretInputNames,
  withSecretInputs,
} from '../admission/final-arguments';
import { callbackToken } from '../callbacks/callback-token';
import { type AttemptResult, CLOSED_ELSEWHERE } from '../calls/attempt-result';
import { failureOf, type InvalidArguments, problemsIn, UnsendableCall } from '../calls/failures';
import { isTestCall, type StoredCall, toolOf, userOf } from '../calls/stored-call';
import { standingRejection, type Tokens } from '../connections/token-rejection';
import type { ArgumentFiles } from '../files/argument-files';
import { FILE_GONE } from '../files/file-failures';
import { InputFiles } from '../files/input-files';
import { ResultFiles } from '../files/result-files';
import { isNested } from '../nested/nested-call';
import { RequestMemory } from '../scheduling/request-memory';
import { queueOf } from '../scheduling/tool-queue';
import type { AttemptContext, PreparedRequest, SendOutcome } from '../targets/target';
import { senderOf, targetOf } from '../targets/targets';
import { checkedResult } from './checked-result';
import { concealedValuesOf } from './concealed-values';
import { Secrets } from './secrets';

export interface PreparedAttempt {
  /** Never throws, and its result holds no secret. */
  run(action: 'send' | 'lookUp', context: Omit<AttemptContext, 'storeFile'>): Promise<SendOutcome>;
  /** Frees the memory that is reserved for the request. */
  release(): void;
  /** To be stored with the attempt, where a later result may echo what this one is sent with. */
  secretsSnapshot?: string;
  /** Set if it uses connections. */
  tokens?: Tokens;
}

type Preparation =
  | { type: 'ready'; attempt: PreparedAttempt }
  | { type: 'failed'; failure: Failure; output?: Json; problems?: InvalidArguments['problems'] }
  | { type: 'no_token'; obstacle: ConnectionObstacle }
  | { type: 'no_memory' }
  | { type: 'outage' };

type Revealed = ReplyOf<typeof RevealSecrets>;

const TEST_CALL: Failure = {
  code: 'test_call_not_sent',
  message: "The call belongs to a suite's run, so it is never sent.",
};

/** Builds the request for a call's next attempt. Secrets and tokens stay in the memory of that attempt. */
@Injectable()
export class AttemptPreparer {
  constructor(
    private readonly secrets: Secrets,
    private readonly inputFiles: InputFiles,
    private readonly resultFiles: ResultFiles,
    private readonly memory: RequestMemory,
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  /** Never throws: an error other than an outage would recur at every attempt, so it fails the call. */
  async prepare(call: StoredCall): Promise<Preparation> {
    // `TestCalls` lets none get here. This is the last guard: nothing is sent that has not been prepared.
    if (isTestCall(call)) return { type: 'failed', failure: TEST_CALL };
    const concealed: string[] = [];
    try {
      const { files, problems } = await this.inputFiles.find(call);
      if (problems.length > 0) return { type: 'failed', failure: FILE_GONE };
      const revealed = await this.reveal(call, 'for_attempt');
      const { obstacle, connections: tokens } = revealed;
      if (obstacle) return { type: 'no_token', obstacle };
      const rejection = tokens && standingRejection(call, tokens);
      if (rejection) return { type: 'failed', failure: rejection.error, output: rejection.output };
      const queue = queueOf(call);
      if (this.memory.callsThatFit(queue) === 0) return { type: 'no_memory' };
      const token = callbackToken(call, revealed.webhook_secret);
      concealed.push(...concealedValuesOf(call, revealed), ...(token ? [token] : []));
      const { request, insertedBytes } = this.build(call, revealed, token, files);
      const run = this.runnerOf(call, request, [...concealed, ...(request.derivedSecrets ?? [])]);
      const release = this.memory.tryReserve(queue, call.spec, insertedBytes + (files?.bufferBytes ?? 0));
      if (!release) return { type: 'no_memory' };
      return { type: 'ready', attempt: { run, release, secretsSnapshot: revealed.snapshot, tokens } };
    } catch (error) {
      if (isOutage(error)) return { type: 'outage' };
      const { code, message } = failureOf(error, call.id, this.log);
      return {
        type: 'failed',
        failure: { code, message: redactor(concealed).text(message) },
        problems: problemsIn(error),
      };
    }
  }

  /** Throws if the request would pass the size limit or lacks a user, so that nobody is asked to approve it. */
  async checkSendable(call: StoredCall): Promise<void> {
    if (toolOf(call).mode === 'mock' || isNested(call)) return;
    const revealed = await this.reveal(call, 'as_stored');
    const { obstacle } = revealed;
    if (obstacle?.type === 'failed') throw new UnsendableCall(obstacle.error.code, obstacle.error.message);
    const { connections: standIns } = redactedTokens(toolOf(call));
    const connections = standIns && { ...standIns, ...revealed.connections };
    const { files } = await this.inputFiles.find(call);
    try {
      this.build(call, { ...revealed, connections }, callbackToken(call, revealed.webhook_secret), files);
    } catch (error) {
      // Other errors are left to the attempt: a missing secret, for one, may be set by then.
      if (hasCode(error, 'too_large')) throw error;
    }
  }

  /** Checks and redacts a result that arrives in a request of its own: a worker's, or a callback. */
  async check(call: StoredCall, result: AttemptResult): Promise<AttemptResult> {
    return checkedResult(result, toolOf(call), await this.redactorOf(call));
  }

  async redactorOf(call: StoredCall): Promise<Redactor> {
    return redactor(concealedValuesOf(call, await this.reveal(call, 'as_stored')));
  }

  private reveal(call: StoredCall, purpose: 'for_attempt' | 'as_stored'): Promise<Revealed> {
    const [tool, target] = [toolOf(call), targetOf(call)];
    const names = [...secretNamesIn(target), ...secretInputNames(tool)];
    const connectors = connectorsOf(tool);
    const { secretsSnapshot, tokenRejection } = call.progress;
    const isForAttempt = purpose === 'for_attempt';
    const isAnsweredApart = Boolean(call.spec.callbackNonce) || target.type === 'worker';
    // A token may be refreshed between two attempts, and the later reply may echo the earlier token.
    const needsSnapshot = connectors.length > 0 || (isAnsweredApart && names.length > 0);
    // No erasure or cancellation can find a call that is not stored yet, so it must not wait here.
    const at_once = call.revision === 0 || undefined;
    const wanted = isForAttempt ? { rejected: tokenRejection?.digests, at_once } : { as_stored: true };
    return this.secrets.reveal(call.tenantId, names, {
      connections: connectors.length > 0 ? { names: connectors, user: userOf(call), ...wanted } : undefined,
      snapshot: secretsSnapshot,
      take_snapshot: (isForAttempt && needsSnapshot) || undefined,
    });
  }

  private build(
    call: StoredCall,
    { secrets, connections, webhook_secret }: Revealed,
    token: string | undefined,
    files: ArgumentFiles | undefined,
  ): { request: PreparedRequest; insertedBytes: number } {
    const { spec } = call;
    const [tool, target] = [toolOf(call), targetOf(call)];
    const budget = new CallInsertBudget(spec.insertedBytes);
    const scope = { secrets, ...(connections && { connections }), ...scopeOf(spec) };
    const input = withSecretInputs(tool, spec.arguments, scope, budget);
    const callbackUrl = token && this.callbackUrl(call, token);
    const callback: JsonObject = callbackUrl ? { callback: { url: callbackUrl } } : {};
    const request = senderOf(target).prepare(target, {
      tool,
      input,
      files,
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
        const result = await request[action]?.({
          ...context,
          storeFile: this.resultFiles.storeFor(call, redact),
        });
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
