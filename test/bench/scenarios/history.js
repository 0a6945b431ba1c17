const { startCpuClock } = require('../measuring/processes');
const { checkingCounts, interleave, warmUp } = require('../measuring/rounds');
const { sum } = require('../statistics');
const { Toolbus } = require('../systems/toolbus');

const MESSAGES_PER_TURN = 4;
const MEASURED_TURNS = 5;

/** Talks until a fork's lead-in and half of its measured turns would end at each length. */
async function growConversation(caller, lengths) {
  const { id } = await caller.api.post('/v1/conversations', { agent: 'shop' });
  const points = {};
  let turns = 0;
  for (const [name, messages] of Object.entries(lengths)) {
    const wanted = messages / MESSAGES_PER_TURN - 1 - Math.floor(MEASURED_TURNS / 2);
    let last;
    for (; turns < wanted; turns++) last = await caller.turn({ conversation_id: id });
    points[name] = { id, after_turn: JSON.parse(last.text).id };
  }
  return points;
}

async function measureAt(bench, toolbus, { id, after_turn }) {
  const { caller, database } = toolbus;
  const forks = [];
  while (forks.length < bench.sizes.forks) {
    const fork = await caller.api.post(`/v1/conversations/${id}/fork`, { after_turn });
    // A live conversation has just had a turn.
    await caller.turn({ conversation_id: fork.id });
    forks.push({ conversation_id: fork.id });
  }
  const logPosition = async () => {
    await toolbus.checkUsage();
    return database.walBytes();
  };
  const logBefore = await logPosition();
  const clock = startCpuClock(toolbus.pids);
  await checkingCounts(bench, caller, async () => {
    for (const fork of forks) for (let turn = 0; turn < MEASURED_TURNS; turn++) await caller.turn(fork);
  });
  const turns = forks.length * MEASURED_TURNS;
  const cpuMs = sum(Object.values(clock(turns)));
  return { cpuMs, walBytes: ((await logPosition()) - logBefore) / turns };
}

/** What a turn costs at message 100 and at message 1,000. */
async function history(bench) {
  const toolbus = await Toolbus.start(bench, 'history');
  // Vacuuming the forks' copied messages would be charged to whichever turns came next.
  await toolbus.database.configure({ autovacuum: 'off' });
  await warmUp(bench, toolbus);
  const points = await growConversation(toolbus.caller, { short: 100, long: 1000 });
  const figures = await interleave(bench.sizes.fewRounds, points, (point) =>
    measureAt(bench, toolbus, point),
  );
  await toolbus.finish();
  return { history: figures };
}

module.exports = { history };
