const { randomUUID } = require('node:crypto');
const { hook } = require('./hook');
const { REFRESH } = require('./points');

const STORE = 'services/registry/src/connections/refresher#Refresher.store';

/** Notes when this process sends a refresh and when it is done with it, so that only a kill in between can excuse a loss. */
function noteRefreshes(mailbox) {
  const idsByReply = new WeakMap();
  const noteEnd = (id) => mailbox.note('refreshes-ended', { id });
  hook(REFRESH, async (proceed, [, , tokens]) => {
    const id = randomUUID();
    mailbox.note('refreshes', { id, token: tokens.refresh_token });
    try {
      const reply = await proceed();
      idsByReply.set(reply, id);
      return reply;
    } catch (error) {
      noteEnd(id);
      throw error;
    }
  });
  hook(STORE, (proceed, [, , reply]) => proceed().finally(() => noteEnd(idsByReply.get(reply))));
}

module.exports = { noteRefreshes };
