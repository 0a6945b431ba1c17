// The OAuth provider behind the users' connections, with its own record of each refresh.
const { setTimeout: sleep } = require('node:timers/promises');
const { oidcProvider } = require('#testing');
const { createFaultQueue } = require('./fault-queue');

const TOKEN_SECONDS = 3;
const SLOW_REPLY_MS = 2000;

async function startProvider() {
  const server = await oidcProvider({ accessTokenSeconds: TOKEN_SECONDS, record: false });
  const refreshes = [];
  const faultQueue = createFaultQueue();
  const interceptors = [];
  server.onTokenRequest = async (form, answer) => {
    const token = form.get('refresh_token');
    if (!token) return answer();
    const behaviour = faultQueue.take();
    const reply = behaviour === 'refuse' ? { status: 503, body: { error: 'server_error' } } : await answer();
    const { account, grantId } = server.describe(token) ?? {};
    refreshes.push({ token, account, grantId, outcome: reply.body.error ?? 'granted', at: Date.now() });
    if (reply.status === 200) await interceptors.shift()?.();
    if (behaviour === 'delay') await sleep(SLOW_REPLY_MS);
    return reply;
  };
  return {
    server,
    refreshes,
    faultQueue,
    /** Runs `act` when the next refresh token has been used up, and before its successor is sent. */
    duringNextRefresh: (act) => void interceptors.push(act),
    stop: () => server.stop(),
  };
}

module.exports = { startProvider };
