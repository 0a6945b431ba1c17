import { once } from 'node:events';
import { Metadata, type ServerWritableStream } from '@grpc/grpc-js';
import type { Subscriber } from 'rxjs';
import type { ToolbusError } from '#contracts';
import type { Json } from '#json';
import type { EventStream, Reply } from '../../requests/api-request';
import type { ProcedureCall } from '../rpc/procedure-calls';
import { grpcStatusOf } from './grpc-status';
import { type LoadedProto, SERVICE_NAME } from './loaded-proto';
import type { Rpc } from './proto/proto-api';
import { typedEventOf } from './typed-event';

/** Only a streaming method's call is writable. */
export type ServerCall = ServerWritableStream<Buffer, Buffer>;

export class GrpcCall implements ProcedureCall {
  readonly span: ProcedureCall['span'];
  private readonly departure = new AbortController();
  readonly signal = this.departure.signal;

  constructor(
    private readonly proto: LoadedProto,
    private readonly rpc: Rpc,
    private readonly call: ServerCall,
    private readonly responses: Subscriber<Buffer>,
  ) {
    const attributes = { 'rpc.system': 'grpc', 'rpc.service': SERVICE_NAME, 'rpc.method': rpc.name };
    this.span = { name: `${SERVICE_NAME}/${rpc.name}`, attributes };
    // Nest unsubscribes when the client cancels or its deadline passes.
    responses.add(() => {
      if (call.cancelled) this.departure.abort();
    });
  }

  header(name: string): string | undefined {
    return this.call.metadata.get(name)[0]?.toString();
  }

  read(): Json {
    return this.proto.decode(this.rpc.request, this.call.request);
  }

  reply({ status, body }: Reply): void {
    const response = this.encode(body ?? {});
    this.sendHeaders(status);
    this.responses.next(response);
    this.responses.complete();
  }

  async stream(events: EventStream): Promise<void> {
    this.sendHeaders(200);
    await events.pipeTo((event) => {
      this.responses.next(this.encode(typedEventOf(event)));
      return this.call.writableNeedDrain ? once(this.call, 'drain').then(() => undefined) : undefined;
    });
    this.responses.complete();
  }

  refuse(refusal: ToolbusError): void {
    this.responses.error(grpcStatusOf(refusal, this.proto));
  }

  private sendHeaders(status: number): void {
    const headers = new Metadata();
    headers.set('toolbus-status', String(status));
    this.call.sendMetadata(headers);
  }

  private encode(reply: unknown): Buffer {
    const { response, replyKey } = this.rpc;
    return this.proto.encode(response, replyKey ? { [replyKey]: reply } : reply);
  }
}
