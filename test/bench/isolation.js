const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { networkInterfaces } = require('node:os');
const { runAtExit } = require('#servers');

const MARK = 'BENCH_ISOLATED';

function isIsolated() {
  if (!process.env[MARK]) return false;
  const others = Object.keys(networkInterfaces()).filter((name) => name !== 'lo');
  if (others.length > 0) throw new Error(`${MARK} is set, but the network has ${others.join(', ')}.`);
  return true;
}

/** Runs this command again where the only network is loopback, and gives its exit code. */
async function runIsolated() {
  // PostgreSQL refuses to run as root, so another user must not be mapped to it.
  const rights = process.getuid() === 0 ? [] : ['--map-current-user', '--keep-caps'];
  const script = 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"';
  const args = ['--net', ...rights, 'sh', '-c', script, 'sh', ...process.argv];
  const child = spawn('unshare', args, { stdio: 'inherit', env: { ...process.env, [MARK]: '1' } });
  await once(child, 'spawn').catch(() => {
    throw new Error('The benchmark needs Linux, with `unshare` (util-linux) and `ip` (iproute2).');
  });
  const release = runAtExit('kill "$1"', String(child.pid));
  const [code] = await once(child, 'exit');
  release();
  return code ?? 1;
}

module.exports = { isIsolated, runIsolated };
