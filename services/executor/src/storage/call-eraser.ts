import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Config } from '#config';
import type { DataOwner } from '#contracts';
import { Database } from '#database';
import { Lifecycle } from '#runtime';
import { OnceKeys } from './once-keys';
import { TOOK_EFFECT } from './retry-chains';

const BATCH = 1000;
const SWEEPS_PER_CLEANING = 10;

const WIPE = `spec = NULL, progress = NULL, tool = '', conversation_id = NULL, retry_request_id = NULL,
  user_id = NULL, via = NULL, agent = NULL, model = NULL, error_code = NULL, refused_parameters = NULL,
  finished_at = NULL, erased_at = now(), erased_with_effect = ${TOOK_EFFECT}`;

const WIPE_EXPIRED = `
  UPDATE calls SET ${WIPE} WHERE id = ANY(ARRAY(
    SELECT id FROM calls WHERE finished_at < now() - $1::float8 * interval '1 day'
    ORDER BY finished_at LIMIT ${BATCH} FOR UPDATE SKIP LOCKED))
  RETURNING id`;

/**
 * Wipes calls that have ended, on request or by age. The id and status stay for good, as the ledger's entry does:
 * a call that got the same id again would repeat the effect, and not be counted.
 */
@Injectable()
export class CallEraser implements OnModuleInit {
  constructor(
    private readonly database: Database,
    private readonly keys: OnceKeys,
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
  ) {}

  onModuleInit(): void {
    this.lifecycle.every('call retention', this.config.sweepMs * SWEEPS_PER_CLEANING, () => this.expire());
  }

  /** Gives the number of calls that are left. */
  async eraseConversation(tenantId: string, conversationId: string): Promise<number> {
    const itsCalls = 'SELECT id FROM calls WHERE tenant_id = $1 AND conversation_id = $2';
    const values = [tenantId, conversationId];
    await this.database.query(
      `UPDATE calls SET ${WIPE}
       WHERE id = ANY(ARRAY(${itsCalls} AND finished_at IS NOT NULL ORDER BY id FOR UPDATE))`,
      values,
    );
    return (await this.database.query(itsCalls, values)).length;
  }

  /** Wipes some ended calls of a user, or else of the whole tenant. Gives true once no call is left. */
  async eraseSomeOf({ tenant_id: tenantId, user, cutoff = 'infinity' }: DataOwner): Promise<boolean> {
    const theirs = `tenant_id = $1 AND ${user === undefined ? 'erased_at IS NULL' : 'user_id = $2 AND created_at <= $3'}`;
    const values = user === undefined ? [tenantId] : [tenantId, user, cutoff];
    // The order keeps the planner to an index.
    await this.database.query(
      `UPDATE calls SET ${WIPE} WHERE id = ANY(ARRAY(
         SELECT id FROM calls WHERE ${theirs} AND finished_at IS NOT NULL
         ORDER BY created_at LIMIT ${BATCH} FOR UPDATE SKIP LOCKED))`,
      values,
    );
    const left = await this.database.query(
      `SELECT FROM calls WHERE ${theirs} ORDER BY created_at LIMIT 1`,
      values,
    );
    if (left.length > 0) return false;
    return user !== undefined || (await this.keys.deleteOfTenant(tenantId, BATCH)) === 0;
  }

  private async expire(): Promise<boolean> {
    const { retentionDays } = this.config;
    const deletedKeys = await this.keys.deleteExpired(BATCH);
    const wiped = retentionDays === undefined ? [] : await this.database.query(WIPE_EXPIRED, [retentionDays]);
    return deletedKeys === BATCH || wiped.length === BATCH;
  }
}
