import { Injectable } from '@nestjs/common';
import type { DataOwner } from '#contracts';
import { Database, listUserIds, type UserIdPage } from '#database';
import { Rollups } from '#insights';
import { UsageRelay } from '#usage';
import { CallChanges } from '../calls/call-changes';
import { abandonCall } from '../calls/cancel-call';
import { CallEraser } from '../storage/call-eraser';
import { CallReader } from '../storage/call-reader';

const CANCELLATIONS_PER_REQUEST = 500;

/** Lists the users who have calls, and erases a user's or a tenant's calls. */
@Injectable()
export class UserData {
  constructor(
    private readonly database: Database,
    private readonly reader: CallReader,
    private readonly changes: CallChanges,
    private readonly eraser: CallEraser,
    private readonly relay: UsageRelay,
    private readonly rollups: Rollups,
  ) {}

  listUsers(page: UserIdPage): Promise<string[]> {
    return listUserIds(this.database, 'calls', page);
  }

  /**
   * Does a bounded share, and gives true once nothing is left. A call that has been sent is wiped only when it has
   * ended, so that its `once` key shows its true outcome. No other user's row holds more of a call than its id.
   */
  async erase(owner: DataOwner): Promise<boolean> {
    return (
      (await this.cancel(owner, 'all')) &&
      (await this.eraser.eraseSomeOf(owner)) &&
      (owner.user !== undefined || (await this.rollups.eraseTenant(owner.tenant_id))) &&
      !(await this.relay.holds(owner))
    );
  }

  /** Does a bounded share, and gives true once it has been through every open call. */
  async cancel(owner: DataOwner, which: 'all' | 'standalone'): Promise<boolean> {
    let cancelled = 0;
    for await (const open of this.reader.openOf(owner, which)) {
      cancelled += await this.changes.applyToEach(open, abandonCall);
      if (cancelled >= CANCELLATIONS_PER_REQUEST) return false;
    }
    return true;
  }
}
