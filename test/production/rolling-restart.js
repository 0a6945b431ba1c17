const assert = require('node:assert/strict');
const { until } = require('#testing');
const { startCheckedLoad } = require('../chaos/checked-load');
const { TIMEOUT_MS } = require('./tools');
const { assertForecast, defineWeather } = require('./weather');

/** Replaces every process under load. Nobody may notice, not even a client that never repeats a request. */
async function checkRollingRestart(release) {
  const tenant = await release.tenant({ name: 'Impatient' });
  const weather = await defineWeather(tenant);
  const answers = new Map();
  const ask = async (town) => {
    const turn = release.client(tenant.apiKey).post('/v1/turns', { agent: 'forecaster', input: town });
    answers.set(town, await turn.catch((error) => ({ error: String(error.cause ?? error) })));
  };

  const load = await startCheckedLoad(release, 'rolling', TIMEOUT_MS);
  await load.untilMoreTurns();
  const gates = [weather.hold('station', 'Slow station'), weather.hold('model', 'Slow model')];
  const slowTurns = ['Slow station', 'Slow model'].map(ask);
  await until('the slow turns', () => gates.every(({ arrivals }) => arrivals > 0), TIMEOUT_MS);

  let isRolling = true;
  const asking = (async () => {
    while (isRolling) await ask(`Town ${answers.size}`);
  })();
  const old = [...release.pods];
  const releaseSlowTurns = async () => {
    await until(
      'every old pod to drain',
      () => old.every(({ log }) => log.includes('"Draining"')),
      TIMEOUT_MS,
    );
    for (const gate of gates) gate.open();
  };
  await Promise.all([release.roll(), releaseSlowTurns()]);
  isRolling = false;
  await Promise.all([asking, ...slowTurns, load.untilMoreTurns()]);

  for (const [town, turn] of answers) {
    assertForecast(turn);
    assert.equal(weather.requestsFor(town), 1);
  }
  assert.equal(gates[1].arrivals, 1, 'A generation was made again');
  for (const { name, log } of old) assert.doesNotMatch(log, /did not end in time/, name);
  await load.stopAndCheck(new Set([...answers.values()].map(({ id }) => id)));
  console.log(
    `Processes replaced: ${old.length}. Further turns, none repeated by its client: ${answers.size}`,
  );
}

module.exports = { checkRollingRestart };
