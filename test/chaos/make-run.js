const { writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { startToolbus, until } = require('#testing');
const { deadReplicas, readHoldings, readRefreshers, untilQuiet } = require('./evidence');
const { injectFaults } = require('./faults/inject');
const { defineTenants, TIMEOUT_MS, TOOLS } = require('./load/definitions');
const { Journal } = require('./load/journal');
const { startLoad } = require('./load/load');
const { startOutside } = require('./load/outside');
const { startSchedule } = require('./load/schedules');
const { mailboxIn } = require('./preload/mailbox');

const WARM_UP_TURNS = 30;
const LONGEST_STALL_MS = 300_000;

function startReplicas({ seed, natsNodes, without = '' }, directory) {
  const env = {
    NODE_OPTIONS: `--require ${JSON.stringify(join(__dirname, 'preload'))}`,
    CHAOS_DIRECTORY: directory,
    CHAOS_SEED: seed,
    CHAOS_WITHOUT: without,
    // The product's defaults, in place of the short times of other tests.
    TOOLBUS_LEASE_MS: undefined,
    TOOLBUS_SWEEP_MS: undefined,
    TOOLBUS_ACCEPT_CONCURRENCY: undefined,
    TOOLBUS_DRAIN_MS: undefined,
  };
  return startToolbus({
    replicas: 2,
    ownPostgres: true,
    ownPublicUrl: true,
    natsNodes,
    env,
    startPatienceMs: LONGEST_STALL_MS,
  });
}

async function untilTurns(journal, turns) {
  while (journal.acceptedTurns < turns) {
    const before = journal.acceptedTurns;
    await until('another turn to be accepted', () => journal.acceptedTurns > before, LONGEST_STALL_MS);
    await sleep(200);
  }
}

/** Runs the load under the faults, and gives the evidence for the checker. The services' logs go to `directory`. */
async function makeRun(run, directory, say) {
  const { seed, turns, schedule, patienceMs } = run;
  const outside = await startOutside(seed);
  const toolbus = await startReplicas(run, directory);
  const [journal, mailbox] = [new Journal(), mailboxIn(directory)];
  try {
    const tenants = await defineTenants(toolbus, { turns, ...outside, hasPublicUrl: true });
    const load = startLoad({ ...run, urls: toolbus.urls, tenants, journal });
    const ticks = await startSchedule({ urls: toolbus.urls, tenant: tenants.limited, journal });
    await untilTurns(journal, WARM_UP_TURNS);
    if (journal.clientErrors.length > 0)
      throw new Error(`The load fails without any fault: ${journal.clientErrors[0]}`);
    const faults = await injectFaults(schedule, { toolbus, mailbox, journal, ...outside }, { ...run, say });
    await untilTurns(journal, turns);
    const deadline = Date.now() + patienceMs;
    await Promise.all([load.stop(patienceMs), ticks.stop(patienceMs)]);
    await untilQuiet(toolbus, deadline);
    return {
      ...journal,
      ...(await readHoldings(toolbus, tenants)),
      tools: TOOLS,
      timeoutMs: TIMEOUT_MS,
      faults,
      holders: mailbox.notes('attempts'),
      refreshers: readRefreshers(mailbox),
      ...outside.records(),
      deadReplicas: deadReplicas(toolbus),
    };
  } finally {
    writeFileSync(join(directory, 'services.log'), toolbus.logs());
    await Promise.all([toolbus.stop(), outside.stop()]);
  }
}

module.exports = { makeRun };
