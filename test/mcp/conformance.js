// Runs the official conformance suite against /mcp and against the MCP client, for each version that it scores.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { mkdirSync, openSync, readdirSync, readFileSync, rmSync } = require('node:fs');
const { dirname, join, relative } = require('node:path');
const { startToolbus } = require('#testing');
const { saveTools, startKeyProxy } = require('./conformance-server');
const { EXPECTED_FAILURES } = require('./expected-failures');
const { installSuite } = require('./install');
const { hasPassed, surprisesIn } = require('./judge');

const VERSIONS = ['2026-07-28', '2025-11-25'];
const RESULTS = join(__dirname, '../../.cache/mcp/results');

/** Gives the checks of each scenario. The suite's exit code is not used, as it leaves out those that it does not score. */
async function runSuite([node, suite], role, version, args, env) {
  const directory = join(RESULTS, `${role}-${version}`);
  rmSync(directory, { recursive: true, force: true });
  mkdirSync(directory, { recursive: true });
  const log = openSync(join(directory, 'log'), 'w');
  const all = [
    suite,
    role,
    ...args,
    '--requirements',
    version,
    '--timeout',
    '300000',
    '--output-dir',
    directory,
  ];
  await once(spawn(node, all, { env: { ...process.env, ...env }, stdio: ['ignore', log, log] }), 'exit');
  const files = readdirSync(directory, { recursive: true }).filter((file) => file.endsWith('checks.json'));
  return files.map((file) => ({
    scenario: dirname(file)
      .replace(/-\d{4}-\d\d-\d\dT.*/, '')
      .replace(role === 'server' ? /^server-/ : '', ''),
    version,
    checks: JSON.parse(readFileSync(join(directory, file), 'utf8')),
  }));
}

async function main() {
  const suite = installSuite();
  const proxy = await startKeyProxy();
  const toolbus = await startToolbus({ ownPublicUrl: true, env: { TOOLBUS_MCP_ORIGINS: proxy.url } });
  const runs = { server: [], client: [] };
  let endpoint;
  try {
    const served = await toolbus.tenant();
    endpoint = await saveTools(served);
    proxy.passTo(served);
    for (const version of VERSIONS) {
      const { url, apiKey } = await toolbus.tenant();
      const command = `${process.execPath} ${join(__dirname, 'conformance-client.js')}`;
      const roles = {
        server: [['--url', `${proxy.url}/mcp`]],
        client: [['--command', command], { TOOLBUS_URL: url, TOOLBUS_API_KEY: apiKey }],
      };
      for (const [role, [args, env]] of Object.entries(roles)) {
        const ran = await runSuite(suite, role, version, args, env);
        console.log(
          `As a ${role} of ${version}: ${ran.filter(hasPassed).length} of ${ran.length} scenarios pass`,
        );
        runs[role].push(...ran);
      }
    }
  } finally {
    proxy.stop();
    await Promise.all([toolbus.stop(), endpoint?.stop()]);
  }
  const surprises = Object.entries(runs).flatMap(([role, ran]) =>
    surprisesIn(ran, Object.values(EXPECTED_FAILURES[role]).flat()).map((surprise) => `${role}: ${surprise}`),
  );
  if (surprises.length === 0) return console.log('The rest are those in test/mcp/expected-failures.js.');
  console.error([...surprises, `The logs are in ${relative('.', RESULTS)}.`].join('\n'));
  process.exitCode = 1;
}

void main();
