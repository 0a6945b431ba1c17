import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Config } from '#config';
import { Database } from '#database';
import { Lifecycle } from '#runtime';

const BATCH = 1000;
/** An erased call's id is kept this long, so that a late duplicate of its request cannot run. */
const TOMBSTONE_DAYS = 30;
const SWEEPS_PER_CLEANING = 10;

const WIPE = `spec = NULL, progress = NULL, tool = '', conversation_id = NULL, retry_request_id = NULL,
  finished_at = NULL, erased_at = now()`;

function olderThanDays(column: string): string {
  return `id = ANY(ARRAY(
    SELECT id FROM calls WHERE ${column} < now() - $1::float8 * interval '1 day'
    ORDER BY ${column} LIMIT ${BATCH} FOR UPDATE SKIP LOCKED))`;
}

/** Wipes calls that have ended, on request or by age. */
@Injectable()
export class CallEraser implements OnModuleInit {
  constructor(
    private readonly database: Database,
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

  private async expire(): Promise<boolean> {
    const { retentionDays } = this.config;
    const deleted = await this.count(`DELETE FROM calls WHERE ${olderThanDays('erased_at')}`, TOMBSTONE_DAYS);
    if (retentionDays === undefined) return deleted === BATCH;
    const wiped = await this.count(
      `UPDATE calls SET ${WIPE} WHERE ${olderThanDays('finished_at')}`,
      retentionDays,
    );
    return deleted === BATCH || wiped === BATCH;
  }

  private async count(statement: string, days: number): Promise<number> {
    return (await this.database.query(`${statement} RETURNING id`, [days])).length;
  }
}
