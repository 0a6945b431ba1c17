const { count, percent, table } = require('./format');

const LEAST_REPEATED = 0.85;
const LONGEST_SILENCE_MS = 10_000;

const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;

function trimmingOf({ trimmed, dropsExchanges, isCramped }) {
  if (isCramped) return 'Room for one exchange';
  if (trimmed === undefined) return 'None';
  return dropsExchanges ? 'Exchanges left out' : 'Results shortened';
}

function describePrefix({ results: { prefix } }) {
  if (!prefix) return undefined;
  const rows = prefix.map((row) => [
    `\`${row.provider}\``,
    row.context_tokens ? count(row.context_tokens) : '',
    trimmingOf(row),
    percent(row.all),
    row.trimmed === undefined ? '' : `${percent(row.trimmed)} over ${row.trimmedRequests}`,
  ]);
  return table(
    ['Provider', '`context_tokens`', 'Trimming', 'Repeated, all 40 requests', 'From the first trim on'],
    rows,
  );
}

function describeOutage({ results: { outage } }) {
  if (!outage) return undefined;
  const { turns, failed, webhooks, byFallback, refused, hasReturned } = outage;
  return table(
    [
      'Turns',
      'Failed',
      'Webhook requests',
      'Answered by the fallback',
      'Requests that got 503',
      'Back on the first model',
    ],
    [[...[turns, failed, webhooks, byFallback, refused].map(count), hasReturned ? 'Yes' : 'No']],
  );
}

function describeSilence({ results: { silence } }) {
  if (!silence) return undefined;
  return table(
    ['What the caller waits for', 'Longest silence, with reports of playback', 'Without'],
    silence.map(({ name, reportedMs, unreportedMs }) => [name, seconds(reportedMs), seconds(unreportedMs)]),
  );
}

function judgePrefix(rows) {
  if (rows.length === 0) return undefined;
  const least = Math.min(...rows.flatMap(({ all, trimmed = all }) => [all, trimmed]));
  return [`${percent(least)} at the least`, least >= LEAST_REPEATED];
}

function judgeOutage({ outageMs, turns, failed, webhooks }) {
  return [
    `Over ${outageMs / 1000} s: ${count(failed)} failed, ${count(webhooks)} calls for ${count(turns)} turns`,
    failed === 0 && webhooks === turns,
  ];
}

function judgeSilence(rows) {
  const longestMs = Math.max(...rows.flatMap(({ reportedMs, unreportedMs }) => [reportedMs, unreportedMs]));
  return [seconds(longestMs), longestMs <= LONGEST_SILENCE_MS];
}

const MODEL_TARGETS = [
  {
    measure: "Bytes that repeat the previous request's start",
    reach: `${percent(LEAST_REPEATED)}, also while trimming`,
    judge: ({ prefix }) => prefix && judgePrefix(prefix.filter(({ isCramped }) => !isCramped)),
  },
  {
    measure: 'The same, with room for only one exchange',
    reach: percent(LEAST_REPEATED),
    judge: ({ prefix }) => prefix && judgePrefix(prefix.filter(({ isCramped }) => isCramped)),
  },
  {
    measure: 'An outage of the first model, under load',
    reach: 'No turn fails, and no call is repeated',
    judge: ({ outage }) => outage && judgeOutage(outage),
  },
  {
    measure: 'The longest silence on the phone',
    reach: `At most ${seconds(LONGEST_SILENCE_MS)}`,
    judge: ({ silence }) => silence && judgeSilence(silence),
  },
];

const MODEL_TABLES = { prefix: describePrefix, outage: describeOutage, silence: describeSilence };

module.exports = { MODEL_TABLES, MODEL_TARGETS };
