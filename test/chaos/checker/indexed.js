function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

function lookUpBy(items, keyOf) {
  const groups = groupBy(items, keyOf);
  return (key) => groups.get(key) ?? [];
}

/** The evidence, with ways to look things up in it. */
function indexed(evidence) {
  const calls = new Map(evidence.calls.map((call) => [call.id, call]));
  const turns = new Map(evidence.turns.map((turn) => [turn.id, turn]));
  const rowsOf = lookUpBy(evidence.events, (row) => row.conversation_id);
  return {
    ...evidence,
    callWith: (id) => calls.get(id),
    turnWith: (id) => turns.get(id),
    /** A business key starts with the name of the visitor who made it. */
    visitorOf: (ref) => evidence.visitors[ref.split('.')[0]] ?? {},
    eventsOf: (conversationId) => rowsOf(conversationId).map(({ event }) => event),
    requestsOf: lookUpBy(evidence.requests, ({ key }) => key),
    holdersOf: lookUpBy(evidence.holders, ({ callId }) => callId),
    decisionsOn: lookUpBy(evidence.decisions, ({ callId }) => callId),
  };
}

const hasEnded = ({ status }) =>
  !['queued', 'awaiting_approval', 'awaiting_connection', 'running'].includes(status);

module.exports = { groupBy, hasEnded, indexed };
