import { Injectable } from '@nestjs/common';
import type { CallStatus, ResolvedOutcome, UsageEntry } from '#contracts';
import { batched, Database, storedFormat, type Unnest, unnest } from '#database';
import { writeEndings } from '#insights';
import { viaOf } from '../calls/key-access';
import { outboxEntriesOf } from '../calls/outbox-entries';
import { isTestCall, type StoredCall, userOf } from '../calls/stored-call';
import { endingOf } from '../insights/call-ending';
import { inMs, parameterLines, PROGRESS_FORMAT, SPEC_FORMAT, viaWords } from './call-row';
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
  connector?: string;
  error_code?: string;
  refused_parameters?: string;
}

interface OutboxRow {
  call_id: string;
  id: string;
  entry: string;
}

interface EndingRow {
  call_id: string;
  tenant_id: string;
  endings: string;
}

interface Write<Row> {
  row: Row;
  outbox: OutboxRow[];
  endings: EndingRow[];
}

interface NewRow extends ChangedRow {
  conversation_id?: string;
  user_id?: string;
  tool: string;
  agent?: string;
  model?: string;
  is_test: boolean;
  via: string;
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
  connector: 'text',
  error_code: 'text',
  refused_parameters: 'text',
} as const;

const changedRows = unnest<ChangedRow>('given', CHANGED_COLUMNS);
const newRows = unnest<NewRow>('given', {
  ...CHANGED_COLUMNS,
  conversation_id: 'uuid',
  user_id: 'text',
  tool: 'text',
  agent: 'text',
  model: 'text',
  is_test: 'bool',
  via: 'text',
  retry_request_id: 'uuid',
  retry_of: 'uuid',
  repeat_of: 'uuid',
  created_at: 'timestamptz',
  spec: 'text',
});
const outboxRows = unnest<OutboxRow>('entries', { call_id: 'uuid', id: 'uuid', entry: 'text' });
const endingRows = unnest<EndingRow>('ending', { call_id: 'uuid', tenant_id: 'uuid', endings: 'text' });

const addToOutbox = (firstParameter: number): string => `outbox AS (
  INSERT INTO usage_outbox (id, entry)
  SELECT entries.id, entry FROM ${outboxRows.sql(firstParameter)} JOIN written ON written.id = entries.call_id
  ON CONFLICT DO NOTHING)`;

const addEndings = (firstParameter: number): string => `ended AS (
  INSERT INTO insight_endings (tenant_id, endings)
  SELECT tenant_id, endings FROM ${endingRows.sql(firstParameter)} WHERE call_id = ANY(ARRAY(TABLE written)))`;

// Every statement that waits for several rows takes them in the order of their ids, so that none deadlock.
const INSERT = `
  WITH given AS (
    SELECT * FROM ${newRows.sql(1)}
  ), written AS (
    INSERT INTO calls (id, tenant_id, status, revision, lease, due_at, finished_at, progress, connector,
      conversation_id, user_id, tool, via, retry_request_id, retry_of, repeat_of, created_at, spec,
      agent, model, is_test, error_code, refused_parameters)
    SELECT id, tenant_id, status, revision, lease, ${inMs('due_in_ms')}, finished_at, progress, connector,
      conversation_id, user_id, tool, via, retry_request_id, retry_of, repeat_of, created_at, spec,
      agent, model, is_test, error_code, refused_parameters
    FROM given ORDER BY id
    ON CONFLICT DO NOTHING RETURNING id
  )`;

// $1 is the array of ids. Naming it keeps the planner to the primary key.
const UPDATE = `
  WITH given AS (
    SELECT * FROM ${changedRows.sql(1)}
  ), locked AS (
    SELECT id FROM calls WHERE id = ANY($1) ORDER BY id FOR UPDATE
  ), written AS (
    UPDATE calls SET status = given.status, revision = given.revision, lease = given.lease,
      due_at = coalesce(${inMs('due_in_ms')}, due_at), finished_at = given.finished_at,
      progress = given.progress, resolution = given.resolution, connector = given.connector,
      error_code = given.error_code, refused_parameters = given.refused_parameters
    FROM given JOIN locked USING (id)
    WHERE calls.id = ANY($1) AND calls.id = given.id AND calls.tenant_id = given.tenant_id
      AND calls.revision = given.revision - 1 AND calls.spec IS NOT NULL
    RETURNING calls.id
  )`;

/** Writes a call, and in the same statement what the change does to the outbox, insights and `once` keys. */
@Injectable()
export class CallWriter {
  private readonly insertRow = this.inBatches(INSERT, newRows);
  private readonly updateRow = this.inBatches(UPDATE, changedRows);

  constructor(private readonly database: Database) {}

