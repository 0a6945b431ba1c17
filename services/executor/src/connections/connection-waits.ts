import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Bus } from '#bus';
import { Config } from '#config';
import { AreConnected, type ConnectionKey } from '#contracts';
import { Database } from '#database';
import { Lifecycle } from '#runtime';
import { CallChanges } from '../calls/call-changes';
import { SchedulerWakeup } from '../scheduling/scheduler-wakeup';
import { CallReader } from '../storage/call-reader';
import { resumeConnected } from './connection-wait';

const KEYS_PER_SWEEP = 1000;
const BEFORE_ALL: ConnectionKey = {
  tenant_id: '00000000-0000-0000-0000-000000000000',
  user: '',
  connector: '',
};

const AWAITED = `
  SELECT DISTINCT tenant_id, user_id AS "user", connector FROM calls
  WHERE status = 'awaiting_connection' AND (tenant_id, user_id, connector) > ($1, $2, $3)
  ORDER BY 1, 2, 3 LIMIT ${KEYS_PER_SWEEP}`;

/** Lets the calls that await a connection go on once their user has it. */
@Injectable()
export class ConnectionWaits implements OnModuleInit {
  /** Each sweep checks one page of keys, so its cost does not grow with the calls that wait. */
  private checkedUpTo = BEFORE_ALL;

  constructor(
    private readonly database: Database,
    private readonly reader: CallReader,
    private readonly changes: CallChanges,
    private readonly wakeup: SchedulerWakeup,
    private readonly bus: Bus,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
  ) {}

  onModuleInit(): void {
    this.lifecycle.every('awaited connections', this.config.sweepMs, () => this.checkNextKeys());
  }

  async resume(key: ConnectionKey): Promise<void> {
    for await (const calls of this.reader.awaitingConnection(key)) {
      await this.changes.applyToEach(calls, (call) => resumeConnected(call, key.connector));
      this.wakeup.wake();
    }
  }

  private async checkNextKeys(): Promise<void> {
    const { tenant_id, user, connector } = this.checkedUpTo;
    const connections = await this.database.query<ConnectionKey>(AWAITED, [tenant_id, user, connector]);
    this.checkedUpTo = connections[KEYS_PER_SWEEP - 1] ?? BEFORE_ALL;
    if (connections.length === 0) return;
    const { connected } = await this.bus.request(AreConnected, { connections });
    for (const key of connections.filter((_, index) => connected[index])) await this.resume(key);
  }
}
