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
const LOCKED_ROWS_PAUSE_MS = 50;

type AnyTable = SealedTable<{ tenant_id: string }>;
const TABLES = Object.values(SEALED) as AnyTable[];

/** Refuses to start without the keys that stored secrets and tokens need, and moves them all to the current key. */
@Injectable()
export class KeyRotation implements OnModuleInit {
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

    for (const table of TABLES) await this.moveAll(table);
    this.log.info('Every stored secret is encrypted with the current key');
    // During a rolling restart, other replicas still write with a previous key.
    for (const table of TABLES)
      this.lifecycle.every(`re-encrypt ${table.name}`, this.config.sweepMs, () => this.moveBatch(table));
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

  private async moveAll(table: AnyTable): Promise<void> {
    const { previousIds } = this.vault.keyring;
    for (;;) {
      while (await this.moveBatch(table));
      if (!(await this.keysUsedIn(table)).some((id) => previousIds.includes(id))) return;
      await sleep(LOCKED_ROWS_PAUSE_MS);
    }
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
