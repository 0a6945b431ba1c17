import type { QueryRunner } from 'typeorm';
import { asJsonSql, backfill, createIndexConcurrently, type Migration } from '#database';

const FINISHED_EVENT = `
  (SELECT event FROM events WHERE events.conversation_id = turns.conversation_id AND events.id = finished_event)`;

// Format 1 kept a copy of a finished turn.
const NAME_OF_FINISHED = `(
  SELECT coalesce(${asJsonSql('finished_turn')}, ${asJsonSql(FINISHED_EVENT)} -> 'data') #>> '{workflow,name}'
  FROM turns WHERE conversation_id = conversations.id LIMIT 1)`;

// Format 1 kept the plan in the run itself. Since then it is a payload, or stands in its reference.
const NAME_OF_OPEN = `(
  SELECT coalesce(run #>> '{workflow,name}', run #>> '{plan,value,workflow,name}', (
    SELECT ${asJsonSql('payload')} #>> '{value,workflow,name}' FROM payloads
    WHERE conversation_id = conversations.id AND id = (run #>> '{plan,payload}')::int))
  FROM (SELECT ${asJsonSql('state')} #> '{turn,run}' AS run) open)`;

export class AddLoopsAndWaits1799600000000 implements Migration {
  readonly transaction = false;

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE IF NOT EXISTS loop_items (
        conversation_id uuid NOT NULL,
        turn_id uuid NOT NULL,
        node integer NOT NULL,
        index integer NOT NULL,
        status text NOT NULL,
        outcome text NOT NULL,
        PRIMARY KEY (conversation_id, turn_id, node, index)
      );
      ALTER TABLE conversations ADD COLUMN IF NOT EXISTS workflow text, ADD COLUMN IF NOT EXISTS wake_at timestamptz`);
    await backfill(
      runner,
      'conversations',
      `UPDATE conversations SET workflow = coalesce(${NAME_OF_FINISHED}, ${NAME_OF_OPEN})
       WHERE id = ANY ($1) AND kind = 'run' AND NOT deleted AND workflow IS NULL`,
    );
    await createIndexConcurrently(
      runner,
      'conversations_by_workflow',
      'conversations (tenant_id, workflow, created_at, id) WHERE workflow IS NOT NULL',
    );
    await createIndexConcurrently(
      runner,
      'conversations_to_wake',
      'conversations (wake_at) WHERE wake_at IS NOT NULL',
    );
  }
}
