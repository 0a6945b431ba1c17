import { type ChangeKind, TenantChanged } from '#contracts';
import type { BrokerConnection } from '../connection/broker-connection';
import type { Broadcasts } from './broadcasts';

const INTERVAL_MS = 250;

/** Gathers what has changed, so that a tenant costs one broadcast an interval, however busy it is. */
export class Hints {
  private readonly unsent = new Map<string, Set<ChangeKind>>();
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly connection: Pick<BrokerConnection, 'isConnected' | 'onReconnect'>,
    private readonly broadcasts: Pick<Broadcasts, 'send'>,
  ) {
    connection.onReconnect(() => this.flush());
  }

  add(tenantId: string, kind: ChangeKind): void {
    const kinds = this.unsent.get(tenantId);
    if (kinds) kinds.add(kind);
    else this.unsent.set(tenantId, new Set([kind]));
    this.timer ??= setTimeout(() => this.flush(), INTERVAL_MS).unref();
  }

  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (!this.connection.isConnected) return;
    for (const [tenantId, kinds] of this.unsent)
      this.broadcasts.send(TenantChanged, tenantId, { kinds: [...kinds] });
    this.unsent.clear();
  }
}
