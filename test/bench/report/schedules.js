const { count, figure, ranged, table } = require('./format');

function describeSchedules({ results: { schedules } }) {
  if (!schedules) return undefined;
  const { idleCpuMs, alone, beside, drainSeconds } = schedules;
  const many = count(schedules.count);
  const late = ({ runs, p50, max }) => `${figure(p50)} ms (median of ${runs}), ${figure(max)} ms at most`;
  return table(
    ['Schedules', 'Measured'],
    [
      ['Idle CPU with none', `${ranged(idleCpuMs.none)} ms per second`],
      [`Idle CPU with ${many} that are not due`, `${ranged(idleCpuMs.many)} ms per second`],
      ['From the due time to the call', late(alone)],
      [`The same while another tenant has ${many} due at once`, late(beside)],
      [`Until all ${many} have started`, `${figure(drainSeconds)} s`],
    ],
  );
}

const SCHEDULE_TABLES = { schedules: describeSchedules };

module.exports = { SCHEDULE_TABLES };
