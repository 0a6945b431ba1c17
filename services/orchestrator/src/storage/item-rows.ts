import { Injectable } from '@nestjs/common';
import { Database } from '#database';
import { OUTCOME_FORMAT } from '../machine/change';
import type { EndedItem, LoopKey, NodeStatus } from '../machine/state';

const OF_LOOP = 'FROM loop_items WHERE conversation_id = $1 AND turn_id = $2 AND node = $3';

interface ItemSummary {
  index: number;
  status: NodeStatus;
  bytes: number;
}

/** Reads the outcomes of loops' items. An item has a row once it has ended, and the row never changes. */
@Injectable()
export class ItemRows {
  constructor(private readonly database: Database) {}

  all(conversationId: string, loop: LoopKey): Promise<EndedItem[]> {
    return this.read(loop, `SELECT index, outcome ${OF_LOOP}`, [conversationId, loop.turnId, loop.position]);
  }

  at(conversationId: string, loop: LoopKey, indexes: number[]): Promise<EndedItem[]> {
    const sql = `SELECT index, outcome ${OF_LOOP} AND index = ANY ($4::int[])`;
    return this.read(loop, sql, [conversationId, loop.turnId, loop.position, indexes]);
  }

  /** Of the items from `from` up to, but not including, `to`. */
  summaries(conversationId: string, loop: LoopKey, from: number, to: number): Promise<ItemSummary[]> {
    return this.database.query<ItemSummary>(
      `SELECT index, status, octet_length(outcome) AS bytes ${OF_LOOP} AND index >= $4 AND index < $5`,
      [conversationId, loop.turnId, loop.position, from, to],
    );
  }

  private async read(loop: LoopKey, sql: string, parameters: unknown[]): Promise<EndedItem[]> {
    const rows = await this.database.query<{ index: number; outcome: string }>(sql, parameters);
    return rows.map(({ index, outcome }) => ({ ...loop, index, outcome: OUTCOME_FORMAT.read(outcome) }));
  }
}
