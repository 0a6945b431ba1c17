// The quiet tenant has a thread of its own, so that making and reading large bodies adds nothing to its times.
const { once } = require('node:events');
const { setTimeout: sleep } = require('node:timers/promises');
const { isMainThread, parentPort, Worker, workerData } = require('node:worker_threads');
const { Caller } = require('../load/caller');

const PAUSE_MS = 50;

/** Gives a function that starts lone turns. That gives one that ends them, with `{slowestMs, failed}`. */
function startQuietTenant(bench, { url, path, key, fields }) {
  const worker = new Worker(__filename, { workerData: { url, path, key, fields } });
  bench.atEnd(() => worker.terminate());
  return () => {
    worker.postMessage('start');
    return async () => {
      worker.postMessage('stop');
      const [figures] = await once(worker, 'message');
      return figures;
    };
  };
}

if (!isMainThread) {
  const caller = new Caller(workerData);
  let running = false;
  parentPort.on('message', async (message) => {
    running = message === 'start';
    if (!running) return;
    const figures = { slowestMs: 0, failed: 0 };
    while (running) {
      const { ms, outcome } = await caller.attempt();
      figures.slowestMs = Math.max(figures.slowestMs, ms);
      if (outcome !== 'completed') figures.failed++;
      await sleep(PAUSE_MS);
    }
    parentPort.postMessage(figures);
  });
}

module.exports = { startQuietTenant };
