const { setTimeout: sleep } = require('node:timers/promises');
const { until } = require('#testing');
const { startScriptedServer } = require('../fakes/scripted');
const { randomText } = require('../large-inputs/shapes');
const { startCpuClock } = require('../measuring/processes');
const { interleave, WIDTH } = require('../measuring/rounds');
const { sum, summarize } = require('../statistics');
const { Toolbus } = require('../systems/toolbus');

const SHORT_LOOP = 100;
const ROUNDS = 2;
const ITEM_BYTES = 200;
const REPLY_BYTES = 1000;
const DAY_MS = 86_400_000;
/** Their median leaves out the work that follows a burst, such as the collection of garbage. */
const IDLE_ROUNDS = 5;

/** Gives a function that measures `total` items, in loops of `length`. */
async function prepareLoops(toolbus, server, length) {
  const tenant = await toolbus.addScriptedTenant(server);
  let received = 0;
  let expected = 0;
  await tenant.saveTool('tool', () => JSON.stringify({ id: ++received, text: randomText(REPLY_BYTES) }));
  await tenant.put('/v1/workflows/loop', {
    parameters: { type: 'object', properties: { list: { type: 'array' } } },
    nodes: [{ id: 'each', tool: 'tool', for_each: '{input.list}', arguments: { text: '{item.text}' } }],
  });
  const list = Array.from({ length }, () => ({ text: randomText(ITEM_BYTES) }));
  return async (total) => {
    const [walBefore, clock] = [await toolbus.database.walBytes(), startCpuClock(toolbus.pids)];
    for (let made = 0; made < total; made += length) {
      const { output } = await tenant.run('/v1/workflow-runs', { workflow: 'loop', input: { list } });
      if (output.length !== length) throw new Error(`${length} items gave ${output.length} outputs.`);
    }
    expected += total;
    if (received !== expected) throw new Error(`${expected} items made ${received} webhook requests.`);
    await until(
      'billing to count the calls',
      async () => (await tenant.get('/v1/usage')).tool_calls === expected,
    );
    const cpuMs = sum(Object.values(clock(total)));
    return { cpuMs, walBytes: ((await toolbus.database.walBytes()) - walBefore) / total };
  };
}

async function compareLoops(bench, toolbus, server) {
  const total = bench.sizes.loopItems;
  const subjects = {
    short: await prepareLoops(toolbus, server, SHORT_LOOP),
    long: await prepareLoops(toolbus, server, total),
  };
  // Not counted, for V8 to compile this path.
  await subjects.short(total / 2);
  const { short, long } = await interleave(ROUNDS, subjects, (measure) => measure(total));
  return { short: { length: SHORT_LOOP, ...short }, long: { length: total, ...long } };
}

async function idleCpuMsPerSecond({ sizes: { waitingMs } }, { pids }) {
  const rounds = [];
  while (rounds.length < IDLE_ROUNDS) {
    const clock = startCpuClock(pids);
    await sleep(waitingMs);
    rounds.push({ cpuMs: sum(Object.values(clock(waitingMs / 1000))) });
  }
  return summarize(rounds).cpuMs;
}

async function compareIdleness(bench, toolbus, server) {
  const runs = bench.sizes.waitingRuns;
  const tenant = await toolbus.addScriptedTenant(server);
  await tenant.put('/v1/workflows/wait', { nodes: [{ id: 'day', wait: { ms: DAY_MS } }] });
  const withNone = await idleCpuMsPerSecond(bench, toolbus);
  let started = 0;
  const startSome = async () => {
    while (started++ < runs) {
      const run = await tenant.post('/v1/workflow-runs', { workflow: 'wait' });
      if (!run.wait_until) throw new Error(`A run is ${run.status}, and does not wait.`);
    }
  };
  await Promise.all(Array.from({ length: WIDTH }, startSome));
  return { runs, withNone, withRuns: await idleCpuMsPerSecond(bench, toolbus) };
}

/** What an item costs in a long loop against a short one, and what runs cost while they wait. */
async function workflows(bench) {
  const toolbus = await Toolbus.start(bench, 'workflows');
  // A vacuum, or the whole pages that are logged after a checkpoint, would be charged to whichever items came next.
  await toolbus.database.configure({ autovacuum: 'off', max_wal_size: '16GB', checkpoint_timeout: '1h' });
  const server = await startScriptedServer(bench);
  const loops = await compareLoops(bench, toolbus, server);
  bench.say('Leaving Toolbus idle');
  return { workflows: { loops, waiting: await compareIdleness(bench, toolbus, server) } };
}

module.exports = { workflows };
