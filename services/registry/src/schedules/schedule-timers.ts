import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { type Failure, LIMITS, newId, type ScheduleRun } from '#contracts';
import { Database, unnest } from '#database';
import { DueTimes, type Timing } from './due-times';
import type { WorkType } from './schedule-body';
import { FAILURE_FORMAT } from './schedule-history';

/** Schedules of one tenant that one claim takes. */
const BATCH_SIZE = 32;

/** A due time whose work is to be started. Every try has the same id and the same version of the schedule. */
export interface DueRun {
  name: string;
  due_at: Date;
  id: string;
  version: number;
  type: WorkType;
  /** An earlier try may have started it. */
  is_retry: boolean;
  /** Since the first try. */
  age_ms: number;
  /** Until the schedule's next due time. Null once it has been paused. */
  next_in_ms: number | null;
}

export interface Claim {
  tenant_id: string;
  lease: string;
  names: string[];
  runs: DueRun[];
}

/** What came of one try. */
export type StartResult =
  | { status: 'running' }
  | { status: 'failed' | 'skipped'; error: Failure }
  | { status: 'starting'; retryInMs: number };

interface Timer extends Timing {
  name: string;
  timed_since: Date;
  next_at: Date | null;
  now: Date;
}

const inMs = (value: string): string => `now() + ${value}::float8 * interval '1 millisecond'`;
const msBetween = (start: string, end: string): string =>
  `(extract(epoch FROM ${end} - ${start}) * 1000)::float8`;

// In a random order, so that no tenant waits for another's backlog.
const LOOK_AHEAD = `
  SELECT
    ARRAY(
      SELECT tenant_id::text FROM schedule_timers WHERE wake_at <= now() AND tenant_id <> ALL ($1::uuid[])
      GROUP BY tenant_id ORDER BY random() LIMIT $2
    ) AS tenants,
    (SELECT ${msBetween('now()', 'min(wake_at)')} FROM schedule_timers WHERE wake_at > now()) AS "nextInMs"`;

// A claimed timer wakes when its lease ends, so another replica takes over from a dead one.
const LEASE = `
  UPDATE schedule_timers SET lease = $2, wake_at = ${inMs('$3')}
  WHERE tenant_id = $1 AND name = ANY (ARRAY(
    SELECT name FROM schedule_timers WHERE tenant_id = $1 AND wake_at <= now()
    ORDER BY wake_at LIMIT ${BATCH_SIZE} FOR UPDATE SKIP LOCKED))
  RETURNING name, cron, time_zone, timed_since, next_at, now()`;

const STARTING = `r.tenant_id = $1 AND r.name = ANY ($2) AND r.status = 'starting'`;

interface Tick {
  name: string;
  id: string;
  due_at: Date;
  next_at: Date;
}
const TICKS = unnest<Tick>('tick', {
  name: 'text',
  id: 'uuid',
  due_at: 'timestamptz',
  next_at: 'timestamptz',
});

// A schedule has one start under way at most. Its later times wait, and then only the latest is run.
const ADD_RUNS = `
  WITH moved AS (
    UPDATE schedule_timers t SET next_at = tick.next_at FROM ${TICKS.sql(3)}
    WHERE t.tenant_id = $1 AND t.name = ANY ($2) AND t.name = tick.name
      AND t.name <> ALL (ARRAY(SELECT name FROM schedule_runs r WHERE ${STARTING}))
    RETURNING t.tenant_id, t.name, tick.due_at, t.version, t.type, tick.id, now()
  )
  INSERT INTO schedule_runs (tenant_id, name, due_at, version, type, id, claimed_at) TABLE moved
  ON CONFLICT DO NOTHING`;

const DUE_RUNS = `
  SELECT r.name, due_at, id, r.version, r.type, id <> ALL ($3::uuid[]) AS is_retry,
    ${msBetween('claimed_at', 'now()')} AS age_ms, ${msBetween('now()', 'next_at')} AS next_in_ms
  FROM schedule_runs r JOIN schedule_timers t USING (tenant_id, name) WHERE ${STARTING} AND t.name = ANY ($2)`;

const IS_HELD = 't.tenant_id = $1 AND t.name = ANY ($2) AND t.lease = $3';
const RENEW = `UPDATE schedule_timers t SET wake_at = ${inMs('$4')} WHERE ${IS_HELD}`;
const LOCK_HELD = `SELECT name FROM schedule_timers t WHERE ${IS_HELD} ORDER BY name FOR UPDATE`;

interface Ending {
  name: string;
  id: string;
  status: ScheduleRun['status'];
  error?: string;
}
const ENDINGS = unnest<Ending>('ending', { name: 'text', id: 'uuid', status: 'text', error: 'text' });

