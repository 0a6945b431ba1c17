const { setMaxListeners } = require('node:events');
const { setTimeout: sleep } = require('node:timers/promises');
const { randomOf } = require('../random');
const { Api } = require('./api');
const { Visitor } = require('./visitor');
const { visit } = require('./visits');

const TENANT_SHARES = { unlimited: 10, limited: 9, capped: 1 };
/** Bounds the load on a slow machine. */
const MOST_VISITORS = 24;

/** Lets visitors arrive at a steady rate. */
function startLoad({ seed, urls, tenants, journal, visitsPerSecond }) {
  const givingUp = new AbortController();
  setMaxListeners(0, givingUp.signal);
  const visits = new Set();
  let arrivals = 0;

  const arrive = () => {
    if (visits.size >= MOST_VISITORS) return;
    const name = `v${arrivals++}`;
    const random = randomOf(seed, name);
    const tenant = tenants[random.weighted(TENANT_SHARES)];
    const api = new Api(urls, tenant.apiKey, givingUp.signal, arrivals);
    const work = visit(new Visitor({ name, tenant, api, random, journal }))
      .catch((error) => {
        const isExpected = givingUp.signal.aborted || (error.status === 402 && tenant.name === 'capped');
        if (!isExpected) journal.clientErrors.push(`${name}: ${error.status ? error.message : error.stack}`);
      })
      .finally(() => visits.delete(work));
    visits.add(work);
  };
  const timer = setInterval(arrive, 1000 / visitsPerSecond);

  return {
    /** Starts no more visitors, and gives the running ones `patienceMs` to finish. */
    async stop(patienceMs) {
      clearInterval(timer);
      await Promise.race([Promise.all(visits), sleep(patienceMs, undefined, { ref: false })]);
      givingUp.abort();
      await Promise.all(visits);
    },
  };
}

module.exports = { startLoad };
