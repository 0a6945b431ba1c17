/** What clients asked for and were told. */
class Journal {
  /** By name: the `user` that each gave, if any, and that user's `account` at the provider. */
  visitors = {};
  /** Each time that a client saw a call await a connection. */
  consentRequests = [];
  /** Turns and standalone calls. */
  asks = [];
  /** Approvals and rejections, noted before they are sent. */
  decisions = [];
  /** What was heard by those who followed a whole conversation. */
  followings = [];
  /** Each entry that was seen in a schedule's history, once for each id that it showed. */
  dueTimes = [];
  /** Answers that a client should never get. */
  clientErrors = [];
  acceptedTurns = 0;

  ask(fields) {
    const ask = { ...fields, sentAt: Date.now(), ids: [] };
    this.asks.push(ask);
    return ask;
  }

  accept(ask, { id, conversation_id: conversationId }) {
    if (ask.ids.includes(id)) return;
    if (ask.ids.push(id) === 1 && ask.kind === 'turn') this.acceptedTurns++;
    ask.conversationId = conversationId;
  }

  end(ask, ending) {
    Object.assign(ask, ending, { endedAt: Date.now() });
  }
}

module.exports = { Journal };
