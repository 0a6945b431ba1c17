import { Metadata, type ServerWritableStream } from '@grpc/grpc-js';
import type { Subscriber } from 'rxjs';
import type { ConversationEvent, FileContent, ToolbusError } from '#contracts';
import type { Json } from '#json';
import type { Budget } from '../../memory/budget';
import { ANONYMOUS, type RequestBody, SMALL_MESSAGE_BYTES } from '../../memory/memory-budgets';
import type { Download, EventStream, Reply, Upload } from '../../requests/api-request';
import type { ProcedureCall } from '../rpc/procedure-calls';
import { grpcStatusOf } from './grpc-status';
import { type LoadedProto, SERVICE_NAME } from './loaded-proto';
import type { Rpc } from './proto/proto-api';

/** Only a streaming method's call is writable. */
export type ServerCall = ServerWritableStream<RequestBody, Buffer>;

export class GrpcCall implements ProcedureCall {
  readonly span: ProcedureCall['span'];
  private readonly disconnection = new AbortController();
  readonly signal = this.disconnection.signal;
  /** For an upload: its latest message says that it is the last. */
  isWhole = false;
  private holder = ANONYMOUS;

  constructor(
    private readonly proto: LoadedProto,
    private readonly rpc: Rpc,
    private readonly call: ServerCall,
    private readonly responses: Subscriber<Buffer>,
    private readonly unsent: Budget,
    readonly body = call.request,
    readonly upload?: Upload,
  ) {
    const attributes = { 'rpc.system': 'grpc', 'rpc.service': SERVICE_NAME, 'rpc.method': rpc.name };
    this.span = { name: `${SERVICE_NAME}/${rpc.name}`, attributes };
    // Nest unsubscribes when the client cancels or its deadline passes.
    responses.add(() => {
      if (call.cancelled) this.disconnection.abort();
    });
  }

  header(name: string): string | undefined {
    return this.call.metadata.get(name)[0]?.toString();
  }

  async parse(bytes: Uint8Array = new Uint8Array()): Promise<Json> {
    const input = await this.proto.decode(this.rpc.request, bytes as Buffer);
    if (this.upload) this.isWhole = (input as { last?: boolean }).last === true;
    return input;
  }

  onAuthenticated(holder: string): void {
    this.holder = holder;
  }

  reply({ status, body, etag }: Reply): void {
    const response = this.proto.encodeReply(this.rpc, body ?? {});
    if (response.length > SMALL_MESSAGE_BYTES && !this.call.cancelled) {
      // grpc-js emits this at the end of every call.
      this.call.once('cancelled', this.unsent.add(this.holder, response.length).release);
    }
    this.sendHeaders(status, etag);
    this.responses.next(response);
    this.responses.complete();
  }

  /** It writes to the call itself, because Nest bounds the waiting messages by count and not by size. */
  async stream(events: EventStream): Promise<void> {
    const writes = new Set<() => void>();
    let unsentBytes = 0;
    this.call.once('cancelled', () => writes.forEach((finish) => finish()));
    const send = (event: ConversationEvent): Promise<void> | undefined => {
      if (this.call.cancelled) return undefined;
      const message = this.proto.encodeEvent(this.rpc, event);
      const { length } = message;
      unsentBytes += length;
      const written = new Promise<void>((resolve) => {
        const finish = (): void => {
          if (writes.delete(finish)) unsentBytes -= length;
          resolve();
        };
        writes.add(finish);
        this.call.write(message, finish);
      });
      return unsentBytes > SMALL_MESSAGE_BYTES ? written : undefined;
    };
    this.sendHeaders(200);
    await events.pipeTo(send);
    this.responses.complete();
  }

  async streamFile({ file }: Omit<FileContent, 'data'>, download: Download): Promise<void> {
    let offset = download.offset;
    const send = (data: Uint8Array): Promise<void> => {
      offset += data.length;
      const piece = { file, data, next_offset: offset < file.size ? offset : undefined };
      return new Promise((resolve) =>
        this.call.write(this.proto.encodeReply(this.rpc, piece), () => resolve()),
      );
    };
    this.sendHeaders(200);
    await download.pipeTo(send);
    // The first message says what the file is, so an empty file has one too.
    if (download.size === 0) void send(new Uint8Array());
    this.responses.complete();
  }

  refuse(refusal: ToolbusError): void {
    this.responses.error(grpcStatusOf(refusal, this.proto));
  }

  private sendHeaders(status: number, etag?: string): void {
    const headers = new Metadata();
    headers.set('toolbus-status', String(status));
    if (etag) headers.set('etag', etag);
    this.call.sendMetadata(headers);
  }
}
