import type { LockedRows } from '../storage/transactions';
import { DueTimes, type Timing } from './due-times';
import { type ScheduleBody, workTypeOf } from './schedule-body';

interface Timer extends Timing {
  timed_since: Date;
  next_at: Date | null;
}

const LOCK = `
  SELECT cron, time_zone, timed_since, next_at FROM schedule_timers WHERE (tenant_id, name) = ($1, $2) FOR UPDATE`;

// A start that is under way, or that waits to be tried again, keeps its time to wake.
const STORE = `
  INSERT INTO schedule_timers AS t (tenant_id, name, version, type, cron, time_zone, timed_since, next_at, wake_at)
  SELECT tenant_id, name, version, $3, $4, $5, $6, $7, $7 FROM definitions
  WHERE (tenant_id, kind, name) = ($1, 'schedule', $2)
  ON CONFLICT (tenant_id, name) DO UPDATE SET
    version = excluded.version, type = $3, cron = $4, time_zone = $5, timed_since = $6, next_at = $7,
    wake_at = CASE WHEN t.lease IS NOT NULL
        OR EXISTS (SELECT FROM schedule_runs WHERE (tenant_id, name, status) = ($1, $2, 'starting'))
      THEN t.wake_at ELSE excluded.wake_at END`;

/** Makes the timer follow the version that has just been stored. A time that was already due stays due. */
export async function setTimer(
  { query, tenant_id }: LockedRows,
  name: string,
  schedule: ScheduleBody,
): Promise<void> {
  const { cron, time_zone, paused } = schedule;
  const [timer] = await query<Timer>(LOCK, [tenant_id, name]);
  // Read under the lock, and so later than every time that has been claimed.
  const [{ now }] = (await query<{ now: Date }>('SELECT clock_timestamp() AS now')) as [{ now: Date }];
  const isSame = timer?.next_at && timer.cron === cron && timer.time_zone === time_zone;
  const kept = timer?.next_at && (isSame || timer.next_at <= now) ? timer.next_at : undefined;
  const next_at = paused ? null : (kept ?? new Date(new DueTimes(schedule).firstAfter(now.getTime())));
  const since = isSame ? timer.timed_since : now;
  await query(STORE, [tenant_id, name, workTypeOf(schedule), cron, time_zone, since, next_at]);
}
