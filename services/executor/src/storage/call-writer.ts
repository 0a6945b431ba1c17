import { Injectable } from '@nestjs/common';
import { arrayParameter, batched, Database } from '#database';
import { stringifyJson } from '#json';
import { noticeEntryOf } from '../calls/notice-entry';
import type { StoredCall } from '../calls/stored-call';
import { usageEntryOf } from '../calls/usage-entry';
import { inMs } from './call-row';
import { PROGRESS_FORMAT, SPEC_FORMAT } from './formats';

const GIVEN = `$1::uuid[], $2::uuid[], $3::text[], $4::int[], $5::uuid[], $6::float8[], $7::timestamptz[],
  $8::text[], $9::text[]`;
const GIVEN_NAMES = 'id, tenant_id, status, revision, lease, due_in_ms, finished_at, progress, usage';

// A notice needs a row of its own: the call's usage may be in the outbox at the same time.
const COUNT_WRITTEN = `
  counted AS (
    INSERT INTO usage_outbox (id, entry)
    SELECT CASE WHEN given.status IN ('awaiting_approval', 'unknown') THEN gen_random_uuid() ELSE id END, usage
    FROM given JOIN written USING (id) WHERE usage IS NOT NULL
    ON CONFLICT DO NOTHING
  )
  SELECT id FROM written`;

// Every statement that waits for several rows takes them in the order of their ids, so that none deadlock.
const INSERT = `
  WITH given AS (
    SELECT * FROM unnest(${GIVEN}, $10::uuid[], $11::text[], $12::uuid[], $13::timestamptz[], $14::text[])
      AS given (${GIVEN_NAMES}, conversation_id, tool, retry_request_id, created_at, spec)
  ), written AS (
    INSERT INTO calls (id, tenant_id, status, revision, lease, due_at, finished_at, progress,
      conversation_id, tool, retry_request_id, created_at, spec)
    SELECT id, tenant_id, status, revision, lease, ${inMs('due_in_ms')}, finished_at, progress,
      conversation_id, tool, retry_request_id, created_at, spec
    FROM given ORDER BY id
    ON CONFLICT (id) DO NOTHING RETURNING id
  ), ${COUNT_WRITTEN}`;

const UPDATE = `
  WITH given AS (
    SELECT * FROM unnest(${GIVEN}) AS given (${GIVEN_NAMES})
  ), locked AS (
    SELECT id FROM calls WHERE id = ANY($1) ORDER BY id FOR UPDATE
  ), written AS (
    UPDATE calls SET status = given.status, revision = given.revision, lease = given.lease,
      due_at = coalesce(${inMs('due_in_ms')}, due_at), finished_at = given.finished_at, progress = given.progress
    FROM given JOIN locked USING (id)
    WHERE calls.id = ANY($1) AND calls.id = given.id AND calls.tenant_id = given.tenant_id
      AND calls.revision = given.revision - 1
    RETURNING calls.id
  ), ${COUNT_WRITTEN}`;

interface Write {
  id: string;
  values: unknown[];
}

type BatchedWrite = (write: Write) => Promise<boolean>;

/** Writes a call together with the usage that the change gives rise to. */
@Injectable()
export class CallWriter {
  private readonly inserts: BatchedWrite;
  private readonly updates: BatchedWrite;

  constructor(private readonly database: Database) {
    this.inserts = this.batchesOf(INSERT);
    this.updates = this.batchesOf(UPDATE);
  }

  /** Gives nothing if the id is taken. */
  insert(call: StoredCall): Promise<StoredCall | undefined> {
    const { conversationId, spec, retryRequestId, createdAt } = call;
    const fixed = [conversationId, spec.tool?.name ?? '', retryRequestId, createdAt, SPEC_FORMAT.write(spec)];
    return this.write(this.inserts, undefined, call, fixed);
  }

  /** Gives nothing if the call has changed since `before`. */
  update(before: StoredCall, after: StoredCall): Promise<StoredCall | undefined> {
    return this.write(this.updates, before, after);
  }

  private async write(
    run: BatchedWrite,
    before: StoredCall | undefined,
    after: StoredCall,
    fixed: unknown[] = [],
  ): Promise<StoredCall | undefined> {
    const { id, tenantId, status, lease, dueInMs, finishedAt, progress } = after;
    const revision = (before?.revision ?? 0) + 1;
    const usage = usageEntryOf(before, after) ?? noticeEntryOf(before, after);
    const texts = [PROGRESS_FORMAT.write(progress), usage && stringifyJson(usage)];
    const values = [id, tenantId, status, revision, lease, dueInMs, finishedAt, ...texts, ...fixed];
    return (await run({ id, values })) ? { ...after, revision } : undefined;
  }

  private batchesOf(statement: string): BatchedWrite {
    const types = Array.from(statement.matchAll(/\$\d+::(\w+)\[]/g), ([, type]) => type as string);
    const run = async (writes: Write[]): Promise<boolean[]> => {
      const columns = types.map((type, index) =>
        arrayParameter(
          type,
          writes.map(({ values }) => values[index]),
        ),
      );
      const rows = await this.database.query<{ id: string }>(statement, columns);
      const written = new Set(rows.map(({ id }) => id));
      return writes.map(({ id }) => written.has(id.toLowerCase()));
    };
    return batched(run, { maxSize: 64, keyOf: ({ id }) => id });
  }
}
