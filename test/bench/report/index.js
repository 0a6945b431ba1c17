const { readFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { format, resolveConfig } = require('prettier');
const { PROJECT_ROOT } = require('#testing');
const { BOUNDS_TABLES, BOUNDS_TARGETS } = require('./bounds');
const { drawChart } = require('./chart');
const { CONNECTION_TABLES, CONNECTION_TARGETS } = require('./connections');
const { INSIGHT_TABLES, INSIGHT_TARGETS } = require('./insights');
const { MANY_TOOLS_TABLES, MANY_TOOLS_TARGETS } = require('./many-tools');
const { MODEL_TABLES, MODEL_TARGETS } = require('./models');
const { SCENARIO_TABLES } = require('./scenarios');
const { SCHEDULE_TABLES } = require('./schedules');
const { describeSystems, systemsOf } = require('./systems');
const { describeTargets, TARGETS } = require('./targets');
const { WORKFLOW_TABLES, WORKFLOW_TARGETS } = require('./workflows');

const PAGE = join(PROJECT_ROOT, 'docs/benchmark.md');
const CHART = join(PROJECT_ROOT, 'docs/benchmark.svg');
const CHART_LINK = '![Turns per second, CPU per turn and latency of each durable system](benchmark.svg)';

function describeMachine({ date, commit, quick, machine, versions }) {
  const hardware = `${machine.cores} cores of ${machine.cpu} with ${machine.gib.toFixed(0)} GiB`;
  const software = Object.entries({ Node: versions.node, PostgreSQL: versions.postgres, NATS: versions.nats })
    .flatMap(([name, version]) => (version ? [`${name} ${version}`] : []))
    .join(', ');
  return `Measured on ${date.slice(0, 10)} at commit ${commit} by \`npm run bench${quick ? ' -- --quick' : ''}\`, on ${hardware}, ${software}.`;
}

/**
 * The parts of the page that are measured apart, each under a date and machine of its own. Their sections go by the
 * name of their markers, and give nothing if their scenario has not run.
 */
const PARTS = [
  {
    machine: 'machine',
    sections: {
      systems: describeSystems,
      ...SCENARIO_TABLES,
      targets: (run) => describeTargets(TARGETS, run),
    },
    pictures: { chart: (run) => hasChart(run) && CHART_LINK },
  },
  {
    machine: 'bounds-machine',
    sections: { ...BOUNDS_TABLES, 'bounds-targets': (run) => describeTargets(BOUNDS_TARGETS, run) },
  },
  {
    machine: 'models-machine',
    sections: { ...MODEL_TABLES, 'models-targets': (run) => describeTargets(MODEL_TARGETS, run) },
  },
  {
    machine: 'connections-machine',
    sections: {
      ...CONNECTION_TABLES,
      'connections-targets': (run) => describeTargets(CONNECTION_TARGETS, run),
    },
  },
  {
    machine: 'tools-machine',
    sections: { ...MANY_TOOLS_TABLES, 'tools-targets': (run) => describeTargets(MANY_TOOLS_TARGETS, run) },
  },
  {
    machine: 'workflows-machine',
    sections: { ...WORKFLOW_TABLES, 'workflows-targets': (run) => describeTargets(WORKFLOW_TARGETS, run) },
  },
  {
    machine: 'insights-machine',
    sections: { ...INSIGHT_TABLES, 'insights-targets': (run) => describeTargets(INSIGHT_TARGETS, run) },
  },
  { machine: 'schedules-machine', sections: SCHEDULE_TABLES },
];

const hasChart = (run) => systemsOf(run).some(({ durable }) => durable);
const measuredParts = (run) =>
  PARTS.filter(({ sections }) => Object.values(sections).some((describe) => describe(run)));
const tidy = async (markdown) => format(markdown, { ...(await resolveConfig(PAGE)), filepath: PAGE });

function describeRun(run) {
  const tables = PARTS.flatMap(({ sections }) => Object.values(sections).map((describe) => describe(run)));
  return tidy([describeMachine(run), ...tables].filter(Boolean).join('\n\n'));
}

async function writeDocs(run) {
  let page = readFileSync(PAGE, 'utf8');
  const markers = measuredParts(run).flatMap(({ machine, sections, pictures }) =>
    Object.entries({ [machine]: describeMachine, ...sections, ...pictures }),
  );
  for (const [name, describe] of markers) {
    const marked = new RegExp(`(<!-- bench:${name} -->).*?(<!-- /bench -->)`, 's');
    if (!marked.test(page)) throw new Error(`${PAGE} has no <!-- bench:${name} --> marker.`);
    // Figures of another run must not stay under this run's date and machine.
    page = page.replace(
      marked,
      (_all, open, close) => `${open}\n\n${describe(run) || 'Not measured.'}\n\n${close}`,
    );
  }
  writeFileSync(PAGE, await tidy(page));
  if (hasChart(run)) writeFileSync(CHART, drawChart(systemsOf(run), run.machine));
}

module.exports = { describeRun, writeDocs };
