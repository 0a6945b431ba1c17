const FULL = {
  warmCpuMs: 40_000,
  rounds: 7,
  /** For the scenarios whose rounds take long. */
  fewRounds: 3,
  loadMs: 3000,
  loneTurns: 200,
  storedCalls: 1_000_000,
  connectedUsers: 100_000,
  /** Of the tools that an agent may reach. */
  searchableShare: 1,
  schedules: 10_000,
  forks: 16,
  openTurns: 5000,
  floodTurns: 1000,
  overloadMs: 18_000,
  outageMs: 60_000,
  replyBytes: 50_000,
  fanOutRounds: 5,
  loopItems: 10_000,
  waitingRuns: 10_000,
  waitingMs: 6000,
  releaseRounds: 20,
  /** Of each large input's full size. */
  inputShare: 1,
};

/** Shows that everything works, and gives a rough figure. */
const QUICK = {
  warmCpuMs: 5000,
  rounds: 2,
  fewRounds: 1,
  loadMs: 1500,
  loneTurns: 50,
  storedCalls: 30_000,
  connectedUsers: 2000,
  searchableShare: 1 / 5,
  schedules: 1000,
  forks: 6,
  openTurns: 500,
  floodTurns: 200,
  overloadMs: 6000,
  outageMs: 5000,
  replyBytes: 1000,
  fanOutRounds: 1,
  loopItems: 1000,
  waitingRuns: 200,
  waitingMs: 500,
  releaseRounds: 2,
  inputShare: 1 / 64,
};

module.exports = { FULL, QUICK };
