import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { GetAuditCsv, ListAuditEntries, type PayloadOf, type ReplyOf } from '#contracts';
import { Vault } from '../secrets/vault';
import { readPage } from '../storage/paging';
import { TenantSlots } from '../storage/tenant-slots';
import { Transactions } from '../storage/transactions';
import { auditCsvOf } from './audit-csv';
import { type AuditFilters, AuditSearch, Position, positionOf } from './audit-search';

const DOWNLOADS_AT_ONCE = 2;

@Controller()
export class AuditController {
  private readonly downloads = new TenantSlots(DOWNLOADS_AT_ONCE, 'downloads of the audit log');

  constructor(
    private readonly transactions: Transactions,
    private readonly vault: Vault,
  ) {}

  @MessagePattern(ListAuditEntries.subject)
  async list(
    @Payload() { caller, query }: PayloadOf<typeof ListAuditEntries>,
  ): Promise<ReplyOf<typeof ListAuditEntries>> {
    const body = await readPage(query, {
      position: Position,
      positionOf,
      fetch: (before, take) => this.read(caller.tenant_id, query, (search) => search.newest(take, before)),
    });
    return { body };
  }

  @MessagePattern(GetAuditCsv.subject)
  async csv(
    @Payload() { caller: { tenant_id }, query }: PayloadOf<typeof GetAuditCsv>,
  ): Promise<ReplyOf<typeof GetAuditCsv>> {
    return { body: await this.downloads.run(tenant_id, () => this.read(tenant_id, query, auditCsvOf)) };
  }

  private read<T>(
    tenantId: string,
    filters: AuditFilters,
    work: (search: AuditSearch) => Promise<T>,
  ): Promise<T> {
    return this.transactions.read(tenantId, async (rows) =>
      work(await AuditSearch.of(rows, this.vault, filters)),
    );
  }
}
