import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Any } from 'typeorm';
import { Config } from '#config';
import { ByteLimit, MIB } from '../storage/byte-limit';
import { SecretRow } from '../storage/entities';
import type { TenantRows } from '../storage/transactions';
import { Keyring } from './keyring';

/** Longer than a call can wait for approval. */
const RELEASED_MS = 31 * 86_400_000;

/** A value has at most 16,384 characters, but one that was written into a definition can be as long as a request. */
const MAX_READ_BYTES = 32 * MIB;
const NAMES_READ_UNCHECKED = 4;

/** Reads and writes the values of secrets. */
@Injectable()
export class Vault {
  readonly keyring: Keyring;

  constructor(config: Config) {
    this.keyring = new Keyring(config.secretKey, config.previousSecretKeys);
  }

  async read({ manager, tenant_id }: TenantRows, names: string[]): Promise<Map<string, string>> {
    if (names.length === 0) return new Map();
    const where = { tenant_id, name: Any(names) };
    if (names.length > NAMES_READ_UNCHECKED) {
      const total = manager.createQueryBuilder(SecretRow, 's').select('sum(octet_length(s.sealed))', 'bytes');
      const refusal = `The secrets that are used together may take ${MAX_READ_BYTES} bytes. Name fewer.`;
      new ByteLimit(MAX_READ_BYTES, refusal).spend(
        Number((await total.where(where).getRawOne<{ bytes: unknown }>())?.bytes),
      );
    }
    const rows = await manager.findBy(SecretRow, where);
    return new Map(rows.map((row) => [row.name, this.keyring.open(row)]));
  }

  async write(
    { manager, tenant_id }: TenantRows,
    name: string,
    value: string,
    owner?: string,
  ): Promise<Date> {
    const secretId = { tenant_id, name };
    const row = { ...secretId, ...this.keyring.seal(secretId, value), owner, updated_at: new Date() };
    await manager.upsert(SecretRow, row, ['tenant_id', 'name']);
    return row.updated_at;
  }

  /** A deleted definition's credentials stay a while, because calls already accepted still need them. */
  async release({ manager, tenant_id }: TenantRows, owner: string): Promise<void> {
    const expires_at = new Date(Date.now() + RELEASED_MS);
    await manager.update(SecretRow, { tenant_id, owner }, { owner: 'deleted', expires_at });
  }
}

/** Gives the Standard Webhooks secret of that name, making it the first time. */
export async function ensureSigningSecret(
  vault: Vault,
  rows: TenantRows,
  name: string,
  owner: string,
): Promise<string> {
  const stored = (await vault.read(rows, [name])).get(name);
  if (stored !== undefined) return stored;
  const secret = `whsec_${randomBytes(32).toString('base64')}`;
  await vault.write(rows, name, secret, owner);
  return secret;
}
