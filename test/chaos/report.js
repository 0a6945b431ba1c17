const { loadavg } = require('node:os');
const { killedRefreshes } = require('./checker/connections');
const { groupBy, indexed } = require('./checker/indexed');
const { recoveryTimes } = require('./checker/recovery');
const { causesOfUnknowns } = require('./checker/unknowns');
const { finishedRuns, isLooping, isModelNode } = require('./checker/workflows');

const EXAMPLES_PER_RULE = 5;

function tally(names) {
  const counts = [...groupBy(names, (name) => name)].sort(([, a], [, b]) => b.length - a.length);
  return `${names.length} (${counts.map(([name, { length }]) => `${length} ${name}`).join(', ')})`;
}

function recoveryLines(evidence) {
  const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`.padStart(9);
  const rows = recoveryTimes(evidence)
    .sort((a, b) => a.kind.localeCompare(b.kind))
    .map(
      ({ kind, count, medianMs, longestMs }) =>
        kind.padEnd(32) + String(count).padStart(6) + seconds(medianMs) + seconds(longestMs),
    );
  return [`${'Recovery'.padEnd(32)}Faults   Median  Longest`, ...rows];
}

function describeRun(evidence, violations, { withRecovery }) {
  const { asks, turns, calls, requests, faults, tenants, tools, refreshes, consentRequests } = evidence;
  const asked = asks.filter(({ kind, ids }) => kind === 'turn' && ids.length > 0);
  const billed = tenants.reduce((sum, { usage }) => sum + usage.tool_calls, 0);
  const started = calls.filter((call) => call.attempts.length > 0 && !isModelNode(call));
  const loops = finishedRuns(turns).filter(isLooping);
  const originOf = ({ workflow }) =>
    workflow.schedule ? 'scheduled' : workflow.resume_of ? 'resumed' : 'asked for';
  return [
    '',
    `Faults: ${faults.length}. Load average at the end: ${loadavg()[1].toFixed(1)}`,
    `Turns accepted: ${tally(asked.map(({ style }) => style))}`,
    `Turns with follow-ups: ${tally(turns.map(({ finished }) => finished?.stop_reason ?? finished?.status ?? 'open'))}`,
    `Calls: ${tally(calls.map(({ status }) => status))}`,
    `Repeats, which sent nothing: ${tally(calls.filter((call) => call.repeat_of).map(({ status }) => status))}`,
    `Runs that wait and loop: ${tally(loops.map(originOf))}`,
    `Due times: ${tally(evidence.dueTimes.map(({ id, error }) => (id ? 'started' : error?.code)))}`,
    `Tool calls started: ${started.length}, billed: ${billed}`,
    `Requests at the endpoint: ${tally(requests.map(({ tool }) => (tools[tool].idempotent ? 'idempotent' : 'not idempotent')))}`,
    `Of those, with a user's token: ${tally(requests.filter(({ token }) => token).map(({ behaviour }) => behaviour))}`,
    `Refreshes: ${tally(refreshes.map(({ outcome }) => outcome))}, cut short by a kill: ${killedRefreshes(evidence).length}`,
    `Calls that awaited a connection: ${new Set(consentRequests.map(({ callId }) => callId)).size}`,
    `Unknown: ${tally(causesOfUnknowns(indexed(evidence)))}`,
    ...(withRecovery ? recoveryLines(evidence) : []),
    `Violations: ${violations.length}`,
    ...[...groupBy(violations, ({ rule }) => rule)].flatMap(([rule, broken]) => [
      `  ${rule}: ${broken.length}`,
      ...broken.slice(0, EXAMPLES_PER_RULE).map(({ detail }) => `    ${detail}`),
    ]),
    '',
  ].join('\n');
}

module.exports = { describeRun };
