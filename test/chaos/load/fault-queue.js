/** Faults for the next few requests, one each. */
function createFaultQueue() {
  const queued = [];
  return {
    take: () => queued.shift(),
    add: (how, count) => queued.push(...Array(count).fill(how)),
    isEmpty: () => queued.length === 0,
  };
}

module.exports = { createFaultQueue };
