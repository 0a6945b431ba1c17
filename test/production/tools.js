const { spawnSync } = require('node:child_process');
const { join, resolve } = require('node:path');

const ROOT = resolve(__dirname, '../..');
const TOOLS = process.env.PRODUCTION_TOOLS;
if (!TOOLS) throw new Error('Run this through .ci/production, which installs its tools.');

/** For something that is sure to happen, on a machine that may be very slow. */
const TIMEOUT_MS = 600_000;

function attempt(program, args, options = {}) {
  const ended = spawnSync(program, args, { cwd: ROOT, encoding: 'utf8', maxBuffer: 2 ** 28, ...options });
  if (ended.error) throw ended.error;
  return ended;
}

/** Gives the standard output, and throws unless the program succeeds. */
function run(program, args, options) {
  const { status, stdout, stderr } = attempt(program, args, options);
  if (status !== 0) throw new Error(`${program} ${args.join(' ')} failed:\n${stdout ?? ''}${stderr ?? ''}`);
  return stdout;
}

async function step(name, work) {
  const began = Date.now();
  const result = await work();
  console.log(`ok ${((Date.now() - began) / 1000).toFixed(0).padStart(4)} s  ${name}`);
  return result;
}

/** Servers and temporary directories end with the process. */
function main(work) {
  work().then(
    () => process.exit(0),
    (error) => {
      console.error(error);
      process.exit(1);
    },
  );
}

module.exports = { attempt, IMAGE: join(ROOT, '.cache/image'), main, TIMEOUT_MS, ROOT, run, step, TOOLS };
