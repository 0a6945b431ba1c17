// What clients asked for and were told, against what Toolbus holds.
const { isDeepStrictEqual } = require('node:util');
const { hasEnded } = require('./indexed');

const MOVES = { transition_to: 'state.changed', handoff_to: 'agent.changed' };

function* checkWork(facts) {
  for (const ask of facts.asks) yield* checkAsk(ask, facts);
  const toldIds = new Set(facts.asks.flatMap(({ ids }) => ids));
  // A client that never got an answer cannot know the id of its work, and is reported as stuck.
  const allAnswered = facts.asks.every(({ endedAt }) => endedAt);
  for (const { id, asked, finished } of facts.turns) {
    if (!finished) yield ['stuck', `Turn ${id} never finished`];
    if (asked && !finished?.workflow?.schedule && allAnswered && !toldIds.has(id))
      yield ['made twice', `No client was told of turn ${id}`];
    for (const call of finished?.calls ?? []) yield* checkToldCall(call, facts);
  }
  for (const call of facts.calls) {
    if (!hasEnded(call)) yield ['stuck', `Call ${call.id} is still ${call.status}`];
    if (!call.turn_id && allAnswered && !toldIds.has(call.id))
      yield ['made twice', `No client was told of call ${call.id}`];
  }
  for (const { event } of facts.events)
    if (event.name === 'call.finished') yield* checkToldCall(event.data, facts);
}

function* checkAsk(ask, facts) {
  const { kind, ref, ids, told } = ask;
  if (ids.length > 1) yield ['made twice', `One key, ${ref}, gave the ${kind}s ${ids}`];
  if (!ask.endedAt) yield ['stuck', `The client of ${kind} ${ref} (${ids}) never saw it end`];
  if (ids.length === 0) return;
  const stored = kind === 'call' ? facts.callWith(ids[0]) : facts.turnWith(ids[0]);
  if (!stored) return yield ['lost', `The accepted ${kind} ${ids[0]} is gone`];
  if (!told || kind === 'run') return;
  if (kind === 'call') return yield* checkToldCall(told, facts);
  for (const call of told.calls) yield* checkToldCall(call, facts);
  if (!isDeepStrictEqual(fixedPartOf(told), stored.finished && fixedPartOf(stored.finished)))
    yield ['outcome changed', `Turn ${told.id} is not as its client was told`];
  const fault = endingFault(ask, facts);
  if (fault) yield ['wrong ending', `Turn ${told.id} (${ref}) ${fault}`];
}

/** A call may go on after its turn has ended. */
const fixedPartOf = (turn) => ({ ...turn, calls: turn.calls.map(({ id }) => id) });

function* checkToldCall(told, { callWith }) {
  const call = callWith(told.id);
  if (!call) yield ['lost', `Call ${told.id} is gone`];
  else if (hasEnded(told) && !isDeepStrictEqual([told.status, told.output], [call.status, call.output])) {
    yield ['outcome changed', `Call ${call.id} was reported as ${told.status}, and is now ${call.status}`];
  }
}

/** No fault of the run is a reason for a turn to fail, stop early, or leave out part of its plan. */
function endingFault({ told: turn, ref, planned, cancelled, interruptible }, { eventsOf, tools }) {
  if (turn.status === 'cancelled' && cancelled) return undefined;
  if (turn.status !== 'completed') return `is ${turn.status}: ${turn.error?.message}`;
  if (turn.stop_reason === 'interrupted') return interruptible ? undefined : 'was interrupted by nobody';
  const events = eventsOf(turn.conversation_id);
  if (turn.output === `Later ${ref}`) {
    const followsStop = events.some(
      ({ data }) => data.stop_reason === 'interrupted' || data.status === 'cancelled',
    );
    return followsStop ? undefined : 'could make no calls, although no turn had been stopped';
  }
  const wanted = planned.filter(({ tool }) => !MOVES[tool]).map((call) => call.ref);
  const made = turn.calls.flatMap((call) => (call.error?.code === 'repeated_call' ? [] : call.arguments.ref));
  if (turn.stop_reason !== 'end_call' && !isDeepStrictEqual(made, wanted))
    return `made [${made}] instead of [${wanted}]`;
  for (const name of planned.flatMap(({ tool }) => MOVES[tool] ?? [])) {
    const count = events.filter((event) => event.turn_id === turn.id && event.name === name).length;
    if (count !== 1) return `has ${count} ${name} events`;
  }
  if (turn.stop_reason === 'answer' && turn.output.split(`Done ${ref}`).length !== 2)
    return `said "${turn.output}"`;
  const unsaid = turn.calls.find(
    ({ tool, output }) => output?.receipt && !tools[tool].background && !turn.output.includes(output.receipt),
  );
  return unsaid && `left out the result of call ${unsaid.id}`;
}

module.exports = { checkWork };
