const { existsSync } = require('node:fs');
const { join } = require('node:path');
const { freePort, ServerProcess } = require('#servers');
const { ROOT, run, say } = require('../../scripts/bootstrap/project');

const ENVIRONMENT = join(ROOT, '.cache/embeddings');
const PYTHON = join(ENVIRONMENT, 'bin/python');
const SCRIPT = join(__dirname, 'serve_embeddings.py');

function install() {
  if (existsSync(join(ENVIRONMENT, 'bin/onnxruntime_test'))) return;
  say(`Installing ONNX Runtime into ${ENVIRONMENT}...`);
  run('python3', ['-m', 'venv', ENVIRONMENT], 'This needs Python 3.10 or later, with its venv module.');
  const packages = ['onnxruntime', 'tokenizers<1', 'huggingface_hub'];
  run(PYTHON, ['-m', 'pip', 'install', '-q', ...packages], 'ONNX Runtime could not be installed.');
}

/** Serves all-MiniLM-L6-v2 on loopback, and gives its model definition. */
async function serveEmbeddings() {
  install();
  run(PYTHON, [SCRIPT], 'The model could not be fetched from Hugging Face.');
  const port = await freePort();
  const server = new ServerProcess({
    name: 'the embedding server',
    program: PYTHON,
    args: [SCRIPT, String(port)],
    prepare: () => ({}),
    readyText: 'listening',
    stopSignal: 'SIGTERM',
    abortSignal: 'SIGKILL',
  });
  await server.start();
  const base_url = `http://127.0.0.1:${port}`;
  return {
    definition: { provider: 'openai-compatible', model: 'all-MiniLM-L6-v2', base_url },
    async embed(input) {
      const reply = await fetch(`${base_url}/embeddings`, {
        method: 'POST',
        body: JSON.stringify({ input }),
      });
      return (await reply.json()).data.map(({ embedding }) => embedding);
    },
    stop: () => server.stop(),
  };
}

module.exports = { serveEmbeddings };
