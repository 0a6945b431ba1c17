import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { LIMITS, type PageOf } from '#contracts';
import { Database, encodeCursor } from '#database';
import type { Change, Receipt } from '../machine/change';
import type { ConversationState } from '../machine/state';
import type { HistoryMessage } from '../messages/history-message';
import { MESSAGE_FORMAT } from '../messages/message-format';
import { RECEIPT_FORMAT } from './formats';
import { DEFAULT_PAGE_SIZE, firstPage, numberIn, type PageRow, type Paging } from './paging';

const CACHE_BYTES = 1.5 * LIMITS.historyBytes;
/** What a message's objects weigh beside their text. */
const OVERHEAD_BYTES = 200;
const ROWS_PER_READ = 2000;

const SELECT = `SELECT position AS number, message AS text FROM messages
  WHERE conversation_id = $1 AND position >= $2::bigint AND position < $3`;
const PAGE = firstPage(SELECT, '$4');
// A message's role comes before its parts, in every format.
const SYSTEM_PAGE = firstPage(`${SELECT} AND strpos(left(message, 100), '"role":"system"') > 0`, '$4');

const SIZE =
  'SELECT coalesce(sum(octet_length(message)), 0)::bigint AS bytes FROM messages WHERE conversation_id = $1';
const FIRST_WITHIN_LIMIT = `
  SELECT min(position) AS position FROM (
    SELECT position, sum(octet_length(message)) OVER (ORDER BY position DESC) AS bytes
    FROM messages WHERE conversation_id = $1 AND position < $2
  ) newest WHERE bytes <= ${LIMITS.historyBytes}`;

type HistoryKey = Pick<
  ConversationState,
  'id' | 'createdAt' | 'messageCount' | 'historyEpoch' | 'historyBytes'
>;

interface HistoryEntry {
  position: number;
  message: HistoryMessage;
  bytes: number;
}

/** The newest messages within `LIMITS.historyBytes`, and the system messages before them. */
interface Window {
  /** The id of an expired conversation can be used again, so its age is a part of this. */
  version: string;
  /** The position after the last message. */
  end: number;
  entries: readonly HistoryEntry[];
  bytes: number;
}

/** A history only grows within an epoch, so a turn reads no more than the messages that are new to this replica. */
@Injectable()
export class Histories {
  private readonly cache = new LRUCache<string, Window>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ bytes, entries }) => bytes + (entries.length + 1) * OVERHEAD_BYTES,
  });

  constructor(private readonly database: Database) {}

  /** Gives fewer than `messageCount` entries where the history is past its limit. */
  async recent(key: HistoryKey): Promise<readonly HistoryEntry[]> {
    let window = this.cached(key);
    if (window.end >= key.messageCount)
      return window.entries.filter(({ position }) => position < key.messageCount);
    const start = Math.max(window.end, await this.firstWithinLimit(key));
    if (start > window.end) window = withoutDialogue(window);
    // Of the messages that the limit leaves out, only the instructions are read.
    for await (const entries of this.between(key.id, window.end, start, SYSTEM_PAGE))
      window = extended(
        window,
        entries.filter(({ message }) => message.role === 'system'),
      );
    for await (const entries of this.between(key.id, start, key.messageCount))
      window = extended(window, entries);
    this.cache.set(key.id, window);
    return window.entries;
  }

  /** Roughly how large the whole history is. */
  async sizeOf({ id, historyBytes }: HistoryKey): Promise<number> {
    return historyBytes ?? (await this.database.query<{ bytes: number }>(SIZE, [id]))[0]?.bytes ?? 0;
  }

  /** In pieces of a bounded size. */
  async *between(
    conversationId: string,
    start: number,
    end: number,
    sql = PAGE,
  ): AsyncGenerator<HistoryEntry[]> {
    for (let next = start; next < end;) {
      const rows = await this.database.query<PageRow>(sql, [conversationId, next, end, ROWS_PER_READ]);
      const last = rows.at(-1);
      if (!last) return;
      yield rows.map(({ number, text }) => entryOf(number, MESSAGE_FORMAT.read(text), text));
      next = last.number + 1;
    }
  }

  async page(
    { id, messageCount }: ConversationState,
    { limit = DEFAULT_PAGE_SIZE, cursor }: Paging,
  ): Promise<PageOf<HistoryMessage>> {
    const rows = await this.database.query<PageRow>(PAGE, [id, numberIn(cursor), messageCount, limit]);
    const last = rows.at(-1);
    return {
      data: rows.map(({ text }) => MESSAGE_FORMAT.read(text)),
      next_cursor: last?.more ? encodeCursor(last.number + 1) : null,
    };
  }

  async findReceipt(tenantId: string, id: string): Promise<Receipt | undefined> {
    const sql = 'SELECT receipt FROM receipts WHERE id = $1 AND tenant_id = $2';
    const [row] = await this.database.query<{ receipt: string }>(sql, [id, tenantId]);
    return row && RECEIPT_FORMAT.read(row.receipt);
  }

  /** Adds the messages of a change that has committed, if the cache holds all those before them. */
  addCommitted({ state, messages }: Change): void {
    const window = this.cached(state);
    if (messages[0]?.position !== window.end || window.end + messages.length !== state.messageCount) return;
    const entries = messages.map(({ position, message, text }) => entryOf(position, message, text));
    this.cache.set(state.id, extended(window, entries));
  }

  forget(conversationId: string): void {
    this.cache.delete(conversationId);
  }

  private async firstWithinLimit(key: HistoryKey): Promise<number> {
    // The size counts characters, each of which takes up to three bytes.
    if ((await this.sizeOf(key)) <= LIMITS.historyBytes / 3) return 0;
    const [row] = await this.database.query<{ position: number | null }>(FIRST_WITHIN_LIMIT, [
      key.id,
      key.messageCount,
    ]);
    return row?.position ?? 0;
  }

  private cached({ id, createdAt, historyEpoch }: HistoryKey): Window {
    const version = `${createdAt} ${historyEpoch}`;
    const window = this.cache.get(id);
    return window?.version === version ? window : { version, end: 0, entries: [], bytes: 0 };
  }
}

function entryOf(position: number, message: HistoryMessage, text: string): HistoryEntry {
  return { position, message, bytes: Buffer.byteLength(text) };
}

function withoutDialogue(window: Window): Window {
  const entries = window.entries.filter(({ message }) => message.role === 'system');
  return { ...window, entries, bytes: entries.reduce((sum, { bytes }) => sum + bytes, 0) };
}

function extended(window: Window, added: HistoryEntry[]): Window {
  const end = (added.at(-1)?.position ?? window.end - 1) + 1;
  let bytes = added.reduce((sum, entry) => sum + entry.bytes, window.bytes);
  const entries = window.entries.concat(added);
  if (bytes <= LIMITS.historyBytes) return { ...window, end, entries, bytes };

  let systemBytes = 0;
  const kept = entries.filter((entry) => {
    if (bytes <= LIMITS.historyBytes) return true;
    // Instructions stay, unless they would leave the dialogue too little room.
    if (entry.message.role === 'system' && (systemBytes += entry.bytes) <= LIMITS.historyBytes / 2)
      return true;
    bytes -= entry.bytes;
    return false;
  });
  return { ...window, end, entries: kept, bytes };
}
