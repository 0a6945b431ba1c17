import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { Config } from '#config';
import {
  derivedId,
  invalidField,
  newId,
  type PayloadOf,
  TakeWorkerCalls,
  ToolbusError,
  WorkerAttemptUpdate,
  type WorkerCall,
  WorkerCalled,
  type WorkerEvent,
  workerKey,
  WorkerSignal,
  WorkerWanted,
} from '#contracts';
import { stringifyJson } from '#json';
import type { Budget } from '../memory/budget';
import { MemoryBudgets, SMALL_MESSAGE_BYTES } from '../memory/memory-budgets';
import { type Client, type EventSink, type EventStream, handle } from '../requests/api-request';
import { Authenticator } from '../requests/authenticator';
import type { Wait } from '../waiting/wait';
import { Waits } from '../waiting/waits';

@Injectable()
export class WorkerHandlers {
  readonly handlers = [
    handle(TakeWorkerCalls, (request, client) => Promise.resolve(this.connect(request, client))),
  ];

  constructor(
    private readonly authenticator: Authenticator,
    private readonly budgets: MemoryBudgets,
    private readonly bus: Bus,
    private readonly config: Config,
    private readonly waits: Waits,
  ) {}

  private connect({ caller, query }: PayloadOf<typeof TakeWorkerCalls>, client: Client): WorkerStream {
    const { tools, group, worker_id } = query;
    if (!tools && !group && !worker_id) throw invalidField('tools', 'or group must say which calls to take.');
    // These calls hold secrets. A key with "define" could already have those sent to a webhook of its own.
    if (tools && !caller.scopes.includes('define')) {
      throw new ToolbusError(
        'forbidden',
        'Taking the calls of saved tools needs a key with the scope "define": they carry hidden inputs and their secrets.',
      );
    }
    const wait = this.waits.begin('endless', { tenantId: caller.tenant_id, isWorker: true }, client.signal);
    if (wait.reason) throw wait.reason;
    wait.onEnd(this.authenticator.watch(client, (reason) => wait.end(reason)));
    const savedTools = new Set(tools?.split(','));
    const user = caller.restrictions?.user;
    const offer = { tenantId: caller.tenant_id, workerId: worker_id ?? newId(), savedTools, group, user };
    return new WorkerStream(this.bus, this.budgets.unsent, wait, offer, this.config.leaseMs);
  }
}

/** Past this, a worker that is not reading is given no more calls. */
const WORKER_BACKLOG_BYTES = 64 * 1024 * 1024;

interface WorkerOffer {
  tenantId: string;
  workerId: string;
  savedTools: Set<string>;
  group?: string;
  /** Its key's fixed user, whose calls alone it may take. */
  user?: string;
}

/** One connection of a worker. It answers for the worker on the bus, and stores no calls. */
export class WorkerStream implements EventStream<WorkerEvent> {
  private readonly id = newId();
  /** Where executors send calls. It changes after a refusal, since they take `undelivered` as final for an address. */
  private address = '';
  private closeAddress?: () => void;
  private sink?: EventSink<WorkerEvent>;
  private unsentBytes = 0;
  /** A fixed user's ids are kept apart, so that their worker cannot pass for another's or replace its stream. */
  private readonly workerIdOnBus: string;

  constructor(
    private readonly bus: Bus,
    private readonly unsent: Budget,
    private readonly wait: Wait,
    private readonly offer: WorkerOffer,
    private readonly lingerMs: number,
  ) {
    const { workerId, user } = offer;
    this.workerIdOnBus = user === undefined ? workerId : derivedId(workerId, user);
  }

  async pipeTo(sink: EventSink<WorkerEvent>): Promise<void> {
    this.sink = sink;
    if (!this.wait.isOver) this.open();
    await new Promise<void>((resolve) => this.wait.onEnd(resolve));
    if (this.wait.reason) throw this.wait.reason;
  }

  private open(): void {
    const { bus, wait } = this;
    const { tenantId, workerId, savedTools, group, user } = this.offer;
    const worker = workerKey(tenantId, this.workerIdOnBus);
    this.openAddress();
    wait.onEnd(() => this.closeAddress?.());
    wait.onEnd(bus.listen(WorkerSignal, worker, (notice) => this.handleNotice(notice)));
    if (group)
      wait.onEnd(
        bus.listen(WorkerWanted, workerKey(tenantId, group), (wanted) => {
          if (user === undefined || wanted.user === user) this.offerToTake(wanted.token);
        }),
      );
    if (savedTools.size > 0) {
      wait.onEnd(
        bus.listen(WorkerWanted, workerKey(tenantId), ({ token, tool }) => {
          if (savedTools.has(tool)) this.offerToTake(token);
        }),
      );
    }
    bus.broadcast(WorkerSignal, worker, { type: 'replaced', by_stream: this.id });
    void this.sink?.({ name: 'ready', data: { worker_id: workerId } });
  }

  private openAddress(): void {
    const address = (this.address = newId());
    const unsubscribe = this.bus.listen(WorkerCalled, workerKey(this.offer.tenantId, address), (call) => {
      if (address === this.address && this.trySend(call)) return;
      this.report(call.token, { type: 'undelivered', stream: address });
      if (address !== this.address || this.wait.isOver) return;
      this.closeAddress?.();
      this.openAddress();
    });
    // A call may be on its way here, and its executor can try another worker only if it is told that this failed.
    this.closeAddress = () => setTimeout(unsubscribe, this.lingerMs).unref();
  }

  private offerToTake(token: string): void {
    if (this.unsentBytes === 0)
      this.report(token, { type: 'free', worker: this.workerIdOnBus, stream: this.address });
  }

  /** A stream may have offered to take many calls before the first of them filled its buffer. */
  private trySend(call: WorkerCall): boolean {
    const bytes = Buffer.byteLength(stringifyJson(call));
    const isLarge = bytes > SMALL_MESSAGE_BYTES;
    const canSend = !this.wait.isOver && this.unsentBytes < WORKER_BACKLOG_BYTES;
    const reservation = canSend && isLarge ? this.unsent.tryReserve(this.offer.tenantId, bytes) : undefined;
    if (!canSend || (isLarge && !reservation)) return false;

    const draining = this.sink?.({ name: 'call', data: call });
    if (!draining) {
      reservation?.release();
      return true;
    }
    this.unsentBytes += bytes;
    reservation?.onStall(this.endStalled);
    void draining.then(() => {
      this.unsentBytes -= bytes;
      reservation?.release();
    });
    return true;
  }

  private readonly endStalled = (): void =>
    this.wait.end(new ToolbusError('unavailable', 'This stream was not being read. Connect again.'));

  private handleNotice(notice: PayloadOf<typeof WorkerSignal>): void {
    if (notice.type === 'probe') this.report(notice.token, { type: 'present' });
    else if (notice.type === 'abort') void this.sink?.({ name: 'abort', data: notice.abort });
    else if (notice.by_stream !== this.id) this.wait.end();
  }

  private report(token: string, update: WorkerAttemptUpdate): void {
    this.bus.broadcast(WorkerAttemptUpdate, token, update);
  }
}
