import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { Config } from '#config';
import { type Caller, InterruptConversation, isOutage, newId } from '#contracts';
import type { Operation, PayloadOf, ReplyOf, RequestDefinition } from '#contracts';
import { Lifecycle } from '#runtime';
import type { Client, Reply } from './api-request';

const FIRST_BACKOFF_MS = 50;
const LONGEST_BACKOFF_MS = 1000;

type BodyOf<O extends Operation> = ReplyOf<O>['body'];

/** Sends requests to the other services, and retries them during a short outage. */
@Injectable()
export class ServiceClient {
  constructor(
    private readonly bus: Bus,
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
  ) {}

  /** Only for a request that is harmless to repeat: after `unavailable` it may still have run. */
  async request<D extends RequestDefinition>(
    request: D,
    payload: PayloadOf<D>,
    signal: AbortSignal,
    patienceMs = this.config.patienceMs,
  ): Promise<ReplyOf<D>> {
    let deadline: number | undefined;
    for (let backoffMs = FIRST_BACKOFF_MS; ; backoffMs = Math.min(backoffMs * 2, LONGEST_BACKOFF_MS)) {
      try {
        return await this.bus.request(request, payload);
      } catch (error) {
        // Counted from the first failure, which may itself have been a long time-out.
        deadline ??= Date.now() + patienceMs;
        const isOver = Date.now() >= deadline || signal.aborted || this.lifecycle.stopping.aborted;
        if (isOver || !isOutage(error)) throw error;
      }
      await sleep(backoffMs * (0.5 + Math.random() / 2));
    }
  }

  async forward<O extends Operation>(
    operation: O,
    request: PayloadOf<O>,
    signal: AbortSignal,
  ): Promise<Reply<BodyOf<O>>> {
    // A service recognises a retry by its request_id. An interruption is not retried: it could stop a later turn.
    const patienceMs = (operation as Operation) === InterruptConversation ? 0 : undefined;
    const { status, body } = await this.request(operation, request, signal, patienceMs);
    return { status: status ?? operation.statuses[0] ?? 200, body };
  }

  /** Forwards a request that starts work for which the client may then wait. Its body is empty afterwards. */
  submit<O extends Operation>(
    operation: O,
    request: PayloadOf<O>,
    client: Client,
  ): Promise<Reply<BodyOf<O>>> {
    return this.forward(operation, request, client.signal).finally(client.onSubmitted);
  }

  /** Reads one resource for the gateway's own use, which needs no scope and counts against no limit. */
  async read<O extends Operation>(
    operation: O,
    caller: Caller,
    id: string,
    signal: AbortSignal,
    patienceMs?: number,
  ): Promise<BodyOf<O>> {
    const request = { request_id: newId(), caller, params: { id }, query: {}, body: {} };
    return (await this.request(operation, request as PayloadOf<O>, signal, patienceMs)).body;
  }
}
