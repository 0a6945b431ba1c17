const { count, figure, percent, ranged, table, times } = require('./format');

const MOST_GROWTH = 1.5;
const LONGEST_STALL_MS = 250;
const LEAST_SHARE_OF_RELEASE = 0.9;
const KIND_LABELS = { parallel: 'Parallel calls', chain: 'Nodes in a chain' };

const growthOf = ({ few, many }, key) => many[key].median / few[key].median;
const stallMsOf = ({ longestStall }) => longestStall?.ms ?? 0;
const isSound = ({ outcome, quiet }) => ['served', 'refused'].includes(outcome) && quiet.failed === 0;

function describeFanOut({ results: { fanOut } }) {
  if (!fanOut) return undefined;
  const rows = fanOut.flatMap((pair) =>
    [pair.few, pair.many].map((side) => [
      `${KIND_LABELS[pair.kind]}: ${side.width}`,
      pair.replies,
      ...['cpuMs', 'walBytes'].flatMap((key) => [
        ranged(side[key]),
        side === pair.many ? times(growthOf(pair, key)) : '',
      ]),
    ]),
  );
  return table(['Work', 'Replies', 'CPU ms per call', 'Growth', 'Bytes of WAL per call', 'Growth'], rows);
}

function outcomesOf(cases) {
  const counts = {};
  for (const { outcome } of cases) counts[outcome] = (counts[outcome] ?? 0) + 1;
  return Object.entries(counts)
    .map(([outcome, number]) => `${count(number)} ${outcome}`)
    .join(', ');
}

/** One row for each group of cases, with the worst figures of any of them. */
function describeLargeInputs({ results: { largeInputs } }) {
  if (!largeInputs) return undefined;
  const groups = {};
  for (const [name, result] of Object.entries(largeInputs)) {
    const [group, variant] = name.split('/');
    (groups[group] ??= []).push({ variant, ...result });
  }
  const rows = Object.entries(groups).map(([group, cases]) => {
    const [{ variant, longestStall: stall }] = cases.toSorted((a, b) => stallMsOf(b) - stallMsOf(a));
    const most = (figureOf) => figure(Math.max(...cases.map(figureOf)));
    return [
      `\`${group}\``,
      outcomesOf(cases),
      ...(stall
        ? [figure(stall.ms), figure(stall.cpuMs), `\`${variant}\`, ${stall.service}`]
        : ['under 20', '', '']),
      most(({ peakMib }) => peakMib),
      most(({ quiet }) => quiet.slowestMs),
    ];
  });
  const head = [
    'Cases',
    'Outcomes',
    'Longest stall, ms',
    'Its CPU ms',
    'Where',
    'Peak MiB',
    'Slowest quiet turn, ms',
  ];
  const named = (label, holds) => {
    const names = Object.keys(largeInputs).filter((name) => holds(largeInputs[name]));
    return names.length > 0 && `${label}: ${names.map((name) => `\`${name}\``).join(', ')}.`;
  };
  return [
    table(head, rows),
    named('Refused for their size', ({ outcome }) => outcome === 'refused'),
    named('Crashed, failed, or made a quiet turn fail', (result) => !isSound(result)),
    named(`Stalled for over ${LONGEST_STALL_MS} ms`, (result) => stallMsOf(result) > LONGEST_STALL_MS),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function describeRelease({ results: { release } }) {
  if (!release) return undefined;
  const row = (label, figures) => [
    label,
    ...['turnsPerSecond', 'cpuMs', 'memoryMib'].map((key) => ranged(figures[key])),
  ];
  return table(
    ['Code', 'Turns/s, 64 at a time', 'CPU ms per turn', 'MiB'],
    [row('This commit', release.current), row('The release', release.released)],
  );
}

/** Judged on whichever kind of reply grows more. */
function fanOutTarget(measure, kind) {
  const judge = ({ fanOut }) => {
    if (!fanOut) return undefined;
    const pairs = fanOut.filter((pair) => pair.kind === kind);
    const [cpu, bytes] = ['cpuMs', 'walBytes'].map((key) =>
      Math.max(...pairs.map((pair) => growthOf(pair, key))),
    );
    return [`${times(cpu)} the CPU, ${times(bytes)} the bytes`, Math.max(cpu, bytes) <= MOST_GROWTH];
  };
  return { measure, reach: `At most ${MOST_GROWTH} times the CPU and log bytes per call`, judge };
}

function judgeLargeInputs(cases) {
  const longest = Math.max(...cases.map(stallMsOf));
  return [
    `${outcomesOf(cases)}; longest stall ${figure(longest)} ms`,
    cases.every(isSound) && longest <= LONGEST_STALL_MS,
  ];
}

function judgeRelease({ current, released }) {
  const [ours, theirs] = [current, released].map(({ turnsPerSecond }) => turnsPerSecond.median);
  return [
    `${percent(ours / theirs)} (${figure(ours)} against ${figure(theirs)})`,
    ours / theirs >= LEAST_SHARE_OF_RELEASE,
  ];
}

const BOUNDS_TARGETS = [
  fanOutTarget('128 parallel calls of 50 KB against 16', 'parallel'),
  fanOutTarget('A chain of 100 such nodes against 10', 'chain'),
  {
    measure: 'One input at its limit, beside a quiet tenant',
    reach: `No crash, and no stall over ${LONGEST_STALL_MS} ms`,
    judge: ({ largeInputs }) => largeInputs && judgeLargeInputs(Object.values(largeInputs)),
  },
  {
    measure: 'The plain tool turn',
    reach: `${percent(LEAST_SHARE_OF_RELEASE)} of the release's turns per second`,
    judge: ({ release }) => release && judgeRelease(release),
  },
];

const BOUNDS_TABLES = {
  'fan-out': describeFanOut,
  'large-inputs': describeLargeInputs,
  release: describeRelease,
};

module.exports = { BOUNDS_TABLES, BOUNDS_TARGETS };
