import type { Database } from '#database';
import { stringifyJson } from '#json';
import { excludeUserChanges } from '../users/user-changes';
import type { DataOwner } from './erasure-queue';

const BATCH_ROWS = 2000;

const ERASE_RECEIPTS = 'DELETE FROM receipts WHERE tenant_id = $1 AND strpos(reply, $2) > 0';

const deleteBatch = (table: string, condition = 'tenant_id = $1'): string => `
  DELETE FROM ${table} WHERE ctid = ANY (ARRAY(SELECT ctid FROM ${table} WHERE ${condition} LIMIT ${BATCH_ROWS} FOR UPDATE))
  RETURNING 1`;

// The other tables go with `definitions`. What stays is the tenant's own row and its `plan_periods`, for statements.
const ERASE_TENANT = [
  deleteBatch('bearers', 'key_id IN (SELECT id FROM api_keys WHERE tenant_id = $1)'),
  ...[
    'api_keys',
    'subscriptions',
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

/** The last step of an erasure. Resolves to whether it is done. */
export async function eraseRegistryRows(
  database: Database,
  { tenant_id, user }: DataOwner,
): Promise<boolean> {
  if (user !== undefined) {
    await database.query(ERASE_RECEIPTS, [tenant_id, `"user":${stringifyJson(user)}`]);
    return true;
  }
  await excludeUserChanges(database, tenant_id);
  for (const statement of ERASE_TENANT) {
    if ((await database.query(statement, [tenant_id])).length === BATCH_ROWS) return false;
  }
  await database.query(EMPTY_TENANT, [tenant_id]);
  return true;
}
