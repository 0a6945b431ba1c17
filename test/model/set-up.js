const { spawnSync } = require('node:child_process');
const { existsSync, mkdirSync } = require('node:fs');
const { basename, join } = require('node:path');
const { ROOT, run, say } = require('../../scripts/bootstrap/project');

const CACHE = join(ROOT, '.cache/model');
const CONVERTER_PACKAGES = ['gguf~=0.19.0', 'huggingface_hub'];

const isInstalled = (program) => !spawnSync(program, ['--version']).error;

/** Gives the path of llama.cpp's server, which it installs into the cache if need be. */
function llamaServer() {
  if (isInstalled('llama-server')) return 'llama-server';
  const prefix = join(CACHE, 'llama.cpp');
  const program = join(prefix, 'bin/llama-server');
  if (existsSync(program)) return program;
  const installer = ['micromamba', 'mamba', 'conda'].find(isInstalled);
  if (!installer) {
    say(
      'This needs llama-server on the PATH (brew install llama.cpp), or micromamba or conda to install it.',
    );
    process.exit(1);
  }
  say(`Installing llama.cpp from conda-forge into ${prefix}...`);
  mkdirSync(CACHE, { recursive: true });
  const args = ['create', '-qy', '-p', prefix, '--override-channels', '-c', 'conda-forge', 'llama.cpp'];
  run(installer, args, 'llama.cpp could not be installed.');
  return program;
}

/** Gives the path of the model as GGUF, which it downloads and converts if need be. */
function modelFile(repository) {
  const file = join(CACHE, `${basename(repository)}-Q8_0.gguf`);
  if (existsSync(file)) return file;
  say(`Downloading ${repository} and converting it to ${file}...`);
  const environment = join(CACHE, 'python');
  const python = join(environment, 'bin/python');
  run('python3', ['-m', 'venv', environment], 'This needs Python 3.10 or later, with its venv module.');
  run(python, ['-m', 'pip', 'install', '-q', ...CONVERTER_PACKAGES], 'The converter could not be installed.');
  run(python, [join(__dirname, 'to_gguf.py'), repository, file], `${repository} could not be fetched.`);
  return file;
}

module.exports = { CACHE, llamaServer, modelFile };
