import { Injectable } from '@nestjs/common';
import type { TurnUsage } from '#contracts';
import { Database } from '#database';
import { Conversations } from '../../conversations/conversations';
import { deleteConversation } from '../../machine/deletion';
import { stopAllWork } from '../../machine/stop-work';
import { addUsage, NO_USAGE } from '../../machine/turn-view';
import { type ConversationKey, ConversationRows, unlessNotFound } from '../../storage/conversation-rows';

export interface TreeNode extends ConversationKey {
  /** It has an open call or a generation. */
  isBusy: boolean;
}

const TREES = `
  WITH RECURSIVE tree AS (
    SELECT id, sweep_at FROM conversations WHERE id = ANY ($2::uuid[]) AND tenant_id = $1
    UNION
    SELECT nested.id, nested.sweep_at FROM tree JOIN conversations nested ON nested.parent_id = tree.id
  )
  SELECT id, $1::uuid AS "tenantId",
    sweep_at IS NOT NULL OR id IN (SELECT conversation_id FROM generations WHERE tenant_id = $1) AS "isBusy"
  FROM tree`;

/** A trial's conversations, together with the nested ones that do the work of their calls. */
@Injectable()
export class ConversationTrees {
  constructor(
    private readonly database: Database,
    private readonly rows: ConversationRows,
    private readonly conversations: Conversations,
  ) {}

  /** Those that exist, as they were at one moment. */
  under(tenantId: string, rootIds: string[]): Promise<TreeNode[]> {
    return this.database.query<TreeNode>(TREES, [tenantId, rootIds]);
  }

  async usageOf(nodes: TreeNode[]): Promise<TurnUsage> {
    const stored = await Promise.all(nodes.map((node) => this.rows.find(node)));
    return stored.reduce((sum, each) => addUsage(sum, each?.state.testUsage ?? NO_USAGE), NO_USAGE);
  }

  async stop(nodes: TreeNode[]): Promise<void> {
    const busy = nodes.filter(({ isBusy }) => isBusy);
    await Promise.all(busy.map((node) => this.conversations.change(node, stopAllWork).catch(unlessNotFound)));
  }

  async delete(nodes: TreeNode[]): Promise<void> {
    await Promise.all(
      nodes.map((node) => this.conversations.change(node, deleteConversation).catch(unlessNotFound)),
    );
  }
}
