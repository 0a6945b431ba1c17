import { Injectable } from '@nestjs/common';
import { type Caller, likePatternsOf, namesAskedBy, timeRangeOf } from '#contracts';
import type { ListAllTurns, PageOf, PayloadOf, Turn } from '#contracts';
import { Conditions, Database, decodeCursor, encodeCursor } from '#database';
import { wasOpenedWith } from './conversation-rows';
import { DEFAULT_PAGE_SIZE, NewestFirstPosition } from './paging';
import { TurnRows } from './turn-rows';

// Spelt out, so that a prepared plan can use a partial index.
const IS_OPEN = `turns.status IN ('queued', 'running', 'waiting')`;
const HAS_ENDED = `turns.status IN ('completed', 'failed', 'cancelled')`;
const IS_UNUSUAL = `turns.status <> 'completed'`;

type ListQuery = PayloadOf<typeof ListAllTurns>['query'];

/** Lists the turns that a caller's key may see, across conversations and newest first. */
@Injectable()
export class TurnList {
  constructor(
    private readonly database: Database,
    private readonly rows: TurnRows,
  ) {}

  async page(caller: Caller, query: ListQuery): Promise<PageOf<Turn>> {
    const { limit = DEFAULT_PAGE_SIZE } = query;
    const where = conditionsOf(caller, query);
    const found = await this.database.query<{ id: string; created_at: Date }>(
      `SELECT turns.id, turns.created_at FROM turns JOIN conversations ON conversations.id = turns.conversation_id
       WHERE ${where.sql} ORDER BY turns.created_at DESC, turns.id DESC LIMIT ${where.bind(limit + 1)}`,
      where.values,
    );
    const ids = found.slice(0, limit).map(({ id }) => id);
    const { turns, taken } = await this.rows.findFirst(caller.tenant_id, ids);
    const last = taken < found.length ? found[taken - 1] : undefined;
    return { data: turns, next_cursor: last ? encodeCursor([last.created_at.getTime(), last.id]) : null };
  }
}

function conditionsOf(caller: Caller, query: ListQuery): Conditions {
  const { tenant_id, restrictions } = caller;
  const { cursor, status, error_code, ended } = query;
  const { agent, model } = namesAskedBy(query);
  const user_id = restrictions?.user ?? query.user;
  const firstAgents = likePatternsOf(caller, 'agents');
  const where = new Conditions();
  where.add('turns.created_at IS NOT NULL AND NOT deleted');
  where.equal({ 'turns.tenant_id': tenant_id, 'turns.agent': agent, model, status, error_code });
  where.within('turns.created_at', timeRangeOf(query));
  if (user_id !== undefined) where.equal({ 'conversations.tenant_id': tenant_id, user_id });
  if (firstAgents) where.add(firstAgents.length > 0 ? wasOpenedWith(where.bind(firstAgents)) : 'false');
  if (!query.include_tests) where.add('NOT is_test');
  if (error_code !== undefined || (status && status !== 'completed')) where.add(IS_UNUSUAL);
  if (ended !== undefined) where.add(ended ? HAS_ENDED : IS_OPEN);
  if (cursor !== undefined) {
    const [createdMs, id] = decodeCursor(cursor, NewestFirstPosition);
    where.add(`(turns.created_at, turns.id) < (${where.bind(new Date(createdMs))}, ${where.bind(id)})`);
  }
  return where;
}
