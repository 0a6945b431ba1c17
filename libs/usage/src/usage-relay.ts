import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Bus } from '#bus';
import { RecordUsage, ToolbusError, type UsageEntry } from '#contracts';
import { Database } from '#database';
import { parseStoredJson } from '#json';
import { Lifecycle } from '#runtime';
import { Log } from '#telemetry';

const INTERVAL_MS = 500;
const BATCH_SIZE = 500;
/** A batch ends with the entry that reaches this. */
const BATCH_BYTES = 1024 * 1024;
/** Short, so that a frozen billing replica delays usage little. Sending a batch twice is harmless. */
const TIMEOUT_MS = 3000;

const READ = `
  SELECT id, entry, bytes_so_far FROM (
    SELECT id, entry, sum(octet_length(entry)) OVER (ORDER BY id) AS bytes_so_far
    FROM usage_outbox WHERE id <> ALL($1::uuid[]) ORDER BY id LIMIT ${BATCH_SIZE}
  ) oldest
  WHERE bytes_so_far - octet_length(entry) < ${BATCH_BYTES}`;
// A locked row is being deleted by another replica.
const DELETE = `
  DELETE FROM usage_outbox
  WHERE id IN (SELECT id FROM usage_outbox WHERE id = ANY($1::uuid[]) FOR UPDATE SKIP LOCKED)`;

interface OutboxRow {
  id: string;
  entry: string;
  bytes_so_far: number;
}

/**
 * Sends a service's `usage_outbox` to billing, and deletes what billing has committed. It locks nothing while
 * it waits: two replicas may send the same entry, which the ledger counts once.
 */
@Injectable()
export class UsageRelay implements OnModuleInit {
  /** Entries that billing refused as invalid. They stay in the table, and are sent again after a restart. */
  private readonly refused: string[] = [];

  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly lifecycle: Lifecycle,
    private readonly log: Log,
  ) {}

  onModuleInit(): void {
    this.lifecycle.every('usage relay', INTERVAL_MS, () => this.relayBatch());
  }

  /** Resolves to whether more may be waiting. */
  private async relayBatch(): Promise<boolean> {
    const rows = await this.database.query<OutboxRow>(READ, [this.refused]);
    if (rows.length > 0) await this.deliver(rows);
    return rows.length === BATCH_SIZE || rows.some((row) => row.bytes_so_far >= BATCH_BYTES);
  }

  private async deliver(rows: OutboxRow[]): Promise<void> {
    const ids = rows.map((row) => row.id);
    try {
      const entries = rows.map((row) => parseStoredJson<UsageEntry>(row.entry));
      await this.bus.request(RecordUsage, { entries }, { timeoutMs: TIMEOUT_MS });
    } catch (error) {
      if (!(error instanceof ToolbusError && error.code === 'invalid_request')) throw error;
      if (rows.length > 1) return this.deliverHalves(rows);
      this.refused.push(...ids);
      this.log.error({ id: ids[0], reason: error.message }, 'Billing refused a usage entry');
      return;
    }
    await this.database.query(DELETE, [ids]);
  }

  /** Bisects a refused batch, so that its invalid entries do not hold up the rest. */
  private async deliverHalves(rows: OutboxRow[]): Promise<void> {
    const half = Math.ceil(rows.length / 2);
    await this.deliver(rows.slice(0, half));
    await this.deliver(rows.slice(half));
  }
}
