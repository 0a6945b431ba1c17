import { Injectable } from '@nestjs/common';
import type { CallStatus, ResolvedOutcome, UsageEntry } from '#contracts';
import { batched, Database, storedFormat, type Unnest, unnest } from '#database';
import { notificationEntryOf, usageEntryOf } from '../calls/outbox-entries';
import type { StoredCall } from '../calls/stored-call';
import { inMs, PROGRESS_FORMAT, SPEC_FORMAT } from './call-row';
import { isKeyViolation, KeyTaken, type KeyWrite, keyWriteOf } from './once-keys';

const OUTBOX_FORMAT = storedFormat<UsageEntry>();

interface ChangedRow {
  id: string;
  tenant_id: string;
  status: CallStatus;
  revision: number;
  lease?: string;
  due_in_ms?: number;
  finished_at?: Date;
  progress: string;
  resolution?: ResolvedOutcome;
  outbox_entry?: string;
}

interface NewRow extends ChangedRow {
  conversation_id?: string;
  tool: string;
  retry_request_id?: string;
  retry_of?: string;
  repeat_of?: string;
  created_at: Date;
  spec: string;
}

const CHANGED_COLUMNS = {
  id: 'uuid',
  tenant_id: 'uuid',
  status: 'text',
  revision: 'int',
  lease: 'uuid',
  due_in_ms: 'float8',
  finished_at: 'timestamptz',
  progress: 'text',
  resolution: 'text',
  outbox_entry: 'text',
} as const;

const changedRows = unnest<ChangedRow>('given', CHANGED_COLUMNS);
const newRows = unnest<NewRow>('given', {
  ...CHANGED_COLUMNS,
  conversation_id: 'uuid',
  tool: 'text',
  retry_request_id: 'uuid',
  retry_of: 'uuid',
  repeat_of: 'uuid',
  created_at: 'timestamptz',
  spec: 'text',
});

// A notification needs an id of its own: the call's usage may be in the outbox at the same time.
const ADD_TO_OUTBOX = `
  INSERT INTO usage_outbox (id, entry)
  SELECT CASE WHEN given.status IN ('awaiting_approval', 'unknown') THEN gen_random_uuid() ELSE id END, outbox_entry
  FROM given JOIN written USING (id) WHERE outbox_entry IS NOT NULL
  ON CONFLICT DO NOTHING`;

// Every statement that waits for several rows takes them in the order of their ids, so that none deadlock.
const INSERT = `
  WITH given AS (
    SELECT * FROM ${newRows.sql(1)}
  ), written AS (
    INSERT INTO calls (id, tenant_id, status, revision, lease, due_at, finished_at, progress,
      conversation_id, tool, retry_request_id, retry_of, repeat_of, created_at, spec)
    SELECT id, tenant_id, status, revision, lease, ${inMs('due_in_ms')}, finished_at, progress,
      conversation_id, tool, retry_request_id, retry_of, repeat_of, created_at, spec
    FROM given ORDER BY id
    ON CONFLICT (id) DO NOTHING RETURNING id
  ), outbox AS (${ADD_TO_OUTBOX})`;

// $1 is the array of ids. Naming it keeps the planner to the primary key.
const UPDATE = `
  WITH given AS (
    SELECT * FROM ${changedRows.sql(1)}
  ), locked AS (
    SELECT id FROM calls WHERE id = ANY($1) ORDER BY id FOR UPDATE
  ), written AS (
    UPDATE calls SET status = given.status, revision = given.revision, lease = given.lease,
      due_at = coalesce(${inMs('due_in_ms')}, due_at), finished_at = given.finished_at,
      progress = given.progress, resolution = given.resolution
    FROM given JOIN locked USING (id)
    WHERE calls.id = ANY($1) AND calls.id = given.id AND calls.tenant_id = given.tenant_id
      AND calls.revision = given.revision - 1 AND calls.spec IS NOT NULL
    RETURNING calls.id
  ), outbox AS (${ADD_TO_OUTBOX})`;

/** Writes a call, and in the same statement what the change does to usage, notifications and `once` keys. */
@Injectable()
export class CallWriter {
  private readonly insertRow = this.inBatches(INSERT, newRows);
  private readonly updateRow = this.inBatches(UPDATE, changedRows);

  constructor(private readonly database: Database) {}

  /** Gives nothing if the id is taken. Throws `KeyTaken`. */
  async insert(call: StoredCall): Promise<StoredCall | undefined> {
    const row = {
      conversation_id: call.conversationId,
      tool: call.spec.tool?.name ?? '',
      retry_request_id: call.retryRequestId,
      retry_of: call.spec.retryOf,
      repeat_of: call.spec.repeatOf,
      created_at: call.createdAt,
      spec: SPEC_FORMAT.write(call.spec),
      ...changedRowOf(undefined, call),
    };
    const keys = keyWriteOf(undefined, call);
    const isWritten = await (keys ? this.writeWithKeys(INSERT, newRows, row, keys) : this.insertRow(row));
    return isWritten ? { ...call, revision: row.revision } : undefined;
  }

  /** Gives nothing if the call has changed since `before`. */
  async update(before: StoredCall, after: StoredCall): Promise<StoredCall | undefined> {
    const row = changedRowOf(before, after);
    const keys = keyWriteOf(before, after);
    const isWritten = await (keys ? this.writeWithKeys(UPDATE, changedRows, row, keys) : this.updateRow(row));
    return isWritten ? { ...after, revision: row.revision } : undefined;
  }

  /** It goes alone, because a key that is taken fails the whole statement. */
  private async writeWithKeys<Row>(
    write: string,
    columns: Unnest<Row>,
    row: Row,
    keys: KeyWrite,
  ): Promise<boolean> {
    const statement = `${write}, ${keys.sql(columns.width + 1)} TABLE written`;
    try {
      return (
        (await this.database.query(statement, [...columns.parameters([row]), ...keys.parameters])).length > 0
      );
    } catch (error) {
      throw isKeyViolation(error) ? new KeyTaken() : error;
    }
  }

  /** The function that it gives says whether the row was written. */
  private inBatches<Row extends ChangedRow & { spec?: string }>(
    write: string,
    columns: Unnest<Row>,
  ): (row: Row) => Promise<boolean> {
    const statement = `${write} TABLE written`;
    const run = async (rows: Row[]): Promise<boolean[]> => {
      const written = await this.database.query<{ id: string }>(statement, columns.parameters(rows));
      const ids = new Set(written.map(({ id }) => id));
      return rows.map(({ id }) => ids.has(id.toLowerCase()));
    };
    return batched(run, {
      maxSize: 64,
      keyOf: ({ id }) => id,
      tenantOf: ({ tenant_id }) => tenant_id,
      bytesOf: ({ progress, spec = '' }) => progress.length + spec.length,
    });
  }
}

function changedRowOf(before: StoredCall | undefined, after: StoredCall): ChangedRow {
  const entry = usageEntryOf(before, after) ?? notificationEntryOf(before, after);
  return {
    id: after.id,
    tenant_id: after.tenantId,
    status: after.status,
    revision: (before?.revision ?? 0) + 1,
    lease: after.lease,
    due_in_ms: after.dueInMs,
    finished_at: after.finishedAt,
    progress: PROGRESS_FORMAT.write(after.progress),
    resolution: after.progress.resolution?.outcome,
    outbox_entry: entry && OUTBOX_FORMAT.write(entry),
  };
}
