// Installs other people's programs apart from the project's own packages, which every user installs.
const { execFileSync } = require('node:child_process');
const { existsSync } = require('node:fs');
const { join } = require('node:path');

const CACHE = join(__dirname, '../../.cache/mcp');
const SUITE_NODE = 22;

function run(program, ...args) {
  execFileSync(program, args, { cwd: __dirname, stdio: 'inherit' });
}

/** Gives the command that starts the conformance suite. */
function installSuite() {
  run('npm', 'ci', '--prefix', 'suite', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error');
  const suite = join(__dirname, 'suite/node_modules/@modelcontextprotocol/conformance/dist/index.js');
  if (parseInt(process.versions.node) >= SUITE_NODE) return [process.execPath, suite];
  const prefix = join(CACHE, 'node');
  const node = join(prefix, 'bin/node');
  if (!existsSync(node))
    run('micromamba', 'create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', `nodejs=${SUITE_NODE}`);
  return [node, suite];
}

/** Gives a Python that has `mcp` and `fastmcp`. */
function installPython() {
  const venv = join(CACHE, 'python');
  const python = join(venv, 'bin/python');
  if (!existsSync(python)) run('python3', '-m', 'venv', venv);
  run(
    python,
    '-m',
    'pip',
    'install',
    '--quiet',
    '--disable-pip-version-check',
    '--no-compile',
    '-r',
    'requirements.txt',
  );
  return python;
}

module.exports = { installPython, installSuite };
