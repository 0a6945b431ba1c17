const { count, figure, percent, table, times } = require('./format');
const { systemsOf } = require('./systems');

const QUICK_REFUSAL_MS = 1000;
const SAME_BYTES = 1.05;
const BOUNDED_GROWTH = 1.15;
const GIB = 1024;

/** Our median over that of the durable peer that is best at it. */
function againstBestPeer(run, key, unit, best = Math.min) {
  const ours = run.results.systems?.toolbus?.[key]?.median;
  const peers = systemsOf(run).filter((system) => system.durablePeer && system[key]);
  if (!ours || peers.length === 0) return undefined;
  const theirs = best(...peers.map((peer) => peer[key].median));
  const { label } = peers.find((peer) => peer[key].median === theirs);
  const ratio = ours / theirs;
  return { ratio, text: `${times(ratio)} ${label} (${figure(ours)} against ${figure(theirs)}${unit})` };
}

function shareOfPlain(result, least) {
  if (!result) return undefined;
  const ratio = result.variant.turnsPerSecond.median / result.plain.turnsPerSecond.median;
  return [percent(ratio), ratio >= least];
}

function peerTarget(measure, reach, comparison, holds) {
  const judge = (_results, run) => {
    const found = againstBestPeer(run, ...comparison);
    return found && [found.text, holds(found.ratio)];
  };
  return { measure, reach, judge };
}

function judgeHistory({ short, long }) {
  const [cpu, bytes] = ['cpuMs', 'walBytes'].map((key) => long[key].median / short[key].median);
  return [`${times(cpu)} the CPU, ${times(bytes)} the bytes`, cpu <= 10 && bytes <= SAME_BYTES];
}

function judgeOpen({ sent, completed, mostOpen, peakMib, extraModelRequests, extraWebhookRequests }) {
  const allFinished =
    completed === sent && mostOpen === sent && extraModelRequests === 0 && extraWebhookRequests === 0;
  return [
    `${count(completed)} of ${count(sent)} finish, in ${figure(peakMib)} MiB`,
    allFinished && peakMib < GIB,
  ];
}

function judgeFlood({ calm, flooded }) {
  const ratio = flooded.p99.median / calm.p99.median;
  return [times(ratio), ratio <= 2];
}

function judgeOverload({ refused, failed, refusedMs, earlierMib, peakMib, turnsPerSecond, peak }) {
  const share = turnsPerSecond / peak;
  const refusals = refused > 0 ? `Refusals in ${figure(refusedMs.p99)} ms at p99` : 'No refusals';
  const isBounded = peakMib <= BOUNDED_GROWTH * earlierMib && peakMib < GIB;
  const memory = `${figure(peakMib)} MiB${isBounded ? '' : ' and growing'}`;
  const text = [
    refusals,
    memory,
    `${percent(share)} of peak`,
    ...(failed > 0 ? [`${count(failed)} failed`] : []),
  ];
  const isQuick = refused > 0 && refusedMs.p99 <= QUICK_REFUSAL_MS;
  return [text.join(', '), isQuick && isBounded && share >= 0.8 && failed === 0];
}

const NO_WORSE = 'No worse than the best durable peer';

/** `judge` gives what was measured and whether that reaches the target, or nothing if its scenario has not run. */
const TARGETS = [
  peerTarget(
    'Turns per second, 64 at a time',
    '1.5 times the fastest durable peer',
    ['turnsPerSecond', '', Math.max],
    (ratio) => ratio >= 1.5,
  ),
  peerTarget(
    'CPU per turn',
    "Two thirds of the best durable peer's",
    ['cpuMs', ' ms'],
    (ratio) => ratio <= 2 / 3,
  ),
  peerTarget('p50, one at a time', NO_WORSE, ['p50', ' ms'], (ratio) => ratio <= 1),
  peerTarget('p99, one at a time', NO_WORSE, ['p99', ' ms'], (ratio) => ratio <= 1),
  {
    measure: 'With tracing exported',
    reach: '85% of plain throughput',
    judge: ({ tracing }) => shareOfPlain(tracing, 0.85),
  },
  {
    measure: 'With a limited tenant',
    reach: '85% of plain throughput',
    judge: ({ limited }) => shareOfPlain(limited, 0.85),
  },
  {
    measure: '1,000,000 stored calls against none',
    reach: '90% of the throughput',
    judge: ({ stored }) => shareOfPlain(stored, 0.9),
  },
  {
    measure: 'A turn at message 1,000 against message 100',
    reach: 'At most 10 times the CPU, and the same bytes written',
    judge: ({ history }) => history && judgeHistory(history),
  },
  {
    measure: '5,000 open turns on a model that takes 5 s',
    reach: 'All finish, in under 1 GiB',
    judge: ({ open }) => open && judgeOpen(open.one),
  },
  {
    measure: 'One tenant floods an endpoint that hangs',
    reach: "Another tenant's p99 at most doubles",
    judge: ({ flood }) => flood && judgeFlood(flood),
  },
  {
    measure: 'Twice the load that it can take',
    reach: 'Quick 429 or 503, bounded memory, 80% of peak throughput',
    judge: ({ overload }) => overload && judgeOverload(overload),
  },
];

function describeTargets(targets, run) {
  const rows = targets.flatMap(({ measure, reach, judge }) => {
    const verdict = judge(run.results, run);
    if (!verdict) return [];
    const result = verdict[1] ? 'reached' : '**missed**';
    return [[measure, reach, verdict[0], run.quick ? 'not judged' : result]];
  });
  return rows.length > 0 ? table(['Measure', 'Target', 'Measured', 'Result'], rows) : undefined;
}

module.exports = { describeTargets, TARGETS };
