import { type Database, deleteBatchSql } from '#database';
import { excludeUserChanges } from '../users/user-changes';

const BATCH_ROWS = 2000;

const deleteBatch = (table: string, condition = 'tenant_id = $1'): string =>
  deleteBatchSql(table, condition, BATCH_ROWS, 'FOR UPDATE');

// The other tables go with `definitions`. What stays is the tenant's own row and its `plan_periods`, for statements.
const ERASE_TENANT = [
  deleteBatch('bearers', 'key_id IN (SELECT id FROM api_keys WHERE tenant_id = $1)'),
  ...[
    'api_keys',
    'subscriptions',
    'tool_search_settings',
    'schedule_runs',
    'versions',
    'definitions',
    'imports',
    'secrets',
    'user_limits',
    'receipts',
    'audit_entries',
  ].map((table) => deleteBatch(table)),
];

// The new revision keeps replicas from using what they have cached.
const EMPTY_TENANT = `
  UPDATE tenants SET limits = '{}', user_defaults = NULL, has_user_limits = false, revision = revision + 1 WHERE id = $1`;

/** Erases a share of what the registry holds of a deleted tenant. Resolves to whether it is done. */
export async function eraseTenantRows(database: Database, tenantId: string): Promise<boolean> {
  await excludeUserChanges(database, tenantId);
  for (const statement of ERASE_TENANT) {
    if ((await database.query(statement, [tenantId])).length === BATCH_ROWS) return false;
  }
  await database.query(EMPTY_TENANT, [tenantId]);
  return true;
}
