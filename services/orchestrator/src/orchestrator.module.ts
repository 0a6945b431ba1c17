import { Module } from '@nestjs/common';
import { Rollups } from '#insights';
import { outboxGauges, UsageRelay } from '#usage';
import { ClientFiles } from './api/client-files';
import { ConversationsController } from './api/conversations.controller';
import { HistoryController } from './api/history.controller';
import { PermittedWork } from './api/permitted-work';
import { RequestLimits } from './api/request-limits';
import { TurnCanceller } from './api/turn-canceller';
import { TurnListController } from './api/turn-list.controller';
import { TurnOutcomesController } from './api/turn-outcomes.controller';
import { TurnReader } from './api/turn-reader';
import { TurnStarter } from './api/turn-starter';
import { TurnsController } from './api/turns.controller';
import { CallSweeper } from './calls/call-sweeper';
import { CallUpdatesController } from './calls/call-updates.controller';
import { ExecutorClient } from './calls/executor-client';
import { InheritedCalls } from './calls/inherited-calls';
import { CompletionsController } from './completions/completions.controller';
import { EarlierCompletions } from './completions/earlier-completions';
import { Conversations } from './conversations/conversations';
import { Effects } from './conversations/effects';
import { TurnTelemetry } from './conversations/turn-telemetry';
import { ModelSecrets } from './definitions/model-secrets';
import { Setups } from './definitions/setups';
import { ToolDraftsController } from './drafts/tool-drafts.controller';
import { BulkEraser } from './erasure/bulk-eraser';
import { Eraser } from './erasure/eraser';
import { FileEraser } from './erasure/file-eraser';
import { Retention } from './erasure/retention';
import { SuiteRunEraser } from './erasure/suite-run-eraser';
import { UserDataController } from './erasure/user-data.controller';
import { Bucket } from './files/bucket';
import { ContentPurger } from './files/content-purger';
import { FileContents } from './files/file-contents';
import { FileDatabase } from './files/file-database';
import { FileExpiry } from './files/file-expiry';
import { FileHolds } from './files/file-holds';
import { FileRows } from './files/file-rows';
import { Files, LocalFileRequests } from './files/files';
import { FilesController } from './files/files.controller';
import { HoldChecker } from './files/hold-checker';
import { StorageLimits } from './files/storage-limits';
import { Uploads } from './files/uploads';
import { GenerationRunner } from './generation/generation-runner';
import { Leases } from './generation/leases';
import { LostGenerations } from './generation/lost-generations';
import { ModelBudget } from './generation/model-budget';
import { ModelCalls } from './generation/model-calls';
import { ModelCircuits } from './generation/model-circuits';
import { ModelMetrics } from './generation/model-metrics';
import { PromptFiles } from './generation/prompt-files';
import { PromptMemory } from './generation/prompt-memory';
import { InsightsController } from './insights/insights.controller';
import { PromptBuilder } from './prompts/prompt-builder';
import { RecordingController } from './recording/recording.controller';
import { ReplayRules } from './recording/replay-rules';
import { TranscriptReader } from './recording/transcript-reader';
import { ToolFinder } from './search/tool-finder';
import { ConversationRows } from './storage/conversation-rows';
import { EventRows } from './storage/event-rows';
import { Histories } from './storage/histories';
import { ItemRows } from './storage/item-rows';
import { PayloadRows } from './storage/payload-rows';
import { RunRecords } from './storage/run-records';
import { TurnList } from './storage/turn-list';
import { TurnRows } from './storage/turn-rows';
import { suiteRunProviders } from './suites/providers';
import { SuiteRunsController } from './suites/suite-runs.controller';
import { NestedWorkController } from './workflows/nested-work.controller';
import { resumeProviders } from './workflows/resume/providers';
import { ResumeController } from './workflows/resume/resume.controller';
import { RunWaker } from './workflows/run-waker';
import { WakeTimer } from './workflows/wake-timer';
import { WorkflowRunsController } from './workflows/workflow-runs.controller';

const storage = [ConversationRows, EventRows, Histories, PayloadRows, TurnList, TurnRows, Setups];
const runs = [ItemRows, RunRecords, RunWaker, WakeTimer];
const core = [Conversations, Effects, ExecutorClient];
const requests = [EarlierCompletions, InheritedCalls, TurnCanceller, TurnReader, TurnStarter];
const admission = [ClientFiles, PermittedWork, RequestLimits];
const generation = [GenerationRunner, Leases, PromptBuilder, PromptFiles, PromptMemory, ToolFinder];
const models = [ModelBudget, ModelCalls, ModelCircuits, ModelSecrets];
const files = [Files, LocalFileRequests, StorageLimits, Uploads];
const fileStorage = [Bucket, FileContents, FileDatabase, FileHolds, FileRows];
const fileCleanUp = [ContentPurger, FileEraser, FileExpiry, HoldChecker];
const erasure = [BulkEraser, Eraser, Retention, SuiteRunEraser];
const background = [CallSweeper, LostGenerations, Rollups, UsageRelay];
const telemetry = [ModelMetrics, TurnTelemetry, outboxGauges('orchestrator')];

@Module({
  controllers: [
    CallUpdatesController,
    CompletionsController,
    ConversationsController,
    FilesController,
    HistoryController,
    InsightsController,
    NestedWorkController,
    SuiteRunsController,
    RecordingController,
    ResumeController,
    ToolDraftsController,
    TurnListController,
    TurnOutcomesController,
    TurnsController,
    UserDataController,
    WorkflowRunsController,
  ],
  providers: [
    ...storage,
    ...runs,
    ...core,
    ...requests,
    ...admission,
    ...generation,
    ...models,
    ...files,
    ...fileStorage,
    ...fileCleanUp,
    ...erasure,
    ...background,
    ...resumeProviders,
    ...suiteRunProviders,
    ...telemetry,
    ReplayRules,
    TranscriptReader,
  ],
})
export class OrchestratorModule {}
