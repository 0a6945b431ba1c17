// The stored events of each conversation, and what its clients heard of them.
const { isDeepStrictEqual } = require('node:util');
const { groupBy } = require('./indexed');

const PAIRS = [
  ['turn.started', 'turn.finished'],
  ['call.started', 'call.finished'],
];

function* checkEvents({ events, eventsOf, asks, followings }) {
  for (const id of new Set(events.map((row) => row.conversation_id))) yield* checkStored(id, eventsOf(id));
  for (const { conversationId, events: heard, whole } of followings) {
    if (!whole) yield ['stuck', `The follower of conversation ${conversationId} never saw it end`];
    yield* checkHeard(conversationId, heard, eventsOf(conversationId), () => true);
  }
  for (const { conversationId, events: heard, ids } of asks) {
    if (heard)
      yield* checkHeard(conversationId, heard, eventsOf(conversationId), (event) => event.turn_id === ids[0]);
  }
}

function* checkStored(conversationId, stored) {
  if (stored.some(({ id }, place) => id !== place + 1))
    yield ['events', `Conversation ${conversationId} has a gap in its event ids`];
  for (const pair of PAIRS) {
    const named = stored.filter(({ name }) => pair.includes(name));
    for (const [id, its] of groupBy(named, ({ data }) => data.id)) {
      const names = its.map(({ name }) => name);
      // A turn that is cancelled in the queue never starts.
      if (
        isDeepStrictEqual(names, pair) ||
        (its.length === 1 && names[0] === 'turn.finished' && its[0].data.status === 'cancelled')
      )
        continue;
      yield [isDeepStrictEqual(names, [pair[0]]) ? 'stuck' : 'events', `${id} has the events ${names}`];
    }
  }
}

/** Over all its connections, a client hears each event that it is queued once, in order and as stored. */
function* checkHeard(conversationId, heard, stored, isOwed) {
  const ids = heard.map(({ id }) => id);
  const expected = stored
    .filter((event) => event.id <= Math.max(...ids) && (isOwed(event) || ids.includes(event.id)))
    .map(({ id, name, data }) => ({ id, name, data }));
  if (!isDeepStrictEqual(heard, expected)) {
    yield [
      'events',
      `A client of conversation ${conversationId} heard [${ids}], unlike the stored [${expected.map(({ id }) => id)}]`,
    ];
  }
}

module.exports = { checkEvents };
