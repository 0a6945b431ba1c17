import { Injectable } from '@nestjs/common';
import { authorOf, DeleteUser, notFound } from '#contracts';
import { Database } from '#database';
import { recordAudit } from '../audit/record-audit';
import { eraseUserKeys } from '../keys/erase-user-keys';
import { phoneLineKind } from '../phone-lines/phone-line-kind';
import { Vault } from '../secrets/vault';
import type { ChangeRequest } from '../storage/transactions';
import { UserChanges } from '../users/user-changes';
import { UserLimits } from '../users/user-limits';
import { ErasureQueue } from './erasure-queue';
import { ErasureRunner } from './erasure-runner';

const MARK_DELETED = `
  UPDATE tenants SET deleted_at = now(), subscribers = NULL, revision = revision + 1
  WHERE id = $1 AND deleted_at IS NULL RETURNING 1`;

// All that lets work in or sends word out. The rest must stay until the tenant's work has been cancelled.
const SILENCE = `
  WITH keys AS (UPDATE api_keys SET revoked_at = now() WHERE tenant_id = $1 AND revoked_at IS NULL),
    subscriptions AS (UPDATE subscriptions SET enabled = false WHERE tenant_id = $1)
  DELETE FROM definitions WHERE tenant_id = $1 AND kind = $2`;

/** Records erasures, with all that must hold at once. Each method resolves to whether the erasure has finished. */
@Injectable()
export class Erasures {
  constructor(
    private readonly database: Database,
    private readonly changes: UserChanges,
    private readonly limits: UserLimits,
    private readonly queue: ErasureQueue,
    private readonly runner: ErasureRunner,
    private readonly vault: Vault,
  ) {}

  async eraseUser(request: ChangeRequest, user: string): Promise<boolean> {
    const owner = { tenant_id: request.caller.tenant_id, user };
    await this.changes.once(request, async (rows) => {
      await this.queue.add(rows, owner);
      await eraseUserKeys(rows, user);
      await this.limits.remove(rows, user);
      await recordAudit(rows, { action: DeleteUser.id, author: authorOf(request.caller), user }, this.vault);
    });
    await this.limits.clearStaleFlag(owner.tenant_id);
    return this.runner.waitFor(owner);
  }

  /** A tenant that is already deleted only has its erasure waited for. */
  async eraseTenant(tenant_id: string): Promise<boolean> {
    await this.database.transaction(async (transaction) => {
      if ((await transaction.query(MARK_DELETED, [tenant_id])).length > 0) {
        await transaction.query(SILENCE, [tenant_id, phoneLineKind.name]);
        await this.queue.add(transaction, { tenant_id });
      } else if ((await transaction.query('SELECT FROM tenants WHERE id = $1', [tenant_id])).length === 0) {
        throw notFound('tenant', tenant_id);
      }
    });
    return this.runner.waitFor({ tenant_id });
  }
}