// That work has started is true whoever holds the lease, even if another replica has given it up.
const RECORD = `
  UPDATE schedule_runs r SET status = ending.status, error = ending.error, is_started = ending.status = 'running'
  FROM ${ENDINGS.sql(4)}
  WHERE r.tenant_id = $1 AND r.name = ANY ($2) AND (r.name, r.id) = (ending.name, ending.id) AND NOT r.is_started
    AND (ending.status = 'running' OR r.name = ANY ($3))`;

// The last run stays however many times are skipped after it, since it is what they are skipped for.
const TRIM_HISTORY = `
  DELETE FROM schedule_runs r USING (
    SELECT held.name,
      (SELECT due_at FROM schedule_runs WHERE tenant_id = $1 AND name = held.name
        ORDER BY due_at DESC OFFSET ${LIMITS.scheduleHistory} LIMIT 1) AS newest_dropped,
      (SELECT max(due_at) FROM schedule_runs
        WHERE tenant_id = $1 AND name = held.name AND status NOT IN ('skipped', 'starting')) AS last_run
    FROM unnest($2::text[]) AS held (name)
  ) bounds
  WHERE r.tenant_id = $1 AND r.name = ANY ($2) AND r.name = bounds.name
    AND r.due_at <= newest_dropped AND r.due_at IS DISTINCT FROM last_run`;

const RELEASE = `
  UPDATE schedule_timers t SET lease = NULL,
    wake_at = coalesce(${inMs('($4::float8[])[array_position($2::text[], t.name)]')}, next_at)
  WHERE ${IS_HELD}`;

/** Hands each due time to one replica. All times are the database's, so replicas' clocks need not agree. */
@Injectable()
export class ScheduleTimers {
  constructor(
    private readonly database: Database,
    private readonly config: Config,
  ) {}

  /** Some tenants that have something due, and how long it is until more will be. */
  async lookAhead(except: string[], limit: number): Promise<{ tenants: string[]; nextInMs: number | null }> {
    const [row] = await this.database.query<{ tenants: string[]; nextInMs: number | null }>(LOOK_AHEAD, [
      except,
      limit,
    ]);
    return row!;
  }

  /** Leases a batch of the tenant's timers, and commits a run for each before anything is started. */
  claim(tenant_id: string): Promise<Claim | undefined> {
    const lease = newId();
    return this.database.transaction(async ({ query }) => {
      const timers = await query<Timer>(LEASE, [tenant_id, lease, this.config.leaseMs]);
      if (timers.length === 0) return undefined;
      const names = timers.map(({ name }) => name);
      const ticks = timers.flatMap((timer) => tickOf(timer) ?? []);
      await query(ADD_RUNS, [tenant_id, names, ...TICKS.parameters(ticks)]);
      const runs = await query<DueRun>(DUE_RUNS, [tenant_id, names, ticks.map(({ id }) => id)]);
      return { tenant_id, lease, names, runs };
    });
  }

  async renew({ tenant_id, names, lease }: Claim): Promise<void> {
    await this.database.query(RENEW, [tenant_id, names, lease, this.config.leaseMs]);
  }

  /** Records the results, which are by the schedule's name, and ends the lease. */
  release({ tenant_id, names, lease, runs }: Claim, results: Map<string, StartResult>): Promise<void> {
    const endings = runs.flatMap(({ name, id }): Ending[] => {
      const result = results.get(name)!;
      if (result.status === 'starting') return [];
      const error = result.status === 'running' ? undefined : FAILURE_FORMAT.write(result.error);
      return [{ name, id, status: result.status, error }];
    });
    const pauses = names
      .map((name) => results.get(name))
      .map((result) => (result?.status === 'starting' ? result.retryInMs : null));
    return this.database.transaction(async ({ query }) => {
      const held = (await query<{ name: string }>(LOCK_HELD, [tenant_id, names, lease])).map(
        ({ name }) => name,
      );
      await query(RECORD, [tenant_id, names, held, ...ENDINGS.parameters(endings)]);
      await query(TRIM_HISTORY, [tenant_id, held]);
      await query(RELEASE, [tenant_id, names, lease, pauses]);
    });
  }
}

/** The latest time that is due, and the one after it. */
function tickOf({ name, next_at, timed_since, now, ...timing }: Timer): Tick | undefined {
  if (!next_at || next_at > now) return undefined;
  const times = new DueTimes(timing);
  const counted = Math.max(next_at.getTime(), timed_since.getTime());
  return {
    name,
    id: newId(),
    due_at: new Date(times.lastBetween(counted, now.getTime()) ?? next_at),
    next_at: new Date(times.firstAfter(Math.max(counted, now.getTime()))),
  };
}
