const { execFileSync } = require('node:child_process');
const { join } = require('node:path');

const VENV = join(__dirname, '../../../.cache/stock-clients');
const PYTHON = join(VENV, 'bin/python');

/** The clients are kept out of the project's own packages, which every user installs. */
function installClients() {
  const run = (program, ...args) => execFileSync(program, args, { cwd: __dirname, stdio: 'inherit' });
  run('npm', 'ci', '--ignore-scripts', '--no-audit', '--no-fund');
  run('python3', '-m', 'venv', VENV);
  run(
    PYTHON,
    '-m',
    'pip',
    'install',
    '--quiet',
    '--disable-pip-version-check',
    '--no-compile',
    '-r',
    'requirements.txt',
  );
}

module.exports = { installClients, PYTHON };
