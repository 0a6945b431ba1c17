const { setTimeout: sleep } = require('node:timers/promises');
const { describeReply } = require('./caller');

/** Keeps `width` turns open for `ms`, and then waits for the last of them. */
async function closedLoop(caller, { width, ms }) {
  const began = performance.now();
  let turns = 0;
  const keepOneOpen = async () => {
    for (; performance.now() - began < ms; turns++) await caller.turn();
  };
  await Promise.all(Array.from({ length: width }, keepOneOpen));
  return { turns, seconds: (performance.now() - began) / 1000 };
}

/** The time that each of `count` turns takes with no other beside it. */
async function oneAtATime(caller, count) {
  const times = [];
  while (times.length < count) times.push((await caller.turn()).ms);
  return times;
}

/** Starts turns at a fixed rate, whether or not earlier ones have ended. */
class OpenLoop {
  /** Each is `{outcome, ms, endedAt}`. `ms` counts from when the turn was due, so a late start is not hidden. */
  ended = [];
  sent = 0;
  resent = 0;
  mostOpen = 0;
  firstFailure;
  #open = 0;
  #attempts = [];

  /** With `retries`, a refused turn is sent again that often, a second later as `Retry-After` asks. */
  constructor(caller, { retries = 0 } = {}) {
    Object.assign(this, { caller, retries });
  }

  /** Resolves once `count` turns are sent, or `signal` is aborted. */
  async send({ perSecond, count = Infinity, signal }) {
    const began = performance.now();
    for (let index = 0; index < count && !signal?.aborted; index++) {
      const dueAt = began + (index * 1000) / perSecond;
      const early = dueAt - performance.now();
      if (early > 0) await sleep(early);
      this.#attempts.push(this.#attempt(Math.min(dueAt, performance.now())));
    }
  }

  async drain() {
    await Promise.all(this.#attempts);
  }

  having(outcome) {
    return this.ended.filter((turn) => turn.outcome === outcome);
  }

  tally() {
    const [completed, refused, failed] = ['completed', 'refused', 'failed'].map((o) => this.having(o).length);
    const { sent, resent, mostOpen, firstFailure } = this;
    return { sent, resent, completed, refused, failed, mostOpen, firstFailure };
  }

  #request() {
    this.mostOpen = Math.max(this.mostOpen, ++this.#open);
    return this.caller.attempt().finally(() => this.#open--);
  }

  async #attempt(dueAt) {
    this.sent++;
    let reply = await this.#request();
    for (let retry = 0; retry < this.retries && reply.outcome === 'refused'; retry++) {
      await sleep(1000);
      this.resent++;
      reply = await this.#request();
    }
    const endedAt = performance.now();
    if (reply.outcome === 'failed') this.firstFailure ??= describeReply(reply);
    this.ended.push({ outcome: reply.outcome, ms: endedAt - dueAt, endedAt });
  }
}

module.exports = { closedLoop, oneAtATime, OpenLoop };
