// Lints, type-checks and tests clients/python, against a Toolbus that it starts. Also lints the model converter.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { join } = require('node:path');
const { startToolbus } = require('#testing');

const CLIENT = join(__dirname, '../../clients/python');
const VENV = join(__dirname, '../../.cache/python');
const LINTED = ['--config', 'pyproject.toml', '.', join(__dirname, '../model')];

async function run(program, args, env) {
  console.log(`== ${args.join(' ')}`);
  const child = spawn(program, args, { cwd: CLIENT, stdio: 'inherit', env: { ...process.env, ...env } });
  const [code] = await once(child, 'exit');
  if (code !== 0) process.exitCode = 1;
  return code === 0;
}

const runModule = (args, env) => run(join(VENV, 'bin/python'), ['-m', ...args], env);

async function main() {
  if (!(await run('python3', ['-m', 'venv', VENV]))) return;
  if (!(await runModule(['pip', 'install', '--quiet', '--disable-pip-version-check', '-e', '.[dev]'])))
    return;
  await runModule(['ruff', 'check', ...LINTED]);
  await runModule(['ruff', 'format', '--check', ...LINTED]);
  await runModule(['mypy']);
  const toolbus = await startToolbus();
  try {
    const env = { TOOLBUS_URL: toolbus.url, TOOLBUS_ADMIN_KEY: toolbus.env.TOOLBUS_ADMIN_KEY };
    await runModule(['pytest', '-q', ...process.argv.slice(2)], env);
  } finally {
    await toolbus.stop();
  }
}

void main();
