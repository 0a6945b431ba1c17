import { newId } from '#contracts';
import type { Database } from '#database';
import { IS_KEY } from './connection-rows';

const UNTIL = "now() + $6 * interval '1 ms'";

// Taking over from a holder who is alive would send a spent token, and so end the grant. A lease also runs out
// when the database is away. So the first to find it expired only contests it, and the holder has that long again.
const CLAIM = `
  UPDATE connections SET
    lease_id = CASE WHEN lease_id IS NULL OR is_lease_contested THEN $5 ELSE lease_id END,
    is_lease_contested = lease_id IS NOT NULL AND lease_id <> $5 AND NOT is_lease_contested,
    lease_until = ${UNTIL}
  WHERE ${IS_KEY} AND revision = $4
    AND (lease_id = $5 OR (lease_until IS NULL OR lease_until <= now()) AND (retry_at IS NULL OR retry_at <= now()))
  RETURNING lease_id = $5 AS is_held`;
const RENEW = `
  UPDATE connections SET lease_until = ${UNTIL}, is_lease_contested = false
  WHERE ${IS_KEY} AND revision = $4 AND lease_id = $5 RETURNING 1`;
const RELEASE = `
  UPDATE connections SET lease_id = NULL, lease_until = NULL, is_lease_contested = false,
    retry_at = ${UNTIL}, failure = $7, failures = failures + 1
  WHERE ${IS_KEY} AND revision = $4 AND lease_id = $5`;

/** The sole right to refresh one revision of a connection. Each method can be repeated after an outage. */
export class RefreshLease {
  private readonly params: string[];

  constructor(
    private readonly database: Database,
    key: string[],
    revision: string,
    private readonly lengthMs: number,
  ) {
    this.params = [...key, revision, newId()];
  }

  async claim(): Promise<boolean> {
    const [row] = await this.database.query<{ is_held: boolean }>(CLAIM, [...this.params, this.lengthMs]);
    return row?.is_held ?? false;
  }

  /** False once another has it, or the connection has been replaced or deleted. */
  async renew(): Promise<boolean> {
    return (await this.database.query(RENEW, [...this.params, this.lengthMs])).length > 0;
  }

  /** Renews it until the work has ended. */
  async keepDuring(work: () => Promise<void>): Promise<void> {
    let renewal: Promise<unknown> | undefined;
    const timer = setInterval(() => {
      // One that fails is made up for by the next.
      renewal ??= this.renew()
        .catch(() => false)
        .then(() => (renewal = undefined));
    }, this.lengthMs / 6);
    try {
      await work();
    } finally {
      clearInterval(timer);
    }
  }

  async releaseAfterFailure(reason: string, pauseMs: number): Promise<void> {
    await this.database.query(RELEASE, [...this.params, pauseMs, reason]);
  }
}
