// Runs the leak test with any seed, or on the first release, where it must find the faults that that had.
const { join } = require('node:path');
const { parseArgs } = require('node:util');
const { startToolbus } = require('#testing');
const { prepareRelease } = require('../upgrade/release');
const { findLeaks } = require('./find-leaks');
const { HIDDEN } = require('./scenarios');

const LEAKS_OF_RELEASE = [
  'secret_url',
  'basic_user',
  'cookie',
  'replaced_secret',
  'token_variable',
  ...HIDDEN,
];

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    count: { type: 'string', default: '16' },
    release: { type: 'boolean', default: false },
  },
});

async function main() {
  const start = values.release
    ? require(join(await prepareRelease(), 'dist/libs/testing/src')).startToolbus
    : startToolbus;
  const leaks = await findLeaks(start, {
    seed: Number(values.seed),
    count: Number(values.count),
    isFirstRelease: values.release,
  });
  for (const kind of new Set(leaks.map((leak) => leak.kind))) {
    const own = leaks.filter((leak) => leak.kind === kind);
    const readers = [...new Set(own.map(({ reader }) => reader))].join(', ');
    console.log(
      `${kind}: ${new Set(own.map(({ scenario }) => scenario)).size} of ${values.count} scenarios, to ${readers}`,
    );
  }
  const missed = LEAKS_OF_RELEASE.filter(
    (kind) => !leaks.some((leak) => leak.kind === kind && leak.reader === 'a model'),
  );
  if (values.release)
    console.log(missed.length > 0 ? `Not found: ${missed.join(', ')}` : 'Every known leak was found.');
  else console.log(leaks.length > 0 ? JSON.stringify(leaks[0], null, 2) : 'No leak.');
  process.exitCode = (values.release ? missed : leaks).length > 0 ? 1 : 0;
}

void main();
