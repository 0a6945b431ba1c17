const { mkdirSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { PROJECT_ROOT } = require('#testing');
const { Installation } = require('./installation');
const { checkOldWriters } = require('./old-writers');
const { checkPublicInterface } = require('./public-interface');
const { prepareRelease } = require('./release');
const { checkSideBySide } = require('./side-by-side');
const { checkStoredWork } = require('./stored-work');

const PARTS = {
  'public-interface': checkPublicInterface,
  'stored-work': checkStoredWork,
  'old-writers': checkOldWriters,
  'side-by-side': checkSideBySide,
};
/** Parameters in the URL replace a client's own start-up options, so nothing may depend on those. */
const DATABASE_PARAMETERS = '?application_name=custom&options=-c%20work_mem%3D8MB';
const LOGS = join(PROJECT_ROOT, '.cache/upgrade');

let failures = 0;

/** Reports one result, and lets the run go on after a failure. */
async function check(title, work) {
  try {
    await work();
    console.log(`ok      ${title}`);
  } catch (error) {
    failures++;
    console.log(`FAILED  ${title}\n${error.stack}`);
  }
}

async function main() {
  const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
  if (!names.every((name) => Object.hasOwn(PARTS, name))) {
    throw new Error(`Usage: npm run test:upgrade -- [${Object.keys(PARTS).join(' | ')}]...`);
  }
  const release = await prepareRelease();
  mkdirSync(LOGS, { recursive: true });
  for (const name of names) {
    console.log(`== ${name}`);
    const installation = await Installation.start({ databaseParameters: DATABASE_PARAMETERS });
    try {
      await PARTS[name](installation, release, check);
    } finally {
      writeFileSync(join(LOGS, `${name}.log`), installation.log);
      await installation.stop();
    }
  }
  if (failures > 0) throw new Error(`Failed checks: ${failures}. The services' logs are in ${LOGS}.`);
}

main().then(
  () => process.exit(0),
  (error) => {
    console.error(error);
    process.exit(1);
  },
);
