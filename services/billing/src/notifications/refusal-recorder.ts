import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Config } from '#config';
import { Database } from '#database';
import { Lifecycle } from '#runtime';
import type { MonthlyLimit } from '../budget/refusals';
import { APPROACHING_PERCENT, THIS_MONTHS_USE } from './limit-monitor';

interface Refusal {
  tenant_id: string;
  name: MonthlyLimit;
  allowed: number;
}

// The order keeps two replicas from deadlocking.
const RECORD = `
  INSERT INTO limit_refusals SELECT total.tenant_id, month, limited.name, allowed
  FROM json_to_recordset($1) AS refusal (tenant_id uuid, name text, allowed bigint), ${THIS_MONTHS_USE}
    AND (total.tenant_id, limited.name) = (refusal.tenant_id, refusal.name)
    AND used * 100 >= allowed * ${APPROACHING_PERCENT}.0
  ORDER BY 1, 3, 4
  ON CONFLICT DO NOTHING`;

/** Records that a limit has refused work. It writes in the background, so that no reservation waits for it. */
@Injectable()
export class RefusalRecorder implements OnModuleInit {
  private readonly unwritten = new Map<string, Refusal>();
  private writer?: { wake(): void };

  constructor(
    private readonly database: Database,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
  ) {}

  onModuleInit(): void {
    this.writer = this.lifecycle.every('record refusals', this.config.sweepMs, () => this.write());
    this.lifecycle.onDrain(() => this.write());
  }

  add(tenantId: string, name: MonthlyLimit, allowed: number): void {
    this.unwritten.set(`${tenantId} ${name} ${allowed}`, { tenant_id: tenantId, name, allowed });
    this.writer?.wake();
  }

  private async write(): Promise<void> {
    const taken = [...this.unwritten];
    if (taken.length === 0) return;
    await this.database.query(RECORD, [JSON.stringify(taken.map(([, refusal]) => refusal))]);
    // One that came again meanwhile stays, as more may have been used by then.
    for (const [key, refusal] of taken) if (this.unwritten.get(key) === refusal) this.unwritten.delete(key);
  }
}
