const assert = require('node:assert/strict');
const { until } = require('#testing');
const { check } = require('./checker');
const { readHoldings, untilQuiet } = require('./evidence');
const { defineTenants, TIMEOUT_MS, TOOLS } = require('./load/definitions');
const { Journal } = require('./load/journal');
const { startLoad } = require('./load/load');
const { startOutside } = require('./load/outside');
const { describeRun } = require('./report');

const TURNS_PER_WAIT = 30;

/** The chaos run's clients, which repeat a request that fails, and its checker, with no faults. */
async function startCheckedLoad(toolbus, seed, timeoutMs) {
  const [outside, journal] = [await startOutside(seed), new Journal()];
  const tenants = await defineTenants(toolbus, { turns: 300, ...outside, hasPublicUrl: false });
  const load = startLoad({ seed: seed, urls: toolbus.urls, tenants, journal, visitsPerSecond: 5 });
  return {
    untilMoreTurns() {
      const wanted = journal.acceptedTurns + TURNS_PER_WAIT;
      return until('more turns', () => journal.acceptedTurns >= wanted, timeoutMs);
    },
    /** `otherTurns` holds the ids of turns that the caller made itself. */
    async stopAndCheck(otherTurns) {
      await load.stop(timeoutMs);
      await untilQuiet(toolbus, Date.now() + timeoutMs);
      const holdings = await readHoldings(toolbus, tenants);
      const evidence = {
        ...journal,
        ...holdings,
        turns: holdings.turns.filter(({ id }) => !otherTurns.has(id)),
        events: holdings.events.filter(({ event }) => !otherTurns.has(event.turn_id)),
        tools: TOOLS,
        timeoutMs: TIMEOUT_MS,
        faults: [],
        holders: [],
        refreshers: [],
        ...outside.records(),
        deadReplicas: [],
      };
      const violations = check(evidence);
      console.log(describeRun(evidence, violations, {}));
      assert.equal(violations.length, 0);
      assert.equal(evidence.calls.filter(({ status }) => status === 'unknown').length, 0);
      return evidence;
    },
  };
}

module.exports = { startCheckedLoad };
