const { connections } = require('./connections');
const { fanOut } = require('./fan-out');
const { firstWords } = require('./first-words');
const { flood } = require('./flood');
const { history } = require('./history');
const { insights } = require('./insights');
const { largeInputs } = require('./large-inputs');
const { manyTools } = require('./many-tools');
const { openTurns } = require('./open-turns');
const { outage } = require('./outage');
const { overload } = require('./overload');
const { prefix } = require('./prefix');
const { release } = require('./release');
const { replicas } = require('./replicas');
const { schedules } = require('./schedules');
const { sideBySide, SYSTEM_NAMES } = require('./side-by-side');
const { silence } = require('./silence');
const { VARIANT_NAMES, variants } = require('./variants');
const { workflows } = require('./workflows');

/** Names that share a `run` are measured together, in interleaved rounds. */
const SCENARIOS = [
  { names: ['peers', ...SYSTEM_NAMES], run: sideBySide },
  { names: ['history'], run: history },
  { names: ['first-words'], run: firstWords },
  { names: ['flood'], run: flood },
  { names: ['open'], run: openTurns },
  { names: ['overload'], run: overload },
  { names: ['replicas'], run: replicas },
  { names: ['release'], run: release },
  { names: ['fan-out'], run: fanOut },
  { names: ['large-inputs'], run: largeInputs },
  { names: ['prefix'], run: prefix },
  { names: ['outage'], run: outage },
  { names: ['silence'], run: silence },
  { names: ['connections'], run: connections },
  { names: ['many-tools'], run: manyTools },
  { names: ['insights'], run: insights },
  { names: ['workflows'], run: workflows },
  { names: ['schedules'], run: schedules },
  // Last, because the disk stays busy for a while after it.
  { names: VARIANT_NAMES, run: variants },
];

module.exports = { SCENARIOS };
