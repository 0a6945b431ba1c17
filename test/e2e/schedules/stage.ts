import { type TestTenant, type TestToolbus, until } from '#testing';

export const EVERY_SECOND = '* * * * * *';

/** Due in about half a year, so only `makeDue` starts it. */
export const rarely = () => `0 0 1 ${((new Date().getUTCMonth() + 6) % 12) + 1} *`;

interface Stage {
  toolbus: TestToolbus;
  api: TestTenant;
}

export const runsOf = async (api: TestTenant, name = 'job'): Promise<any[]> =>
  (await api.get(`/v1/schedules/${name}/runs?limit=200`)).data;

/** Moves the timers back, as if they had been set for a time that passed `ago`. */
export async function makeDue({ toolbus, api }: Stage, ago = '0 seconds') {
  await toolbus.sql(
    `UPDATE registry.schedule_timers
     SET next_at = due, wake_at = due, timed_since = due - interval '1 second'
     FROM date_trunc('milliseconds', now() - $2::interval) AS due WHERE tenant_id = $1`,
    [api.id, ago],
  );
}

export const untilIdle = ({ toolbus, api }: Stage) =>
  until('no start to be due or under way', async () => {
    const busy = `SELECT FROM registry.schedule_timers
      WHERE tenant_id = $1 AND (wake_at IS DISTINCT FROM next_at OR next_at <= now())`;
    return (await toolbus.sql(busy, [api.id])).length === 0;
  });

/** Makes the schedule `job` due, and gives what became of that time. */
export async function fire(t: Stage) {
  await makeDue(t);
  await untilIdle(t);
  return (await runsOf(t.api))[0];
}

export const lastRun = (api: TestTenant, status: string, name = 'job') =>
  until(`a last run that is ${status}`, async () => {
    const { last_run } = await api.get(`/v1/schedules/${name}`);
    return last_run?.status === status && last_run;
  });
