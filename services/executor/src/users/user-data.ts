import { Injectable } from '@nestjs/common';
import type { DataOwner, PayloadOf, USER_DATA } from '#contracts';
import { Database } from '#database';
import { UsageRelay } from '#usage';
import { CallChanges } from '../calls/call-changes';
import { abandonCall } from '../calls/cancel-call';
import { CallEraser } from '../storage/call-eraser';
import { CallReader } from '../storage/call-reader';

const CANCELLATIONS_PER_REQUEST = 500;

// A loose index scan, so that a user with many calls costs no more than one with few.
const NEXT_USERS = `
  WITH RECURSIVE users AS (
    (SELECT user_id FROM calls WHERE tenant_id = $1 AND user_id >= $2 AND user_id > $3 ORDER BY user_id LIMIT 1)
    UNION ALL
    SELECT (SELECT user_id FROM calls WHERE tenant_id = $1 AND user_id > users.user_id ORDER BY user_id LIMIT 1)
    FROM users WHERE starts_with(users.user_id, $2)
  ) SELECT user_id FROM users WHERE starts_with(user_id, $2) LIMIT $4`;

type UserQuery = PayloadOf<typeof USER_DATA.executor.listUsers>;

/** Lists the users who have calls, and erases a user's or a tenant's calls. */
@Injectable()
export class UserData {
  constructor(
    private readonly database: Database,
    private readonly reader: CallReader,
    private readonly changes: CallChanges,
    private readonly eraser: CallEraser,
    private readonly relay: UsageRelay,
  ) {}

  async listUsers({ tenant_id, prefix = '', after = '', limit }: UserQuery): Promise<string[]> {
    const rows = await this.database.query<{ user_id: string }>(NEXT_USERS, [
      tenant_id,
      prefix,
      after,
      limit,
    ]);
    return rows.map(({ user_id }) => user_id);
  }

  /**
   * Does a bounded share, and gives true once nothing is left. A call that has been sent is wiped only when it has
   * ended, so that its `once` key shows its true outcome. No other user's row holds more of a call than its id.
   */
  async erase(owner: DataOwner): Promise<boolean> {
    return (
      (await this.cancel(owner, 'all')) &&
      (await this.eraser.eraseSomeOf(owner)) &&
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
