const { setTimeout: sleep } = require('node:timers/promises');
const { createParser } = require('eventsource-parser');
const { request } = require('undici');

/**
 * After this much silence a client tries the other gateway, although its first request may still be running. It
 * waits that much longer with each time-out, or it would never get an answer from a very slow machine.
 */
const SILENCE_MS = 5000;
const FIRST_PAUSE_MS = 300;
const LONGEST_PAUSE_MS = 1000;

class Refusal extends Error {
  constructor(what, status, text) {
    super(`${what} answered ${status}: ${text}`);
    this.status = status;
  }
}

/** A client as the docs ask for one: it repeats a request after a lost connection or a 503, under the same key. */
class Api {
  silenceMs = SILENCE_MS;

  constructor(urls, apiKey, signal, firstGateway = 0) {
    Object.assign(this, { urls, apiKey, signal, gateway: firstGateway });
  }

  get(path) {
    return this.persist(async () => (await this.open({ method: 'GET', path })).json());
  }

  post(path, body, key) {
    return this.persist(async () => (await this.open({ method: 'POST', path, body, key })).json());
  }

  put(path, body) {
    return this.persist(async () => (await this.open({ method: 'PUT', path, body })).json());
  }

  /** Gives each stored event to `take` until that returns true. `next` names the request for each connection. */
  stream(next, take) {
    return this.persist(async () => {
      const events = [];
      const parser = createParser({ onEvent: (event) => events.push(event) });
      const decoder = new TextDecoder();
      for await (const chunk of await this.open(next())) {
        parser.feed(decoder.decode(chunk, { stream: true }));
        for (const { id, event: name, data } of events.splice(0)) {
          if (id && take({ id: Number(id), name, data: JSON.parse(data) })) return true;
        }
      }
      return undefined;
    });
  }

  /** Asks until `probe` gives something. */
  async poll(probe) {
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 1.5, LONGEST_PAUSE_MS)) {
      const found = await probe();
      if (found) return found;
      await sleep(pauseMs);
    }
  }

  persist(attempt) {
    return this.poll(async () => {
      this.signal.throwIfAborted();
      const result = await attempt().catch((error) => {
        const isOutage = error instanceof Refusal ? error.status === 503 : typeof error.code === 'string';
        if (!isOutage) throw error;
        if (error.code?.endsWith('_TIMEOUT')) this.silenceMs += SILENCE_MS;
      });
      if (!result) this.gateway++;
      return result;
    });
  }

  async open({ method, path, body, key, lastEventId }) {
    const reply = await request(this.urls[this.gateway % this.urls.length] + path, {
      method,
      body: body && JSON.stringify(body),
      headers: {
        authorization: `Bearer ${this.apiKey}`,
        'content-type': body && 'application/json',
        'idempotency-key': key,
        'last-event-id': lastEventId?.toString(),
      },
      headersTimeout: this.silenceMs,
      bodyTimeout: this.silenceMs,
      signal: this.signal,
    });
    if (reply.statusCode < 300) return reply.body;
    throw new Refusal(`${method} ${path}`, reply.statusCode, await reply.body.text());
  }
}

module.exports = { Api, Refusal };
