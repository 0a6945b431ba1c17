// Preloaded into each service. Appends a line to `<pid>.stalls` whenever a short timer comes late.
const { createWriteStream, readFileSync } = require('node:fs');
const { isMainThread } = require('node:worker_threads');

const TIMER_MS = 5;
const SHORTEST_STALL_MS = 20;

/** Of the main thread alone. `process.cpuUsage` would add the garbage collector's and the workers' threads. */
const threadCpuMs = () => parseInt(readFileSync('/proc/thread-self/schedstat', 'latin1')) / 1e6;

if (isMainThread) {
  // A synchronous write would itself stall while PostgreSQL flushes the same disk.
  const log = createWriteStream(`${process.pid}.stalls`, { flags: 'a' });
  let last = { at: performance.now(), cpuMs: threadCpuMs() };
  setInterval(() => {
    const now = { at: performance.now(), cpuMs: threadCpuMs() };
    const stall = { ms: now.at - last.at, cpuMs: now.cpuMs - last.cpuMs };
    if (stall.ms >= SHORTEST_STALL_MS) log.write(`${JSON.stringify(stall)}\n`);
    last = now;
  }, TIMER_MS).unref();
}
