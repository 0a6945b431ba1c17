const { request } = require('undici');
const { SLOWEST_MS } = require('./llama-server');

/** Passes a request that a fake endpoint has received on to a server, and gives the server's whole reply. */
async function forward({ path, text }, url) {
  const { statusCode, headers, body } = await request(url + path, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: text,
    headersTimeout: SLOWEST_MS,
    bodyTimeout: SLOWEST_MS,
    // llama.cpp closes a connection that has been idle for a few seconds.
    reset: true,
  });
  return {
    status: statusCode,
    headers: { 'content-type': headers['content-type'] },
    body: await body.text(),
  };
}

module.exports = { forward };
