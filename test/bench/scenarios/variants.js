const { startCollector } = require('../fakes');
const { closedLoop } = require('../load/loops');
const { interleave, measureLoad, warmUp, WIDTH } = require('../measuring/rounds');
const { multiplyRows } = require('../systems/multiply-rows');
const { Toolbus } = require('../systems/toolbus');

const SAMPLE_TURNS = 500;
// Each is checked, and none is reached.
const LIMITS = {
  tool_calls_per_month: 1e9,
  tokens_per_month: 1e12,
  spend_micros_per_month: 1e13,
  requests_per_minute: 1e6,
};

async function startStored(bench, name) {
  const toolbus = await Toolbus.start(bench, name);
  while (toolbus.completed < SAMPLE_TURNS) await closedLoop(toolbus.caller, { width: WIDTH, ms: 200 });
  await toolbus.checkUsage();
  await toolbus.stop();
  bench.say(`Multiplying ${toolbus.completed} turns to ${bench.sizes.storedCalls}`);
  const store = await multiplyRows(toolbus.database, toolbus.completed, bench.sizes.storedCalls);
  bench.say(`Stored ${store.rows} rows in ${store.tables.join(', ')}`);
  await toolbus.startAgain();
  return Object.assign(toolbus, { facts: () => store });
}

async function startTracing(bench, name) {
  const collector = await startCollector(bench);
  const toolbus = await Toolbus.start(bench, name, { env: { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url } });
  const facts = async () => {
    // Stopping sends the last spans.
    await toolbus.stop();
    const { spans } = await collector.counts();
    if (spans < toolbus.completed) throw new Error(`${toolbus.completed} turns exported ${spans} spans.`);
    return { spansPerTurn: spans / toolbus.completed };
  };
  return Object.assign(toolbus, { facts });
}

const VARIANTS = {
  stored: startStored,
  tracing: startTracing,
  limited: (bench, name) => Toolbus.start(bench, name, { tenant: { limits: LIMITS } }),
};

/** Throughput with tracing, limits or a full database, beside that of a plain Toolbus. */
async function variants(bench, wanted) {
  const systems = {};
  for (const name of [...wanted, 'plain']) {
    bench.say(`Starting ${name}`);
    systems[name] = await (VARIANTS[name] ?? Toolbus.start)(bench, name);
  }
  for (const system of Object.values(systems)) await warmUp(bench, system);
  const figures = await interleave(bench.sizes.rounds, systems, (system) => measureLoad(bench, system));
  for (const system of Object.values(systems)) await system.finish();

  const results = {};
  for (const name of wanted) {
    results[name] = { plain: figures.plain, variant: figures[name], ...(await systems[name].facts?.()) };
  }
  return results;
}

module.exports = { VARIANT_NAMES: Object.keys(VARIANTS), variants };
