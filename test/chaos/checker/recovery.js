const { groupBy } = require('./indexed');

const EXPOSURE_MS = 1000;

/** The turns and standalone calls that were open when a fault struck, or were sent in the second after. */
function exposedTo({ at }, asks) {
  return asks.filter(({ sentAt, endedAt = Infinity }) => sentAt <= at + EXPOSURE_MS && endedAt >= at);
}

/** For each kind of fault: how long after it the last exposed client saw its work end. */
function recoveryTimes({ faults, asks }) {
  return [...groupBy(faults, ({ kind }) => kind)].map(([kind, ofKind]) => {
    const times = ofKind
      .map((fault) =>
        Math.max(0, ...exposedTo(fault, asks).map(({ endedAt = Infinity }) => endedAt - fault.at)),
      )
      .sort((a, b) => a - b);
    const median = (times[(times.length - 1) >> 1] + times[times.length >> 1]) / 2;
    return { kind, count: times.length, medianMs: median, longestMs: times.at(-1) };
  });
}

module.exports = { exposedTo, EXPOSURE_MS, recoveryTimes };
