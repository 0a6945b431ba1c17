import { Inject, Injectable } from '@nestjs/common';
import {
  AdmitRequest,
  type Caller,
  CreateCall,
  CreateChatTurn,
  CreateModelCall,
  CreateTurn,
  CreateWorkflowRun,
  type Operation,
  type OperationRequest,
  ToolbusError,
} from '#contracts';
import { Metrics } from '#telemetry';
import { AdmissionQueue, type Release } from './admission-queue';
import type { Answer, ApiRequest, Client, Handler } from './api-request';
import { assertPermitted, Authenticator } from './authenticator';
import { answerForBrowser, confineToConversation, errorForBrowser } from './browser-access';
import { checkInput } from './check-input';
import { identifyRequest } from './request-identity';
import { ServiceClient } from './service-client';

export const HANDLERS = Symbol('HANDLERS');

const STARTING_WORK = new Set<Operation>([
  CreateTurn,
  CreateChatTurn,
  CreateCall,
  CreateModelCall,
  CreateWorkflowRun,
]);

/** Takes an operation from any API through the same checks to its answer. */
@Injectable()
export class RequestPipeline {
  private readonly requestCount;

  constructor(
    private readonly authenticator: Authenticator,
    private readonly admission: AdmissionQueue,
    private readonly services: ServiceClient,
    @Inject(HANDLERS) private readonly handlers: Map<Operation, Handler>,
    metrics: Metrics,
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
      this.requestCount.inc({ operation: operation.id, outcome });
    }
  }

  private async checkAndAnswer(
    operation: Operation,
    apiRequest: ApiRequest,
    onAccepted?: Release,
  ): Promise<Answer> {
    const { keySha256, caller } = await this.authenticator.authenticate(apiRequest.key, apiRequest.signal);
    assertPermitted(operation, caller);
    if (caller) await this.checkRateLimit(caller, apiRequest.signal);

    const input = checkInput(operation, apiRequest.readInput());
    const request = {
      caller,
      ...identifyRequest(operation, caller, input, apiRequest.idempotencyKey),
      ...input,
    };
    const client = { keySha256, signal: apiRequest.signal, onAccepted };
    if (!caller?.conversation_id) return this.answer(operation, request, client);

    const confined = confineToConversation(operation, request, caller.conversation_id);
    try {
      return answerForBrowser(operation, await this.answer(operation, confined, client));
    } catch (error) {
      throw errorForBrowser(error);
    }
  }

  /** Counts one request against the tenant's rate limit. */
  async checkRateLimit({ tenant_id, limits }: Caller, signal: AbortSignal): Promise<void> {
    const { requests_per_minute } = limits;
    if (requests_per_minute === undefined) return;
    await this.services.request(AdmitRequest, { tenant_id, requests_per_minute }, signal);
  }

  /** For an API that must read a message to know its operation. It counts against no limit. */
  async checkKey(operation: Operation, { key, signal }: Pick<ApiRequest, 'key' | 'signal'>): Promise<void> {
    assertPermitted(operation, (await this.authenticator.authenticate(key, signal)).caller);
  }

  private async answer(operation: Operation, request: OperationRequest, client: Client): Promise<Answer> {
    const handler = this.handlers.get(operation);
    return handler ? handler(request, client) : this.services.forward(operation, request, client.signal);
  }
}
