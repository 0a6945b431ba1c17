const { setTimeout: sleep } = require('node:timers/promises');
const { Api } = require('./api');

const PATH = '/v1/schedules/tick';
const SCHEDULE = { cron: '*/4 * * * * *', workflow: 'tick', input: { items: [0, 1] }, overlap: 'allow' };
/** A schedule's history holds only its last due times. */
const READ_EVERY_MS = 20_000;

/** Has a schedule start runs for one tenant, and writes down what its history says. */
async function startSchedule({ urls, tenant, journal }) {
  const givingUp = new AbortController();
  const stopping = new AbortController();
  const api = new Api(urls, tenant.apiKey, givingUp.signal);
  const seen = new Set();

  /** Gives true where every due time has been dealt with. */
  const readHistory = async () => {
    const { data } = await api.get(`${PATH}/runs?limit=100`);
    const settled = data.filter(({ status }) => status !== 'starting');
    for (const { due_at, id, status, error } of settled) {
      if (!seen.has(`${due_at} ${id}`)) journal.dueTimes.push({ due_at, id, status, error });
      seen.add(`${due_at} ${id}`);
    }
    return settled.length === data.length;
  };
  const follow = async () => {
    while (await sleep(READ_EVERY_MS, true, { signal: stopping.signal }).catch(() => false))
      await readHistory();
    await api.put(PATH, { ...SCHEDULE, paused: true });
    await api.poll(readHistory);
  };

  await api.put(PATH, SCHEDULE);
  const following = follow().catch((error) => journal.clientErrors.push(`schedule: ${error.message}`));
  return {
    async stop(patienceMs) {
      stopping.abort();
      await Promise.race([following, sleep(patienceMs, undefined, { ref: false })]);
      givingUp.abort();
      await following;
    },
  };
}

module.exports = { startSchedule };
