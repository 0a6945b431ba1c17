import { Injectable } from '@nestjs/common';
import { hasCode, notFound, type PageOf } from '#contracts';
import { batched, Database, decodeCursor, encodeCursor, listUserIds, type UserIdPage } from '#database';
import type { Conversation, ConversationState } from '../machine/state';
import { DEFAULT_PAGE_SIZE, NewestFirstPosition, PAGE_BYTES, type Paging } from './paging';
import { PayloadRows } from './payload-rows';

export interface ConversationKey {
  tenantId: string;
  id: string;
}

export function keyOf({ id, context }: Pick<ConversationState, 'id' | 'context'>): ConversationKey {
  return { tenantId: context.tenant_id, id };
}

export interface StoredConversation extends Conversation {
  revision: number;
  stateText: string;
  updatedAt: Date;
}

export interface ListFilter extends Paging {
  agent?: string;
  user?: string;
  workflow?: string;
  include_tests?: boolean;
  /** `LIKE` patterns. Leaves only the conversations that were opened with such an agent, and no tools of their own. */
  firstAgents?: string[];
}

interface Row {
  id: string;
  tenant_id: string;
  revision: number;
  /** Null where it is too large to be read together with others, as one of format 1 can be. */
  state: string | null;
  updated_at: Date;
}

const SHARED_READ_BYTES = 128 * 1024;
const COLUMNS = `id, tenant_id, revision, updated_at,
  CASE WHEN octet_length(state) <= ${SHARED_READ_BYTES} THEN state END AS state`;

/** SQL for a conversation that a key with these `LIKE` patterns for agents may see. */
export function wasOpenedWith(patterns: string): string {
  return `(coalesce(first_agent, conversations.agent) LIKE ANY (${patterns}) AND NOT has_own_tools)`;
}

/** Reads conversations as they are stored now, past any cache. */
@Injectable()
export class ConversationRows {
  private readonly findRow = batched((ids: string[]) => this.findRows(ids), { concurrency: 2 });
  private readonly findLargeRow = batched(
    (ids: string[]) => this.findRows(ids, 'id, tenant_id, revision, updated_at, state'),
    { maxSize: 1 },
  );

  constructor(
    private readonly database: Database,
    private readonly payloadRows: PayloadRows,
  ) {}

  /** Also gives one that has been deleted. */
  async find({ tenantId, id }: ConversationKey): Promise<StoredConversation | undefined> {
    const row = await this.findRow(id.toLowerCase());
    return row?.tenant_id === tenantId ? this.read(row) : undefined;
  }

  async get(key: ConversationKey): Promise<StoredConversation> {
    const stored = await this.find(key);
    if (!stored || stored.state.deletion) throw notFound('conversation', key.id);
    return stored;
  }

  /** Newest first. `show` gives an item and its size, and the page ends early once it is full. */
  async list<Item>(
    tenantId: string,
    { limit = DEFAULT_PAGE_SIZE, cursor, agent, user, workflow, include_tests, firstAgents }: ListFilter,
    kind: ConversationState['kind'],
    show: (conversation: StoredConversation) => Promise<{ item: Item; bytes: number } | undefined>,
  ): Promise<PageOf<Item>> {
    const [createdMs, id] = cursor === undefined ? [] : decodeCursor(cursor, NewestFirstPosition);
    // Spelt out only where given, so that a prepared plan can use their indexes.
    const equal = Object.entries({ user_id: user, workflow }).filter(([, value]) => value !== undefined);
    const rows = await this.database.query<Row & { created_at: Date }>(
      `SELECT ${COLUMNS}, created_at FROM conversations
       WHERE tenant_id = $1 AND kind = $6 AND NOT deleted AND ($2::text IS NULL OR agent = $2)
         AND ($7::text[] IS NULL OR ${wasOpenedWith('$7')}) ${include_tests ? '' : 'AND suite_run_id IS NULL'}
         AND (created_at, id) < ($3, $4) ${equal.map(([column], at) => `AND ${column} = $${8 + at}`).join(' ')}
       ORDER BY created_at DESC, id DESC LIMIT $5`,
      [
        tenantId,
        agent,
        createdMs === undefined ? 'infinity' : new Date(createdMs),
        id ?? tenantId,
        limit + 1,
        kind,
        firstAgents,
        ...equal.map(([, value]) => value),
      ],
    );
    const data: Item[] = [];
    let bytes = 0;
    let taken = 0;
    for (const row of rows.slice(0, limit)) {
      const conversation = await this.read(row);
      // One that is deleted while the page is being read is left out.
      const shown = conversation && (await show(conversation).catch(unlessNotFound));
      bytes += shown?.bytes ?? 0;
      if (bytes > PAGE_BYTES && data.length > 0) break;
      if (shown) data.push(shown.item);
      taken++;
    }
    const last = taken < rows.length ? rows[taken - 1] : undefined;
    return { data, next_cursor: last ? encodeCursor([last.created_at.getTime(), last.id]) : null };
  }

