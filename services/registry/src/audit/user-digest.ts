// Each tenant has a random key for its digests. It is stored as a secret, so it outlives a rotation of the secret key.
import { createHmac, randomBytes } from 'node:crypto';
import type { Vault } from '../secrets/vault';
import { SecretRow } from '../storage/entities';
import type { TenantRows } from '../storage/transactions';

/** The dot keeps it out of reach of `{secrets.NAME}` and of the secrets API. */
const DIGEST_KEY = 'audit.digest';
const DIGEST_DIGITS = 32;

export type DigestUser = (user: string) => string;

/** Gives nothing if no entry of the tenant has named a user yet. */
export async function findUserDigester(rows: TenantRows, vault: Vault): Promise<DigestUser | undefined> {
  const key = (await vault.read(rows, [DIGEST_KEY])).get(DIGEST_KEY);
  if (key === undefined) return undefined;
  return (user) => `user_${createHmac('sha256', key).update(user).digest('hex').slice(0, DIGEST_DIGITS)}`;
}

/** Makes the key the first time. It needs no lock: of two that are made at once, both take the first. */
export async function ensureUserDigester(rows: TenantRows, vault: Vault): Promise<DigestUser> {
  const found = await findUserDigester(rows, vault);
  if (found) return found;
  const secretId = { tenant_id: rows.tenant_id, name: DIGEST_KEY };
  const sealed = vault.keyring.seal(secretId, randomBytes(32).toString('base64'));
  const row = { ...secretId, ...sealed, owner: 'tenant', updated_at: new Date() };
  await rows.manager.createQueryBuilder().insert().into(SecretRow).values(row).orIgnore().execute();
  return (await findUserDigester(rows, vault))!;
}
