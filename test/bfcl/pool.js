const { readQuestions } = require('../model/bench/questions');

/**
 * All of a folder's functions as one set of tools, and its questions in two halves. Where questions define one name in
 * different ways, the pool has the definition of the first by id.
 */
function readPool(folder) {
  const sets = readQuestions(folder);
  const questions = [...sets['held-out'], ...sets.tuning];
  const byName = new Map();
  for (const { functions } of questions.toSorted((a, b) => a.id.localeCompare(b.id, 'en', { numeric: true })))
    for (const each of functions) if (!byName.has(each.name)) byName.set(each.name, each);
  const half = Math.ceil(questions.length / 2);
  return {
    functions: [...byName.values()],
    halves: { 'held-out': questions.slice(0, half), tuning: questions.slice(half) },
  };
}

/** What a turn would search for: the user's last message. */
function queryOf({ messages }) {
  return messages.findLast(({ role }) => role === 'user').content;
}

/** Saves the functions as tools, each with `fields`, such as a target. */
function savePool(api, functions, fields = { mode: 'dry_run' }) {
  return api.post('/v1/import', {
    bundle: { format: 1, tools: functions.map((each) => ({ ...each, ...fields })) },
  });
}

module.exports = { queryOf, readPool, savePool };
