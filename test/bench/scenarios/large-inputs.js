const { readFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { startScriptedServer } = require('../fakes/scripted');
const { casesNamed } = require('../large-inputs/cases');
const { startQuietTenant } = require('../large-inputs/quiet-tenant');
const { oneAtATime } = require('../load/loops');
const { TooLarge } = require('../load/scripted-tenant');
const { startPeakMemory } = require('../measuring/processes');
const { SIX_PROCESSES, SMALL_HEAP, Toolbus } = require('../systems/toolbus');

const NODE_ARGS = [SMALL_HEAP, '--require', join(__dirname, '../large-inputs/stall-preload.js')];
const CASE_TIMEOUT_MS = 180_000;
/** Work that follows an answer, such as counting usage, belongs to its case. */
const SETTLE_MS = 300;

/** A Toolbus with its quiet tenant, which can be ended before the scenario is. */
async function startSystem(scenario, name) {
  const endings = [];
  const bench = { ...scenario, atEnd: (end) => endings.push(end) };
  const end = async () => {
    while (endings.length > 0) await endings.pop()();
  };
  scenario.atEnd(end);
  const layout = bench.oneProcess ? undefined : SIX_PROCESSES;
  const toolbus = await Toolbus.start(bench, name, { layout, nodeArgs: NODE_ARGS });
  await oneAtATime(toolbus.caller, bench.sizes.loneTurns);
  const server = await startScriptedServer(bench);
  return { toolbus, server, startQuietTurns: startQuietTenant(bench, toolbus.caller), end };
}

/** Gives a function that tells the longest stall since, and the most CPU time that any one stall used. */
function startStallLog(bench, pids) {
  const logs = Object.entries(pids).map(([name, pid]) => [name, join(bench.directory, `${pid}.stalls`)]);
  for (const [, path] of logs) writeFileSync(path, '');
  return () => {
    const stalls = logs.flatMap(([service, path]) => {
      const lines = readFileSync(path, 'utf8').split('\n').slice(0, -1);
      return lines.map((line) => ({ service, ...JSON.parse(line) }));
    });
    const worstBy = (key) => stalls.toSorted((a, b) => b[key] - a[key])[0];
    return { longestStall: worstBy('ms'), busiestStall: worstBy('cpuMs') };
  };
}

async function outcomeOf(toolbus, work) {
  const result = await work.then(
    () => ({ outcome: 'served' }),
    (error) => ({ outcome: error instanceof TooLarge ? 'refused' : 'failed', detail: error.message }),
  );
  await sleep(SETTLE_MS);
  // A stall is logged only once it has ended.
  await toolbus.untilReady();
  return result;
}

async function measureCase(bench, { toolbus, server, startQuietTurns }, send) {
  const tenant = await toolbus.addScriptedTenant(server);
  const scale = (size) => Math.floor(size * bench.sizes.inputShare);
  const pids = toolbus.servicePids;
  const [stalls, peakMemory, endQuietTurns] = [
    startStallLog(bench, pids),
    startPeakMemory(pids),
    startQuietTurns(),
  ];
  const began = performance.now();
  const result = await Promise.race([
    toolbus.firstExit.then((detail) => ({ outcome: 'crashed', detail })),
    outcomeOf(toolbus, send(tenant, scale)),
    sleep(CASE_TIMEOUT_MS, { outcome: 'failed', detail: 'It did not end in time.' }, { ref: false }),
  ]);
  const seconds = (performance.now() - began) / 1000;
  return { ...result, seconds, quiet: await endQuietTurns(), ...stalls(), peakMib: peakMemory() };
}

function describeCase(name, { outcome, detail, seconds, longestStall, busiestStall, peakMib, quiet }) {
  const stall = ({ service, ms, cpuMs }) => `${ms.toFixed(0)} ms (${cpuMs.toFixed(0)} of CPU) in ${service}`;
  return [
    `${name}: ${outcome} in ${seconds.toFixed(1)} s`,
    longestStall && `longest stall ${stall(longestStall)}`,
    busiestStall !== longestStall && `busiest ${stall(busiestStall)}`,
    `${peakMib.toFixed(0)} MiB`,
    `quiet turn ${quiet.slowestMs.toFixed(0)} ms`,
    quiet.failed > 0 && `${quiet.failed} quiet turns failed`,
    detail,
  ]
    .filter(Boolean)
    .join('; ');
}

/** Each input at its limit, from a tenant of its own, while a quiet tenant runs plain turns. */
async function largeInputs(bench) {
  const results = {};
  let system;
  for (const [name, send] of casesNamed(bench.cases)) {
    system ??= await startSystem(bench, `large-inputs.from-${name.replace('/', '-')}`);
    results[name] = await measureCase(bench, system, send);
    bench.say(describeCase(name, results[name]));
    if (['crashed', 'failed'].includes(results[name].outcome)) {
      // What it left in the database or in progress would be charged to the next case.
      await system.end();
      system = undefined;
    }
  }
  return { largeInputs: results };
}

module.exports = { largeInputs };
