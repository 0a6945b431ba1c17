const { createHash } = require('node:crypto');
const { stringifyJson } = require('#json');
const { readCases } = require('../../bfcl/cases');

const SEED = 'toolbus-1';
const HELD_OUT = 120;

const rankOf = ({ id }) => createHash('sha256').update(`${SEED} ${id}`).digest('hex');

/** Shuffles a folder's questions by a fixed seed, and splits them. Numbers are plain, as a client has them. */
function readQuestions(folder) {
  const questions = JSON.parse(stringifyJson(readCases(folder)));
  questions.sort((one, other) => (rankOf(one) < rankOf(other) ? -1 : 1));
  return { 'held-out': questions.slice(0, HELD_OUT), tuning: questions.slice(HELD_OUT) };
}

module.exports = { readQuestions };
