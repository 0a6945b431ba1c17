import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { EraseCalls } from '#contracts';
import { Database } from '#database';
import { ExecutorClient } from '../calls/executor-client';
import { Conversations } from '../conversations/conversations';
import { completeErasure, deleteConversation, forgetCalls } from '../machine/deletion';
import type { Conversation } from '../machine/state';
import { ConversationRows, keyOf, unlessNotFound } from '../storage/conversation-rows';
import { FileEraser } from './file-eraser';

const RECORD_TABLES = ['messages', 'events', 'turns', 'receipts', 'loop_items'];
export const CONTENT_TABLES = [...RECORD_TABLES, 'payloads'];

/** The clauses that erase what belongs to the conversations whose ids a query gives. */
export function eraseContents(ids: string, tables = CONTENT_TABLES): string {
  return tables
    .map((table) => `erased_${table} AS (DELETE FROM ${table} WHERE conversation_id = ANY (ARRAY(${ids})))`)
    .join(', ');
}

const IF_DELETED = 'SELECT id FROM conversations WHERE id = $1 AND tenant_id = $2 AND deleted';
const ERASE_RECORDS = `WITH ${eraseContents(IF_DELETED, RECORD_TABLES)} SELECT`;
const ERASE_ALL = `WITH ${eraseContents(IF_DELETED)} SELECT`;

/** Erases a deleted conversation. Its emptied row stays, so that a repeated request cannot open it again. */
@Injectable()
export class Eraser {
  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly executor: ExecutorClient,
    private readonly conversations: Conversations,
    private readonly rows: ConversationRows,
    private readonly files: FileEraser,
  ) {}

  /** The sweeper repeats this until every call has ended and could be erased. */
  async erase({ state, payloads }: Conversation): Promise<void> {
    const key = keyOf(state);
    await this.files.release(key.tenantId, [key.id]);
    if (state.calls.length > 0) {
      // The payloads hold the orders of the open calls, which are needed to withdraw them.
      await this.database.query(ERASE_RECORDS, [key.id, key.tenantId]);
      await this.withdrawCalls({ state, payloads });
    }
    // Also where no call is open: this commit writes what an upgrade of the state has left to write.
    await this.conversations.change(key, forgetCalls);
    await this.database.query(ERASE_ALL, [key.id, key.tenantId]);

    const { still_open } = await this.bus.request(EraseCalls, {
      tenant_id: key.tenantId,
      conversation_id: key.id,
    });
    if (still_open > 0) return;
    // The sweeper erases each of these in its turn.
    for (const nested of await this.rows.nestedIn(key))
      await this.conversations.change(nested, deleteConversation);
    await this.conversations.change(key, completeErasure);
  }

  /** Once the executor has recorded these, no order that is still on its way can run. */
  async withdrawCalls({ state, payloads }: Conversation): Promise<void> {
    await Promise.all(
      state.calls.map((call) => this.executor.withdraw(payloads, call).catch(unlessNotFound)),
    );
  }
}
