import { Catch, type RpcExceptionFilter } from '@nestjs/common';
import { type CustomTransportStrategy, Server } from '@nestjs/microservices';
import { type Observable, throwError } from 'rxjs';
import { EventReceiver } from './event-receiver';
import { Handlers } from './handlers';
import type { Receiver, ReceiverContext } from './receiver';
import { RequestReceiver } from './request-receiver';

/** Serves `@EventPattern` methods from JetStream and `@MessagePattern` methods from core NATS. */
export class JetStreamTransport extends Server implements CustomTransportStrategy {
  // The receivers log failures; Nest need not.
  override readonly propagatesEventHandlerErrors = true;
  private readonly receivers: Receiver[] = [];
  private drained?: Promise<unknown>;

  constructor(private readonly context: ReceiverContext) {
    super();
  }

  listen(callback: (error?: unknown) => void): void {
    this.start().then(() => callback(), callback);
  }

  /** Stops taking messages and waits for the handlers that are running. */
  async drain(): Promise<void> {
    await (this.drained ??= Promise.all(this.receivers.map((receiver) => receiver.drain())));
  }

  /** Does not wait for handlers: call `drain` first for that. */
  close(): void {
    void this.drain();
  }

  on(): never {
    throw new Error('This transport emits no events.');
  }

  unwrap<T>(): T {
    return this.context.connection.nats as T;
  }

  private async start(): Promise<void> {
    const { service, bodies, tracing, connection } = this.context;
    const handlers = new Handlers(service, this.getHandlers(), bodies, tracing);
    if (handlers.subjectsOf('request').length > 0)
      this.receivers.push(new RequestReceiver(this.context, handlers));
    if (handlers.subjectsOf('event').length > 0)
      this.receivers.push(new EventReceiver(this.context, handlers));
    await connection.flush();
  }
}

/** Hands a handler's error to the transport as it is. Nest would replace it with "Internal server error". */
@Catch()
export class HandlerErrorFilter implements RpcExceptionFilter {
  catch(error: unknown): Observable<never> {
    return throwError(() => error);
  }
}
