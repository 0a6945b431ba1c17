import { Inject, Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import {
  AdmitRequest,
  type Caller,
  CancelCall,
  CancelSuiteRun,
  CancelTurn,
  CancelWorkflowRun,
  CreateCall,
  CreateCompletionTurn,
  CreateModelCall,
  CreateSuiteRun,
  CreateTurn,
  CreateWorkflowRun,
  FollowChanges,
  FollowConversation,
  InterruptConversation,
  type Operation,
  type OperationRequest,
  ResumeWorkflowRun,
  SubmitCallResult,
  TakeWorkerCalls,
  ToolbusError,
} from '#contracts';
import { Metrics } from '#telemetry';
import { hintAt } from '../events/hints-of-operations';
import { withCheckedParts } from '../files/parts';
import { MemoryBudgets, REQUEST_WAIT_MS } from '../memory/memory-budgets';
import { AdmissionQueue, type Release } from './admission-queue';
import type { Answer, ApiRequest, Client, Handler } from './api-request';
import { assertPermitted, Authenticator, holderNameOf } from './authenticator';
import { answerForBrowser, confineToConversation } from './browser-access';
import { checkInput } from './check-input';
import { withoutConnectUrls } from './connect-urls';
import { assertWithinLimits } from './limited-keys';
import { preconditionsOf, withEtag } from './preconditions';
import { identifyRequest } from './request-identity';
import { ServiceClient } from './service-client';
import { actingFor, withFixedUser } from './user-and-actor';

export const HANDLERS = Symbol('HANDLERS');

const STARTING_WORK = new Set<Operation>([
  CreateTurn,
  CreateCompletionTurn,
  CreateCall,
  CreateModelCall,
  CreateWorkflowRun,
  ResumeWorkflowRun,
  CreateSuiteRun,
]);

/** These never wait for the tenant's slow readers, since a delay could change how a call ends. */
const ENDING_WORK = new Set<Operation>([
  SubmitCallResult,
  CancelCall,
  CancelTurn,
  CancelWorkflowRun,
  CancelSuiteRun,
  InterruptConversation,
]);

const STREAMS = new Set<Operation>([FollowChanges, FollowConversation, TakeWorkerCalls]);

/** What every API's requests go through: admission, authentication, limits, validation, and then a handler. */
@Injectable()
export class RequestPipeline {
  private readonly requestCount;

  constructor(
    private readonly authenticator: Authenticator,
    private readonly admission: AdmissionQueue,
    private readonly services: ServiceClient,
    @Inject(HANDLERS) private readonly handlers: Map<Operation, Handler>,
    metrics: Metrics,
    private readonly budgets: MemoryBudgets,
    private readonly bus: Bus,
  ) {
    const help = 'Operations, with "ok" or the code of their error.';
    this.requestCount = metrics.counter('toolbus_requests_total', help, ['operation', 'outcome']);
  }

  async perform(operation: Operation, apiRequest: ApiRequest): Promise<Answer> {
    let outcome = 'ok';
    let release: Release | undefined;
    try {
      if (STARTING_WORK.has(operation)) release = await this.admission.acquire(apiRequest.key ?? '');
      return await this.checkAndAnswer(operation, apiRequest, release);
    } catch (error) {
      outcome = error instanceof ToolbusError ? error.code : 'internal';
      throw error;
    } finally {
      release?.();
      apiRequest.body?.take();
      this.requestCount.inc({ operation: operation.id, outcome });
    }
  }

  /** Counts one request against the tenant's rate limit. */
  async checkRateLimit(
    { tenant_id, limits }: Caller,
    signal: AbortSignal,
    low_priority?: boolean,
  ): Promise<void> {
    const { requests_per_minute } = limits;
    if (requests_per_minute === undefined) return;
    await this.services.request(AdmitRequest, { tenant_id, requests_per_minute, low_priority }, signal);
  }

  /** For an API that must parse a message to know its operation. Gives the holder of its memory budget. */
  async checkKey(operation: Operation, { key, signal }: Pick<ApiRequest, 'key' | 'signal'>): Promise<string> {
    const { caller } = await this.authenticator.authenticate(key, signal);
    assertPermitted(operation, caller);
    return holderNameOf(caller);
  }

  private async checkAndAnswer(
    operation: Operation,
    apiRequest: ApiRequest,
    releaseSlot?: Release,
  ): Promise<Answer> {
    const { signal, upload } = apiRequest;
    const { keySha256, caller } = await this.authenticator.authenticate(apiRequest.key, signal);
    assertPermitted(operation, caller);
    if (caller) await this.checkRateLimit(caller, signal, apiRequest.header?.('toolbus-priority') === 'low');

    const holder = holderNameOf(caller);
    apiRequest.onAuthenticated?.(holder);
    if (operation.method !== 'GET' && !ENDING_WORK.has(operation))
      await this.budgets.waitForUnsentReplies(holder, signal);
    const parsing = await this.budgets.reserveParsing(holder, apiRequest.body);
    try {
      const request = await readRequest(operation, caller, apiRequest);
      const onSubmitted = (): void => {
        releaseSlot?.();
        parsing?.release();
        apiRequest.onInputUsed?.();
        // Emptied in place, because the handler that goes on to wait still refers to it.
        for (const field of Object.keys(request.body as object))
          Reflect.deleteProperty(request.body as object, field);
      };
      const answering = this.answer(operation, request, { keySha256, signal, upload, onSubmitted });
      if (caller?.conversation_id) return await answerForBrowser(operation, answering);
      const answer = await answering;
      hintAt(this.bus, operation, request);
      if (operation.hasEtag) return withEtag(answer);
      return caller?.scopes.includes('run') ? answer : withoutConnectUrls(operation, answer);
    } finally {
      parsing?.release();
    }
  }

  private async answer(operation: Operation, request: OperationRequest, client: Client): Promise<Answer> {
    const handler = this.handlers.get(operation);
    const answer = (): Promise<Answer> =>
      handler ? handler(request, client) : this.services.forward(operation, request, client.signal);
    if (operation.method !== 'GET' || STREAMS.has(operation)) return answer();
    return this.budgets.read(operation.owner, holderNameOf(request.caller), answer, {
      waitMs: REQUEST_WAIT_MS,
      signal: client.signal,
    });
  }
}

async function readRequest(
  operation: Operation,
  caller: Caller | undefined,
  apiRequest: ApiRequest,
): Promise<OperationRequest> {
  const checked = checkInput(operation, await apiRequest.readInput(apiRequest.body?.take()));
  assertWithinLimits(operation, caller, checked);
  const input = withFixedUser(operation, caller, withCheckedParts(operation, checked));
  const preconditions = preconditionsOf(operation, apiRequest);
  const request = {
    ...actingFor(caller, input, apiRequest.actor),
    preconditions,
    ...(await identifyRequest(operation, caller, input, apiRequest.idempotencyKey, preconditions)),
    ...input,
  };
  return caller?.conversation_id
    ? confineToConversation(operation, request, caller.conversation_id)
    : request;
}
