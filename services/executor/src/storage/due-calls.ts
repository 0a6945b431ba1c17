import { EventEmitter } from 'node:events';
import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { Database } from '#database';
import { Log } from '#telemetry';
import type { StoredCall } from '../calls/stored-call';
import type { QueueCount, ToolQueue } from '../scheduling/tool-queue';
import { CALL_BYTES, CALL_COLUMNS, type CallRow, fromRow, inMs } from './call-row';

/**
 * Defines `queues`, with the earliest queued call of each tool. It is a loose index scan, so that a long queue
 * costs no more than a short one.
 */
export const WITH_QUEUES = `
  WITH RECURSIVE queues AS (
    (SELECT tenant_id, tool, due_at FROM calls WHERE status = 'queued' ORDER BY 1, 2, 3 LIMIT 1)
    UNION ALL
    SELECT following.* FROM queues, LATERAL (
      SELECT tenant_id, tool, due_at FROM calls
      WHERE status = 'queued' AND (tenant_id, tool) > (queues.tenant_id, queues.tool) ORDER BY 1, 2, 3 LIMIT 1
    ) following
  )`;

const DUE_QUEUES = `
  ${WITH_QUEUES}
  SELECT tenant_id AS "tenantId", tool, (
    SELECT count(*) FROM (
      SELECT FROM calls
      WHERE status = 'queued' AND tenant_id = queues.tenant_id AND tool = queues.tool AND due_at <= now() LIMIT $1
    ) due
  )::int AS count
  FROM queues WHERE due_at <= now() ORDER BY due_at`;

/** Smaller calls are bounded by the number that one claim takes. */
const LARGE_ROW_BYTES = 32 * 1024;
/** For the large calls that this replica has claimed and not yet dealt with. */
const MAX_CLAIMED_BYTES = 8 * 1024 * 1024;

/** SQL for the ids of the small `candidates`, and of the large ones that begin within `room` bytes. Tenants go round robin. */
function fittingIds(candidates: string, room: string): string {
  return `ANY(ARRAY(
    SELECT id FROM (
      SELECT id, bytes, sum(bytes) FILTER (WHERE bytes > ${LARGE_ROW_BYTES}) OVER (ORDER BY place, due_at, id) AS total
      FROM (
        SELECT *, row_number() OVER (PARTITION BY tenant_id ORDER BY due_at, id) AS place FROM (${candidates}) candidates
      ) numbered
    ) sized WHERE bytes <= ${LARGE_ROW_BYTES} OR total - bytes < ${room}::int
  ))`;
}

const QUEUED = `
  SELECT due.* FROM unnest($1::uuid[], $2::text[], $3::int[]) AS queue (tenant_id, tool, count), LATERAL (
    SELECT id, tenant_id, due_at, ${CALL_BYTES} AS bytes FROM calls
    WHERE status = 'queued' AND tenant_id = queue.tenant_id AND tool = queue.tool AND due_at <= ${inMs('$5')}
    ORDER BY due_at LIMIT queue.count FOR UPDATE SKIP LOCKED
  ) due`;

const CLAIM_QUEUED = `
  UPDATE calls SET due_at = ${inMs('$4')} WHERE id = ${fittingIds(QUEUED, '$6')}
  RETURNING ${CALL_COLUMNS}, ${CALL_BYTES} AS bytes`;

const EXPIRED = `
  SELECT id, tenant_id, due_at, ${CALL_BYTES} AS bytes FROM calls
  WHERE status IN ('running', 'awaiting_approval', 'awaiting_connection') AND due_at <= now()
    AND (status <> 'running' OR $2) AND (lease IS NULL OR lease <> ALL($3::uuid[]))
  ORDER BY due_at LIMIT $4 FOR UPDATE SKIP LOCKED`;

// Clearing the lease and raising the revision makes any later write by its holder fail.
const CLAIM_EXPIRED = `
  UPDATE calls SET due_at = ${inMs('$1')}, lease = NULL, revision = revision + 1
  WHERE id = ${fittingIds(EXPIRED, '$5')}
  RETURNING ${CALL_COLUMNS}, ${CALL_BYTES} AS bytes`;

const RENEW = `
  UPDATE calls SET due_at = ${inMs('$3')} WHERE id = ANY(ARRAY(
    SELECT id FROM calls WHERE id = ANY($1::uuid[]) AND lease = ANY($2::uuid[]) ORDER BY id FOR UPDATE
  )) RETURNING lease`;

export interface ClaimedCall {
  call: StoredCall;
  /** To be called once the call is dealt with, so that further large ones can be claimed. */
  release: () => void;
}

/**
 * Finds the due calls of all tenants. A claim only postpones a call by the length of a lease, so it is due again
 * if the replica that claimed it dies. Emits `room` when a claim may get large calls that the last one left.
 */
@Injectable()
export class DueCalls extends EventEmitter<{ room: [] }> {
  private claimedBytes = 0;

  constructor(
    private readonly database: Database,
    private readonly config: Config,
    private readonly log: Log,
  ) {
    super();
  }

  /** The queues with due calls, longest wait first, each with their number up to `atMost`. */
  queues(atMost: number): Promise<QueueCount[]> {
    return this.database.query<QueueCount>(DUE_QUEUES, [atMost]);
  }

  async claimQueued(shares: QueueCount[], overdueMs = 0): Promise<ClaimedCall[]> {
    if (shares.length === 0) return [];
    const column = (name: keyof ToolQueue | 'count'): unknown[] => shares.map((share) => share[name]);
    const values = [column('tenantId'), column('tool'), column('count'), this.config.leaseMs, -overdueMs];
    return this.claim(CLAIM_QUEUED, values);
  }

  /** Expired waits for a person and, if `revokeLeases`, running calls whose lease has ended and is not in `ownLeases`. */
  claimExpired(revokeLeases: boolean, ownLeases: string[], atMost: number): Promise<ClaimedCall[]> {
    const values = [this.config.leaseMs, revokeLeases, ownLeases, atMost];
    return this.claim(CLAIM_EXPIRED, values);
  }

  /** Takes the call's id for each lease, and gives the leases that are still held. */
  async renew(held: ReadonlyMap<string, string>): Promise<string[]> {
    const values = [[...held.values()], [...held.keys()], this.config.leaseMs];
    return (await this.database.query<{ lease: string }>(RENEW, values)).map(({ lease }) => lease);
  }

  private async claim(statement: string, values: unknown[]): Promise<ClaimedCall[]> {
    const room = MAX_CLAIMED_BYTES - this.claimedBytes;
    const rows = await this.database.query<CallRow & { bytes: number }>(statement, [...values, room]);
    return rows.flatMap((row) => {
      try {
        return { call: fromRow(row), release: this.hold(row.bytes) };
      } catch (error) {
        // Such as a row that a newer release wrote. It must not hold up the calls that were claimed with it.
        this.log.warn(
          { call_id: row.id, error: (error as Error).name },
          'Skipped a call that cannot be read',
        );
        return [];
      }
    });
  }

  private hold(bytes: number): () => void {
    if (bytes <= LARGE_ROW_BYTES) return () => undefined;
    this.claimedBytes += bytes;
    return () => {
      this.claimedBytes -= bytes;
      this.emit('room');
    };
  }
}
