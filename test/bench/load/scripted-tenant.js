const { textReply } = require('../fakes/scripted');

const SUCCESSES = ['completed', 'succeeded'];

/** Toolbus answered `too_large`, to the request or as the error of its work. */
class TooLarge extends Error {}

/** Throws unless a turn, call or run succeeded, with all its calls. */
function checkSuccess(work) {
  const failed = [...(work.calls ?? []), work].filter(({ status }) => !SUCCESSES.includes(status));
  if (failed.length === 0) return work;
  const { status, error } = failed.find(({ error }) => error) ?? failed[0];
  const Failure = error?.code === 'too_large' ? TooLarge : Error;
  throw new Failure(`${status}${error ? ` with ${error.code}: ${error.message}` : ''}`);
}

/** A tenant whose model and tools are handlers on the scripted server. It uses only the public API. */
class ScriptedTenant {
  constructor(url, key, server) {
    Object.assign(this, { url, key, server });
  }

  /** The same tenant behind another key, such as a browser token. */
  withKey(key) {
    return new ScriptedTenant(this.url, key, this.server);
  }

  /** A body that is a string is sent as it is, so its key order and digits stay. */
  fetch(method, path, body) {
    return fetch(this.url + path, {
      method,
      headers: {
        authorization: `Bearer ${this.key}`,
        accept: 'application/json, text/event-stream',
        'content-type': 'application/json',
      },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    });
  }

  async send(method, path, body) {
    const response = await this.fetch(method, path, body);
    const text = await response.text();
    if (response.ok) return JSON.parse(text);
    // What was stored must be readable, so no read may be refused for its size.
    const Failure = method !== 'GET' && text.includes('"too_large"') ? TooLarge : Error;
    const error = new Failure(`${method} ${path} answered ${response.status}: ${text.slice(0, 300)}`);
    throw Object.assign(error, { status: response.status });
  }

  get = (path) => this.send('GET', path);
  put = (path, body) => this.send('PUT', path, body);
  post = (path, body) => this.send('POST', path, body);

  /** Starts a turn, call or run, and waits for it to succeed. */
  run = async (path, body) => checkSuccess(await this.post(path, body));

  turn = (fields) => this.run('/v1/turns', { agent: 'agent', input: 'Go on.', ...fields });

  saveTool(name, handler, { target, ...fields } = {}) {
    return this.put(`/v1/tools/${name}`, {
      target: { type: 'webhook', url: this.server.urlOf(handler), ...target },
      timeout_ms: 120_000,
      ...fields,
    });
  }

  /** Saves the agent that `turn` talks to, with `handler` as its model. */
  async saveAgent(fields = {}, handler = () => textReply('Done.'), modelFields = {}) {
    const base_url = this.server.urlOf(handler);
    await this.put('/v1/models/scripted', {
      provider: 'openai-compatible',
      model: 'fake',
      base_url,
      ...modelFields,
    });
    await this.put('/v1/agents/agent', { model: 'scripted', ...fields });
  }
}

module.exports = { checkSuccess, ScriptedTenant, TooLarge };
