import { Injectable } from '@nestjs/common';
import { LIMITS, type StoredEvent, type Turn } from '#contracts';
import { Database } from '#database';
import type { JsonObject } from '#json';
import { EVENT_FORMAT } from '../machine/payloads';
import type { ConversationState } from '../machine/state';
import { fitTurn } from './format-1/fit-turn';
import { firstPage, type PageRow } from './paging';

/** Smaller than other pages, as many readers may each be catching up on a conversation of their own. */
const PAGE_BYTES = 2 * 1024 * 1024;
const PAGE = firstPage(
  'SELECT id AS number, event AS text FROM events WHERE conversation_id = $1 AND id > $2::bigint',
  '$3',
  PAGE_BYTES,
);

@Injectable()
export class EventRows {
  constructor(private readonly database: Database) {}

  async after(state: ConversationState, eventId: number): Promise<{ events: StoredEvent[]; more: boolean }> {
    if (eventId >= state.lastEventId) return { events: [], more: false };
    const rows = await this.database.query<PageRow>(PAGE, [state.id, eventId, LIMITS.pageSize]);
    return { events: rows.map(({ text }) => readEvent(text)), more: rows.at(-1)?.more ?? false };
  }
}

export function readEvent(text: string): StoredEvent {
  const event = EVENT_FORMAT.read(text);
  if (event.name !== 'turn.finished') return event;
  return { ...event, data: fitTurn(event.data as unknown as Turn, text) as unknown as JsonObject };
}
