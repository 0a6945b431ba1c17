import { Injectable } from '@nestjs/common';
import { type Caller, type ConnectionKey, type DataOwner, notFound } from '#contracts';
import type { ReadCalls, ReplyOf, ResolvedOutcome } from '#contracts';
import { Database } from '#database';
import { assertMayAccess } from '../calls/key-access';
import { type CallProgress, isErased, type StoredCall, type Tombstone } from '../calls/stored-call';
import { CALL_BYTES, CALL_COLUMNS, type CallRow, fromRow, IS_OPEN, PROGRESS_FORMAT } from './call-row';

/** For calls that are read together by their ids or their conversation. */
const BATCH_BYTES = 8 * 1024 * 1024;
const OPEN_CALLS_PER_BATCH = 256;

// Inside a JSON string the quotes would be escaped, and a running call has no output, so only the fields match.
const STATUSES = `
  SELECT id, status, revision, octet_length(spec) + octet_length(progress) AS bytes, CASE status
    WHEN 'awaiting_approval' THEN true
    WHEN 'awaiting_connection' THEN true
    WHEN 'running' THEN strpos(progress, '"pendingApprovals":[{') + strpos(progress, '"pendingConnections":[{') > 0
    ELSE false END AS awaits_approval
  FROM calls WHERE tenant_id = $1 AND spec IS NOT NULL AND id = ANY($2)`;

// A manual retry has its original's conversation, but no turn waits for it.
const IS_STANDALONE = '(conversation_id IS NULL OR retry_request_id IS NOT NULL)';

const RESOLVED_AS_SUCCEEDED = `
  WITH RECURSIVE chain AS (
    SELECT retry_of, resolution FROM calls WHERE tenant_id = $1 AND id = $2
    UNION ALL SELECT calls.retry_of, calls.resolution FROM chain JOIN calls ON calls.id = chain.retry_of
  ) SELECT FROM chain WHERE resolution = 'succeeded'`;

type CallStatusRow = ReplyOf<typeof ReadCalls>['calls'][number];

/** Reads a tenant's calls. An erased call does not exist here, except as a tombstone. */
@Injectable()
export class CallReader {
  constructor(private readonly database: Database) {}

  async find(tenantId: string, id: string): Promise<StoredCall | undefined> {
    return (await this.select(tenantId, 'id = $2', [id]))[0];
  }

  /** Throws unless the caller's key may act on it. */
  async get(caller: Caller, id: string): Promise<StoredCall> {
    const call = await this.find(caller.tenant_id, id);
    if (!call) throw notFound('call', id);
    assertMayAccess(caller, call);
    return call;
  }

  async findOrTombstone(tenantId: string, id: string): Promise<StoredCall | Tombstone | undefined> {
    const [row] = await this.database.query<CallRow & { resolution: ResolvedOutcome | null }>(
      `SELECT ${CALL_COLUMNS}, resolution FROM calls WHERE tenant_id = $1 AND id = $2`,
      [tenantId, id],
    );
    if (!row || row.spec) return row && fromRow(row);
    return {
      id: row.id,
      status: row.status,
      revision: row.revision,
      resolvedAs: row.resolution ?? undefined,
    };
  }

  /** The call that a repeat goes back to, or else the call itself. */
  async firstOf(call: StoredCall): Promise<StoredCall | Tombstone> {
    const { repeatOf } = call.spec;
    const earlier = repeatOf && (await this.findOrTombstone(call.tenantId, repeatOf));
    if (!earlier) return call;
    return isErased(earlier) ? earlier : this.firstOf(earlier);
  }

  /** Whether a person has said so of this call, or of one that it retries. */
  async isResolvedAsSucceeded({ tenantId, id }: StoredCall): Promise<boolean> {
    return (await this.database.query(RESOLVED_AS_SUCCEEDED, [tenantId, id])).length > 0;
  }

  /** Gives nothing once the lease has ended. */
  async progressUnder(tenantId: string, id: string, lease: string): Promise<CallProgress | undefined> {
    const [row] = await this.database.query<Pick<CallRow, 'progress'>>(
      'SELECT progress FROM calls WHERE tenant_id = $1 AND id = $2 AND lease = $3',
      [tenantId, id, lease],
    );
    return row && PROGRESS_FORMAT.read(row.progress, tenantId);
  }

  /** Reads no arguments or outputs, so any number of calls fit. */
  statusesOf(tenantId: string, ids: string[]): Promise<CallStatusRow[]> {
    return this.database.query<CallStatusRow>(STATUSES, [tenantId, ids]);
  }

