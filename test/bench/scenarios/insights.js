const { closedLoop } = require('../load/loops');
const { AGENTS, loadMonthOfWork, MODELS, TOOLS } = require('../load/month-of-work');
const { startCpuClock } = require('../measuring/processes');
const { interleave, warmUp, WIDTH } = require('../measuring/rounds');
const { sum, summarize } = require('../statistics');
const { Toolbus } = require('../systems/toolbus');

const WITHOUT_INSIGHTS = ['--require', require.resolve('../systems/without-insights-preload')];
const PAGES_PER_ROUND = 100;
const PAGES = {
  tool: 'group_by=tool',
  agent: 'group_by=agent',
  model: 'group_by=model',
  ofAgent: `group_by=tool&agent=${AGENTS[0]}`,
  ofTool: `group_by=agent&tool=${TOOLS[0]}`,
  ofAgentAndModel: `group_by=tool&agent=${AGENTS[0]}&model=${MODELS[0]}`,
  failed: 'group_by=tool&status=failed',
};

async function countCalls({ caller }) {
  return (await caller.api.get('/v1/insights')).totals.calls.count;
}

async function startWithMonth(bench, calls) {
  const toolbus = await Toolbus.start(bench, `insights-${calls}`);
  const { tenant } = await toolbus.caller.api.get('/v1/account');
  bench.say(`Rolling up ${calls} calls`);
  await loadMonthOfWork(toolbus.database, tenant.id, calls);
  const counted = await countCalls(toolbus);
  if (counted !== calls) throw new Error(`Insights count ${counted} of ${calls} calls.`);
  return toolbus;
}

async function measurePages({ caller, pids }) {
  const cpuMs = {};
  for (const [name, query] of Object.entries(PAGES)) {
    const clock = startCpuClock(pids);
    for (let page = 0; page < PAGES_PER_ROUND; page++) await caller.api.get(`/v1/insights?${query}`);
    cpuMs[name] = sum(Object.values(clock(PAGES_PER_ROUND)));
  }
  return cpuMs;
}

async function comparePages(bench) {
  const calls = { few: bench.sizes.storedCalls / 100, many: bench.sizes.storedCalls };
  const systems = {
    few: await startWithMonth(bench, calls.few),
    many: await startWithMonth(bench, calls.many),
  };
  for (const system of Object.values(systems)) await measurePages(system);
  const cpuMs = await interleave(bench.sizes.rounds, systems, measurePages);
  for (const system of Object.values(systems)) await system.stop();
  return { calls, ...cpuMs };
}

async function cpuPerTurn(bench, { caller, pids }) {
  const clock = startCpuClock(pids);
  const { turns } = await closedLoop(caller, { width: WIDTH, ms: bench.sizes.loadMs });
  return sum(Object.values(clock(turns)));
}

/** Both run at once. The machine's speed drifts between rounds by more than the difference that is looked for. */
async function compareTurns(bench) {
  const counting = await Toolbus.start(bench, 'with-insights');
  const plain = await Toolbus.start(bench, 'without-insights', { nodeArgs: WITHOUT_INSIGHTS });
  await Promise.all([counting, plain].map((system) => warmUp(bench, system)));
  const rounds = [];
  for (let round = 0; round < bench.sizes.releaseRounds; round++) {
    const [withMs, withoutMs] = await Promise.all([counting, plain].map((each) => cpuPerTurn(bench, each)));
    rounds.push({ withMs, withoutMs, ratio: withMs / withoutMs });
  }
  for (const system of [counting, plain]) await system.finish();
  const counts = [await countCalls(counting), await countCalls(plain)];
  if (counts[0] !== counting.completed || counts[1] !== 0)
    throw new Error(`Insights count ${counts[0]} of ${counting.completed} calls, and ${counts[1]} when off.`);
  return summarize(rounds);
}

/** What insights cost: to read over a month, and to keep for each turn. */
async function insights(bench) {
  return { insights: { pages: await comparePages(bench), turn: await compareTurns(bench) } };
}

module.exports = { insights };
