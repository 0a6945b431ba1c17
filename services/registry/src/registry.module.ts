import { Module, type Type } from '@nestjs/common';
import { outboxGauges, UsageRelay } from '#usage';
import { AgentPinsController } from './agents/agent-pins.controller';
import { PublishController } from './agents/publish.controller';
import { SuiteGate } from './agents/suite-gate';
import { AuditController } from './audit/audit.controller';
import { RelayedEntriesController } from './audit/relayed-entries.controller';
import { Batches } from './batches/batches';
import { BundlesController } from './bundles/bundles.controller';
import { CatalogController } from './catalog/catalog.controller';
import { ConnectedUsers } from './connections/connected-users';
import { ConnectionReader } from './connections/connection-reader';
import { ConnectionTokens } from './connections/connection-tokens';
import { ConnectionWriter } from './connections/connection-writer';
import { Connections } from './connections/connections';
import { ConnectionsController } from './connections/connections.controller';
import { ConsentFlow } from './connections/consent-flow';
import { ConsentStore } from './connections/consent-store';
import { Links } from './connections/links';
import { Discovery } from './connections/oauth/discovery';
import { OAuthClients } from './connections/oauth/oauth-clients';
import { Registrations } from './connections/oauth/registrations';
import { Refresher } from './connections/refresher';
import { Revealer } from './connections/revealer';
import { Connectors } from './connectors/connectors';
import { Definitions } from './definitions/definitions';
import { definitionsController, type Presenter } from './definitions/definitions.controller';
import { DifyParametersController } from './dify/dify-parameters.controller';
import { ErasureQueue } from './erasures/erasure-queue';
import { ErasureRunner } from './erasures/erasure-runner';
import { ErasureSteps } from './erasures/erasure-steps';
import { Erasures } from './erasures/erasures';
import { ErasuresController } from './erasures/erasures.controller';
import { Importer } from './imports/importer';
import { ImportsController } from './imports/imports.controller';
import { SourceReader } from './imports/sources/source-reader';
import { Authenticator } from './keys/authenticator';
import { Keys } from './keys/keys';
import { KeysController } from './keys/keys.controller';
import { KINDS } from './kinds';
import { PhoneLinesController } from './phone-lines/phone-lines.controller';
import { PlanSync } from './plans/plan-sync';
import { PlansController } from './plans/plans.controller';
import { Resolver } from './resolving/resolver';
import { NewestToolController } from './resolving/newest-tool.controller';
import { ResolvingController } from './resolving/resolving.controller';
import { RevisionCache } from './resolving/revision-cache';
import { RetellImportController } from './retell/retell-import.controller';
import { ScheduleHistory } from './schedules/schedule-history';
import { ScheduleProgress } from './schedules/schedule-progress';
import { ScheduleRunner } from './schedules/schedule-runner';
import { ScheduleStarter } from './schedules/schedule-starter';
import { ScheduleTimers } from './schedules/schedule-timers';
import { SchedulesController } from './schedules/schedules.controller';
import { EmbeddingQueue } from './search/embedding/embedding-queue';
import { Similarities } from './search/embedding/similarities';
import { ToolEmbedder } from './search/embedding/tool-embedder';
import { SearchSettingsController } from './search/search-settings.controller';
import { ToolIndexes } from './search/tool-indexes';
import { ToolSearch } from './search/tool-search';
import { ToolSearchController } from './search/tool-search.controller';
import { KeyRotation } from './secrets/key-rotation';
import { Secrets } from './secrets/secrets';
import { SecretsController } from './secrets/secrets.controller';
import { Vault } from './secrets/vault';
import { Expiry } from './storage/expiry';
import { Transactions } from './storage/transactions';
import { Subscriptions } from './subscriptions/subscriptions';
import { SubscriptionsController } from './subscriptions/subscriptions.controller';
import { CaseAdder } from './suites/case-adder';
import { SuitesController } from './suites/suites.controller';
import { AccountsController } from './tenants/accounts.controller';
import { Tenants } from './tenants/tenants';
import { TenantsController } from './tenants/tenants.controller';
import { ToolPresenter } from './tools/tool-presenter';
import { ToolPreviewsController } from './tools/tool-previews.controller';
import { UserChanges } from './users/user-changes';
import { UserDirectory } from './users/user-directory';
import { UserLimits } from './users/user-limits';
import { UsersController } from './users/users.controller';

/** By the name of the kind. Each is also among the providers. */
const PRESENTERS: Record<string, Type<Presenter<object>>> = {
  schedule: ScheduleProgress,
  tool: ToolPresenter,
};

@Module({
  controllers: [
    TenantsController,
    PlansController,
    AccountsController,
    SubscriptionsController,
    KeysController,
    SecretsController,
    AuditController,
    RelayedEntriesController,
    ...KINDS.map((kind) => definitionsController(kind, PRESENTERS[kind.name])),

    BundlesController,
    CatalogController,
    AgentPinsController,
    PublishController,
    DifyParametersController,
    ToolPreviewsController,
    PhoneLinesController,
    SuitesController,
    SchedulesController,
    ImportsController,
    NewestToolController,
    ResolvingController,
    ToolSearchController,
    SearchSettingsController,
    RetellImportController,
    ConnectionsController,
    UsersController,
    ErasuresController,
  ],
  providers: [
    Transactions,
    Expiry,
    Tenants,
    PlanSync,
    Subscriptions,
    Keys,
    Authenticator,
    Vault,
    Secrets,
    KeyRotation,
    Definitions,
    SuiteGate,
    CaseAdder,
    ScheduleTimers,
    ScheduleHistory,
    ScheduleProgress,
    ToolPresenter,
    ScheduleStarter,
    ScheduleRunner,
    Batches,
    SourceReader,
    Importer,
    RevisionCache,
    Resolver,
    ToolIndexes,
    ToolSearch,
    EmbeddingQueue,
    ToolEmbedder,
    Similarities,
    Connectors,
    Discovery,
    Registrations,
    OAuthClients,
    ConnectionReader,
    ConnectionWriter,
    Links,
    ConsentStore,
    ConsentFlow,
    Refresher,
    ConnectionTokens,
    Revealer,
    Connections,
    ConnectedUsers,
    UsageRelay,
    outboxGauges('registry'),
    UserChanges,
    UserLimits,
    UserDirectory,
    Erasures,
    ErasureQueue,
    ErasureRunner,
    ErasureSteps,
  ],
})
export class RegistryModule {}
