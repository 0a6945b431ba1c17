// The rules of the leaderboard's own checker (bfcl_eval's ast_checker), applied to one call.
const { isDeepStrictEqual } = require('node:util');
const { isJsonObject } = require('#json');
const { MAY_BE_LEFT_OUT } = require('../../bfcl/cases');

const plainText = (text) =>
  text
    .replace(/[ ,./\-_*^]/g, '')
    .toLowerCase()
    .replaceAll("'", '"');
const plain = (value) => (typeof value === 'string' ? plainText(value) : value);
const isAlike = (value, choice) => isDeepStrictEqual(plain(value), plain(choice));

/** Why a call is none of those that the question expects, or undefined if it is one of them. */
function missOf({ functions, expected }, call) {
  if (!call) return 'no call';
  const misses = expected
    .filter(({ tool }) => tool === call.tool)
    .map(({ tool, choices }) => {
      const { parameters } = functions.find(({ name }) => name === tool);
      return argumentMissOf(parameters, choices, call.arguments);
    });
  if (misses.length === 0) return 'wrong tool';
  return misses.includes(undefined) ? undefined : misses[0];
}

function argumentMissOf({ properties, required = [] }, choices, given) {
  const isLeftOut = (name) => !Object.hasOwn(given, name);
  const names = Object.keys(given);
  if (required.some(isLeftOut)) return 'argument left out';
  if (names.some((name) => !Object.hasOwn(properties, name) || !Object.hasOwn(choices, name))) {
    return 'argument not asked for';
  }
  if (names.some((name) => !choices[name].some((choice) => fits(given[name], choice, properties[name])))) {
    return 'wrong value';
  }
  return neededNames(choices).some(isLeftOut) ? 'argument left out' : undefined;
}

function neededNames(choices) {
  return Object.keys(choices).filter((name) => !choices[name].includes(MAY_BE_LEFT_OUT));
}

/** The checker is lenient with text one level down and no further. It takes [] for a list left out. */
function fits(value, choice, schema) {
  if (isJsonObject(value)) return objectFits(value, choice);
  if (typeof value === 'string' && choice === MAY_BE_LEFT_OUT && schema.type && schema.type !== 'string') {
    return false;
  }
  if (!Array.isArray(value)) return isAlike(value, choice);
  if (choice === MAY_BE_LEFT_OUT) return schema.type === 'array' && value.length === 0;
  const itemFits = schema.items?.type === 'object' ? objectFits : isAlike;
  return (
    Array.isArray(choice) &&
    value.length === choice.length &&
    value.every((item, index) => itemFits(item, choice[index]))
  );
}

function objectFits(value, choices) {
  if (!isJsonObject(value) || !isJsonObject(choices)) return false;
  const isAccepted = ([name, item]) =>
    Object.hasOwn(choices, name) && [choices[name]].flat().some((choice) => isAlike(item, choice));
  const isGiven = (name) => Object.hasOwn(value, name) || [choices[name]].flat().includes(MAY_BE_LEFT_OUT);
  return Object.entries(value).every(isAccepted) && Object.keys(choices).every(isGiven);
}

module.exports = { missOf };
