import { createHash, randomBytes } from 'node:crypto';
import { IsNull } from 'typeorm';
import type { ApiKey, KeyRestrictions, Scope } from '#contracts';
import { removedSince } from '../storage/create-once';
import { BearerRow, KeyRow } from '../storage/entities';
import type { TenantRows } from '../storage/transactions';

/**
 * Only a token's hash is stored, so a repeated request cannot return the same token. It adds a second token for
 * the same key: whichever reply reaches the client works, and nobody knows the other.
 */
export async function issueKey(
  rows: TenantRows,
  { user, ...key }: { id: string; name?: string; scopes: Scope[] } & KeyRestrictions,
): Promise<ApiKey & { api_key: string }> {
  const { manager, tenant_id } = rows;
  const row = { ...key, user_id: user, tenant_id, created_at: new Date() };
  await manager.createQueryBuilder().insert().into(KeyRow).values(row).orIgnore().execute();
  const stored = keyOf(await manager.findOneByOrFail(KeyRow, { tenant_id, id: key.id }));
  return { ...stored, api_key: await issueBearer(rows, stored.prefix, { key_id: key.id }) };
}

export async function requireLiveKey({ manager, tenant_id }: TenantRows, id: string): Promise<void> {
  if (!(await manager.existsBy(KeyRow, { tenant_id, id, revoked_at: IsNull() }))) throw removedSince('key');
}

export async function issueBearer(
  { manager }: TenantRows,
  prefix: string,
  grant: { key_id: string; conversation_id?: string; expires_at?: Date },
): Promise<string> {
  const text = `${prefix}_${randomBytes(32).toString('base64url')}`;
  await manager.insert(BearerRow, { ...grant, sha256: createHash('sha256').update(text).digest('hex') });
  return text;
}

export function keyOf(row: KeyRow): ApiKey {
  const { id, name, scopes, created_at } = row;
  const prefix = `tb_${id.slice(-8)}`;
  return {
    id,
    name: name ?? undefined,
    scopes,
    ...restrictionsOf(row),
    prefix,
    created_at: created_at.toISOString(),
  };
}

export type RestrictionColumns = Pick<KeyRow, 'tools' | 'agents' | 'user_id'>;

export function restrictionsOf({ tools, agents, user_id }: RestrictionColumns): KeyRestrictions | undefined {
  if (!tools && !agents && user_id === null) return undefined;
  return { tools: tools ?? undefined, agents: agents ?? undefined, user: user_id ?? undefined };
}
