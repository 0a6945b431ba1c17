const { AIMED_KILLS, BROAD_FAULTS, FREEZES, LEADER_LOSSES } = require('./faults/kinds');
const { REFRESH_WINDOW } = require('./preload/points');
const { SAFEGUARDS } = require('./preload/safeguards');

const EVERY_FAULT = [...BROAD_FAULTS, ...FREEZES, ...AIMED_KILLS];
const USUAL = { visitsPerSecond: 5, patienceMs: 120_000, natsNodes: 1, overlap: false };

function faultNamed(name) {
  const fault = EVERY_FAULT.find((each) => each.name === name);
  if (!fault) throw new Error(`There is no fault "${name}".`);
  return fault;
}

/** The one fault that may lose a connection is in every short run. It comes first, since its recovery is the longest. */
function shortSchedule(random) {
  const refreshKill = faultNamed(`kill registry: ${REFRESH_WINDOW}`);
  const otherKills = random.shuffled(AIMED_KILLS.filter((kill) => kill !== refreshKill)).slice(0, 8);
  return [refreshKill, ...random.shuffled([...BROAD_FAULTS, ...otherKills])];
}

const rounds = (count, faults, random) => Array.from({ length: count }, () => random.shuffled(faults)).flat();

function runWithout(safeguard) {
  const { faults, breaks } = SAFEGUARDS[safeguard];
  // One fault can hit work that needs no safeguard, such as a call that its client then cancels.
  const schedule = [...faults, ...faults, ...faults].map(faultNamed);
  return { ...USUAL, turns: 50, overlap: true, patienceMs: 30_000, schedule, without: safeguard, breaks };
}

/** Each gives the runs to make. A run goes on until it has had both its `turns` and its `schedule`. */
const PLANS = {
  short: (random) => [{ ...USUAL, turns: 300, overlap: true, schedule: shortSchedule(random) }],
  full: (random) => [
    {
      ...USUAL,
      turns: 10_000,
      schedule: [...rounds(2, EVERY_FAULT, random), ...random.shuffled(BROAD_FAULTS).slice(0, 4)],
    },
  ],
  storm: (random) => [{ ...USUAL, turns: 1000, overlap: true, schedule: rounds(2, EVERY_FAULT, random) }],
  cluster: (random) => [{ ...USUAL, turns: 1000, natsNodes: 3, schedule: rounds(3, LEADER_LOSSES, random) }],
  safeguards: () => Object.keys(SAFEGUARDS).map(runWithout),
  'one-safeguard': (random) => [runWithout(random.pick(Object.keys(SAFEGUARDS)))],
};

module.exports = { PLANS };
