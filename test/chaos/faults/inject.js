const { setTimeout: sleep } = require('node:timers/promises');
const { exposedTo, EXPOSURE_MS } = require('../checker/recovery');
const { randomOf } = require('../random');

const LONGEST_RECOVERY_MS = 60_000;

/**
 * Injects the faults in order, and returns their records. With `overlap` the next fault comes before the last is repaired;
 * without, it waits for the exposed work to end, so that a recovery time belongs to one fault.
 */
async function injectFaults(schedule, stage, { seed, overlap, say }) {
  const faults = [];
  const repairs = new Map();
  for (const [id, { kind, name, needs, inject }] of schedule.entries()) {
    await Promise.all(needs.map((part) => repairs.get(part)));
    const fault = { kind, name };
    let repair;
    await new Promise((resolve, reject) => {
      const onInjected = (details) => {
        faults.push(Object.assign(fault, { at: Date.now() }, details));
        resolve();
        return fault;
      };
      repair = inject({ ...stage, id, random: randomOf(seed, 'fault', id) }, onInjected);
      repair.then(() => (fault.repairedAt = Date.now()), reject);
    });
    for (const part of needs) repairs.set(part, repair);
    say(`${id + 1}/${schedule.length} ${name} (${stage.journal.acceptedTurns} turns)`);
    await sleep(EXPOSURE_MS);
    if (!overlap) await recovery(fault, stage.journal);
  }
  await Promise.all(repairs.values());
  return faults;
}

async function recovery(fault, { asks }) {
  const exposed = exposedTo(fault, asks);
  while (exposed.some(({ endedAt }) => !endedAt) && Date.now() < fault.at + LONGEST_RECOVERY_MS)
    await sleep(100);
}

module.exports = { injectFaults };
