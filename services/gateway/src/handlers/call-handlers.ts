import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import {
  ApproveCall,
  type Call,
  type Caller,
  type CallRecord,
  CallSettled,
  callsWithTexts,
  CancelCall,
  CreateCall,
  GetCall,
  hasCallEnded,
  isWaitingForPerson,
  ListCalls,
  type PayloadOf,
  RejectCall,
  RenderCallTexts,
  ResolveCall,
  RetryCall,
} from '#contracts';
import { stringifyJson } from '#json';
import { MemoryBudgets, REQUEST_WAIT_MS, SMALL_MESSAGE_BYTES } from '../memory/memory-budgets';
import { type Client, handle, type Reply } from '../requests/api-request';
import { ServiceClient } from '../requests/service-client';
import { Wait } from '../waiting/wait';
import { unlessRateLimited } from '../waiting/wait-slots';
import { Waits } from '../waiting/waits';

interface AwaitedCall {
  caller: Caller;
  id: string;
  start: () => Promise<CallRecord>;
  signal: AbortSignal;
}

@Injectable()
export class CallHandlers {
  readonly handlers = [
    handle(CreateCall, (request, client) => this.create(request, client)),
    handle(RetryCall, (request, client) => this.retry(request, client)),
    handle(ListCalls, (request, { signal }) => this.list(request, signal)),
    ...[GetCall, CancelCall, ApproveCall, RejectCall, ResolveCall].map((operation) =>
      handle(operation as typeof GetCall, async (request, { signal }) => {
        const { body } = await this.services.forward(operation as typeof GetCall, request, signal);
        return this.reply(200, body, signal);
      }),
    ),
  ];

  constructor(
    private readonly budgets: MemoryBudgets,
    private readonly bus: Bus,
    private readonly services: ServiceClient,
    private readonly waits: Waits,
  ) {}

  /**
   * Waits until the call has ended or awaits a person, and then answers. A large result counts against the tenant's
   * memory until then. If there is no room for it, it is dropped, and read from the executor once there is.
   */
  async answerOnceSettled<T>(
    { caller, id, start, signal }: AwaitedCall,
    answer: (record: CallRecord) => Promise<T>,
  ): Promise<T> {
    const { budgets } = this;
    const tenantId = caller.tenant_id;
    const answering = new Wait();
    let wasDropped = false;
    const ifThereIsRoom = (record: CallRecord): CallRecord | undefined => {
      const bytes = stringifyJson(record).length;
      if (bytes <= SMALL_MESSAGE_BYTES) return record;
      const reservation = budgets.unsent.tryReserve(tenantId, bytes);
      if (reservation) answering.onEnd(reservation.release);
      else wasDropped = true;
      return reservation && record;
    };
    const read = (): Promise<CallRecord> => this.services.read(GetCall, caller, id, signal, 0);
    const readAndCount = async (): Promise<CallRecord> => {
      const record = await read();
      if (isSettled(record))
        answering.onEnd(budgets.unsent.add(tenantId, stringifyJson(record).length).release);
      return record;
    };
    try {
      const record = await this.waits.untilSettled(
        {
          waiter: { tenantId },
          listen: (receive) => this.bus.listen(CallSettled, id, (settled) => receive(ifThereIsRoom(settled))),
          start,
          read: () =>
            wasDropped
              ? budgets.read(GetCall.owner, tenantId, readAndCount, { waitMs: REQUEST_WAIT_MS, signal })
              : budgets.poll(GetCall.owner, tenantId, read),
          isSettled,
        },
        signal,
      );
      return await answer(record);
    } finally {
      answering.end();
    }
  }

  private async create(request: PayloadOf<typeof CreateCall>, client: Client): Promise<Reply> {
    const { signal } = client;
    const start = async (): Promise<CallRecord> =>
      (await this.services.submit(CreateCall, request, client)).body;
    if (request.body.wait === false) return this.reply(202, await start(), signal);
    return this.replyOnceSettled(request.caller, request.request_id, start, signal);
  }

  private async retry(request: PayloadOf<typeof RetryCall>, client: Client): Promise<Reply> {
    const { signal } = client;
    const { wait } = request.body;
    const { body: record } = await this.services.submit(RetryCall, request, client);
    if (wait === false) return this.reply(202, record, signal);
    // The new call's id is known only now, so the call may have settled before the subscription began.
    const { id } = record.call;
    const reread = (): Promise<CallRecord> =>
      this.services.read(GetCall, request.caller, id, signal, Infinity);
    const replied = await unlessRateLimited(this.replyOnceSettled(request.caller, id, reread, signal));
    return replied ?? this.reply(isSettled(record) ? 200 : 202, record, signal);
  }

  private async list(request: PayloadOf<typeof ListCalls>, signal: AbortSignal): Promise<Reply> {
    const { status, body } = await this.services.forward(ListCalls, request, signal);
    return { status, body: { ...body, data: await this.withTexts(body.data, signal) } };
  }

  private replyOnceSettled(
    caller: Caller,
    id: string,
    start: () => Promise<CallRecord>,
    signal: AbortSignal,
  ): Promise<Reply> {
    // The call has run, and a 503 now would invite the client to run it again.
    return this.answerOnceSettled({ caller, id, start, signal }, (record) =>
      this.reply(isSettled(record) ? 200 : 202, record, signal, Infinity),
    );
  }

  private async reply(
    status: number,
    record: CallRecord,
    signal: AbortSignal,
    patienceMs?: number,
  ): Promise<Reply> {
    const [body] = await this.withTexts([record], signal, patienceMs);
    return { status, body };
  }

  private withTexts(all: CallRecord[], signal: AbortSignal, patienceMs?: number): Promise<Call[]> {
    return callsWithTexts(all, (payload) =>
      this.services.request(RenderCallTexts, payload, signal, patienceMs),
    );
  }
}

function isSettled({ call }: CallRecord): boolean {
  return hasCallEnded(call.status) || isWaitingForPerson(call);
}
