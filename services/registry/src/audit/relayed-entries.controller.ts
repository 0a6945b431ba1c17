import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { type PayloadOf, RecordAudit, type ReplyOf } from '#contracts';
import { Database } from '#database';
import { Vault } from '../secrets/vault';
import { aboutUser, insertEntries } from './record-audit';
import { ensureUserDigester } from './user-digest';

type RelayedEntry = PayloadOf<typeof RecordAudit>['entries'][number];

/** Stores the entries that other services committed to their outboxes, together with their own changes. */
@Controller()
export class RelayedEntriesController {
  constructor(
    private readonly database: Database,
    private readonly vault: Vault,
  ) {}

  @MessagePattern(RecordAudit.subject)
  async record(@Payload() { entries }: PayloadOf<typeof RecordAudit>): Promise<ReplyOf<typeof RecordAudit>> {
    for (const tenant of new Set(entries.map(({ tenant_id }) => tenant_id))) {
      await this.store(
        tenant,
        entries.filter(({ tenant_id }) => tenant_id === tenant),
      );
    }
    return {};
  }

  private store(tenant_id: string, entries: RelayedEntry[]): Promise<void> {
    return this.database.transaction(async ({ query, manager }) => {
      // The log of a deleted tenant has gone with it, and a refusal would hold up the sender's outbox.
      const [tenant] = await query(
        'SELECT 1 FROM tenants WHERE id = $1 AND deleted_at IS NULL FOR KEY SHARE',
        [tenant_id],
      );
      if (!tenant) return;
      const rows = { manager, tenant_id };
      const namesUser = entries.some(({ user }) => user !== undefined);
      const digest = namesUser ? await ensureUserDigester(rows, this.vault) : undefined;
      await insertEntries(
        rows,
        entries.map(({ id, occurred_at, user, audit }) => ({
          ...audit,
          id,
          at: occurred_at,
          ...(user !== undefined && aboutUser(user, audit.author, digest!)),
        })),
      );
    });
  }
}
