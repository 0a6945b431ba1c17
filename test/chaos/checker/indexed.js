const { RESUMED_TOOL } = require('../load/definitions');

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

/** A request's key is its call's id, except that a resumed run's call has the key of the first run's. */
function withCallIds({ requests, calls }) {
  const sentWith = lookUpBy(
    calls
      .filter(({ tool, attempts }) => tool === RESUMED_TOOL && attempts.length > 0)
      .sort((a, b) => startOf(a) - startOf(b)),
    (call) => call.arguments.ref,
  );
  return requests.map((request) => {
    const { key, tool, ref, at } = request;
    const callId = tool === RESUMED_TOOL ? sentWith(ref).findLast((call) => startOf(call) <= at)?.id : key;
    return { ...request, callId };
  });
}

const startOf = ({ attempts }) => Date.parse(attempts[0].started_at);

/** The evidence, with ways to look things up in it. */
function indexed(evidence) {
  const calls = new Map(evidence.calls.map((call) => [call.id, call]));
  const turns = new Map(evidence.turns.map((turn) => [turn.id, turn]));
  const rowsOf = lookUpBy(evidence.events, (row) => row.conversation_id);
  const requests = withCallIds(evidence);
  return {
    ...evidence,
    requests,
    callWith: (id) => calls.get(id),
    turnWith: (id) => turns.get(id),
    /** A business key starts with the name of the visitor who made it. */
    visitorOf: (ref) => evidence.visitors[ref.split('.')[0]] ?? {},
    eventsOf: (conversationId) => rowsOf(conversationId).map(({ event }) => event),
    requestsOf: lookUpBy(requests, ({ callId }) => callId),
    requestsFor: lookUpBy(requests, ({ ref }) => ref),
    holdersOf: lookUpBy(evidence.holders, ({ callId }) => callId),
    decisionsOn: lookUpBy(evidence.decisions, ({ callId }) => callId),
  };
}

const hasEnded = ({ status }) =>
  !['queued', 'awaiting_approval', 'awaiting_connection', 'running'].includes(status);

const tookEffect = ({ behaviour }) => !['fail', 'refuse', 'unauthorized'].includes(behaviour);

module.exports = { groupBy, hasEnded, tookEffect, indexed };
