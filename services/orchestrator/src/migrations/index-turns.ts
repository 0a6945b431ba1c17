import type { QueryRunner } from 'typeorm';
import { asJsonSql, backfill, createIndexConcurrently, type Migration } from '#database';

const UNFILLED = `
  FROM turns JOIN conversations ON conversations.id = turns.conversation_id
  WHERE turns.id = ANY($1) AND turns.created_at IS NULL AND kind = 'chat' AND NOT deleted`;

const FINISHED_EVENT = `
  (SELECT event FROM events WHERE events.conversation_id = turns.conversation_id AND events.id = finished_event)`;

const FILL_FINISHED = `
  UPDATE turns SET created_at = shown.created_at, status = shown.status, agent = shown.agent, model = shown.model,
    error_code = shown.error ->> 'code'
  FROM (
    SELECT turns.id, coalesce(${asJsonSql('finished_turn')}, ${asJsonSql(FINISHED_EVENT)} -> 'data') AS turn
    ${UNFILLED} AND checkpoint IS NOT NULL
  ) finished, json_to_record(turn) AS shown (created_at timestamptz, status text, agent text, model text, error json)
  WHERE turns.id = ANY($1) AND turns.id = finished.id`;

// As in `isTurnWaiting`. Format 1 marked a call that waits as `awaitsApproval`.
const IS_WAITING = `(
  SELECT bool_and(
    (call -> 'wait' IS NOT NULL OR call ->> 'awaitsApproval' IS NOT DISTINCT FROM 'true')
    AND call ->> 'withdrawn' IS DISTINCT FROM 'true')
  FROM json_array_elements(state -> 'calls') call
  WHERE coalesce(call ->> 'turnId', call -> 'order' ->> 'turn_id') = open.id::text AND call -> 'detached' IS NULL)`;

const FILL_OPEN = `
  UPDATE turns SET created_at = (turn ->> 'createdAt')::timestamptz, agent = open.agent,
    status = CASE WHEN is_queued THEN 'queued' WHEN ${IS_WAITING} THEN 'waiting' ELSE 'running' END
  FROM (
    SELECT turns.id, conversations.agent, ${asJsonSql('state')} AS state ${UNFILLED} AND checkpoint IS NULL
  ) open, LATERAL (
    SELECT state -> 'turn', false UNION ALL SELECT json_array_elements(state -> 'queue'), true
  ) candidates (turn, is_queued)
  WHERE turns.id = ANY($1) AND turns.id = open.id AND turn ->> 'id' = open.id::text AND checkpoint IS NULL`;

export class IndexTurns1799400000001 implements Migration {
  readonly transaction = false;

  async up(runner: QueryRunner): Promise<void> {
    await backfill(runner, 'turns', `WITH open_turns AS (${FILL_OPEN}) ${FILL_FINISHED}`);
    // The columns after `id` let a filter pass over turns without reading their rows.
    await createIndexConcurrently(
      runner,
      'turns_listed',
      'turns (tenant_id, created_at, id, agent, model, is_test) WHERE created_at IS NOT NULL',
    );
    await createIndexConcurrently(
      runner,
      'turns_not_completed',
      `turns (tenant_id, created_at, id, status, error_code, agent, model) WHERE status <> 'completed'`,
    );
  }
}
