import { Injectable } from '@nestjs/common';
import { ImportMcp, ImportOpenApi, RefreshImport, type ToolImportReport } from '#contracts';
import type { Json } from '#json';
import { Lifecycle } from '#runtime';
import { Batches } from '../batches/batches';
import { Vault } from '../secrets/vault';
import { TenantSlots } from '../storage/tenant-slots';
import type { ChangeRequest } from '../storage/transactions';
import { convertInThread } from './converting/convert-in-thread';
import { type ImportJob, saveImport } from './saving/save-import';
import { checkSettings } from './sources/check-settings';
import { SourceReader } from './sources/source-reader';

const IMPORTS_AT_ONCE = 3;

/** Reads a source, converts it and saves its tools. Only the last step holds the tenant's lock. */
@Injectable()
export class Importer {
  private readonly slots = new TenantSlots(IMPORTS_AT_ONCE, 'imports');

  constructor(
    private readonly batches: Batches,
    private readonly lifecycle: Lifecycle,
    private readonly reader: SourceReader,
    private readonly vault: Vault,
  ) {}

  async run(request: ChangeRequest, job: ImportJob, document?: Json): Promise<ToolImportReport> {
    const { source, isRefresh, dryRun, user } = job;
    const { tenant_id } = request.caller;
    const operation = isRefresh ? RefreshImport : source.type === 'mcp' ? ImportMcp : ImportOpenApi;
    checkSettings(source);
    return this.slots.run(tenant_id, async () => {
      const { text, notes } = await this.reader.read({ tenant_id, user }, source, document);
      const conversion = await convertInThread({ source, text, isRefresh }, this.lifecycle.stopping);
      conversion.notes.unshift(...notes);
      return this.batches.commitUnlessDryRun(dryRun, request, operation, (rows) =>
        saveImport(rows, this.vault, job, conversion),
      );
    });
  }
}
