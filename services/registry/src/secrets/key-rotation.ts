import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Config } from '#config';
import { Database } from '#database';
import { Lifecycle } from '#runtime';
import { Log } from '#telemetry';
import { type Sealed, UnknownKeyError } from './keyring';
import { SEALED, type SealedTable } from './sealed-tables';
import { Vault } from './vault';

const BATCH_ROWS = 200;
/** Of each table but that of secrets. A tenant may have millions of users, which must not hold up a start. */
const BATCHES_AT_START = 25;
const LOCKED_ROWS_PAUSE_MS = 50;

type AnyTable = SealedTable<{ tenant_id: string }>;
const TABLES = Object.values(SEALED) as AnyTable[];

/** Refuses to start without the keys that stored secrets and tokens need, and moves them all to the current key. */
@Injectable()
export class KeyRotation implements OnModuleInit {
  private hasFinished = false;

  constructor(
    private readonly database: Database,
    private readonly vault: Vault,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  async onModuleInit(): Promise<void> {
    const { currentId, previousIds } = this.vault.keyring;
    for (const table of TABLES) {
      const used = await this.keysUsedIn(table);
      if (used.some((id) => id !== currentId && !previousIds.includes(id))) throw new UnknownKeyError();
    }
    if (previousIds.length === 0) return;

    for (const table of TABLES)
      await this.moveAtMost(table, table === SEALED.secrets ? Infinity : BATCHES_AT_START);
    if (!(await this.checkFinished()))
      this.log.warn('Tokens are still being encrypted with the current key. Keep the previous keys for now');
    // It never stops: during a rolling restart, other replicas still write with a previous key.
    this.lifecycle.every('re-encrypt', this.config.sweepMs, () => this.moveMore());
  }

  private async moveAtMost(table: AnyTable, batches: number): Promise<void> {
    for (let count = 0; count < batches && (await this.usesPreviousKey(table)); count++)
      if (!(await this.moveBatch(table))) await sleep(LOCKED_ROWS_PAUSE_MS);
  }

  private async moveMore(): Promise<boolean> {
    for (const table of TABLES) if (await this.moveBatch(table)) return true;
    if (!this.hasFinished) await this.checkFinished();
    return false;
  }

  /** A batch passes over locked rows, so an empty one does not prove it. */
  private async checkFinished(): Promise<boolean> {
    for (const table of TABLES) if (await this.usesPreviousKey(table)) return false;
    this.log.info('Every stored secret and token is encrypted with the current key');
    return (this.hasFinished = true);
  }

  private async usesPreviousKey(table: AnyTable): Promise<boolean> {
    return (await this.keysUsedIn(table)).some((id) => this.vault.keyring.previousIds.includes(id));
  }

  /** Steps through the index from key to key, where DISTINCT would read every row. */
  private async keysUsedIn({ name }: AnyTable): Promise<string[]> {
    const rows = await this.database.query<{ id: string }>(`
      WITH RECURSIVE used (id) AS (
        SELECT min(key_id) FROM ${name}
        UNION ALL SELECT (SELECT min(key_id) FROM ${name} WHERE key_id > used.id) FROM used WHERE used.id IS NOT NULL
      ) SELECT id FROM used WHERE id IS NOT NULL`);
    return rows.map(({ id }) => id);
  }

  private moveBatch(table: AnyTable): Promise<boolean> {
    const { keyring } = this.vault;
    return this.database.transaction(async ({ query }) => {
      const rows = await query<Sealed & { tenant_id: string; place: string }>(
        `SELECT ctid AS place, * FROM ${table.name} WHERE key_id = ANY ($1)
         LIMIT ${BATCH_ROWS} FOR NO KEY UPDATE SKIP LOCKED`,
        [keyring.previousIds],
      );
      if (rows.length === 0) return false;
      const resealed = rows.map((row) => table.seal(keyring, row, table.open(keyring, row)).sealed);
      await query(
        `UPDATE ${table.name} SET key_id = $1, sealed = ($3::bytea[])[array_position($2::tid[], ctid)]
         WHERE ctid = ANY ($2::tid[])`,
        [keyring.currentId, rows.map(({ place }) => place), resealed],
      );
      return true;
    });
  }
}
