import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { Config } from '#config';
import { type Caller, InterruptConversation, isOutage, newId } from '#contracts';
import type { Operation, PayloadOf, ReplyOf, RequestDefinition } from '#contracts';
import { Lifecycle } from '#runtime';
import type { Reply } from './api-request';

const FIRST_BACKOFF_MS = 50;
const LONGEST_PAUSE_MS = 1000;

type BodyOf<O extends Operation> = ReplyOf<O>['body'];

/** Asks the other services, riding out a short outage. */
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
    for (let pauseMs = FIRST_BACKOFF_MS; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
      try {
        return await this.bus.request(request, payload);
      } catch (error) {
        // Counted from the first failure, which may itself have been a long time-out.
        deadline ??= Date.now() + patienceMs;
        const isOver = Date.now() >= deadline || signal.aborted || this.lifecycle.stopping.aborted;
        if (isOver || !isOutage(error)) throw error;
      }
      await sleep(pauseMs * (0.5 + Math.random() / 2));
    }
  }

  async forward<O extends Operation>(
    operation: O,
    request: PayloadOf<O>,
    signal: AbortSignal,
  ): Promise<Reply<BodyOf<O>>> {
    // Owners know a repeat by its request_id. Only a repeated interruption could strike something new.
    const patienceMs = (operation as Operation) === InterruptConversation ? 0 : undefined;
    const { status, body } = await this.request(operation, request, signal, patienceMs);
    return { status: status ?? operation.statuses[0] ?? 200, body };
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
