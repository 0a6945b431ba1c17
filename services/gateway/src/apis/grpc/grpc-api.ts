import { isIPv6 } from 'node:net';
import type { sendUnaryData, Server, ServerReadableStream } from '@grpc/grpc-js';
import { ReflectionService } from '@grpc/reflection';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { GrpcMethodStreamingType, type MessageHandler, ServerGrpc } from '@nestjs/microservices';
import { Observable } from 'rxjs';
import { Config, ConfigError } from '#config';
import { invalidField, LIMITS, ToolbusError } from '#contracts';
import { Lifecycle } from '#runtime';
import { MemoryBudgets, type RequestBody } from '../../memory/memory-budgets';
import { Authenticator } from '../../requests/authenticator';
import type { Api } from '../api';
import { ProcedureCalls } from '../rpc/procedure-calls';
import { GrpcCall, type ServerCall } from './grpc-call';
import { GrpcHealth, HEALTH_PROTO } from './grpc-health';
import { grpcStatusOf } from './grpc-status';
import { GrpcUploads } from './grpc-uploads';
import { definitionOf, LoadedProto } from './loaded-proto';
import { PACKAGE, type Rpc, SERVICE } from './proto/proto-api';

const KEEPALIVE_MS = 60_000;
const NO_MESSAGE = new ToolbusError('invalid_request', 'Send at least one message, even for an empty file.');

type UploadCall = ServerReadableStream<RequestBody, Buffer>;

/** One method for each procedure, with health and reflection, on Nest's gRPC transport. */
@Injectable()
export class GrpcApi implements Api, OnModuleDestroy {
  static readonly providers = [ProcedureCalls];
  private server?: Server;

  constructor(
    private readonly authenticator: Authenticator,
    private readonly budgets: MemoryBudgets,
    private readonly calls: ProcedureCalls,
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
  ) {}

  async listen(): Promise<void> {
    const proto = new LoadedProto();
    const transport = this.createTransport(proto);
    const handle = (
      service: string,
      method: string,
      handler: (...given: never[]) => unknown,
      requests = GrpcMethodStreamingType.NO_STREAMING,
    ): void => {
      const pattern = transport.createPattern(service, method, requests);
      transport.addHandler(pattern, handler as MessageHandler);
    };
    for (const rpc of proto.api.rpcs) {
      const serve = (_request: never, _metadata: never, call: ServerCall): Observable<Buffer> =>
        new Observable((responses) =>
          this.calls.serve(rpc, new GrpcCall(proto, rpc, call, responses, this.budgets.unsent)),
        );
      const serveUpload = (call: UploadCall, respond: sendUnaryData<Buffer>): Promise<void> =>
        this.serveUpload(proto, rpc, call, respond);
      if (rpc.streamsFile === 'upload')
        handle(SERVICE, rpc.name, serveUpload, GrpcMethodStreamingType.PT_STREAMING);
      else handle(SERVICE, rpc.name, serve);
    }
    const health = new GrpcHealth(this.lifecycle);
    handle('Health', 'Check', health.check.bind(health));
    handle('Health', 'Watch', health.watch.bind(health));

    await new Promise<void>((resolve, reject) => {
      void transport.listen((error) => (error ? reject(this.explain(error)) : resolve()));
    });
    this.lifecycle.onDrain(() => transport.close());
  }

  onModuleDestroy(): void {
    this.server?.forceShutdown();
  }

  /** The first message is the request, and the others bring the rest of its `data`. */
  private async serveUpload(
    proto: LoadedProto,
    rpc: Rpc,
    call: UploadCall,
    respond: sendUnaryData<Buffer>,
  ): Promise<void> {
    const messages = call.iterator({ destroyOnReturn: false }) as AsyncIterableIterator<RequestBody>;
    // It rejects only if the call has been cancelled.
    const first = await messages.next().catch(() => undefined);
    if (!first) return;
    if (first.done) return respond(grpcStatusOf(NO_MESSAGE, proto));
    const { unsent } = this.budgets;
    const subscription = new Observable<Buffer>((responses) => {
      const upload = new GrpcCall(proto, rpc, call as never, responses, unsent, first.value, {
        bytes: rest(),
      });
      async function* rest(): AsyncIterable<Uint8Array> {
        for await (const message of messages) {
          const { data, isLast } = proto.decodePiece(rpc.request, message.take() as Buffer);
          upload.isWhole = isLast;
          yield data;
        }
        if (!upload.isWhole)
          throw invalidField('last', 'must be set on the last message, so nothing was stored');
      }
      this.calls.serve(rpc, upload);
    }).subscribe({ next: (response) => respond(null, response), error: respond });
    call.once('cancelled', () => subscription.unsubscribe());
  }

  private createTransport(proto: LoadedProto): ServerGrpc {
    const packageDefinition = { ...proto.definition, ...definitionOf(HEALTH_PROTO) };
    const uploads = new GrpcUploads(this.authenticator, this.budgets, (refusal) =>
      grpcStatusOf(refusal, proto),
    );
    return new ServerGrpc({
      url: this.address,
      package: [PACKAGE, 'grpc.health.v1'],
      packageDefinition,
      maxReceiveMessageLength: LIMITS.requestBytes,
      keepalive: { keepaliveTimeMs: KEEPALIVE_MS },
      // Nest passes these on as the server's options.
      channelOptions: { interceptors: [uploads.intercept] },
      gracefulShutdown: true,
      // Waits end when the drain time is used up, and their last replies need a moment more.
      gracePeriod: this.config.drainMs + 1000,
      onLoadPackageDefinition: (_definition: unknown, server: Server) => {
        this.server = server;
        new ReflectionService(packageDefinition).addToServer(server);
      },
    });
  }

  private get address(): string {
    const { host, grpcPort } = this.config;
    return `${isIPv6(host) ? `[${host}]` : host}:${grpcPort}`;
  }

  private explain(error: unknown): unknown {
    const code = /\bE(ADDR[A-Z]+|ACCES)\b/.exec(String(error))?.[0];
    return code
      ? new ConfigError([`TOOLBUS_GRPC_PORT must be a free port, not ${this.address} (${code}).`])
      : error;
  }
}
