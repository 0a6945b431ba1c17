const { setTimeout: sleep } = require('node:timers/promises');
const { until } = require('#testing');
const { startCpuClock } = require('../measuring/processes');
const { latencyOf, sum, summarize } = require('../statistics');
const { Toolbus } = require('../systems/toolbus');

const DRAIN_TIMEOUT_MS = 600_000;
const TOOL = { mode: 'mock', mock: { output: { ok: true } } };
const TABLES = ['definitions', 'versions', 'uses', 'schedule_timers'];
const LATENESS = `
  SELECT (extract(epoch FROM calls.created_at - runs.due_at) * 1000)::float8 AS ms
  FROM registry.schedule_runs runs JOIN executor.calls USING (id) WHERE runs.name = $1`;

/** Copies one saved schedule, since saving thousands would take most of the scenario's time. */
async function addIdleSchedules({ caller: { api }, database }, count) {
  const month = ((new Date().getUTCMonth() + 6) % 12) + 1;
  await api.put('/v1/tools/ping', TOOL);
  await api.put('/v1/schedules/idle', { cron: `0 2 1 ${month} *`, time_zone: 'Europe/Oslo', tool: 'ping' });
  for (const table of TABLES) {
    await database.sql(
      `INSERT INTO registry.${table}
       SELECT copy.* FROM registry.${table} saved, generate_series(2, $1::int) n,
         jsonb_populate_record(saved, jsonb_build_object('name', 'idle' || n)) copy
       WHERE saved.kind = 'schedule'`,
      [count],
    );
    await database.sql(`VACUUM ANALYZE registry.${table}`);
  }
}

/** CPU ms per second. Both idle at once, so that they meet the same noise. */
async function measureIdle({ sizes }, none, many) {
  const rounds = [];
  // The first round only lets both settle.
  for (let round = 0; round <= sizes.fewRounds; round++) {
    const clocks = [none, many].map(({ pids }) => startCpuClock(pids));
    const seconds = (2 * sizes.loadMs) / 1000;
    await sleep(seconds * 1000);
    const [noneMs, manyMs] = clocks.map((clock) => sum(Object.values(clock(seconds))));
    rounds.push({ none: noneMs, many: manyMs });
  }
  return summarize(rounds.slice(1));
}

/** How long after its due time each call of a schedule that is due every second is accepted, while `work` runs. */
async function latenessDuring({ database }, { api }, name, work) {
  const path = `/v1/schedules/${name}`;
  const schedule = { cron: '* * * * * *', tool: 'ping', overlap: 'allow' };
  await api.put(path, schedule);
  await until('the first run', async () => (await api.get(path)).last_run);
  await work();
  await api.put(path, { ...schedule, paused: true });
  const times = (await database.sql(LATENESS, [name])).map(({ ms }) => ms);
  return { runs: times.length, p50: latencyOf(times).p50, max: Math.max(...times) };
}

/** Makes them all due, and gives the seconds until the last has started. */
async function drain({ database }, count) {
  const start = performance.now();
  await database.sql(
    `UPDATE registry.schedule_timers SET next_at = now(), wake_at = now() WHERE name LIKE 'idle%'`,
  );
  const countOf = async (rows) => (await database.sql(`SELECT count(*)::int FROM ${rows}`))[0].count;
  const runs = `registry.schedule_runs WHERE name LIKE 'idle%'`;
  await until(
    'every start',
    async () => (await countOf(`${runs} AND status <> 'starting'`)) >= count,
    DRAIN_TIMEOUT_MS,
  );
  const seconds = (performance.now() - start) / 1000;
  const tenant = `(SELECT tenant_id FROM registry.schedule_timers WHERE name = 'idle')`;
  const calls = await countOf(`executor.calls WHERE tenant_id = ${tenant}`);
  if (calls !== count) throw new Error(`${count} schedules made ${calls} calls.`);
  return seconds;
}

/** What schedules cost while they are not due, and how late they start, alone and beside thousands. */
async function schedules(bench) {
  const count = bench.sizes.schedules;
  const none = await Toolbus.start(bench, 'no-schedules');
  const many = await Toolbus.start(bench, 'schedules');
  await addIdleSchedules(many, count);
  const idleCpuMs = await measureIdle(bench, none, many);
  await none.stop();

  const other = await many.addTenant();
  await other.api.put('/v1/tools/ping', TOOL);
  const alone = await latenessDuring(many, other, 'alone', () => sleep(5 * bench.sizes.loadMs));
  let drainSeconds;
  const beside = await latenessDuring(many, other, 'beside', async () => {
    drainSeconds = await drain(many, count);
  });
  await many.stop();
  return { schedules: { count, idleCpuMs, alone, beside, drainSeconds } };
}

module.exports = { schedules };
