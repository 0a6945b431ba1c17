import { Injectable } from '@nestjs/common';
import { type FindOptionsWhere, MoreThan } from 'typeorm';
import { derivedId, Id, notFound, SCOPES, UpdateTenant } from '#contracts';
import type { Account, Caller, PageOf, Tenant } from '#contracts';
import { Database } from '#database';
import { jsonEquals } from '#json';
import { recordAudit } from '../audit/record-audit';
import { countCustomTools } from '../definitions/save-version';
import { issueKey, requireLiveKey } from '../keys/issue-key';
import { beginPlanPeriods, planOf, type PlanRow, requireOffered } from '../plans/plan-rows';
import { WEBHOOK_SECRET } from '../secrets/secret-names';
import { ensureSigningSecret, Vault } from '../secrets/vault';
import { createOnce, type CreationRequest } from '../storage/create-once';
import { TenantRow } from '../storage/entities';
import { type Paging, readPage } from '../storage/paging';
import { type TenantRows, Transactions } from '../storage/transactions';

type Settings = Pick<Tenant, 'name' | 'plan'> & Partial<Pick<Tenant, 'limits' | 'stripe_customer_id'>>;

const AUDITED_FIELDS = ['name', 'plan', 'limits', 'stripe_customer_id'] as const;
const IS_ERASING =
  'EXISTS (SELECT FROM erasures e WHERE e.tenant_id = t.id AND e.user_id IS NULL AND NOT is_recheck)';
const IS_LISTED = `(deleted_at IS NULL OR ${IS_ERASING})`;

@Injectable()
export class Tenants {
  constructor(
    private readonly database: Database,
    private readonly transactions: Transactions,
    private readonly vault: Vault,
  ) {}

  /** A repeat finds the tenant, its key and its webhook secret as the first try left them. */
  create(
    request: CreationRequest,
    { name, plan, limits = {}, stripe_customer_id }: Settings,
  ): Promise<Tenant & { api_key: string; webhook_secret: string }> {
    return this.database.transaction((transaction) =>
      createOnce(transaction, request, async (id, isRepeat) => {
        const { manager } = transaction;
        await requireOffered(transaction, plan);
        const rows = { manager, tenant_id: id };
        const keyId = derivedId(id, 'key');
        if (isRepeat) await requireLiveKey(rows, keyId);
        const row = { id, name, plan, limits, ...stripeLink(stripe_customer_id), created_at: new Date() };
        await manager.createQueryBuilder().insert().into(TenantRow).values(row).orIgnore().execute();
        await beginPlanPeriods(transaction, id);

        const webhook_secret = await ensureSigningSecret(this.vault, rows, WEBHOOK_SECRET, 'tenant');
        const { api_key } = await issueKey(rows, { id: keyId, scopes: [...SCOPES] });
        return { ...tenantOf(await manager.findOneByOrFail(TenantRow, { id })), api_key, webhook_secret };
      }),
    );
  }

  update(id: string, changes: Partial<Settings>, actor?: string): Promise<Tenant> {
    return this.transactions.lock(id, async (rows) => {
      const { manager } = rows;
      const row = await manager.findOneByOrFail(TenantRow, { id });
      const { name = row.name, plan = row.plan, limits = row.limits } = changes;
      if (plan !== row.plan) await requireOffered(rows, plan);
      const link = stripeLink(changes.stripe_customer_id ?? row.stripe_customer_id, row.stripe_linked_at);
      await manager.update(TenantRow, { id }, { name, plan, limits, ...link });
      await beginPlanPeriods(rows, id);
      const tenant = tenantOf({ ...row, name, plan, limits, ...link });
      await auditChanges(rows, tenantOf(row), tenant, actor);
      return tenant;
    });
  }

  /** A deleted tenant is found until its data is erased. */
  get(id: string): Promise<Tenant> {
    return this.findOne(id, IS_LISTED);
  }

  getEvenIfDeleted(id: string): Promise<Tenant> {
    return this.findOne(id, 'true');
  }

  accountOf({ tenant_id, key_id, scopes, restrictions, limits }: Caller): Promise<Account> {
    return this.transactions.read(tenant_id, async (rows) => {
      const tenant = tenantOf(await rows.manager.findOneByOrFail(TenantRow, { id: tenant_id }));
      const [plan] = await rows.manager.query<PlanRow[]>('SELECT * FROM plans WHERE name = $1', [
        tenant.plan,
      ]);
      const custom_tools = { used: await countCustomTools(rows), limit: planOf(plan!).custom_tools };
      return { tenant, key_id, scopes, ...restrictions, limits, custom_tools };
    });
  }

  list({ deleted, ...paging }: Paging & { deleted?: boolean }): Promise<PageOf<Tenant>> {
    const condition = deleted ? 'deleted_at IS NOT NULL' : IS_LISTED;
    return readPage(paging, {
      position: Id,
      positionOf: (tenant: Tenant) => tenant.id,
      fetch: (after, take) => this.find(after ? { id: MoreThan(after) } : {}, condition, take),
    });
  }

  private async findOne(id: string, condition: string): Promise<Tenant> {
    const [tenant] = await this.find({ id }, condition, 1);
    if (!tenant) throw notFound('tenant', id);
    return tenant;
  }

  private async find(ids: FindOptionsWhere<TenantRow>, condition: string, take: number): Promise<Tenant[]> {
    const { entities, raw } = await this.database.transaction(({ manager }) =>
      manager
        .createQueryBuilder(TenantRow, 't')
        .addSelect('deleted_at')
        .addSelect(IS_ERASING, 'erasing')
        .where(condition)
        .andWhere(ids)
        .orderBy('t.id')
        .limit(take)
        .getRawAndEntities<{ deleted_at: Date | null; erasing: boolean }>(),
    );
    return entities.map((row, index) => {
      const { deleted_at, erasing } = raw[index]!;
      return { ...tenantOf(row), deleted_at: deleted_at?.toISOString(), erasing: erasing || undefined };
    });
  }
}

/** The operator's change shows in the tenant's audit log. Of the Stripe customer, it says only that it changed. */
async function auditChanges(rows: TenantRows, before: Tenant, after: Tenant, actor?: string): Promise<void> {
  const changed = AUDITED_FIELDS.filter((field) => !jsonEquals(before[field] ?? null, after[field] ?? null));
  if (changed.length === 0) return;
  const details = { changed, plan: after.plan, limits: after.limits };
  await recordAudit(rows, { action: UpdateTenant.id, target: after.id, author: { actor }, details });
}

function stripeLink(
  customer: string | null | undefined,
  linkedAt?: Date | null,
): Pick<TenantRow, 'stripe_customer_id' | 'stripe_linked_at'> {
  if (!customer || customer === 'none') return { stripe_customer_id: null, stripe_linked_at: null };
  return { stripe_customer_id: customer, stripe_linked_at: linkedAt ?? new Date() };
}

function tenantOf({ id, name, plan, limits, stripe_customer_id, created_at }: TenantRow): Tenant {
  return {
    id,
    name,
    plan,
    limits,
    stripe_customer_id: stripe_customer_id ?? undefined,
    created_at: created_at.toISOString(),
  };
}