  /** Gives nothing if the id is taken, or the call that it retries has a retry already. Throws `KeyTaken`. */
  async insert(call: StoredCall): Promise<StoredCall | undefined> {
    const row = {
      conversation_id: call.conversationId,
      user_id: userOf(call),
      tool: call.spec.tool?.name ?? '',
      agent: call.spec.agent,
      model: call.spec.model,
      is_test: isTestCall(call),
      via: viaWords(viaOf(call.spec)).join(' '),
      retry_request_id: call.retryRequestId,
      retry_of: call.spec.retryOf,
      repeat_of: call.spec.repeatOf,
      created_at: call.createdAt,
      spec: SPEC_FORMAT.write(call.spec),
      ...changedRowOf(undefined, call),
    };
    const write = { row, outbox: outboxRowsOf(undefined, call), endings: endingRowsOf(undefined, call) };
    const keys = keyWriteOf(undefined, call);
    const isWritten = await (keys ? this.writeWithKeys(INSERT, newRows, write, keys) : this.insertRow(write));
    return isWritten ? { ...call, revision: row.revision } : undefined;
  }

  /** Gives nothing if the call has changed since `before`. */
  async update(before: StoredCall, after: StoredCall): Promise<StoredCall | undefined> {
    const row = changedRowOf(before, after);
    const write = { row, outbox: outboxRowsOf(before, after), endings: endingRowsOf(before, after) };
    const keys = keyWriteOf(before, after);
    const isWritten = await (keys
      ? this.writeWithKeys(UPDATE, changedRows, write, keys)
      : this.updateRow(write));
    return isWritten ? { ...after, revision: row.revision } : undefined;
  }

  /** It goes alone, because a key that is taken fails the whole statement. */
  private async writeWithKeys<Row>(
    sql: string,
    columns: Unnest<Row>,
    write: Write<Row>,
    keys: KeyWrite,
  ): Promise<boolean> {
    const { clauses, parameters } = clausesOf(sql, columns, [write]);
    const statement = `${clauses}, ${keys.sql(parameters.length + 1)} TABLE written`;
    try {
      return (await this.database.query(statement, [...parameters, ...keys.parameters])).length > 0;
    } catch (error) {
      throw isKeyViolation(error) ? new KeyTaken() : error;
    }
  }

  /** The function that it gives says whether the row was written. */
  private inBatches<Row extends ChangedRow & { spec?: string }>(
    sql: string,
    columns: Unnest<Row>,
  ): (write: Write<Row>) => Promise<boolean> {
    const run = async (writes: Write<Row>[]): Promise<boolean[]> => {
      const { clauses, parameters } = clausesOf(sql, columns, writes);
      const written = await this.database.query<{ id: string }>(`${clauses} TABLE written`, parameters);
      const ids = new Set(written.map(({ id }) => id));
      return writes.map(({ row }) => ids.has(row.id.toLowerCase()));
    };
    return batched(run, {
      maxSize: 64,
      keyOf: ({ row }) => row.id,
      tenantOf: ({ row }) => row.tenant_id,
      bytesOf: ({ row: { progress, spec = '' } }) => progress.length + spec.length,
    });
  }
}

function changedRowOf(before: StoredCall | undefined, after: StoredCall): ChangedRow {
  const { error, refusedParameters } = after.progress;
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
    connector: after.progress.connectionWait?.connector,
    error_code: error?.code,
    refused_parameters: refusedParameters && parameterLines(refusedParameters),
  };
}

function outboxRowsOf(before: StoredCall | undefined, after: StoredCall): OutboxRow[] {
  return outboxEntriesOf(before, after).map((entry) => ({
    call_id: after.id,
    id: entry.id,
    entry: OUTBOX_FORMAT.write(entry),
  }));
}

function endingRowsOf(before: StoredCall | undefined, after: StoredCall): EndingRow[] {
  const ending = endingOf(before, after);
  return ending ? [{ call_id: after.id, tenant_id: after.tenantId, endings: writeEndings([ending]) }] : [];
}

/** Names only the tables that get rows, as PostgreSQL opens every table and index of a statement each time. */
function clausesOf<Row>(
  sql: string,
  columns: Unnest<Row>,
  writes: Write<Row>[],
): { clauses: string; parameters: unknown[] } {
  const parameters = columns.parameters(writes.map(({ row }) => row));
  const outbox = writes.flatMap((write) => write.outbox);
  const endings = writes.flatMap((write) => write.endings);
  let clauses = sql;
  if (outbox.length > 0) {
    clauses += `, ${addToOutbox(parameters.length + 1)}`;
    parameters.push(...outboxRows.parameters(outbox));
  }
  if (endings.length > 0) {
    clauses += `, ${addEndings(parameters.length + 1)}`;
    parameters.push(...endingRows.parameters(endings));
  }
  return { clauses, parameters };
}
