const { closedLoop, oneAtATime } = require('../load/loops');
const { latencyOf, sum, summarize } = require('../statistics');
const { memoryOf, startCpuClock } = require('./processes');

const WIDTH = 64;
const LEAD_IN_MS = 500;
const LEAD_IN_TURNS = 10;

/** Counted in CPU time, so that V8 has compiled the hot code on a busy machine too. A profile begins after it. */
async function warmUp(bench, system) {
  const { caller, pids, timeShare = 1 } = system;
  const clock = startCpuClock(pids);
  while (sum(Object.values(clock())) < bench.sizes.warmCpuMs * timeShare) {
    await closedLoop(caller, { width: WIDTH, ms: 1000 });
  }
  await system.startProfile?.();
}

/** Measures every subject once in each round, and begins each round with the next subject. */
async function interleave(rounds, subjects, measure) {
  const names = Object.keys(subjects);
  const figures = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (let place = 0; place < names.length; place++) {
      const name = names[(round + place) % names.length];
      figures[name].push(await measure(subjects[name], name));
    }
  }
  return Object.fromEntries(names.map((name) => [name, summarize(figures[name])]));
}

/** Fails unless the fakes got the model requests and the one webhook request for each turn of `work`. */
async function checkingCounts(bench, caller, work) {
  const [before, completedBefore] = [await bench.fakes.counts(), caller.completed];
  const result = await work();
  const after = await bench.fakes.counts();
  const turns = caller.completed - completedBefore;
  const [model, webhook] = [after.model - before.model, after.webhook - before.webhook];
  if (model !== caller.modelRequests * turns || webhook !== turns) {
    throw new Error(`${turns} turns made ${model} model requests and ${webhook} webhook requests.`);
  }
  return result;
}

function measureLoad(bench, { caller, pids, timeShare = 1 }) {
  return checkingCounts(bench, caller, async () => {
    // Pools close their connections while the other systems have their turn.
    await closedLoop(caller, { width: WIDTH, ms: LEAD_IN_MS });
    const [systemClock, fakesClock] = [startCpuClock(pids), startCpuClock({ fakes: bench.fakes.pid })];
    const ownBefore = process.cpuUsage();
    const { turns, seconds } = await closedLoop(caller, { width: WIDTH, ms: bench.sizes.loadMs * timeShare });
    const own = process.cpuUsage(ownBefore);
    const cpuByProcess = systemClock(turns);
    return {
      turnsPerSecond: turns / seconds,
      cpuMs: sum(Object.values(cpuByProcess)),
      cpuByProcess,
      harnessCpuMs: { ...fakesClock(turns), load: (own.user + own.system) / 1000 / turns },
      memoryMib: sum(Object.values(memoryOf(pids))),
    };
  });
}

function measureLatency(bench, { caller }) {
  return checkingCounts(bench, caller, async () => {
    await oneAtATime(caller, LEAD_IN_TURNS);
    return latencyOf(await oneAtATime(caller, bench.sizes.loneTurns));
  });
}

module.exports = { checkingCounts, interleave, measureLatency, measureLoad, warmUp, WIDTH };
