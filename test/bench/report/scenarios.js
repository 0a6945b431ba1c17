const { count, figure, ranged, table } = require('./format');

const latency = ({ p50, p99 }) => `p50 ${figure(p50)} ms, p99 ${figure(p99)} ms`;

function describeVariants({ results: { tracing, limited, stored } }) {
  const variants = [
    tracing && [`Tracing exported, ${tracing.spansPerTurn.toFixed(1)} spans a turn`, tracing],
    limited && ['Every limit set', limited],
    stored && [
      `${count(stored.calls)} stored calls: ${count(stored.rows)} rows, ${figure(stored.gib)} GiB`,
      stored,
    ],
  ].filter(Boolean);
  const rows = variants.map(([label, { plain, variant }]) => [
    label,
    ...['turnsPerSecond', 'cpuMs'].flatMap((key) => [ranged(variant[key]), ranged(plain[key])]),
  ]);
  return rows.length > 0
    ? table(['Variant', 'Turns/s', 'Without it', 'CPU ms per turn', 'Without it'], rows)
    : undefined;
}

function describeHistory({ results: { history } }) {
  if (!history) return undefined;
  const row = (label, { cpuMs, walBytes }) => [label, ranged(cpuMs), ranged(walBytes)];
  return table(
    ['A lone turn at message', 'CPU ms', 'Bytes of WAL'],
    [row('100', history.short), row('1,000', history.long)],
  );
}

function describeFirstWords({ results: { firstWords } }) {
  if (!firstWords) return undefined;
  const row = (label, { added }) => [label, ranged(added.p50), ranged(added.p99)];
  const rows = [row('The first token', firstWords.token), row('Speech during a call', firstWords.speech)];
  return table(['Delay added to', 'p50 ms', 'p99 ms'], rows);
}

function describeFlood({ results: { flood } }) {
  if (!flood) return undefined;
  const row = (label, { p50, p99 }) => [label, ranged(p50), ranged(p99)];
  const beside = `Beside ${figure(flood.flooded.open.median)} hanging turns`;
  return table(
    ["The quiet tenant's turn", 'p50 ms', 'p99 ms'],
    [row('Alone', flood.calm), row(beside, flood.flooded)],
  );
}

function outcomesOf({ sent, completed, refused, failed, firstFailure }) {
  const failures = failed > 0 ? `, ${count(failed)} failed (${firstFailure.replace(/[|\n]/g, ' ')})` : '';
  return `${count(sent)} sent, ${count(completed)} completed, ${count(refused)} refused${failures}`;
}

function describeOpen({ results: { open } }) {
  if (!open) return undefined;
  const rows = {
    Turns: (run) => `${outcomesOf(run)}; ${count(run.mostOpen)} open at once`,
    'Sent again after a 503': (run) => count(run.resent),
    "Time, of which 10 s is the model's": latency,
    'Extra requests': (run) =>
      `${run.extraModelRequests} to the model, ${run.extraWebhookRequests} to the webhook`,
    'Memory of the services': (run) =>
      `${figure(run.startMib)} MiB before, ${figure(run.peakMib)} MiB at most`,
  };
  return table(
    ['Open turns', 'One process', 'Six processes'],
    Object.entries(rows).map(([label, describe]) => [label, describe(open.one), describe(open.six)]),
  );
}

function describeOverload({ results: { overload } }) {
  if (!overload) return undefined;
  const { peak, turnsPerSecond, startMib, earlierMib, peakMib } = overload;
  const latencyIfAny = (outcome) => (overload[outcome] > 0 ? latency(overload[`${outcome}Ms`]) : 'None');
  return table(
    ['Overload', 'Measured'],
    [
      [
        'Turns/s',
        `${figure(peak)} at peak, ${figure(2 * peak)} offered, ${figure(turnsPerSecond)} completed`,
      ],
      ['Turns', `${outcomesOf(overload)}; at most ${count(overload.mostOpen)} open`],
      ['A completed turn', latencyIfAny('completed')],
      ['A refusal', latencyIfAny('refused')],
      ['The slowest refusal, the first third included', `${figure(overload.slowestRefusalMs)} ms`],
      [
        'Memory',
        `${figure(startMib)} MiB before, ${figure(earlierMib)} by two thirds of the time, ${figure(peakMib)} by the end`,
      ],
    ],
  );
}

function describeReplicas({ results: { replicas } }) {
  if (!replicas) return undefined;
  const rows = replicas.steps.map((step) => [step.executors, ranged(step.turnsPerSecond), step.ceiling]);
  return table(
    ['Executors', 'Turns/s', `What ${replicas.slots} slots each allow at ${replicas.webhookMs} ms a call`],
    rows,
  );
}

const SCENARIO_TABLES = {
  variants: describeVariants,
  history: describeHistory,
  'first-words': describeFirstWords,
  flood: describeFlood,
  open: describeOpen,
  overload: describeOverload,
  replicas: describeReplicas,
};

module.exports = { SCENARIO_TABLES };
