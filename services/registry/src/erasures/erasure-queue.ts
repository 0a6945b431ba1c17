import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import type { DataOwner } from '#contracts';
import { batched, Database, type Queryable } from '#database';
import { backlogReadings, type Reading } from '#telemetry';

export interface ClaimedErasure {
  id: string;
  lease: string;
  owner: DataOwner;
  /** The first step that is not done. */
  step: number;
  age_ms: number;
}

type Row = Omit<ClaimedErasure, 'owner'> & { tenant_id: string; user_id: string | null; cutoff: Date };

const COLUMNS = `
  id, lease, tenant_id, user_id, step, cutoff, (extract(epoch FROM now() - created_at) * 1000)::float8 AS age_ms`;

const inMs = (parameter: string): string => `now() + ${parameter}::float8 * interval '1 millisecond'`;

// Later than the step's start, since a service's clock may be ahead of the database's.
const NEXT_CUTOFF = `now() + interval '30 seconds'`;

// A second request starts over, as the user may have new work in a service that the first had finished with.
const ADD = `
  INSERT INTO erasures (tenant_id, user_id, cutoff) VALUES ($1, $2, ${NEXT_CUTOFF})
  ON CONFLICT (tenant_id, user_id) DO UPDATE SET step = 0, cutoff = excluded.cutoff, lease = NULL, due_at = now()`;

// A claimed erasure falls due when its lease ends, so another replica takes over from a dead one.
const CLAIM = `
  UPDATE erasures SET lease = gen_random_uuid(), due_at = ${inMs('$3')}
  WHERE id = (
    SELECT id FROM erasures WHERE due_at <= now() AND id <> ALL ($1::uuid[]) AND tenant_id <> ALL ($2::uuid[])
    ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED)
  RETURNING ${COLUMNS}`;

const IS_HELD = 'id = $1 AND lease = $2';
const RENEW = `UPDATE erasures SET due_at = ${inMs('$3')} WHERE ${IS_HELD}`;
const RELEASE = `UPDATE erasures SET due_at = ${inMs('$3')}, lease = NULL WHERE ${IS_HELD}`;
const END_STEP = `UPDATE erasures SET step = step + 1, cutoff = ${NEXT_CUTOFF} WHERE ${IS_HELD} RETURNING ${COLUMNS}`;

// A request that was authenticated before a tenant's deletion may reach its service afterwards. So a tenant is erased
// once more when no such request can be left. A user is not, since new work of theirs is allowed.
const FINISH = `
  WITH rechecked AS (
    UPDATE erasures SET is_recheck = true, step = 0, lease = NULL, due_at = now() + interval '15 minutes'
    WHERE ${IS_HELD} AND user_id IS NULL AND NOT is_recheck
  )
  DELETE FROM erasures WHERE ${IS_HELD} AND (user_id IS NOT NULL OR is_recheck)`;

const ARE_OPEN = `
  SELECT CASE WHEN asked.user_id IS NULL
    THEN EXISTS (SELECT FROM erasures WHERE tenant_id = asked.tenant_id AND user_id IS NULL AND NOT is_recheck)
    ELSE EXISTS (SELECT FROM erasures WHERE tenant_id = asked.tenant_id AND user_id = asked.user_id)
  END AS is_open
  FROM unnest($1::uuid[], $2::text[]) WITH ORDINALITY AS asked (tenant_id, user_id, position) ORDER BY position`;

const BACKLOG = `
  SELECT count(*)::int AS size, coalesce(extract(epoch FROM now() - min(created_at)), 0)::float8 AS age
  FROM erasures WHERE NOT is_recheck`;

/** The erasures that are under way. A finished one leaves no row, since the row names its user. */
@Injectable()
export class ErasureQueue {
  readonly isOpen = batched(async (owners: DataOwner[]) => {
    const rows = await this.database.query<{ is_open: boolean }>(ARE_OPEN, [
      owners.map(({ tenant_id }) => tenant_id),
      owners.map(({ user }) => user),
    ]);
    return rows.map(({ is_open }) => is_open);
  });

  constructor(
    private readonly database: Database,
    private readonly config: Config,
  ) {}

  async add(transaction: Queryable, { tenant_id, user }: DataOwner): Promise<void> {
    await transaction.query(ADD, [tenant_id, user]);
  }

  /** Leases the one that has been due longest. */
  async claim(except: { ids: string[]; tenants: string[] }): Promise<ClaimedErasure | undefined> {
    const [row] = await this.database.query<Row>(CLAIM, [except.ids, except.tenants, this.config.leaseMs]);
    return row && erasureOf(row);
  }

  /** Gives it at its next step, or nothing if another replica has taken over or it was asked for again. */
  async endStep({ id, lease }: ClaimedErasure): Promise<ClaimedErasure | undefined> {
    const [row] = await this.database.query<Row>(END_STEP, [id, lease]);
    return row && erasureOf(row);
  }

  async renew({ id, lease }: ClaimedErasure): Promise<void> {
    await this.database.query(RENEW, [id, lease, this.config.leaseMs]);
  }

  async release({ id, lease }: ClaimedErasure, dueInMs: number): Promise<void> {
    await this.database.query(RELEASE, [id, lease, dueInMs]);
  }

  async finish({ id, lease }: ClaimedErasure): Promise<void> {
    await this.database.query(FINISH, [id, lease]);
  }

  async backlog(): Promise<Reading[]> {
    const rows = await this.database.query<{ size: number; age: number }>(BACKLOG);
    return rows.flatMap(({ size, age }) => backlogReadings('registry', 'erasures', size, age));
  }
}

function erasureOf({ tenant_id, user_id, cutoff, ...claimed }: Row): ClaimedErasure {
  const owner = user_id === null ? { tenant_id } : { tenant_id, user: user_id, cutoff: cutoff.toISOString() };
  return { ...claimed, owner };
}
