import { Module } from '@nestjs/common';
import { AgentPinsController } from './agents/agent-pins.controller';
import { AuditController } from './audit/audit.controller';
import { RelayedEntriesController } from './audit/relayed-entries.controller';
import { Batches } from './batches/batches';
import { BundlesController } from './bundles/bundles.controller';
import { CatalogController } from './catalog/catalog.controller';
import { Definitions } from './definitions/definitions';
import { definitionsController } from './definitions/definitions.controller';
import { DifyParametersController } from './dify/dify-parameters.controller';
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
import { ResolvingController } from './resolving/resolving.controller';
import { RevisionCache } from './resolving/revision-cache';
import { RetellImportController } from './retell/retell-import.controller';
import { KeyRotation } from './secrets/key-rotation';
import { Secrets } from './secrets/secrets';
import { SecretsController } from './secrets/secrets.controller';
import { Vault } from './secrets/vault';
import { Expiry } from './storage/expiry';
import { Transactions } from './storage/transactions';
import { Subscriptions } from './subscriptions/subscriptions';
import { SubscriptionsController } from './subscriptions/subscriptions.controller';
import { AccountsController } from './tenants/accounts.controller';
import { Tenants } from './tenants/tenants';
import { TenantsController } from './tenants/tenants.controller';
import { ToolPreviewsController } from './tools/tool-previews.controller';
import { CONNECTIONS } from './connections/wiring';
import { USERS } from './users/wiring';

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
    ...KINDS.map(definitionsController),

    BundlesController,
    CatalogController,
    AgentPinsController,
    DifyParametersController,
    ToolPreviewsController,
    PhoneLinesController,
    ImportsController,
    ResolvingController,
    RetellImportController,
    ...CONNECTIONS.controllers,
    ...USERS.controllers,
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
    Batches,
    SourceReader,
    Importer,
    RevisionCache,
    Resolver,
    ...CONNECTIONS.providers,
    ...USERS.providers,
  ],
})
export class RegistryModule {}
