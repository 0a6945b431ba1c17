import type { QueryRunner } from 'typeorm';
import type { Migration } from '#database';
import { USAGE_OUTBOX_TABLE } from '#usage';

/** JSON is kept as text, which holds key order, big integers and U+0000. */
export class CreateConversations1798000000001 implements Migration {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE conversations (
        id uuid PRIMARY KEY,
        tenant_id uuid NOT NULL,
        revision integer NOT NULL,
        agent text,
        kind text NOT NULL,
        parent_id uuid,
        deleted boolean NOT NULL,
        sweep_at timestamptz,
        sweep_ms integer,
        created_at timestamptz NOT NULL,
        updated_at timestamptz NOT NULL,
        state text NOT NULL
      );
      CREATE INDEX conversations_by_tenant ON conversations (tenant_id, kind, created_at, id);
      CREATE INDEX conversations_by_parent ON conversations (parent_id) WHERE parent_id IS NOT NULL;
      CREATE INDEX conversations_to_sweep ON conversations (sweep_at) WHERE sweep_at IS NOT NULL;

      CREATE TABLE messages (
        conversation_id uuid NOT NULL,
        position integer NOT NULL,
        message text NOT NULL,
        PRIMARY KEY (conversation_id, position)
      );

      CREATE TABLE events (
        conversation_id uuid NOT NULL,
        id integer NOT NULL,
        event text NOT NULL,
        PRIMARY KEY (conversation_id, id)
      );

      CREATE TABLE turns (
        id uuid PRIMARY KEY,
        tenant_id uuid NOT NULL,
        conversation_id uuid NOT NULL,
        number bigint GENERATED ALWAYS AS IDENTITY,
        fingerprint text,
        events_after integer NOT NULL,
        finished_turn text,
        checkpoint text
      );
      CREATE INDEX turns_by_conversation ON turns (conversation_id, number);

      CREATE TABLE receipts (
        id uuid PRIMARY KEY,
        tenant_id uuid NOT NULL,
        conversation_id uuid NOT NULL,
        receipt text NOT NULL
      );
      CREATE INDEX receipts_by_conversation ON receipts (conversation_id);

      CREATE TABLE generations (
        id uuid PRIMARY KEY,
        tenant_id uuid NOT NULL,
        conversation_id uuid NOT NULL,
        stopped boolean NOT NULL,
        lease_until timestamptz NOT NULL
      );
    `);
    await runner.query(USAGE_OUTBOX_TABLE);
  }
}
