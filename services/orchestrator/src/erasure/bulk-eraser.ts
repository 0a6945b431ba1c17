import { Injectable } from '@nestjs/common';
import { hasCallEnded } from '#contracts';
import { Database, deleteBatchSql } from '#database';
import { UsageRelay } from '#usage';
import { ExecutorClient } from '../calls/executor-client';
import { Conversations } from '../conversations/conversations';
import { completeErasure, deleteConversation, forgetCalls } from '../machine/deletion';
import type { ConversationState } from '../machine/state';
import { type ConversationKey, unlessNotFound } from '../storage/conversation-rows';
import { CONTENT_TABLES, Eraser } from './eraser';
import { FileEraser } from './file-eraser';
import { SuiteRunEraser } from './suite-run-eraser';

const BATCH = 200;
/** Fewer of those with open calls, each of which may have many large orders to withdraw. */
const BUSY_IN_BATCH = 50;
const ROWS_PER_DELETE = 5000;
/** No further batch starts after this, so that the registry has its answer in time. */
const REQUEST_MS = 1000;

const SELECT = 'SELECT id, sweep_at IS NOT NULL AS is_busy FROM conversations';
const IS_USERS = 'tenant_id = $1 AND user_id = $2 AND created_at <= $3';
const OF_USER = `${SELECT} WHERE ${IS_USERS} LIMIT ${BATCH}`;
// Nested work comes last, because its rows are kept for a while and would otherwise fill every batch.
const OF_TENANT = `
  (${SELECT} WHERE tenant_id = $1 AND kind IN ('chat', 'run', 'draft') LIMIT ${BATCH})
  UNION ALL
  (${SELECT} WHERE tenant_id = $1 AND kind = 'nested' LIMIT ${BATCH})
  LIMIT ${BATCH}`;

/** Those with an open call, a wait or a generation, which have not been stopped yet. */
const workingOf = (isTheirs: string): string => `
  (${SELECT} WHERE ${isTheirs} AND NOT deleted AND sweep_at IS NOT NULL LIMIT ${BUSY_IN_BATCH})
  UNION
  (${SELECT} WHERE ${isTheirs} AND NOT deleted AND wake_at IS NOT NULL LIMIT ${BATCH})
  UNION
  (${SELECT} WHERE ${isTheirs} AND NOT deleted
    AND id = ANY (ARRAY(SELECT conversation_id FROM generations WHERE tenant_id = $1)) LIMIT ${BATCH})`;
const WORKING_OF_USER = workingOf(IS_USERS);
const WORKING_OF_TENANT = workingOf('tenant_id = $1');

const deleteSome = (table: string, condition: string): string =>
  deleteBatchSql(table, condition, ROWS_PER_DELETE);
const OF_CONVERSATIONS = 'conversation_id = ANY ($1::uuid[])';
const DELETE_CONTENTS = `WITH ${CONTENT_TABLES.map(
  (table) => `erased_${table} AS (${deleteSome(table, OF_CONVERSATIONS)})`,
).join(', ')} SELECT`;
const WITHOUT_CONTENTS = `
  SELECT id FROM unnest($1::uuid[]) AS given (id) WHERE ${CONTENT_TABLES.map(
    (table) => `(SELECT true FROM ${table} WHERE conversation_id = given.id LIMIT 1) IS NULL`,
  ).join(' AND ')}`;
const DELETE_ROWS = 'DELETE FROM conversations WHERE id = ANY ($1::uuid[]) AND deleted';
const DELETE_SETUPS = deleteSome('setups', 'tenant_id = $1');
const HAS_SETUPS = 'SELECT FROM setups WHERE tenant_id = $1 LIMIT 1';

/**
 * Erases all the conversations and files of a user or a tenant, a share for each request. The executor erases their calls
 * itself. A row names its user until all else is gone, so whatever a crash leaves is found again.
 */
@Injectable()
export class BulkEraser {
  constructor(
    private readonly database: Database,
    private readonly conversations: Conversations,
    private readonly eraser: Eraser,
    private readonly executor: ExecutorClient,
    private readonly relay: UsageRelay,
    private readonly files: FileEraser,
    private readonly suiteRuns: SuiteRunEraser,
  ) {}

