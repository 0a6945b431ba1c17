const { existsSync } = require('node:fs');
const { join, resolve } = require('node:path');
const { parseArgs } = require('node:util');

const SETS = ['held-out', 'tuning'];
const SETUPS = ['bare', 'toolbus', 'repair', 'examples', 'pooled'];
const USAGE = `Usage: npm run bench:model -- <folder with BFCL_*.json and possible_answer/> [options]
  --set ${SETS.join('|')}   which questions (held-out)
  --first <count>         only so many of them
  --setups <names>        some of ${SETUPS.join(',')}; each is compared with the first
  --misses                prints each miss`;

function parse() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      set: { type: 'string', default: 'held-out' },
      first: { type: 'string', default: 'Infinity' },
      setups: { type: 'string', default: SETUPS.join() },
      misses: { type: 'boolean' },
    },
  });
  if (positionals.length !== 1) throw new Error('Give one folder.');
  const folder = resolve(process.env.INIT_CWD ?? '.', positionals[0]);
  if (!existsSync(join(folder, 'possible_answer'))) throw new Error(`${folder} has no possible_answer/.`);
  if (!SETS.includes(values.set)) throw new Error(`There is no set named "${values.set}".`);
  const setups = values.setups.split(',');
  const unknown = setups.find((name) => !SETUPS.includes(name));
  if (unknown !== undefined) throw new Error(`There is no setup named "${unknown}".`);
  const first = Number(values.first);
  if (!(first >= 1)) throw new Error(`--first must be 1 or more, not "${values.first}".`);
  return { ...values, folder, setups, first };
}

function readArguments() {
  try {
    return parse();
  } catch (error) {
    throw new Error(`${error.message}\n${USAGE}`, { cause: error });
  }
}

module.exports = { readArguments };
