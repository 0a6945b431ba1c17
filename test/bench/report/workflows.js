const { count, figure, ranged, table, times } = require('./format');

/** Half a percent of a core. Linux counts the time of each process in steps of 10 ms. */
const UNMEASURABLE_MS_PER_SECOND = 5;

function describeLoops({ results: { workflows } }) {
  if (!workflows) return undefined;
  return table(
    ['Items in a loop', 'CPU ms per item', 'Log bytes per item'],
    Object.values(workflows.loops).map(({ length, cpuMs, walBytes }) => [
      count(length),
      ranged(cpuMs),
      ranged(walBytes),
    ]),
  );
}

function describeWaiting({ results: { workflows } }) {
  if (!workflows) return undefined;
  const { runs, withNone, withRuns } = workflows.waiting;
  return table(
    ['Waiting runs', 'CPU ms per second'],
    [
      ['0', ranged(withNone)],
      [count(runs), ranged(withRuns)],
    ],
  );
}

function judgeLoops({ short, long }) {
  const [cpu, bytes] = ['cpuMs', 'walBytes'].map((key) => long[key].median / short[key].median);
  return [`${times(cpu)} the CPU, ${times(bytes)} the bytes`, cpu <= 1.5 && bytes <= 1.5];
}

function judgeWaiting({ withNone, withRuns }) {
  const text = `${figure(withRuns.median)} against ${figure(withNone.median)} ms a second`;
  return [text, withRuns.median - withNone.median <= UNMEASURABLE_MS_PER_SECOND];
}

const WORKFLOW_TABLES = { 'loop-items': describeLoops, 'waiting-runs': describeWaiting };

const WORKFLOW_TARGETS = [
  {
    measure: 'An item of a loop of 10,000 against one of 100',
    reach: 'At most 1.5 times the CPU and the log bytes',
    judge: ({ workflows }) => workflows && judgeLoops(workflows.loops),
  },
  {
    measure: '10,000 waiting runs against none',
    reach: `At most ${UNMEASURABLE_MS_PER_SECOND} ms more CPU a second`,
    judge: ({ workflows }) => workflows && judgeWaiting(workflows.waiting),
  },
];

module.exports = { WORKFLOW_TABLES, WORKFLOW_TARGETS };
