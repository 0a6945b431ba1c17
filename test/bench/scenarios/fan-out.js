const { until } = require('#testing');
const { callingModel, startScriptedServer } = require('../fakes/scripted');
const { randomText } = require('../large-inputs/shapes');
const { startCpuClock } = require('../measuring/processes');
const { interleave } = require('../measuring/rounds');
const { sum } = require('../statistics');
const { SMALL_HEAP, Toolbus } = require('../systems/toolbus');

const REPLIES = {
  random: randomText,
  repetitive: (length) => ''.padEnd(length, 'The order has shipped. '),
};

/** `prepare` gives a function that runs one turn or workflow of `width` calls. */
const KINDS = {
  parallel: {
    widths: [16, 128],
    async prepare(tenant, width) {
      await tenant.saveAgent({ tools: ['tool'] }, callingModel('tool', width));
      return () => tenant.turn();
    },
  },
  chain: {
    widths: [10, 100],
    async prepare(tenant, width) {
      const nodes = Array.from({ length: width }, (_, index) => ({
        id: `n${index}`,
        tool: 'tool',
        arguments: index > 0 ? { after: `{nodes.n${index - 1}.id}` } : {},
      }));
      await tenant.put('/v1/workflows/chain', { nodes });
      return () => tenant.run('/v1/workflow-runs', { workflow: 'chain' });
    },
  },
};

/** Gives a function that measures `calls` calls, made `width` to a turn or run. */
async function prepareSubject(bench, toolbus, server, { prepare, textOf, width, calls }) {
  const tenant = await toolbus.addScriptedTenant(server);
  let received = 0;
  let expected = 0;
  await tenant.saveTool('tool', () =>
    JSON.stringify({ id: ++received, text: textOf(bench.sizes.replyBytes) }),
  );
  const runOnce = await prepare(tenant, width);
  return async () => {
    const [walBefore, clock] = [await toolbus.database.walBytes(), startCpuClock(toolbus.pids)];
    for (let made = 0; made < calls; made += width) await runOnce();
    expected += calls;
    if (received !== expected) throw new Error(`${expected} calls made ${received} webhook requests.`);
    await until(
      'billing to count the calls',
      async () => (await tenant.get('/v1/usage')).tool_calls === expected,
    );
    const cpuMs = sum(Object.values(clock(calls)));
    return { cpuMs, walBytes: ((await toolbus.database.walBytes()) - walBefore) / calls };
  };
}

/** What one call costs in a wide step or a long workflow, against a narrow or short one. */
async function fanOut(bench) {
  const toolbus = await Toolbus.start(bench, 'fan-out', { nodeArgs: [SMALL_HEAP] });
  // A vacuum, or the whole pages that are logged after a checkpoint, would be charged to whichever calls came next.
  await toolbus.database.configure({ autovacuum: 'off', max_wal_size: '16GB', checkpoint_timeout: '1h' });
  const server = await startScriptedServer(bench);
  const results = [];
  for (const [kind, { widths, prepare }] of Object.entries(KINDS)) {
    for (const [replies, textOf] of Object.entries(REPLIES)) {
      bench.say(`${kind}: ${widths.join(' against ')} calls with ${replies} replies`);
      const subjects = {};
      for (const width of widths) {
        subjects[width] = await prepareSubject(bench, toolbus, server, {
          prepare,
          textOf,
          width,
          calls: widths[1],
        });
        // One round that is not counted, for V8 to compile this path.
        await subjects[width]();
      }
      const figures = await interleave(bench.sizes.fanOutRounds, subjects, (measure) => measure());
      const [few, many] = widths.map((width) => ({ width, ...figures[width] }));
      results.push({ kind, replies, few, many });
    }
  }
  return { fanOut: results };
}

module.exports = { fanOut };
