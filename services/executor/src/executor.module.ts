import { Module } from '@nestjs/common';
import { FileClient } from '#files';
import { Rollups } from '#insights';
import { outboxGauges, UsageRelay } from '#usage';
import { Approvals } from './admission/approvals';
import { CallAdmission } from './admission/call-admission';
import { ConversationCalls } from './admission/conversation-calls';
import { MonthlyBudget } from './admission/monthly-budget';
import { OrderBacklog } from './admission/order-backlog';
import { StandaloneCalls } from './admission/standalone-calls';
import { CallsController } from './api/calls.controller';
import { ConversationCallsController } from './api/conversation-calls.controller';
import { CallbacksController } from './callbacks/callbacks.controller';
import { CallChanges } from './calls/call-changes';
import { ConnectionWaits } from './connections/connection-waits';
import { ConnectionsController } from './connections/connections.controller';
import { InputFiles } from './files/input-files';
import { ResultFiles } from './files/result-files';
import { InsightsController } from './insights/insights.controller';
import { NestedCalls } from './nested/nested-calls';
import { NestedChangesController } from './nested/nested-changes.controller';
import { Repeats } from './repeats/repeats';
import { Resolutions } from './repeats/resolutions';
import { CallGauges, CallMetrics } from './reporting/call-metrics';
import { CallSpans } from './reporting/call-spans';
import { CallUpdates } from './reporting/call-updates';
import { ResumedCalls } from './resuming/resumed-calls';
import { AttemptPreparer } from './running/attempt-preparer';
import { AttemptRunner } from './running/attempt-runner';
import { AttemptStarter } from './running/attempt-starter';
import { Leases } from './running/leases';
import { ReplyMemory } from './running/reply-memory';
import { Secrets } from './running/secrets';
import { Circuits } from './scheduling/circuits';
import { RequestMemory } from './scheduling/request-memory';
import { Scheduler } from './scheduling/scheduler';
import { SchedulerWakeup } from './scheduling/scheduler-wakeup';
import { Slots } from './scheduling/slots';
import { Sweeper } from './scheduling/sweeper';
import { CallEraser } from './storage/call-eraser';
import { CallList } from './storage/call-list';
import { CallReader } from './storage/call-reader';
import { CallWriter } from './storage/call-writer';
import { DueCalls } from './storage/due-calls';
import { OnceKeys } from './storage/once-keys';
import { RetryChains } from './storage/retry-chains';
import { TestCalls } from './suites/test-calls';
import { WorkerAttempts } from './targets/worker/worker-attempts';
import { WorkerResultsController } from './targets/worker/worker-results.controller';
import { UserData } from './users/user-data';
import { UserDataController } from './users/user-data.controller';

const admission = [StandaloneCalls, ConversationCalls, Approvals, CallAdmission, MonthlyBudget, OrderBacklog];
const scheduling = [Scheduler, Sweeper, ConnectionWaits, SchedulerWakeup, Circuits, Slots, RequestMemory];
const running = [
  AttemptStarter,
  AttemptRunner,
  AttemptPreparer,
  ReplyMemory,
  Leases,
  NestedCalls,
  Secrets,
  WorkerAttempts,
];
const files = [FileClient, InputFiles, ResultFiles];
const storage = [CallChanges, CallWriter, CallReader, CallList, CallEraser, DueCalls, OnceKeys, UserData];
const reporting = [CallUpdates, CallGauges, CallMetrics, CallSpans, UsageRelay, outboxGauges('executor')];

@Module({
  controllers: [
    CallbacksController,
    CallsController,
    ConnectionsController,
    ConversationCallsController,
    InsightsController,
    NestedChangesController,
    UserDataController,
    WorkerResultsController,
  ],
  providers: [
    ...admission,
    ...scheduling,
    ...running,
    ...files,
    Repeats,
    Resolutions,
    ResumedCalls,
    RetryChains,
    TestCalls,
    Rollups,
    ...storage,
    ...reporting,
  ],
})
export class ExecutorModule {}
