import type { DataOwner, Schedule } from '#contracts';
import type { Database } from '#database';
import { eraseFromReceipts, withoutSaves } from '../erasures/erase-from-definitions';
import type { UserRows } from '../storage/transactions';

const VERSIONS_PER_STEP = 100;

const OF_USER = 'SELECT name, version FROM schedule_users WHERE tenant_id = $1 AND user_id = $2';

const STOP = 'UPDATE schedule_timers SET next_at = NULL WHERE tenant_id = $1 AND next_at IS NOT NULL';
const STARTING = 'SELECT FROM schedule_timers WHERE tenant_id = $1 AND lease IS NOT NULL AND wake_at > now()';

// Locked, so that no replica claims one between the look at its lease and its deletion.
const NEXT_VERSIONS = `
  SELECT u.name, u.version, u.version = t.version AS is_current, lease IS NOT NULL AND wake_at > now() AS is_leased,
    EXISTS (
      SELECT FROM schedule_runs r WHERE (r.tenant_id, r.name, r.version, r.status) = ($1, u.name, u.version, 'starting')
    ) AS is_starting
  FROM (${OF_USER} ORDER BY name, version DESC LIMIT ${VERSIONS_PER_STEP}) u
  JOIN schedule_timers t ON t.tenant_id = $1 AND t.name = u.name ORDER BY u.name FOR UPDATE OF t`;

const DELETE_SCHEDULES = `DELETE FROM definitions WHERE tenant_id = $1 AND kind = 'schedule' AND name = ANY ($2)`;
const DELETE_VERSIONS = `
  DELETE FROM versions WHERE tenant_id = $1 AND kind = 'schedule'
    AND (name, version) IN (SELECT * FROM unnest($2::text[], $3::int[]))`;

interface UserVersion {
  name: string;
  version: number;
  is_current: boolean;
  is_leased: boolean;
  is_starting: boolean;
}

/**
 * Stops a tenant's schedules, or deletes some of a user's, and the older versions of others that were theirs. It waits
 * for starts that are under way, so that the steps after it find their work. Resolves to whether it is done.
 */
export async function eraseSchedules(database: Database, { tenant_id, user }: DataOwner): Promise<boolean> {
  if (user === undefined) {
    await database.query(STOP, [tenant_id]);
    return (await database.query(`${STARTING} LIMIT 1`, [tenant_id])).length === 0;
  }
  if (!(await withoutSaves(database, tenant_id, (rows) => deleteNextVersions(rows, user)))) return false;
  await eraseFromReceipts<Schedule>(
    database,
    { tenant_id, user },
    {
      kind: 'schedule',
      field: 'cron',
      withoutUser: (schedule) =>
        schedule.user === user
          ? { ...schedule, user: undefined, input: undefined, variables: undefined }
          : schedule,
    },
  );
  return true;
}

/** Resolves to whether none is left. */
async function deleteNextVersions({ query, tenant_id }: UserRows, user: string): Promise<boolean> {
  const versions = await query<UserVersion>(NEXT_VERSIONS, [tenant_id, user]);
  if (versions.length === 0) return true;
  await query(`${STOP} AND (name, version) IN (${OF_USER})`, [tenant_id, user]);
  const idle = versions.filter(
    ({ is_leased, is_current, is_starting }) => !is_leased || !(is_current || is_starting),
  );
  const older = idle.filter(({ is_current }) => !is_current);
  await query(DELETE_SCHEDULES, [
    tenant_id,
    idle.filter(({ is_current }) => is_current).map(({ name }) => name),
  ]);
  await query(DELETE_VERSIONS, [
    tenant_id,
    older.map(({ name }) => name),
    older.map(({ version }) => version),
  ]);
  return idle.length === versions.length && versions.length < VERSIONS_PER_STEP;
}
