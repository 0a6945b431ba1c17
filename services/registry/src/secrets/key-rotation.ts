import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Any, Not } from 'typeorm';
import { Config } from '#config';
import { Database } from '#database';
import { Lifecycle } from '#runtime';
import { Log } from '#telemetry';
import { SecretRow } from '../storage/entities';
import { UnknownKeyError } from './keyring';
import { Vault } from './vault';

const BATCH_ROWS = 200;

/** Refuses to start without the keys that stored secrets need, and moves them all to the current key. */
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
    const unreadable = await this.database.transaction(({ manager }) =>
      manager.existsBy(SecretRow, { key_id: Not(Any([currentId, ...previousIds])) }),
    );
    if (unreadable) throw new UnknownKeyError();
    if (previousIds.length === 0) return;

    while (await this.moveBatch());
    this.log.info('Every stored secret is encrypted with the current key');
    // During a rolling restart, other replicas still write with a previous key.
    this.lifecycle.every('re-encrypt secrets', this.config.sweepMs, () => this.moveBatch());
  }

  private moveBatch(): Promise<boolean> {
    const { keyring } = this.vault;
    return this.database.transaction(async ({ manager }) => {
      const rows = await manager.find(SecretRow, {
        where: { key_id: Any(keyring.previousIds) },
        order: { tenant_id: 'ASC', name: 'ASC' },
        take: BATCH_ROWS,
        lock: { mode: 'pessimistic_write' },
      });
      for (const row of rows) {
        const secretId = { tenant_id: row.tenant_id, name: row.name };
        await manager.update(SecretRow, secretId, keyring.seal(secretId, keyring.open(row)));
      }
      return rows.length > 0;
    });
  }
}
