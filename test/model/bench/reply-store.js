const { createHash } = require('node:crypto');
const { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { fakeEndpoint } = require('#testing');
const { forward } = require('../forward');
const { MODEL, serveModel } = require('../llama-server');
const { CACHE } = require('../set-up');

const FOLDER = join(CACHE, 'replies');
const WINDOW_TOKENS = 8192;

/** The order of a request's own fields does not reach the model. The order within them does. */
function fileOf(text) {
  const fields = Object.entries(JSON.parse(text)).sort(([one], [other]) => one.localeCompare(other));
  const digest = createHash('sha256').update(JSON.stringify([MODEL, fields]));
  return join(FOLDER, `${digest.digest('hex')}.json`);
}

/**
 * A proxy on loopback that keeps the model's replies, but no errors, on disk by request. It starts llama.cpp for the first
 * request that it has no reply to.
 */
async function startReplyStore() {
  mkdirSync(FOLDER, { recursive: true });
  const asking = new Map();
  let server;

  async function ask(request, file) {
    const { url } = await (server ??= serveModel(WINDOW_TOKENS));
    const reply = await forward(request, url);
    if (reply.status !== 200) return reply;
    writeFileSync(`${file}.${process.pid}`, JSON.stringify(reply));
    renameSync(`${file}.${process.pid}`, file);
    return reply;
  }

  async function answer(request) {
    const file = fileOf(request.text);
    if (existsSync(file)) return JSON.parse(readFileSync(file, 'utf8'));
    // A client that has timed out asks again, and then waits for the reply that is under way.
    const reply = asking.get(file) ?? ask(request, file).finally(() => asking.delete(file));
    asking.set(file, reply);
    return reply;
  }

  const proxy = await fakeEndpoint(answer, { record: false });
  return {
    baseUrl: `${proxy.url}/v1`,
    async stop() {
      await proxy.stop();
      await (await server)?.stop();
    },
  };
}

module.exports = { startReplyStore };
