const { readdirSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const { entriesOf, isJsonObject, mapValues, objectOf, parseJson, withoutKeys } = require('#json');

const JSON_TYPES = { dict: 'object', float: 'number', tuple: 'array' };
const MAY_BE_LEFT_OUT = '';

/**
 * Each case's messages, its functions with JSON Schema's names for types, the acceptable values of each
 * expected call, and calls made of those values.
 */
function readCases(folder) {
  return readdirSync(folder)
    .sort()
    .filter((file) => /^BFCL_.*\.json$/.test(file))
    .flatMap((file) => {
      const answers = readLines(join(folder, 'possible_answer', file));
      return readLines(join(folder, file)).map(({ id, question, function: functions }) => {
        const expected = answers.find((answer) => answer.id === id).ground_truth.map(expectedCallOf);
        return {
          id,
          messages: question[0],
          functions: functions.map((given) => ({ ...given, parameters: schemaOf(given.parameters) })),
          expected,
          calls: expected.flatMap(callsOf),
        };
      });
    });
}

function readLines(path) {
  const lines = readFileSync(path, 'utf8').split('\n');
  return lines.filter((line) => line.trim()).map((line) => parseJson(line));
}

function schemaOf(given) {
  return mapValues(given.type === 'any' ? withoutKeys(given, ['type']) : given, (value, keyword) => {
    if (keyword === 'type') return JSON_TYPES[value] ?? value;
    if (keyword === 'properties') return mapValues(value, schemaOf);
    return keyword === 'items' ? schemaOf(value) : value;
  });
}

function expectedCallOf(answer) {
  const [[tool, choices]] = entriesOf(answer);
  return { tool, choices };
}

/** An answer lists the acceptable values of each argument. The nth call takes the nth of each. */
function callsOf({ tool, choices }) {
  return Array.from({ length: widthOf(choices) }, (_, nth) => ({ tool, arguments: choose(choices, nth) }));
}

function widthOf(value) {
  if (Array.isArray(value)) return Math.max(1, ...value.map(widthOf));
  if (!isJsonObject(value)) return 1;
  return Math.max(
    1,
    ...Object.values(value)
      .map(listOf)
      .flatMap((values) => [values.length, widthOf(values)]),
  );
}

function choose(value, nth) {
  if (Array.isArray(value)) return value.map((item) => choose(item, nth));
  if (!isJsonObject(value)) return value;
  return objectOf(
    entriesOf(value).flatMap(([name, given]) => {
      const values = listOf(given);
      const chosen = values[nth % values.length];
      return chosen === undefined || chosen === MAY_BE_LEFT_OUT ? [] : [[name, choose(chosen, nth)]];
    }),
  );
}

function listOf(value) {
  return Array.isArray(value) ? value : [value];
}

module.exports = { MAY_BE_LEFT_OUT, readCases };
