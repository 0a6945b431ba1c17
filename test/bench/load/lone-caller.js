const { Caller, describeReply } = require('./caller');

/** Sends a standalone call in place of each turn. */
class LoneCaller extends Caller {
  modelRequests = 0;

  constructor({ url, key, nextBody }) {
    super({ url, path: '/v1/calls', key });
    this.nextBody = nextBody;
  }

  async turn() {
    const reply = await this.post(this.nextBody());
    if (!reply.text.includes('"output":{"unread":'))
      throw new Error(`A call went wrong. ${describeReply(reply)}`);
    this.completed++;
    return reply;
  }
}

module.exports = { LoneCaller };
