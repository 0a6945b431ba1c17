import { Any } from 'typeorm';
import { BearerRow, KeyRow } from '../storage/entities';
import type { TenantRows } from '../storage/transactions';

/**
 * Ends the keys that are fixed to a user, with the browser tokens that they made. Each row stays, revoked and
 * empty, so that a repeat of the request that created it cannot bring the user back.
 */
export async function eraseUserKeys({ manager, tenant_id }: TenantRows, user: string): Promise<void> {
  const keys = await manager.find(KeyRow, { where: { tenant_id, user_id: user }, select: { id: true } });
  if (keys.length === 0) return;
  const ids = Any(keys.map(({ id }) => id));
  await manager.delete(BearerRow, { key_id: ids });
  const emptied = { name: null, scopes: [], tools: null, agents: null, user_id: null };
  await manager.update(KeyRow, { id: ids }, { ...emptied, revoked_at: new Date() });
}
