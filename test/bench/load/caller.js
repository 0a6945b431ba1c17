const { Client } = require('undici');
const { answerAbout, questionAbout } = require('../workload');

const TIMEOUT_MS = 120_000;
// Numbers of one length keep the size of every turn the same.
let lastOrder = 10_000_000;

/** Sends turns to one system over kept connections, and checks each answer. */
class Caller {
  /** Turns that were answered correctly. */
  completed = 0;
  /** In each turn. */
  modelRequests = 2;
  questionAbout = questionAbout;
  #all = [];
  // A stack, because undici's pool searches all its connections for each request.
  #idle = [];

  /** `fields` go into each body, beside `input`. */
  constructor({ url, path, key, fields }) {
    const headers = { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) };
    Object.assign(this, { url, path, key, headers, fields });
  }

  /** Gives `{status, text, ms}`, with status 0 if there was no reply. `onText` sees the body so far. */
  post(body, onText) {
    const client = this.#idle.pop() ?? this.#connect();
    const request = { method: 'POST', path: this.path, headers: this.headers, body: JSON.stringify(body) };
    const began = performance.now();
    let status;
    let text = '';
    return new Promise((resolve) => {
      const end = () => {
        this.#idle.push(client);
        resolve({ status, text, ms: performance.now() - began });
      };
      client.dispatch(request, {
        onRequestStart() {},
        onResponseStart: (_controller, code) => void (status = code),
        onResponseData(_controller, chunk) {
          text += chunk;
          onText?.(text, performance.now() - began);
        },
        onResponseEnd: end,
        onResponseError(_controller, error) {
          [status, text] = [0, error.message];
          end();
        },
      });
    });
  }

  /** Its `outcome` is `completed`, `refused` (429 or 503) or `failed`. */
  async attempt(fields = this.fields, onText) {
    const order = ++lastOrder;
    const reply = await this.post({ ...fields, input: this.questionAbout(order) }, onText);
    if (reply.status === 200 && reply.text.includes(`"output":"${answerAbout(order)}"`)) {
      this.completed++;
      reply.outcome = 'completed';
    } else reply.outcome = reply.status === 429 || reply.status === 503 ? 'refused' : 'failed';
    return reply;
  }

  /** An attempt that must complete. */
  async turn(fields, onText) {
    const reply = await this.attempt(fields, onText);
    if (reply.outcome !== 'completed') throw new Error(`A turn went wrong. ${describeReply(reply)}`);
    return reply;
  }

  async close() {
    await Promise.all(this.#all.map((client) => client.destroy()));
  }

  #connect() {
    const limits = { connectTimeout: TIMEOUT_MS, headersTimeout: TIMEOUT_MS, bodyTimeout: TIMEOUT_MS };
    const client = new Client(this.url, limits);
    this.#all.push(client);
    return client;
  }
}

const describeReply = ({ status, text }) => `${status || 'No reply'}: ${text.slice(0, 600)}`;

module.exports = { Caller, describeReply };
