// Asks a real model the questions of the Berkeley Function Calling Leaderboard, with and without Toolbus.
const { startToolbus } = require('#testing');
const { MODEL } = require('../llama-server');
const { readArguments } = require('./arguments');
const { firstBareCall } = require('./bare-loop');
const { examplesFor } = require('./examples');
const { readQuestions } = require('./questions');
const { startReplyStore } = require('./reply-store');
const { missOf } = require('./score');
const { firstDeliveredCall } = require('./through-toolbus');

const OPTIONS = { temperature: 0, max_tokens: 256, parallel_tool_calls: false };
const MAX_STEPS = 3;

function askersOf(toolbus, baseUrl, sets) {
  const shared = { baseUrl, options: OPTIONS, maxSteps: MAX_STEPS };
  const through = (settings) => (question) =>
    firstDeliveredCall(toolbus, { ...shared, ...settings }, question);
  return {
    bare: (question) => firstBareCall(shared, question),
    toolbus: through({}),
    repair: through({ repair: true }),
    examples: through({
      repair: true,
      examplesOf: (question, tool) => examplesFor(question, tool, sets.tuning),
    }),
    pooled: through({
      pool: Object.values(sets).flatMap((set) => set.flatMap(({ functions }) => functions)),
    }),
  };
}

/** A question is won or lost where this setup gets it right and the baseline does not, or the reverse. */
function summaryOf(misses, baseline) {
  const count = (test) => misses.filter(test).length;
  const kinds = [...new Set(misses.filter(Boolean))].sort();
  return {
    right: count((miss) => !miss),
    won: count((miss, index) => !miss && baseline[index]),
    lost: count((miss, index) => miss && !baseline[index]),
    ...Object.fromEntries(kinds.map((kind) => [kind, count((miss) => miss === kind)])),
  };
}

async function main() {
  const { folder, set, first, setups, misses: printsMisses } = readArguments();
  const sets = readQuestions(folder);
  // Neighbours by id often share their tools, whose prompt llama.cpp then need not read again.
  const questions = sets[set]
    .slice(0, first)
    .sort((a, b) => a.id.localeCompare(b.id, 'en', { numeric: true }));
  if (questions.length === 0) throw new Error(`${folder} has no questions for the ${set} set.`);

  const store = await startReplyStore();
  const env = { TOOLBUS_LEASE_MS: '30000', TOOLBUS_SWEEP_MS: '5000' };
  let toolbus;
  const misses = new Map(setups.map((name) => [name, []]));
  try {
    if (setups.some((name) => name !== 'bare')) toolbus = await startToolbus({ env });
    const askers = askersOf(toolbus, store.baseUrl, sets);
    for (const [index, question] of questions.entries()) {
      for (const name of misses.keys()) {
        const call = await askers[name](question);
        const miss = missOf(question, call);
        misses.get(name).push(miss);
        if (miss && printsMisses)
          console.log(`${question.id} ${name}: ${miss} ${JSON.stringify(call) ?? ''}`);
      }
      if (index % 10 === 9) console.error(`Asked ${index + 1} of ${questions.length}.`);
    }
  } finally {
    await Promise.all([toolbus?.stop(), store.stop()]);
  }
  console.log(`${MODEL} on ${questions.length} ${set} questions`);
  const baseline = misses.get(setups[0]);
  console.table(Object.fromEntries([...misses].map(([name, own]) => [name, summaryOf(own, baseline)])));
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
