// A shop whose agent meets every outcome that the dashboards show.
const { setTimeout: sleep } = require('node:timers/promises');
const { connect } = require('nats');
const { CallRequested } = require('#contracts');
const { fakeEndpoint, fakeModel, oidcProvider, until } = require('#testing');

const PRICE = { input_micros_per_million_tokens: 3_000_000, output_micros_per_million_tokens: 15_000_000 };
const TOOLS = {
  search: {},
  refund: { approval: true, retry: { backoff_ms: 1000 } },
  broken: {},
  charge: {},
  slow: {},
};

/** The path is the tool's name. A refund succeeds at its third attempt. */
function shopAnswers() {
  const attempts = new Map();
  return async ({ path, headers }) => {
    await sleep(path === '/slow' ? 1500 : 150);
    if (path === '/broken') return { status: 400 };
    if (path === '/charge') return { drop: true };
    const key = headers['idempotency-key'];
    attempts.set(key, (attempts.get(key) ?? 0) + 1);
    return path === '/refund' && attempts.get(key) < 3 ? { status: 429 } : { body: { ok: true } };
  };
}

/** The user's message is the name of the tool to call. The model is busy once in each turn that refunds. */
function modelReplies() {
  let isBusy = false;
  return async ({ messages }) => {
    await sleep(200);
    const { role, content } = messages.at(-1);
    if (role === 'tool') return 'That is done.';
    if (content === 'nonsense') return { error: { status: 400 } };
    if (content === 'refund' && (isBusy = !isBusy)) return { error: { status: 503 } };
    return { calls: [{ name: content, arguments: {} }] };
  };
}

/** Gives a function that makes a call for each outcome of a refresh. One of them is left awaiting a connection. */
async function defineMail(shop, provider, url) {
  await shop.put('/v1/connectors/mail', provider.connector());
  await shop.put('/v1/tools/mail', { target: { type: 'webhook', url, api_key: '{connections.mail}' } });
  const outages = new Set();
  provider.onTokenRequest = (form, answer) =>
    outages.delete(form.get('refresh_token')) ? { status: 503 } : answer();
  const callAs = async (user, prepare) => {
    const tokens = await provider.issueTokens(user);
    await shop.put(`/v1/users/${user}/connections/mail`, { ...tokens, expires_in: 0 });
    prepare(tokens);
    await shop.post('/v1/calls', { tool: 'mail', arguments: {}, user });
  };
  return () =>
    Promise.all([
      callAs('ann', (tokens) => outages.add(tokens.refresh_token)),
      callAs('bob', () => provider.revokeGrant('bob')),
    ]);
}

async function openShop(toolbus) {
  const endpoint = await fakeEndpoint(shopAnswers(), { record: false });
  const model = await fakeModel(modelReplies(), { record: false });
  const downModel = await fakeModel(() => ({ error: { status: 503 } }), { record: false });
  const tool = (name) => ({ target: { type: 'webhook', url: `${endpoint.url}/${name}` }, ...TOOLS[name] });
  const shop = await toolbus.tenant();
  for (const name of Object.keys(TOOLS)) await shop.put(`/v1/tools/${name}`, tool(name));
  await shop.put('/v1/models/main', { ...model.definition, price: PRICE });
  await shop.put('/v1/agents/shop', { model: 'main', tools: Object.keys(TOOLS) });
  await shop.put('/v1/models/down', { ...downModel.definition, fallbacks: ['main'] });
  await shop.put('/v1/agents/with_fallback', { model: 'down', tools: ['search'] });
  const provider = await oidcProvider({ record: false });
  const useMail = await defineMail(shop, provider, `${endpoint.url}/mail`);
  const poor = await toolbus.tenant({ limits: { tool_calls_per_month: 1 } });
  await poor.put('/v1/tools/search', tool('search'));
  const free = await toolbus.tenant({ plan: 'starter' });
  const turn = (input) => shop.post('/v1/turns', { agent: 'shop', input });
  let freeTools = 0;

  /** A turn with a model's retry, a wait for approval and two back-offs. */
  async function refund() {
    const { id, calls } = await turn('refund');
    // The reviewer's time, which the trace must show.
    await sleep(1500);
    await shop.post(`/v1/calls/${calls[0].id}/approve`, {});
    return until('the refund', async () => {
      const found = await shop.get(`/v1/turns/${id}`);
      return found.finished_at && found;
    });
  }

  async function exceedPlan() {
    while ((await free.send('PUT', `/v1/tools/t${freeTools}`, tool('search'))).status < 300) {
      if (++freeTools > 100) throw new Error('The plan has refused no tool.');
    }
  }

  /** Gives the turns that it made. */
  async function round() {
    const turns = Promise.all([
      refund(),
      shop.post('/v1/turns', { agent: 'with_fallback', input: 'search' }),
      ...['search', 'search', 'broken', 'charge', 'nonsense', 'slow', 'slow', 'slow', 'slow'].map(turn),
    ]);
    const refusals = [poor.send('POST', '/v1/calls', { tool: 'search', arguments: {} }), exceedPlan()];
    return (await Promise.all([turns, ...refusals, useMail()]))[0];
  }

  return {
    shop,
    refund,
    round,
    stop: () => Promise.all([endpoint.stop(), model.stop(), downModel.stop(), provider.stop()]),
  };
}

async function makeDeadLetter(toolbus) {
  const nats = await connect(toolbus.nats.connectionOptions);
  await nats.jetstream().publish(CallRequested.subject, '{}');
  await nats.close();
}

module.exports = { makeDeadLetter, openShop };
