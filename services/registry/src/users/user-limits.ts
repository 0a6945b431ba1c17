import { Injectable } from '@nestjs/common';
import { authorOf, SaveUser, SaveUserDefaults } from '#contracts';
import type { OperationReply, TenantLimits, UserDefaults } from '#contracts';
import { batched, Database } from '#database';
import { jsonEquals } from '#json';
import { recordAudit } from '../audit/record-audit';
import { Vault } from '../secrets/vault';
import { LIMITS_FORMAT } from '../storage/entities';
import { type ChangeRequest, Transactions, type UserRows } from '../storage/transactions';
import { excludeUserChanges, UserChanges } from './user-changes';

const READ_EFFECTIVE = `
  SELECT (SELECT user_defaults FROM tenants WHERE id = asked.tenant_id) AS defaults,
    (SELECT limits FROM user_limits WHERE tenant_id = asked.tenant_id AND user_id = asked.user_id) AS own
  FROM unnest($1::uuid[], $2::text[]) WITH ORDINALITY AS asked (tenant_id, user_id, position)
  ORDER BY position`;

const READ_DEFAULTS = 'SELECT user_defaults FROM tenants WHERE id = $1';

const SAVE = `
  INSERT INTO user_limits AS old VALUES ($1, $2, $3)
  ON CONFLICT (tenant_id, user_id) DO UPDATE SET limits = excluded.limits
  WHERE old.limits::jsonb <> excluded.limits::jsonb
  RETURNING 1`;

// Only a tenant's first limit on a user, and the removal of its last, change its context and so its revision.
const SET_FLAG =
  'UPDATE tenants SET has_user_limits = true, revision = revision + 1 WHERE id = $1 AND NOT has_user_limits';
const IS_FLAG_STALE =
  'id = $1 AND has_user_limits AND NOT EXISTS (SELECT FROM user_limits WHERE tenant_id = $1)';
const CLEAR_FLAG = `UPDATE tenants SET has_user_limits = false, revision = revision + 1 WHERE ${IS_FLAG_STALE}`;

export function limitsOf(stored: string | null | undefined): TenantLimits {
  return stored ? LIMITS_FORMAT.read(stored) : {};
}

function isEmpty(limits: TenantLimits): boolean {
  return Object.keys(limits).length === 0;
}

/** The limits that a tenant sets for its users. Billing applies them. */
@Injectable()
export class UserLimits {
  /** Each of the user's own takes the place of the default of the same name. */
  readonly effectiveFor = batched(async (users: { tenant_id: string; user: string }[]) => {
    const rows = await this.database.query<Record<'defaults' | 'own', string | null>>(READ_EFFECTIVE, [
      users.map(({ tenant_id }) => tenant_id),
      users.map(({ user }) => user),
    ]);
    return rows.map(({ defaults, own }): TenantLimits => ({ ...limitsOf(defaults), ...limitsOf(own) }));
  });

  constructor(
    private readonly database: Database,
    private readonly transactions: Transactions,
    private readonly changes: UserChanges,
    private readonly vault: Vault,
  ) {}

  async save(request: ChangeRequest, user: string, limits: TenantLimits): Promise<void> {
    await this.changes.once(request, async (rows) => {
      const hasChanged = await (isEmpty(limits) ? this.remove(rows, user) : this.store(rows, user, limits));
      const entry = { action: SaveUser.id, author: authorOf(request.caller), user, details: { limits } };
      if (hasChanged) await recordAudit(rows, entry, this.vault);
    });
    if (isEmpty(limits)) await this.clearStaleFlag(request.caller.tenant_id);
  }

  /** Resolves to whether the user had any. Call `clearStaleFlag` after the commit. */
  async remove({ query, tenant_id }: UserRows, user: string): Promise<boolean> {
    const remove = 'DELETE FROM user_limits WHERE tenant_id = $1 AND user_id = $2 RETURNING 1';
    return (await query(remove, [tenant_id, user])).length > 0;
  }

  /** Spares the work of a tenant whose users have no limits left. A flag that stays set only costs lookups. */
  async clearStaleFlag(tenantId: string): Promise<void> {
    const stale = await this.database.query(`SELECT FROM tenants WHERE ${IS_FLAG_STALE}`, [tenantId]);
    if (stale.length === 0) return;
    await this.database.transaction(async (transaction) => {
      await excludeUserChanges(transaction, tenantId);
      await transaction.query(CLEAR_FLAG, [tenantId]);
    });
  }

  async defaultsOf(tenantId: string): Promise<UserDefaults> {
    const [row] = await this.database.query<{ user_defaults: string | null }>(READ_DEFAULTS, [tenantId]);
    return { limits: limitsOf(row?.user_defaults) };
  }

  saveDefaults(request: ChangeRequest, limits: TenantLimits): Promise<OperationReply<UserDefaults>> {
    return this.transactions.change(request, async (rows) => {
      const { query, tenant_id } = rows;
      const [before] = await query<{ user_defaults: string | null }>(READ_DEFAULTS, [tenant_id]);
      if (!jsonEquals(limitsOf(before?.user_defaults), limits)) {
        const stored = isEmpty(limits) ? null : LIMITS_FORMAT.write(limits);
        await query('UPDATE tenants SET user_defaults = $2 WHERE id = $1', [tenant_id, stored]);
        const author = authorOf(request.caller);
        await recordAudit(rows, {
          action: SaveUserDefaults.id,
          target: tenant_id,
          author,
          details: { limits },
        });
      }
      return { body: { limits } };
    });
  }

  private async store({ query, tenant_id }: UserRows, user: string, limits: TenantLimits): Promise<boolean> {
    const saved = await query(SAVE, [tenant_id, user, LIMITS_FORMAT.write(limits)]);
    await query(SET_FLAG, [tenant_id]);
    return saved.length > 0;
  }
}
