import { Injectable } from '@nestjs/common';
import { notFound } from '#contracts';
import { Database, type Queryable } from '#database';
import { isFirstDelivery } from '../storage/deliveries';
import type { ChangeRequest, UserRows } from '../storage/transactions';

const SHARE_TENANT = 'SELECT FROM tenants WHERE id = $1 AND deleted_at IS NULL FOR KEY SHARE';

/** Changes to one user. A tenant may make very many, so they run side by side and leave its caches alone. */
@Injectable()
export class UserChanges {
  constructor(private readonly database: Database) {}

  /** A repeat of the request does nothing, and so cannot undo what came between. */
  once(
    { caller: { tenant_id }, request_id }: ChangeRequest,
    work: (rows: UserRows) => Promise<void>,
  ): Promise<void> {
    return this.database.transaction(async ({ query, manager }) => {
      if ((await query(SHARE_TENANT, [tenant_id])).length === 0) throw notFound('tenant', tenant_id);
      const rows = { query, manager, tenant_id };
      if (await isFirstDelivery(rows, { request_id })) await work(rows);
    });
  }
}

/** Waits for the tenant's changes to users that are under way, and keeps new ones out until the transaction ends. */
export async function excludeUserChanges(transaction: Queryable, tenantId: string): Promise<void> {
  await transaction.query('SELECT FROM tenants WHERE id = $1 FOR UPDATE', [tenantId]);
}