  /** As many of the calls as fit in a batch, in the order of `ids`. */
  findBatch(tenantId: string, ids: string[]): Promise<StoredCall[]> {
    return this.selectBatch(tenantId, 'id = ANY($2::uuid[])', 'array_position($2::uuid[], id)', [ids]);
  }

  /** The ids, among those given, of calls that exist. */
  async existing(tenantId: string, ids: string[]): Promise<Set<string>> {
    if (ids.length === 0) return new Set();
    const sql = 'SELECT id FROM calls WHERE tenant_id = $1 AND spec IS NOT NULL AND id = ANY($2)';
    const rows = await this.database.query<Pick<CallRow, 'id'>>(sql, [tenantId, ids]);
    return new Set(rows.map(({ id }) => id));
  }

  async findRetryBy(tenantId: string, requestId: string): Promise<StoredCall | undefined> {
    return (await this.select(tenantId, 'retry_request_id = $2', [requestId]))[0];
  }

  /** The conversation's calls that have not ended, a batch at a time. */
  openIn(tenantId: string, conversationId: string): AsyncGenerator<StoredCall[]> {
    return this.inBatches(tenantId, 'conversation_id = $3 AND finished_at IS NULL', [conversationId]);
  }

  /** The repeats that wait for a call, a batch at a time. */
  openRepeatsOf(tenantId: string, id: string): AsyncGenerator<StoredCall[]> {
    return this.inBatches(tenantId, 'repeat_of = $3 AND finished_at IS NULL', [id]);
  }

  /** A user's calls that have not ended, or else the whole tenant's, a batch at a time. */
  openOf(
    { tenant_id, user, cutoff = 'infinity' }: DataOwner,
    which: 'all' | 'standalone',
  ): AsyncGenerator<StoredCall[]> {
    const isOpen = which === 'all' ? IS_OPEN : `${IS_OPEN} AND ${IS_STANDALONE}`;
    if (user === undefined) return this.inBatches(tenant_id, isOpen, []);
    return this.inBatches(tenant_id, `user_id = $3 AND created_at <= $4 AND ${isOpen}`, [user, cutoff]);
  }

  /** The calls that wait for one connection, a batch at a time. */
  awaitingConnection({ tenant_id, user, connector }: ConnectionKey): AsyncGenerator<StoredCall[]> {
    const condition = `status = 'awaiting_connection' AND user_id = $3 AND connector = $4`;
    return this.inBatches(tenant_id, condition, [user, connector]);
  }

  /** The condition's parameters begin at $3. */
  private async *inBatches(
    tenantId: string,
    condition: string,
    values: unknown[],
  ): AsyncGenerator<StoredCall[]> {
    // Materialized, so that the order by id cannot tempt the planner to walk the primary key.
    const isInBatch = `id = ANY(ARRAY(
      WITH matching AS MATERIALIZED (SELECT id FROM calls WHERE tenant_id = $1 AND ${condition})
      SELECT id FROM matching WHERE $2::uuid IS NULL OR id > $2 ORDER BY id LIMIT ${OPEN_CALLS_PER_BATCH}))`;
    for (let after: string | undefined; ;) {
      const calls = await this.selectBatch(tenantId, isInBatch, 'id', [after, ...values]);
      if (calls.length === 0) return;
      after = calls.at(-1)?.id;
      yield calls;
    }
  }

  /** Stops at the call that passes `BATCH_BYTES`, so one of any size can be read. */
  private async selectBatch(
    tenantId: string,
    condition: string,
    order: string,
    values: unknown[],
  ): Promise<StoredCall[]> {
    const sql = `
      SELECT ${CALL_COLUMNS} FROM (
        SELECT *, sum(${CALL_BYTES}) OVER (ORDER BY ${order}) - (${CALL_BYTES}) AS bytes_before
        FROM calls WHERE tenant_id = $1 AND spec IS NOT NULL AND ${condition}
      ) sized WHERE bytes_before < ${BATCH_BYTES} ORDER BY bytes_before`;
    return (await this.database.query<CallRow>(sql, [tenantId, ...values])).map(fromRow);
  }

  private async select(tenantId: string, condition: string, values: unknown[]): Promise<StoredCall[]> {
    // `spec` rather than `erased_at`, which would offer the planner the index of all the tenant's calls.
    const sql = `SELECT ${CALL_COLUMNS} FROM calls WHERE tenant_id = $1 AND spec IS NOT NULL AND ${condition}`;
    return (await this.database.query<CallRow>(sql, [tenantId, ...values])).map(fromRow);
  }
}
