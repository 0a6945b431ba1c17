import { Injectable } from '@nestjs/common';
import { Type } from '@sinclair/typebox';
import { type Caller, hasLists, Id, likePatternsOf, namesAskedBy, timeRangeOf } from '#contracts';
import type { ListCalls, PageOf, PayloadOf } from '#contracts';
import { Conditions, Database, decodeCursor, encodeCursor } from '#database';
import type { StoredCall } from '../calls/stored-call';
import {
  CALL_BYTES,
  CALL_COLUMNS,
  type CallRow,
  fromRow,
  IS_OPEN,
  parameterLines,
  viaWords,
} from './call-row';

const DEFAULT_PAGE_SIZE = 50;
/** A page of large calls is cut short, so that it always fits into a reply. */
const PAGE_BYTES = 16 * 1024 * 1024;
const Cursor = Type.Object({ at: Type.Integer({ minimum: 0, maximum: 1e14 }), id: Id });

// A retry that was never sent leaves an unknown call as much in doubt as it was.
const NEEDS_ATTENTION = `
  status IN ('failed', 'unknown') AND resolution IS NULL AND repeat_of IS NULL AND NOT EXISTS (
    SELECT FROM calls retry
    WHERE retry.retry_of = calls.id AND (calls.status = 'failed' OR retry.status NOT IN ('rejected', 'cancelled')))`;

// Format 1 stored no `via`.
const isListed = (patterns: string): string => `EXISTS (
  SELECT FROM unnest(string_to_array(coalesce(via, 'tools:' || tool), ' ')) word WHERE word LIKE ANY(${patterns}::text[]))`;

// The code leads to an index.
const hasRefused = (parameter: string): string =>
  `error_code = 'invalid_arguments' AND ${parameter} = ANY(string_to_array(refused_parameters, chr(10)))`;

type ListQuery = PayloadOf<typeof ListCalls>['query'];

/** Lists the calls that a caller's key may see, newest first. */
@Injectable()
export class CallList {
  constructor(private readonly database: Database) {}

  async page(caller: Caller, query: ListQuery): Promise<PageOf<StoredCall>> {
    const where = conditionsOf(caller, query);
    const rows = await this.database.query<CallRow & { has_next: boolean }>(
      `SELECT ${CALL_COLUMNS}, has_next FROM (
         SELECT *, lead(id) OVER newest IS NOT NULL AS has_next,
           sum(${CALL_BYTES})
             OVER (newest ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
         FROM calls WHERE ${where.sql}
         WINDOW newest AS (ORDER BY created_at DESC, id DESC)
         ORDER BY created_at DESC, id DESC LIMIT ${where.bind(query.limit ?? DEFAULT_PAGE_SIZE)}
       ) page WHERE coalesce(bytes_before, 0) < ${PAGE_BYTES} ORDER BY created_at DESC, id DESC`,
      where.values,
    );
    const last = rows.at(-1);
    const next_cursor = last?.has_next ? encodeCursor({ at: last.created_at.getTime(), id: last.id }) : null;
    return { data: rows.map(fromRow), next_cursor };
  }
}

function conditionsOf(caller: Caller, query: ListQuery): Conditions {
  const { cursor, status, conversation_id, error_code, refused_parameter, ended } = query;
  const { tool, agent, model } = namesAskedBy(query);
  const where = new Conditions();
  where.equal({
    tenant_id: caller.tenant_id,
    erased_at: null,
    user_id: caller.restrictions?.user ?? query.user,
  });
  where.equal({ status, error_code, conversation_id, tool: tool === null ? '' : tool, agent, model });
  where.within('created_at', timeRangeOf(query));
  if (!query.include_tests && conversation_id === undefined) where.add('NOT is_test');
  // Spelt out, so that a prepared plan can use the partial index.
  if (status && status !== 'succeeded') where.add(`status <> 'succeeded'`);
  if (ended !== undefined) where.add(ended ? 'finished_at IS NOT NULL' : IS_OPEN);
  if (query.needs_attention) where.add(NEEDS_ATTENTION);
  if (refused_parameter !== undefined) where.add(hasRefused(where.bind(parameterLines([refused_parameter]))));
  if (hasLists(caller)) {
    const [tools = [], agents = []] = [likePatternsOf(caller, 'tools'), likePatternsOf(caller, 'agents')];
    where.add(isListed(where.bind(viaWords({ tools, agents }))));
  }
  if (cursor !== undefined) {
    const { at, id } = decodeCursor(cursor, Cursor);
    where.add(`(created_at, id) < (${where.bind(new Date(at))}, ${where.bind(id)})`);
  }
  return where;
}
