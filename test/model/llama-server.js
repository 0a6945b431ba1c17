const { freePort, ServerProcess } = require('#servers');
const { until } = require('#testing');
const { llamaServer, modelFile } = require('./set-up');

const MODEL = 'ibm-granite/granite-4.0-350m';
/** How long loading, or one reply, may take on a busy machine. */
const SLOWEST_MS = 1_800_000;

/** Serves the model on loopback, with one thread at the lowest priority: more would spin on a busy machine. */
async function serveModel(windowTokens) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const server = new ServerProcess({
    name: 'llama-server',
    program: 'nice',
    args: [
      ...['-n', '19', llamaServer(), '--model', modelFile(MODEL), '--jinja'],
      ...['--host', '127.0.0.1', '--port', String(port), '--ctx-size', String(windowTokens)],
      ...['--threads', '1', '--poll', '0', '--parallel', '1', '--flash-attn', 'on', '--cache-ram', '1024'],
    ],
    prepare: () => ({ env: { ...process.env, MKL_NUM_THREADS: '1', OMP_NUM_THREADS: '1' } }),
    readyText: 'listening on',
    stopSignal: 'SIGTERM',
    abortSignal: 'SIGKILL',
  });
  await server.start();
  await until('the model to load', async () => (await fetch(`${url}/health`)).ok, SLOWEST_MS);
  return { url, stop: () => server.stop() };
}

module.exports = { MODEL, SLOWEST_MS, serveModel };