  /** In the order of their UTF-8 bytes. */
  listUsers(page: UserIdPage): Promise<string[]> {
    return listUserIds(this.database, 'conversations', page);
  }

  /** The conversations that did the work of this one's calls, and are not erased yet. */
  async nestedIn({ tenantId, id }: ConversationKey): Promise<ConversationKey[]> {
    const sql = 'SELECT id FROM conversations WHERE parent_id = $1 AND tenant_id = $2 AND NOT deleted';
    const rows = await this.database.query<{ id: string }>(sql, [id, tenantId]);
    return rows.map((row) => ({ tenantId, id: row.id }));
  }

  /** Takes conversations whose calls are due for a check, and puts off their next one. */
  claimDue(limit: number): Promise<ConversationKey[]> {
    return this.database.query<ConversationKey>(
      `UPDATE conversations SET sweep_at = now() + sweep_ms * interval '1 ms'
       WHERE id = ANY (ARRAY(
         SELECT id FROM conversations WHERE sweep_at <= now() ORDER BY sweep_at LIMIT $1 FOR UPDATE SKIP LOCKED))
       RETURNING id, tenant_id AS "tenantId"`,
      [limit],
    );
  }

  /** Takes conversations of which a wait has ended, and keeps them from other replicas until `retryAt`. */
  claimWoken(now: Date, retryAt: Date, limit: number, order: 'ASC' | 'DESC'): Promise<ConversationKey[]> {
    return this.database.query<ConversationKey>(
      `UPDATE conversations SET wake_at = $2
       WHERE id = ANY (ARRAY(
         SELECT id FROM conversations WHERE wake_at <= $1 ORDER BY wake_at ${order} LIMIT $3 FOR UPDATE SKIP LOCKED))
       RETURNING id, tenant_id AS "tenantId"`,
      [now, retryAt, limit],
    );
  }

  async nextWakeTime(): Promise<Date | undefined> {
    const [row] = await this.database.query<{ wake_at: Date }>(
      'SELECT wake_at FROM conversations WHERE wake_at IS NOT NULL ORDER BY wake_at LIMIT 1',
    );
    return row?.wake_at;
  }

  private async findRows(ids: string[], columns = COLUMNS): Promise<(Row | undefined)[]> {
    const rows = await this.database.query<Row>(
      `SELECT ${columns} FROM conversations WHERE id = ANY ($1::uuid[])`,
      [ids],
    );
    const byId = new Map(rows.map((row) => [row.id, row]));
    return ids.map((id) => byId.get(id));
  }

  private async read(found: Row): Promise<StoredConversation | undefined> {
    const row = found.state === null ? await this.findLargeRow(found.id) : found;
    if (!row?.state) return undefined;
    const { id, tenant_id, revision, state: stateText, updated_at: updatedAt } = row;
    return { ...this.payloadRows.conversationOf(tenant_id, id, stateText), revision, stateText, updatedAt };
  }
}

export function unlessNotFound(error: unknown): undefined {
  if (!hasCode(error, 'not_found')) throw error;
}

export function unlessConflict(error: unknown): undefined {
  if (!hasCode(error, 'conflict')) throw error;
}
