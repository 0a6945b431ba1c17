import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { Config } from '#config';
import {
  invalidField,
  newId,
  type PayloadOf,
  TakeWorkerCalls,
  ToolbusError,
  WorkerAttemptNews,
  type WorkerCall,
  WorkerCalled,
  type WorkerEvent,
  workerKey,
  WorkerNotice,
  WorkerWanted,
} from '#contracts';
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
    private readonly bus: Bus,
    private readonly config: Config,
    private readonly waits: Waits,
  ) {}

  private connect({ caller, query }: PayloadOf<typeof TakeWorkerCalls>, client: Client): WorkerStream {
    const { tools, group, worker_id } = query;
    if (!tools && !group && !worker_id) throw invalidField('tools', 'or group must say which calls to take.');
    // Whoever may define tools can already have any secret sent to a webhook. Nobody else may see one.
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
    const offer = { tenantId: caller.tenant_id, workerId: worker_id ?? newId(), savedTools, group };
    return new WorkerStream(this.bus, wait, offer, this.config.leaseMs);
  }
}

export interface WorkerOffer {
  tenantId: string;
  workerId: string;
  savedTools: Set<string>;
  group?: string;
}

/** One connection of a worker. It speaks for the worker on the bus while it lasts, and keeps no calls. */
export class WorkerStream implements EventStream<WorkerEvent> {
  private readonly id = newId();
  private sink?: EventSink<WorkerEvent>;
  private isBackedUp = false;

  constructor(
    private readonly bus: Bus,
    private readonly wait: Wait,
    private readonly offer: WorkerOffer,
    private readonly lingerMs: number,
  ) {}

  async pipeTo(sink: EventSink<WorkerEvent>): Promise<void> {
    this.sink = sink;
    if (!this.wait.isOver) this.open();
    await new Promise<void>((resolve) => this.wait.onEnd(resolve));
    if (this.wait.reason) throw this.wait.reason;
  }

  private open(): void {
    const { bus, wait } = this;
    const { tenantId, workerId, savedTools, group } = this.offer;
    const worker = workerKey(tenantId, workerId);
    const stopTaking = bus.listen(WorkerCalled, workerKey(tenantId, this.id), (call) => this.deliver(call));
    // A call may be on its way here, and its sender can try another worker only if it is told that this one has gone.
    wait.onEnd(() => setTimeout(stopTaking, this.lingerMs).unref());
    wait.onEnd(bus.listen(WorkerNotice, worker, (notice) => this.heed(notice)));
    if (group)
      wait.onEnd(bus.listen(WorkerWanted, workerKey(tenantId, group), ({ token }) => this.bid(token)));
    if (savedTools.size > 0) {
      wait.onEnd(
        bus.listen(WorkerWanted, workerKey(tenantId), ({ token, tool }) => {
          if (savedTools.has(tool)) this.bid(token);
        }),
      );
    }
    bus.broadcast(WorkerNotice, worker, { type: 'replaced', by_stream: this.id });
    this.send({ name: 'ready', data: { worker_id: workerId } });
  }

  private bid(token: string): void {
    if (!this.isBackedUp) this.tell(token, { type: 'free', worker: this.offer.workerId, stream: this.id });
  }

  private deliver(call: WorkerCall): void {
    if (this.wait.isOver) this.tell(call.token, { type: 'undelivered', stream: this.id });
    else this.send({ name: 'call', data: call });
  }

  private heed(notice: PayloadOf<typeof WorkerNotice>): void {
    if (notice.type === 'probe') this.tell(notice.token, { type: 'present' });
    else if (notice.type === 'abort') this.send({ name: 'abort', data: notice.abort });
    else if (notice.by_stream !== this.id) this.wait.end();
  }

  private tell(token: string, news: WorkerAttemptNews): void {
    this.bus.broadcast(WorkerAttemptNews, token, news);
  }

  private send(event: WorkerEvent): void {
    const drained = this.sink?.(event);
    if (!drained) return;
    this.isBackedUp = true;
    void drained.then(() => (this.isBackedUp = false));
  }
}
