import { Controller } from '@nestjs/common';
import { MessagePattern, Payload } from '@nestjs/microservices';
import { ExportBundle, ImportBundle, type PayloadOf, type ReplyOf } from '#contracts';
import { Batches } from '../batches/batches';
import { Vault } from '../secrets/vault';
import { TenantSlots } from '../storage/tenant-slots';
import { Transactions } from '../storage/transactions';
import { readBundle } from './read-bundle';
import { checkBundle, saveBundle } from './save-bundle';

@Controller()
export class BundlesController {
  private readonly exports = new TenantSlots(1, 'exports');

  constructor(
    private readonly transactions: Transactions,
    private readonly batches: Batches,
    private readonly vault: Vault,
  ) {}

  @MessagePattern(ExportBundle.subject)
  async export(@Payload() { caller }: PayloadOf<typeof ExportBundle>): Promise<ReplyOf<typeof ExportBundle>> {
    const { tenant_id } = caller;
    return { body: await this.exports.run(tenant_id, () => this.transactions.read(tenant_id, readBundle)) };
  }

  @MessagePattern(ImportBundle.subject)
  async import(@Payload() request: PayloadOf<typeof ImportBundle>): Promise<ReplyOf<typeof ImportBundle>> {
    const { bundle, dry_run = false, draft = false } = request.body;
    const checked = await checkBundle(bundle, draft);
    const body = await this.batches.commitUnlessDryRun(dry_run, request, ImportBundle, async (rows) => ({
      dry_run,
      ...(await saveBundle(rows, this.vault, checked)),
    }));
    return { body };
  }
}
