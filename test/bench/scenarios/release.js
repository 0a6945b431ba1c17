const { interleave, measureLoad, warmUp } = require('../measuring/rounds');
const { SMALL_HEAP, Toolbus } = require('../systems/toolbus');

/** The plain tool turn on this code and on the last release, in alternating rounds. */
async function release(bench) {
  const systems = {};
  for (const [name, build] of Object.entries({ current: bench.build, released: bench.releaseBuild })) {
    bench.say(`Starting and warming the ${name} code`);
    systems[name] = await Toolbus.start({ ...bench, build }, name, { nodeArgs: [SMALL_HEAP] });
    await warmUp(bench, systems[name]);
  }
  const figures = await interleave(bench.sizes.releaseRounds, systems, async (system, name) => {
    const round = await measureLoad(bench, system);
    bench.say(
      `${name}: ${round.turnsPerSecond.toFixed(0)} turns/s, ${round.cpuMs.toFixed(2)} ms of CPU each`,
    );
    return round;
  });
  for (const system of Object.values(systems)) await system.finish();
  return { release: figures };
}

module.exports = { release };
