import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';
import { USAGE_OUTBOX_TABLE } from '#usage';

export class CreateCalls1798200000000 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE calls (
        id uuid PRIMARY KEY,
        tenant_id uuid NOT NULL,
        conversation_id uuid,
        tool text NOT NULL,
        status text NOT NULL,
        revision integer NOT NULL,
        lease uuid,
        -- Queued: when to start. Running: when the lease ends. Awaiting approval: when that expires.
        due_at timestamptz,
        retry_request_id uuid,
        created_at timestamptz NOT NULL,
        finished_at timestamptz,
        erased_at timestamptz,
        -- JSON text; null once erased.
        spec text,
        progress text
      ) WITH (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 5000);

      CREATE INDEX calls_queued ON calls (tenant_id, tool, due_at) WHERE status = 'queued';
      CREATE INDEX calls_expiring ON calls (due_at) WHERE status IN ('running', 'awaiting_approval');
      CREATE INDEX calls_newest ON calls (tenant_id, created_at, id) WHERE erased_at IS NULL;
      CREATE INDEX calls_unsuccessful ON calls (tenant_id, status, created_at, id)
        WHERE status <> 'succeeded' AND erased_at IS NULL;
      CREATE INDEX calls_of_conversation ON calls (conversation_id) WHERE conversation_id IS NOT NULL;
      CREATE INDEX calls_retry_request ON calls (retry_request_id) WHERE retry_request_id IS NOT NULL;
      CREATE INDEX calls_finished ON calls (finished_at) WHERE finished_at IS NOT NULL;
      CREATE INDEX calls_erased ON calls (erased_at) WHERE erased_at IS NOT NULL`);
    await runner.query(USAGE_OUTBOX_TABLE);
  }
}
