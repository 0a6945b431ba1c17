const { execFileSync } = require('node:child_process');
const { mkdirSync, readFileSync, writeFileSync } = require('node:fs');
const { availableParallelism, cpus, loadavg, totalmem } = require('node:os');
const { join, resolve } = require('node:path');
const { parseArgs } = require('node:util');
const { PROJECT_ROOT } = require('#testing');
const { prepareRelease } = require('../upgrade/release');
const { startModelAndWebhook } = require('./fakes');
const { isIsolated, runIsolated } = require('./isolation');
const { casesNamed } = require('./large-inputs/cases');
const { describeRun, writeDocs } = require('./report');
const { SCENARIOS } = require('./scenarios');
const { FULL, QUICK } = require('./sizes');
const { installPeers, PEERS, peerVersions } = require('./systems/peers');

const NAMES = SCENARIOS.flatMap(({ names }) => names);
const USAGE = `Usage: npm run bench -- [scenario...] [--quick] [--profile] [--write] [--from <results.json>]
  [--build <folder>] [--case <name>]... [--one-process] [--apis <folder>]
Scenarios: ${NAMES.join(', ')}`;
const FLAG = { type: 'boolean', default: false };
const OPTIONS = {
  quick: FLAG,
  profile: FLAG,
  write: FLAG,
  from: { type: 'string' },
  build: { type: 'string' },
  case: { type: 'string', multiple: true, default: [] },
  'one-process': FLAG,
  apis: { type: 'string' },
};

const say = (text) => console.log(`${process.uptime().toFixed(0).padStart(5)} s  ${text}`);

function readCommand() {
  const { values, positionals } = parseArgs({ options: OPTIONS, allowPositionals: true });
  const unknown = positionals.find((name) => !NAMES.includes(name));
  if (unknown) throw new Error(`There is no scenario "${unknown}".\n${USAGE}`);
  if (values.write && values.profile) throw new Error('The profiler slows Toolbus, so leave out --write.');
  if (values.write && (values.build || values.case.length > 0 || values['one-process'])) {
    throw new Error(
      'The page describes a run without --build, --case and --one-process, so leave out --write.',
    );
  }
  casesNamed(values.case);
  const earlier = values.from && JSON.parse(readFileSync(values.from, 'utf8'));
  if (earlier && positionals.length > 0 && earlier.quick !== values.quick) {
    throw new Error(`${values.from} was made ${earlier.quick ? 'with' : 'without'} --quick.`);
  }
  if (positionals.includes('many-tools') && !values.apis)
    throw new Error('many-tools needs --apis <folder>. docs/benchmark.md says what to install there.');
  const possible = NAMES.filter((name) => name !== 'many-tools' || values.apis);
  return { ...values, earlier, wanted: positionals.length > 0 || earlier ? positionals : possible };
}

function newRun({ quick }) {
  const commit = execFileSync('git', ['rev-parse', '--short', 'HEAD'], {
    cwd: PROJECT_ROOT,
    encoding: 'utf8',
  });
  return {
    date: new Date().toISOString(),
    commit: commit.trim(),
    quick,
    machine: {
      cpu: cpus()[0].model,
      cores: availableParallelism(),
      gib: totalmem() / 2 ** 30,
      load: loadavg()[0],
    },
    versions: { node: process.versions.node, ...peerVersions() },
    results: {},
  };
}

/** Gives the scenario fakes of its own, and ends whatever it has started. */
async function runScenario(scenario, wanted, command, directory, versions) {
  const endings = [];
  const bench = {
    sizes: command.quick ? QUICK : FULL,
    profile: command.profile,
    build: command.build && resolve(command.build),
    apis: command.apis && resolve(command.apis),
    releaseBuild: process.env.BENCH_RELEASE_BUILD,
    cases: command.case,
    oneProcess: command['one-process'],
    directory,
    versions,
    say,
    atEnd: (end) => endings.push(end),
  };
  try {
    bench.fakes = await startModelAndWebhook(bench);
    return await scenario.run(bench, wanted);
  } finally {
    while (endings.length > 0) await endings.pop()();
  }
}

async function measure(command) {
  const run = command.earlier ?? newRun(command);
  const directory = join(PROJECT_ROOT, '.cache/bench', new Date().toISOString().replace(/:|\..*/g, ''));
  const path = join(directory, 'results.json');
  const faults = [];
  for (const scenario of SCENARIOS) {
    const wanted = scenario.names.filter((name) => command.wanted.includes(name));
    if (wanted.length === 0) continue;
    mkdirSync(directory, { recursive: true });
    say(`Running ${wanted.join(', ')}`);
    try {
      Object.assign(run.results, await runScenario(scenario, wanted, command, directory, run.versions));
    } catch (error) {
      // The other scenarios are still worth their time.
      faults.push(`${wanted[0]} FAILED: ${error.message}`);
      say(error.stack);
    }
    writeFileSync(path, JSON.stringify(run, null, 2));
  }
  if (command.wanted.length > 0) say(`The results are in ${path}, beside the logs.`);
  return { run, faults };
}

async function main() {
  const command = readCommand();
  if (command.wanted.length > 0 && !isIsolated()) {
    if (command.wanted.some((name) => name === 'peers' || name in PEERS)) installPeers();
    // Building the release installs packages, which needs the network.
    if (command.wanted.includes('release')) process.env.BENCH_RELEASE_BUILD = await prepareRelease();
    return runIsolated();
  }
  const { run, faults } = await measure(command);
  console.log(`\n${await describeRun(run)}`);
  if (command.write && faults.length === 0) await writeDocs(run);
  for (const fault of faults) console.error(fault);
  return faults.length > 0 ? 1 : 0;
}

main().then(process.exit, (error) => {
  console.error(error.message);
  process.exit(1);
});
