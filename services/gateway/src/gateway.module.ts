import { Module } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import type { Operation } from '#contracts';
import { FileClient } from '#files';
import type { ApiClass } from './apis/api';
import { CallbackApi } from './apis/callback/callback-api';
import { ConnectApi } from './apis/connect/connect-api';
import { ConnectorHandlers } from './apis/connect/connector-handlers';
import { ConsoleApi } from './apis/console/console-api';
import { GrpcApi } from './apis/grpc/grpc-api';
import { HealthController } from './apis/http/health.controller';
import { HttpBuffers } from './apis/http/http-buffers';
import { ProblemFilter } from './apis/http/problem';
import { McpApi } from './apis/mcp/mcp-api';
import { NatsApi } from './apis/nats/nats-api';
import { OpenAiApi } from './apis/openai/openai-api';
import { OpenApiController } from './apis/rest/openapi-document';
import { RestApi } from './apis/rest/rest-api';
import { TwilioApi } from './apis/twilio/twilio-api';
import { WebSocketApi } from './apis/websocket/websocket-api';
import { EventStreams } from './events/event-streams';
import { InlineFiles } from './files/inline-files';
import { AccountHandlers } from './handlers/account-handlers';
import { AgentToolHandlers } from './handlers/agent-tool-handlers';
import { CallHandlers } from './handlers/call-handlers';
import { ChangeHandlers } from './handlers/change-handlers';
import { ConversationHandlers } from './handlers/conversation-handlers';
import { DeadLetterHandlers } from './handlers/dead-letter-handlers';
import { FileHandlers } from './handlers/file-handlers';
import { ModelViewHandlers } from './handlers/model-view-handlers';
import { PhoneLineHandlers } from './handlers/phone-line-handlers';
import { SuiteRunHandlers } from './handlers/suite-run-handlers';
import { ToolDraftHandlers } from './handlers/tool-draft-handlers';
import { ToolPreviewHandlers } from './handlers/tool-preview-handlers';
import { TurnHandlers } from './handlers/turn-handlers';
import { WorkerHandlers } from './handlers/worker-handlers';
import { WorkflowHandlers } from './handlers/workflow-handlers';
import { MemoryBudgets } from './memory/memory-budgets';
import { AdmissionQueue } from './requests/admission-queue';
import type { Handler } from './requests/api-request';
import { Authenticator } from './requests/authenticator';
import { HANDLERS, RequestPipeline } from './requests/request-pipeline';
import { ServiceClient } from './requests/service-client';
import { Waits } from './waiting/waits';

/** `TwilioApi` comes after `WebSocketApi`, which registers the WebSocket plugin. */
export const APIS: ApiClass[] = [
  RestApi,
  WebSocketApi,
  TwilioApi,
  OpenAiApi,
  McpApi,
  CallbackApi,
  ConnectApi,
  ConsoleApi,
  GrpcApi,
  NatsApi,
];

/** An operation that none of these handles is forwarded to the service that owns it. */
const HANDLER_GROUPS = [
  AccountHandlers,
  AgentToolHandlers,
  CallHandlers,
  ChangeHandlers,
  ConnectorHandlers,
  ConversationHandlers,
  DeadLetterHandlers,
  FileHandlers,
  ModelViewHandlers,
  PhoneLineHandlers,
  SuiteRunHandlers,
  ToolDraftHandlers,
  ToolPreviewHandlers,
  TurnHandlers,
  WorkerHandlers,
  WorkflowHandlers,
];

@Module({
  controllers: [HealthController, OpenApiController],
  providers: [
    AdmissionQueue,
    Authenticator,
    EventStreams,
    FileClient,
    HttpBuffers,
    InlineFiles,
    MemoryBudgets,
    RequestPipeline,
    ServiceClient,
    Waits,
    ...APIS.flatMap((api) => [api, ...(api.providers ?? [])]),
    ...HANDLER_GROUPS,
    {
      provide: HANDLERS,
      inject: HANDLER_GROUPS,
      useFactory: (...groups: { handlers: [Operation, Handler][] }[]) =>
        new Map(groups.flatMap(({ handlers }) => handlers)),
    },
    { provide: APP_FILTER, useClass: ProblemFilter },
  ],
})
export class GatewayModule {}
