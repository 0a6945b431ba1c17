import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { type BillingAccount, ListBillingAccounts, type PayloadOf, type ReplyOf } from '#contracts';
import { notFound, ResolveTenantContext, type WorkContext } from '#contracts';
import { Database } from '#database';
import { TENANT_CONTEXT_COLUMNS, tenantContextOf, type TenantContextRow } from '../plans/tenant-context';
import type { TenantRow } from '../storage/entities';

const PAGE_SIZE = 500;
const CONDITIONS = {
  // A deleted tenant's last usage must still be exported.
  stripe_customer: 'stripe_customer_id IS NOT NULL',
  limit_subscription: `subscribers IS NOT NULL AND subscribers LIKE '%"limit.%'`,
};

type AccountRow = TenantContextRow & Pick<TenantRow, 'id' | 'stripe_customer_id' | 'stripe_linked_at'>;

@Controller()
export class AccountsController {
  constructor(private readonly database: Database) {}

  @MessagePattern(ListBillingAccounts.subject)
  async list(
    @Payload() { having, after }: PayloadOf<typeof ListBillingAccounts>,
  ): Promise<ReplyOf<typeof ListBillingAccounts>> {
    const rows = await this.database.query<AccountRow>(
      `SELECT id, stripe_customer_id, stripe_linked_at, ${TENANT_CONTEXT_COLUMNS}
       FROM tenants t JOIN plans p ON p.name = t.plan
       WHERE ${CONDITIONS[having]} AND ($1::uuid IS NULL OR id > $1) ORDER BY id LIMIT ${PAGE_SIZE}`,
      [after ?? null],
    );
    return { accounts: rows.map(accountOf), next_after: rows[PAGE_SIZE - 1]?.id };
  }

  @MessagePattern(ResolveTenantContext.subject)
  async resolveContext(
    @Payload() { tenant_id }: PayloadOf<typeof ResolveTenantContext>,
  ): Promise<WorkContext> {
    const [row] = await this.database.query<TenantContextRow>(
      `SELECT ${TENANT_CONTEXT_COLUMNS} FROM tenants t JOIN plans p ON p.name = t.plan
       WHERE id = $1 AND deleted_at IS NULL`,
      [tenant_id],
    );
    if (!row) throw notFound('tenant', tenant_id);
    return tenantContextOf(tenant_id, row);
  }
}

function accountOf(row: AccountRow): BillingAccount {
  const { id, stripe_customer_id: customer_id, stripe_linked_at: linked } = row;
  const stripe = customer_id && linked ? { customer_id, linked_at: linked.toISOString() } : undefined;
  return { ...tenantContextOf(id, row), stripe };
}
