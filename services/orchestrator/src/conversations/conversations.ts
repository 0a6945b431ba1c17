import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { KeyedQueue } from '#concurrency';
import { Config } from '#config';
import { type Failure, hasCode, isOutage, notFound, ToolbusError, type WorkContext } from '#contracts';
import { batched, Database } from '#database';
import { withSchemaBudgetOf } from '#schema';
import { Log } from '#telemetry';
import { advance, type Command } from '../machine/advance';
import { Change } from '../machine/change';
import { closeGeneration, type GenerationReport, applyGenerationReport } from '../machine/generation-report';
import { blankState } from '../machine/new-conversation';
import { failOpenTurns } from '../machine/stop-work';
import { idleUntil, isTurnWaiting } from '../machine/waiting';
import { type Commit, commitChanges } from '../storage/commit-changes';
import {
  type ConversationKey,
  ConversationRows,
  keyOf,
  type StoredConversation,
} from '../storage/conversation-rows';
import { STATE_FORMAT } from '../storage/formats';
import { Histories } from '../storage/histories';
import { ItemRows } from '../storage/item-rows';
import { PayloadGone, PayloadRows } from '../storage/payload-rows';
import { Effects } from './effects';

const CACHE_BYTES = 24 * 1024 * 1024;
const MAX_CONFLICTS = 50;

const INTERNAL: Failure = {
  code: 'internal',
  message: 'Toolbus could not go on with this turn. Its log has the cause.',
};

/** Reads the result of a change. It runs before any other change can alter the state. */
type View<T> = (change: Change) => T | Promise<T>;

/**
 * The one writer of conversations: it loads a state, runs the machine on a command, commits, and performs the effects.
 * A change commits only on the revision that it was made on, so any replica can take any message, and a cached
 * state that has gone stale costs only a second try. A command may therefore be applied more than once.
 */
@Injectable()
export class Conversations {
  private readonly queue = new KeyedQueue();
  private readonly commit: (commit: Commit) => Promise<boolean>;
  private readonly cache = new LRUCache<string, StoredConversation>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ stateText, payloads }) => stateText.length + payloads.trim(),
  });

  constructor(
    private readonly rows: ConversationRows,
    private readonly payloadRows: PayloadRows,
    private readonly itemRows: ItemRows,
    private readonly histories: Histories,
    private readonly effects: Effects,
    private readonly log: Log,
    database: Database,
    config: Config,
  ) {
    this.commit = batched((commits) => commitChanges(database, commits, config), {
      bytesOf: ({ change, stateText }) => stateText.length + change.bytes,
      tenantOf: ({ change }) => change.state.context.tenant_id,
    });
  }

  /** Fails with `conflict` where the id is taken. */
  create<T>(id: string, context: WorkContext, command: Command, view: View<T>): Promise<T> {
    return this.queue.run(id, async () => {
      const now = new Date();
      const payloads = this.payloadRows.payloadsOf(context.tenant_id, id);
      const unsaved = {
        state: blankState(id, context, now),
        payloads,
        revision: 0,
        stateText: '',
        updatedAt: now,
      };
      const change = await this.run(unsaved, command);
      if ((await this.save(unsaved, change)) === 'saved') return view(change);
      throw new ToolbusError(
        'conflict',
        'This Idempotency-Key belongs to a conversation that was deleted. Use a new one.',
      );
    });
  }

  change(key: ConversationKey, command: Command): Promise<void>;
  change<T>(key: ConversationKey, command: Command, view: View<T>): Promise<T>;
  change<T>({ tenantId, id }: ConversationKey, command: Command, view?: View<T>): Promise<T | void> {
    const key = { tenantId, id: id.toLowerCase() };
    return this.queue.run(key.id, async () => {
      const cached = this.takeCached(key);
      const change =
        (cached && (await this.changeCached(cached, command))) ??
        (await this.changeStored(key, command, cached));
      return view?.(change);
    });
  }

  /**
   * For a command that no client waits on, and that would come again for as long as it fails. Where the machine
   * cannot apply it, `discard` marks it as handled and the open turns fail, with the cause in the log.
   */
  async changeOrFail(
    key: ConversationKey,
    command: Command,
    discard: (change: Change) => void,
  ): Promise<void> {
    try {
      await this.change(key, command);
    } catch (error) {
      if (isOutage(error) || hasCode(error, 'not_found')) throw error;
      this.log.error(
        { err: error, conversation_id: key.id },
        'A turn fails, because a command could not be applied',
      );
      await this.change(key, (change) => {
        discard(change);
        return failOpenTurns(change, hasCode(error, 'too_large') ? error : INTERNAL);
      });
    }
  }

  reportGeneration(key: ConversationKey, report: GenerationReport): Promise<void> {
    return this.changeOrFail(
      key,
      (change) => applyGenerationReport(change, report),
      (change) => closeGeneration(change, report),
    );
  }

  /** It leaves the cache, because a change alters it and may then fail. */
  private takeCached({ id, tenantId }: ConversationKey): StoredConversation | undefined {
    const cached = this.cache.get(id);
    if (cached?.state.context.tenant_id !== tenantId) return undefined;
    this.cache.delete(id);
    return cached;
  }

  /** Only a commit proves that the cached state was current. A refusal, or nothing to do, proves nothing. */
  private async changeCached(cached: StoredConversation, command: Command): Promise<Change | undefined> {
    const change = await this.run(cached, command).catch(() => undefined);
    return change && (await this.save(cached, change)) === 'saved' ? change : undefined;
  }

  private async changeStored(
    key: ConversationKey,
    command: Command,
    stale?: StoredConversation,
  ): Promise<Change> {
    for (let conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
      const stored = await this.rows.find(key);
      if (!stored) throw notFound('conversation', key.id);
      if (stale?.state.createdAt === stored.state.createdAt) stored.payloads.reuseCacheOf(stale.payloads);
      stale = stored;
      try {
        const change = await this.run(stored, command);
        if ((await this.save(stored, change)) !== 'stale') return change;
      } catch (error) {
        if (!(error instanceof PayloadGone)) throw error;
      }
    }
    throw new ToolbusError('unavailable', 'The conversation is being changed too often. Try again shortly.');
  }

  private async run(conversation: StoredConversation, command: Command): Promise<Change> {
    const change = new Change(conversation, new Date(), (loop) =>
      this.itemRows.all(conversation.state.id, loop),
    );
    // A sweep changes the conversations of many tenants.
    await withSchemaBudgetOf(change.state.context.tenant_id, () => advance(change, command));
    return change;
  }

  private async save(before: StoredConversation, change: Change): Promise<'saved' | 'unchanged' | 'stale'> {
    const { state, payloads, now } = change;
    const stateText = STATE_FORMAT.write(state);
    if (stateText === before.stateText) return 'unchanged';
    const revision = before.revision + 1;
    if (!(await this.commit({ change, revision, stateText }))) return 'stale';

    payloads.markCommitted();
    if (!state.turn && state.calls.length === 0) payloads.keepOnly(state.variables, state.tools);
    // A conversation that has ended, or waits for a person or a time, holds no memory.
    if (state.deletion || state.ended || isTurnWaiting(state) || idleUntil(state))
      this.histories.forget(state.id);
    else {
      this.cache.set(state.id, { state, payloads, revision, stateText, updatedAt: now });
      this.histories.addCommitted(change);
    }
    const key = keyOf(state);
    this.effects.perform(change, this.reportGeneration.bind(this, key));
    return 'saved';
  }
}
