import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Bus } from '#bus';
import { type DataOwner, hasCode, RecordAudit, RecordUsage, type UsageEntry } from '#contracts';
import { Database } from '#database';
import { parseStoredJson, stringifyJson } from '#json';
import { Lifecycle } from '#runtime';
import { Log } from '#telemetry';

const INTERVAL_MS = 500;
const BATCH_SIZE = 500;
/** A batch ends with the entry that reaches this. */
const BATCH_BYTES = 1024 * 1024;
/** Short, so that a frozen replica delays entries little. Sending a batch twice is harmless. */
const TIMEOUT_MS = 3000;
/** Finding audit entries scans the outbox, which grows while billing is away. This bounds the time spent on it. */
const REST_PER_SCAN = 20;
const LONGEST_REST_MS = 3000;
/** How long an erasure's request waits for entries to be delivered, and how often it looks. */
const ERASURE_WAIT = { totalMs: 1000, pollMs: 20 };

// Entries are searched as text. A quote inside a JSON string is escaped, so only a field can match.
const IS_AUDIT = `strpos(entry, '"audit":{') > 0`;

const readWhere = (condition: string): string => `
  SELECT id, entry, bytes_so_far FROM (
    SELECT id, entry, sum(octet_length(entry)) OVER (ORDER BY id) AS bytes_so_far
    FROM usage_outbox WHERE id <> ALL($1::uuid[]) AND ${condition} ORDER BY id LIMIT ${BATCH_SIZE}
  ) oldest
  WHERE bytes_so_far - octet_length(entry) < ${BATCH_BYTES}`;
const READ_USAGE = readWhere(`NOT ${IS_AUDIT}`);
const READ_AUDIT = readWhere(IS_AUDIT);

// A locked row is being deleted by another replica.
const DELETE = `
  DELETE FROM usage_outbox
  WHERE id IN (SELECT id FROM usage_outbox WHERE id = ANY($1::uuid[]) FOR UPDATE SKIP LOCKED)`;

const IS_THEIRS = 'strpos(entry, $2) > 0 AND strpos(entry, $3) > 0';
const FIND_THEIRS = `
  WITH dropped AS (DELETE FROM usage_outbox WHERE id = ANY($1::uuid[]) AND ${IS_THEIRS})
  SELECT id FROM usage_outbox WHERE id <> ALL($1::uuid[]) AND ${IS_THEIRS} LIMIT ${BATCH_SIZE}`;
const FIND_ANY = 'SELECT FROM usage_outbox WHERE id = ANY($1::uuid[]) LIMIT 1';

interface OutboxRow {
  id: string;
  entry: string;
  bytes_so_far: number;
}

interface Receiver {
  send(entries: UsageEntry[]): Promise<unknown>;
  /** What is logged when it refuses an entry. */
  refusal: string;
}

/**
 * Sends a service's `usage_outbox` to billing, or for audit entries to the registry, and deletes what they have
 * committed. Each has a job of its own, so that neither waits for the other. It locks nothing while it waits: two
 * replicas may send the same entry, which is stored once.
 */
@Injectable()
export class UsageRelay implements OnModuleInit {
  /** Entries that were refused as invalid. They stay in the table, and are sent again after a restart. */
  private readonly refused: string[] = [];
  private jobs: { wake(): void }[] = [];
  private nextAuditScanAt = 0;

  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly lifecycle: Lifecycle,
    private readonly log: Log,
  ) {}

  onModuleInit(): void {
    this.jobs = [
      this.lifecycle.every('usage relay', INTERVAL_MS, () => this.relayUsage()),
      this.lifecycle.every('audit relay', INTERVAL_MS, () => this.relayAudit()),
    ];
  }

  /**
   * For an erasure: whether any entry that the owner has now is still unsent a moment later. Newer ones do not count,
   * as a user who keeps working may always have some. It drops their refused entries, which would stay for good.
   */
  async holds({ tenant_id, user }: DataOwner): Promise<boolean> {
    const fields = [`"tenant_id":"${tenant_id}"`, user === undefined ? '' : `"user":${stringifyJson(user)}`];
    const theirs = await this.database.query<{ id: string }>(FIND_THEIRS, [this.refused, ...fields]);
    if (theirs.length === 0) return false;
    for (const job of this.jobs) job.wake();
    return theirs.length === BATCH_SIZE || !(await this.leaveSoon(theirs.map(({ id }) => id)));
  }

  private async leaveSoon(ids: string[]): Promise<boolean> {
    for (const deadline = performance.now() + ERASURE_WAIT.totalMs; performance.now() < deadline;) {
      await sleep(ERASURE_WAIT.pollMs);
      if ((await this.database.query(FIND_ANY, [ids])).length === 0) return true;
    }
    return false;
  }

  private async relayUsage(): Promise<boolean> {
    const rows = await this.database.query<OutboxRow>(READ_USAGE, [this.refused]);
    return this.relay(rows, {
      send: (entries) => this.bus.request(RecordUsage, { entries }, { timeoutMs: TIMEOUT_MS }),
      refusal: 'Billing refused a usage entry',
    });
  }

  private async relayAudit(): Promise<boolean> {
    const startedAt = performance.now();
    if (startedAt < this.nextAuditScanAt) return false;
    const rows = await this.database.query<OutboxRow>(READ_AUDIT, [this.refused]);
    const restMs = Math.min(REST_PER_SCAN * (performance.now() - startedAt), LONGEST_REST_MS);
    if (rows.length === 0) this.nextAuditScanAt = startedAt + restMs;
    return this.relay(rows, {
      send: (found) => {
        const entries = found.map(({ amounts, audit, ...entry }) => ({ ...entry, audit: audit! }));
        return this.bus.request(RecordAudit, { entries }, { timeoutMs: TIMEOUT_MS });
      },
      refusal: 'The registry refused an audit entry',
    });
  }

  /** Resolves to whether more may be waiting. */
  private async relay(rows: OutboxRow[], receiver: Receiver): Promise<boolean> {
    if (rows.length > 0) await this.deliver(rows, receiver);
    return rows.length === BATCH_SIZE || rows.some((row) => row.bytes_so_far >= BATCH_BYTES);
  }

  private async deliver(rows: OutboxRow[], receiver: Receiver): Promise<void> {
    const ids = rows.map((row) => row.id);
    try {
      await receiver.send(rows.map((row) => parseStoredJson<UsageEntry>(row.entry)));
    } catch (error) {
      if (!hasCode(error, 'invalid_request')) throw error;
      if (rows.length > 1) return this.deliverHalves(rows, receiver);
      this.refused.push(...ids);
      this.log.error({ id: ids[0], reason: error.message }, receiver.refusal);
      return;
    }
    await this.database.query(DELETE, [ids]);
  }

  /** Bisects a refused batch, so that its invalid entries do not hold up the rest. */
  private async deliverHalves(rows: OutboxRow[], receiver: Receiver): Promise<void> {
    const half = Math.ceil(rows.length / 2);
    await this.deliver(rows.slice(0, half), receiver);
    await this.deliver(rows.slice(half), receiver);
  }
}
