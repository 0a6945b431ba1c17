const { readdirSync, readFileSync, writeFileSync } = require('node:fs');
const { sum } = require('../statistics');

// Linux reports CPU time in hundredths of a second, whatever its own tick.
const MS_PER_TICK = 10;

/** Empty for a process that has just ended. */
function readProc(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return '';
    throw error;
  }
}

/** A process's time includes that of its ended children, such as PostgreSQL's closed connections. */
function listProcesses() {
  const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  return pids.map((pid) => {
    const stat = readProc(pid, 'stat');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const cpuMs = sum(fields.slice(11, 15).map(Number)) * MS_PER_TICK;
    return { pid: Number(pid), parent: Number(fields[1]), cpuMs };
  });
}

function familyOf(pid, all) {
  const self = all.find((process) => process.pid === pid);
  if (!self) throw new Error('A process ended while it was being measured. See the logs in .cache/bench.');
  const children = all.filter(({ parent }) => parent === pid);
  return [self, ...children.flatMap((child) => familyOf(child.pid, all))];
}

/** Adds a figure up over each named process and its descendants. */
function totals(pids, figureOf) {
  const all = listProcesses();
  const entries = Object.entries(pids).map(([name, pid]) => [name, sum(familyOf(pid, all).map(figureOf))]);
  return Object.fromEntries(entries);
}

/** Gives a function that tells the CPU ms that each of `{name: pid}` has used since, divided by `turns`. */
function startCpuClock(pids) {
  const read = () => totals(pids, ({ cpuMs }) => cpuMs);
  const before = read();
  return (turns = 1) =>
    Object.fromEntries(Object.entries(read()).map(([name, ms]) => [name, (ms - before[name]) / turns]));
}

/** The proportional set size, which counts a shared page once. */
function mibOf(pid) {
  return Number(/^Pss:\s+(\d+)/m.exec(readProc(pid, 'smaps_rollup'))?.[1] ?? 0) / 1024;
}

const memoryOf = (pids) => totals(pids, ({ pid }) => mibOf(pid));

/** Gives the memory of `{name: pid}` together, as `{at, mib}` twice a second while `work` runs. */
async function watchMemory(pids, work) {
  const samples = [];
  const sample = () => samples.push({ at: performance.now(), mib: sum(Object.values(pids).map(mibOf)) });
  const timer = setInterval(sample, 500);
  sample();
  await work().finally(() => clearInterval(timer));
  sample();
  return samples;
}

/** Gives a function that tells the most resident memory, in MiB, that any one of `{name: pid}` has had since. */
function startPeakMemory(pids) {
  // 5 makes Linux forget a process's peak so far.
  for (const pid of Object.values(pids)) writeFileSync(`/proc/${pid}/clear_refs`, '5');
  const peakOf = (pid) => Number(/^VmHWM:\s+(\d+)/m.exec(readProc(pid, 'status'))?.[1] ?? 0) / 1024;
  return () => Math.max(...Object.values(pids).map(peakOf));
}

module.exports = { memoryOf, startCpuClock, startPeakMemory, watchMemory };
