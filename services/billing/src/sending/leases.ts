import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { Database } from '#database';

type LeasedTable = 'notifications' | 'meter_events';

export interface Leased {
  id: string;
  lease: string;
}

/** SQL for the time that many milliseconds from now, by the clock that all replicas share. */
export function inMs(milliseconds: string): string {
  return `now() + ${milliseconds}::float8 * interval '1 millisecond'`;
}

/** A row that is being sent falls due when its lease ends, so another replica takes over from a dead one. */
@Injectable()
export class Leases {
  constructor(
    private readonly database: Database,
    private readonly config: Config,
  ) {}

  async renewWhile(table: LeasedTable, { id, lease }: Leased, work: () => Promise<void>): Promise<void> {
    const { leaseMs } = this.config;
    const renewal = `UPDATE ${table} SET due_at = ${inMs('$3')} WHERE id = $1 AND lease = $2`;
    // A missed renewal at worst causes a repeat, which the receiver knows by its id.
    const renew = (): void => void this.database.query(renewal, [id, lease, leaseMs]).catch(() => undefined);
    const timer = setInterval(renew, leaseMs / 3);
    try {
      await work();
    } finally {
      clearInterval(timer);
    }
  }
}