  /** Gives true once nothing is left. The emptied rows stay, so that a repeated request cannot open them again. */
  async eraseUser(tenantId: string, user: string, cutoff = 'infinity'): Promise<boolean> {
    // A run would go on opening conversations.
    if (!(await this.suiteRuns.eraseSomeOfUser(tenantId, user, cutoff))) return false;
    if (!(await this.stopWork(tenantId, WORKING_OF_USER, [tenantId, user, cutoff]))) return false;
    if (!(await this.files.eraseSomeOf({ tenant_id: tenantId, user, cutoff }))) return false;
    const isErased = await this.inBatches(OF_USER, [tenantId, user, cutoff], async (ids) => {
      const emptied = await this.empty(tenantId, ids);
      return emptied.length;
    });
    return isErased && !(await this.relay.holds({ tenant_id: tenantId, user }));
  }

  /** Gives true once nothing is left, not even the emptied rows. */
  async eraseTenant(tenantId: string): Promise<boolean> {
    if (!(await this.suiteRuns.eraseSomeOfTenant(tenantId))) return false;
    if (!(await this.stopWork(tenantId, WORKING_OF_TENANT, [tenantId]))) return false;
    if (!(await this.files.eraseSomeOf({ tenant_id: tenantId }))) return false;
    const isErased = await this.inBatches(OF_TENANT, [tenantId], async (ids) => {
      const removable = await this.withoutOpenParent(tenantId, await this.empty(tenantId, ids));
      await this.database.query(DELETE_ROWS, [removable.map(({ id }) => id)]);
      return removable.length;
    });
    if (!isErased) return false;
    await this.database.query(DELETE_SETUPS, [tenantId]);
    const setups = await this.database.query(HAS_SETUPS, [tenantId]);
    return setups.length === 0 && !(await this.relay.holds({ tenant_id: tenantId }));
  }

  /** This comes first, as emptying all the idle conversations can take hours. Gives true once none is working. */
  private stopWork(tenantId: string, query: string, parameters: string[]): Promise<boolean> {
    return this.inBatches(query, parameters, async (ids) => (await this.stopAll(tenantId, ids)).length);
  }

  /** `erase` gives the number that it has finished. Gives true once the query finds no more. */
  private async inBatches(
    query: string,
    parameters: string[],
    erase: (ids: string[]) => Promise<number>,
  ): Promise<boolean> {
    const deadline = performance.now() + REQUEST_MS;
    while (performance.now() < deadline) {
      const rows = await this.database.query<{ id: string; is_busy: boolean }>(query, parameters);
      if (rows.length === 0) return true;
      const busy = rows.filter(({ is_busy }) => is_busy).slice(0, BUSY_IN_BATCH);
      const batch = [...busy, ...rows.filter(({ is_busy }) => !is_busy)];
      if ((await erase(batch.map(({ id }) => id))) === 0) break;
    }
    return false;
  }

  /** Gives those that are empty now. Another has more rows than one request deletes, or a generation to count. */
  private async empty(tenantId: string, ids: string[]): Promise<ConversationState[]> {
    const stopped = await this.stopAll(tenantId, ids);
    await this.files.release(tenantId, stopped);
    await this.database.query(DELETE_CONTENTS, [stopped]);
    const emptied = await this.database.query<{ id: string }>(WITHOUT_CONTENTS, [stopped]);
    const states = await eachExisting(emptied, ({ id }) =>
      this.conversations.change({ tenantId, id }, completeErasure, ({ state }) => state),
    );
    return states.filter(({ generations }) => generations.length === 0);
  }

  private stopAll(tenantId: string, ids: string[]): Promise<string[]> {
    return eachExisting(ids, (id) => this.stop({ tenantId, id }));
  }

  private async stop(key: ConversationKey): Promise<string> {
    const deleted = await this.conversations.change(key, deleteConversation, ({ state, payloads }) => ({
      state,
      payloads,
    }));
    if (deleted.state.calls.length > 0) {
      await this.eraser.withdrawCalls(deleted);
      await this.conversations.change(key, forgetCalls);
    }
    return key.id;
  }

  /** The executor follows nested work until its call ends, and would start it again if it found no row. */
  private async withoutOpenParent(
    tenantId: string,
    states: ConversationState[],
  ): Promise<ConversationState[]> {
    const calls = states.flatMap(({ parent }) => (parent ? [{ id: parent.callId }] : []));
    if (calls.length === 0) return states;
    const statuses = await this.executor.readStatuses(tenantId, calls);
    const open = new Set(statuses.filter(({ status }) => !hasCallEnded(status)).map(({ id }) => id));
    return states.filter(({ parent }) => !parent || !open.has(parent.callId));
  }
}

/** Leaves out those that retention, or another replica, has removed meanwhile. */
async function eachExisting<Item, Result>(
  items: Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results = await Promise.all(items.map((item) => work(item).catch(unlessNotFound)));
  return results.filter((result) => result !== undefined);
}
