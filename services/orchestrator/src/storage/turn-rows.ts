import { Injectable } from '@nestjs/common';
import { isLongWait, type PageOf, type Turn } from '#contracts';
import { batched, Database, encodeCursor } from '#database';
import { parseStoredJson } from '#json';
import { jsonBytes } from '../machine/payloads';
import type { Checkpoint, Run, TurnOptions } from '../machine/state';
import { findOpenTurn, turnView } from '../machine/turn-view';
import { idleUntil } from '../machine/waiting';
import { type ConversationKey, ConversationRows, unlessNotFound } from './conversation-rows';
import { readEvent } from './event-rows';
import { fitTurn } from './format-1/fit-turn';
import { CHECKPOINT_FORMAT } from './formats';
import { DEFAULT_PAGE_SIZE, firstPage, numberIn, PAGE_BYTES, type PageRow, type Paging } from './paging';
import { PayloadRows } from './payload-rows';

/** A turn's row, without what the turn has said and done. */
export interface TurnRecord {
  id: string;
  conversationId: string;
  fingerprint?: string;
  eventsAfter: number;
  /** Set once the turn has finished. */
  checkpoint?: Checkpoint;
  options?: TurnOptions;
  run?: Run;
}

interface RecordRow {
  id: string;
  conversation_id: string;
  fingerprint: string | null;
  events_after: number;
  checkpoint: string | null;
}

interface ContentRow {
  id: string;
  conversation_id: string;
  is_finished: boolean;
  is_copy: boolean;
  /** The event of a finished turn, or the copy that format 1 kept. For an open turn, its conversation's state. */
  text: string;
}

const OF_TENANT = `FROM turns JOIN conversations ON conversations.id = turns.conversation_id
  WHERE turns.tenant_id = $1 AND NOT deleted`;

const RECORD = `SELECT turns.id, conversation_id, fingerprint, events_after, checkpoint ${OF_TENANT} AND turns.id = $2`;

const CONTENT = `
  SELECT turns.id, conversation_id, number, checkpoint IS NOT NULL AS is_finished, finished_event IS NULL AS is_copy,
    coalesce(
      (SELECT event FROM events WHERE events.conversation_id = turns.conversation_id AND events.id = finished_event),
      finished_turn,
      state
    ) AS text
  ${OF_TENANT}`;

// Only the sizes of the texts are read until the last step.
const FIRST_THAT_FIT = `
  SELECT * FROM (
    SELECT *, array_position($2, id) AS place,
      sum(octet_length(text)) OVER (ORDER BY array_position($2, id)) AS bytes, count(*) OVER () AS found
    FROM (${CONTENT} AND turns.id = ANY ($2::uuid[])) contents
  ) sized WHERE bytes <= ${PAGE_BYTES} OR bytes = octet_length(text) ORDER BY place`;

const OPEN = 'SELECT id, conversation_id FROM turns WHERE id = ANY ($1::uuid[]) AND checkpoint IS NULL';

@Injectable()
export class TurnRows {
  private readonly conversationOfOpenTurn = batched(async (ids: string[]) => {
    const rows = await this.database.query<{ id: string; conversation_id: string }>(OPEN, [ids]);
    const byId = new Map(rows.map((row) => [row.id, row.conversation_id]));
    return ids.map((id) => byId.get(id));
  });

  constructor(
    private readonly database: Database,
    private readonly conversationRows: ConversationRows,
    private readonly payloadRows: PayloadRows,
  ) {}

  async findRecord(tenantId: string, id: string): Promise<TurnRecord | undefined> {
    const [row] = await this.database.query<RecordRow>(RECORD, [tenantId, id]);
    if (!row) return undefined;
    const record = {
      id: row.id,
      conversationId: row.conversation_id,
      fingerprint: row.fingerprint ?? undefined,
      eventsAfter: row.events_after,
    };
    if (!row.checkpoint) return record;
    const { options, run, ...checkpoint } = CHECKPOINT_FORMAT.read(row.checkpoint);
    return { ...record, checkpoint, options, run };
  }

  async find(tenantId: string, id: string): Promise<Turn | undefined> {
    const [row] = await this.database.query<ContentRow>(`${CONTENT} AND turns.id = $2`, [tenantId, id]);
    return row && this.read(tenantId, row).catch(unlessNotFound);
  }

  /** Reads turns in the order of `ids` until a page is full. `taken` counts the ids used up, erased ones included. */
  async findFirst(tenantId: string, ids: string[]): Promise<{ turns: Turn[]; taken: number }> {
    type Row = ContentRow & { place: number; found: number };
    const rows = await this.database.query<Row>(FIRST_THAT_FIT, [tenantId, ids]);
    const last = rows.at(-1);
    const taken = last && rows.length < last.found ? last.place : ids.length;
    const turns: Turn[] = [];
    let bytes = 0;
    for (const row of rows) {
      const turn = await this.read(tenantId, row).catch(unlessNotFound);
      if (!turn) continue;
      // An open turn's text only refers to its output and calls.
      bytes += row.is_finished ? row.text.length : jsonBytes(turn);
      if (bytes > PAGE_BYTES && turns.length > 0) return { turns, taken: row.place - 1 };
      turns.push(turn);
    }
    return { turns, taken };
  }

  /** Whether the turn is queued or running, and not only waiting for a time that is far off. */
  async isBusy(tenantId: string, id: string): Promise<boolean> {
    const conversationId = await this.conversationOfOpenTurn(id);
    const stored = conversationId && (await this.conversationRows.find({ tenantId, id: conversationId }));
    const status = stored && findOpenTurn(stored.state, id)?.status;
    if (!stored || (status !== 'queued' && status !== 'running')) return false;
    return !isLongWait(idleUntil(stored.state), new Date());
  }

  async page(
    { tenantId, id }: ConversationKey,
    { limit = DEFAULT_PAGE_SIZE, cursor }: Paging,
  ): Promise<PageOf<Turn>> {
    const sql = firstPage(`${CONTENT} AND conversation_id = $2 AND number > $3`, '$4');
    const rows = await this.database.query<ContentRow & PageRow>(sql, [
      tenantId,
      id,
      numberIn(cursor),
      limit,
    ]);
    const last = rows.at(-1);
    return {
      data: await Promise.all(rows.map((row) => this.read(tenantId, row))),
      next_cursor: last?.more ? encodeCursor(last.number) : null,
    };
  }

  private async read(
    tenantId: string,
    { id, conversation_id, is_finished, is_copy, text }: ContentRow,
  ): Promise<Turn> {
    if (is_finished)
      return is_copy ? fitTurn(parseStoredJson<Turn>(text), text) : (readEvent(text).data as unknown as Turn);
    const conversation = this.payloadRows.conversationOf(tenantId, conversation_id, text);
    const open = findOpenTurn(conversation.state, id);
    if (!open) throw new Error(`The turn ${id} is neither finished nor open.`);
    return turnView(conversation, open.turn, open.status);
  }
}
