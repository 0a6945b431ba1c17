import { Injectable } from '@nestjs/common';
import type { ImportReport } from '#contracts';
import { audited, type AuditedRows } from '../audit/audited';
import { Vault } from '../secrets/vault';
import { type ChangeRequest, Transactions } from '../storage/transactions';
import type { BatchItem } from './batch-item';
import { checkBatch } from './check-batch';
import { saveBatch } from './save-batch';

/** Thrown to roll a dry run back. */
class DryRunRollback extends Error {
  constructor(readonly report: unknown) {
    super('A dry run saves nothing.');
  }
}

/** Saves many definitions, given in any order, in one transaction. */
@Injectable()
export class Batches {
  constructor(
    private readonly transactions: Transactions,
    private readonly vault: Vault,
  ) {}

  /** A dry run does all the same work, so it is refused exactly when the real one would be. `check` may refuse the outcome. */
  async save(
    request: ChangeRequest,
    operation: { id: string },
    items: BatchItem[],
    dry_run = false,
    check?: (report: ImportReport) => void,
  ): Promise<ImportReport> {
    const histories = await checkBatch(items);
    return this.commitUnlessDryRun(dry_run, request, operation, async (rows) => {
      const report = { dry_run, ...(await saveBatch(rows, this.vault, histories)) };
      check?.(report);
      return report;
    });
  }

  /** Makes a change once, or for a dry run rolls it back. */
  async commitUnlessDryRun<Report>(
    isDryRun: boolean,
    request: ChangeRequest,
    operation: { id: string },
    work: (rows: AuditedRows) => Promise<Report>,
  ): Promise<Report> {
    try {
      const change = audited(request.caller, operation, async (rows) => {
        const report = await work(rows);
        if (isDryRun) throw new DryRunRollback(report);
        return { body: report };
      });
      return (await this.transactions.change(request, change)).body;
    } catch (error) {
      if (error instanceof DryRunRollback) return error.report as Report;
      throw error;
    }
  }
}
