import { Injectable } from '@nestjs/common';
import { MoreThan } from 'typeorm';
import { derivedId, Id, notFound, SCOPES } from '#contracts';
import type { Account, Caller, PageOf, Tenant } from '#contracts';
import { Database } from '#database';
import { countCustomTools } from '../definitions/save-version';
import { issueKey } from '../keys/issue-key';
import { beginPlanPeriods, planOf, type PlanRow, requireOffered } from '../plans/plan-rows';
import { WEBHOOK_SECRET } from '../secrets/secret-names';
import { ensureSigningSecret, Vault } from '../secrets/vault';
import { TenantRow } from '../storage/entities';
import { type Paging, readPage } from '../storage/paging';
import { Transactions } from '../storage/transactions';

type Settings = Pick<Tenant, 'name' | 'plan'> & Partial<Pick<Tenant, 'limits' | 'stripe_customer_id'>>;

@Injectable()
export class Tenants {
  constructor(
    private readonly database: Database,
    private readonly transactions: Transactions,
    private readonly vault: Vault,
  ) {}

  /** A repeat finds the tenant, its key and its webhook secret as the first try left them. */
  create(
    id: string,
    { name, plan, limits = {}, stripe_customer_id }: Settings,
  ): Promise<Tenant & { api_key: string; webhook_secret: string }> {
    return this.database.transaction(async (transaction) => {
      const { manager } = transaction;
      await requireOffered(transaction, plan);
      const rows = { manager, tenant_id: id };
      const row = { id, name, plan, limits, ...stripeLink(stripe_customer_id), created_at: new Date() };
      await manager.createQueryBuilder().insert().into(TenantRow).values(row).orIgnore().execute();
      await beginPlanPeriods(transaction, id);

      const webhook_secret = await ensureSigningSecret(this.vault, rows, WEBHOOK_SECRET, 'tenant');
      const { api_key } = await issueKey(rows, { id: derivedId(id, 'key'), scopes: [...SCOPES] });
      return { ...tenantOf(await manager.findOneByOrFail(TenantRow, { id })), api_key, webhook_secret };
    });
  }

  update(id: string, changes: Partial<Settings>): Promise<Tenant> {
    return this.transactions.lock(id, async (rows) => {
      const { manager } = rows;
      const row = await manager.findOneByOrFail(TenantRow, { id });
      const { name = row.name, plan = row.plan, limits = row.limits } = changes;
      if (plan !== row.plan) await requireOffered(rows, plan);
      const link = stripeLink(changes.stripe_customer_id ?? row.stripe_customer_id, row.stripe_linked_at);
      await manager.update(TenantRow, { id }, { name, plan, limits, ...link });
      await beginPlanPeriods(rows, id);
      return tenantOf({ ...row, name, plan, limits, ...link });
    });
  }

  async get(id: string): Promise<Tenant> {
    const row = await this.database.transaction(({ manager }) => manager.findOneBy(TenantRow, { id }));
    if (!row) throw notFound('tenant', id);
    return tenantOf(row);
  }

  accountOf({ tenant_id, key_id, scopes, limits }: Caller): Promise<Account> {
    return this.transactions.read(tenant_id, async (rows) => {
      const tenant = tenantOf(await rows.manager.findOneByOrFail(TenantRow, { id: tenant_id }));
      const [plan] = await rows.manager.query<PlanRow[]>('SELECT * FROM plans WHERE name = $1', [
        tenant.plan,
      ]);
      const custom_tools = { used: await countCustomTools(rows), limit: planOf(plan!).custom_tools };
      return { tenant, key_id, scopes, limits, custom_tools };
    });
  }

  list(paging: Paging): Promise<PageOf<Tenant>> {
    return readPage(paging, {
      position: Id,
      positionOf: (tenant: Tenant) => tenant.id,
      fetch: async (after, take) => {
        const options = { where: after ? { id: MoreThan(after) } : {}, order: { id: 'ASC' as const }, take };
        const rows = await this.database.transaction(({ manager }) => manager.find(TenantRow, options));
        return rows.map(tenantOf);
      },
    });
  }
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
