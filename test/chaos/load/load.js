const { setMaxListeners } = require('node:events');
const { setTimeout: sleep } = require('node:timers/promises');
const { randomOf } = require('../random');
const { Api } = require('./api');
const { Visitor } = require('./visitor');
const { checkMail, visit } = require('./visits');

const TENANT_SHARES = { unlimited: 10, limited: 9, capped: 1 };
/** Bounds the load on a slow machine. */
const MOST_VISITORS = 24;

/** Lets visitors arrive at a steady rate. */
function startLoad({ seed, urls, tenants, journal, visitsPerSecond }) {
  const givingUp = new AbortController();
  setMaxListeners(0, givingUp.signal);
  const visits = new Set();
  let arrivals = 0;

  const begin = (act, name, random, tenant, user) => {
    const api = new Api(urls, tenant.apiKey, givingUp.signal, arrivals);
    journal.visitors[name] = { user: user?.id, account: user?.account };
    const work = act(new Visitor({ name, tenant, user, api, random, journal }))
      .catch((error) => {
        const isExpected = givingUp.signal.aborted || (error.status === 402 && tenant.name === 'capped');
        if (!isExpected) journal.clientErrors.push(`${name}: ${error.status ? error.message : error.stack}`);
      })
      .finally(() => visits.delete(work));
    visits.add(work);
  };
  const arrive = () => {
    if (visits.size >= MOST_VISITORS) return;
    const name = `v${arrivals++}`;
    const random = randomOf(seed, name);
    const tenant = tenants[random.weighted(TENANT_SHARES)];
    begin(visit, name, random, tenant, random.chance(0.5) ? random.pick(tenant.users) : undefined);
  };
  /** Each user makes one last call, so that no lost connection goes unnoticed. */
  const finish = async () => {
    await Promise.all(visits);
    for (const tenant of [tenants.unlimited, tenants.limited]) {
      for (const user of tenant.users)
        begin(checkMail, `v${arrivals++}`, randomOf(seed, arrivals), tenant, user);
    }
    await Promise.all(visits);
  };
  const timer = setInterval(arrive, 1000 / visitsPerSecond);

  return {
    /** Starts no more visitors, and gives the running ones `patienceMs` to finish. */
    async stop(patienceMs) {
      clearInterval(timer);
      const finishing = finish();
      await Promise.race([finishing, sleep(patienceMs, undefined, { ref: false })]);
      givingUp.abort();
      await finishing;
    },
  };
}

module.exports = { startLoad };
