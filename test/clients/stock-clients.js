// Counts the refunds that one request causes, by clients that repeat requests unasked.
const { once } = require('node:events');
const { connect, createServer } = require('node:net');
const { fakeEndpoint, fakeModel, startToolbus } = require('#testing');
const { installClients } = require('./stock/install');

const CALL = { calls: [{ name: 'refund', arguments: { order_id: '1042' } }] };

/** Passes connections on, and `cut` breaks those that are open. */
async function startProxy(url) {
  const sockets = new Set();
  const server = createServer((client) => {
    const upstream = connect(new URL(url).port, '127.0.0.1');
    for (const socket of [client, upstream]) sockets.add(socket.on('error', () => undefined));
    client.pipe(upstream).pipe(client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cut = () => sockets.forEach((socket) => socket.destroy());
  return { url: `http://127.0.0.1:${server.address().port}`, cut, stop: () => (cut(), server.close()) };
}

/** Gives the number of refunds, and whether the client reported an error. */
async function trial(toolbus, request, { hasOnce, modelFails, connectionBreaks }) {
  const api = await toolbus.tenant();
  const proxy = await startProxy(toolbus.url);
  const shop = await fakeEndpoint(({ index }) => {
    if (connectionBreaks && index === 0) proxy.cut();
    return { body: 'Refunded.' };
  });
  const ending = modelFails ? { error: { status: 400 } } : 'Done.';
  const model = await fakeModel(({ messages }) => (messages.at(-1).role === 'tool' ? ending : CALL));
  const parameters = { type: 'object', properties: { order_id: { type: 'string' } } };
  await api.put('/v1/tools/refund', {
    parameters,
    target: { type: 'webhook', url: shop.url },
    once: hasOnce,
  });
  await api.put('/v1/models/main', model.definition);
  await api.put('/v1/agents/agent', { model: 'main', tools: ['refund'] });
  const error = await request(proxy.url, api.apiKey).then(
    () => undefined,
    (cause) => cause,
  );
  await Promise.all([proxy.stop(), shop.stop(), model.stop()]);
  return { refunds: shop.requests.length, error };
}

async function main() {
  installClients();
  const { CHAT_CLIENTS, MCP_CLIENTS, replayGraphNode } = require('./stock/clients');
  const toolbus = await startToolbus();
  const rows = [];
  /** `isSafe` says that one refund is promised. Otherwise the number is only reported. */
  const check = async (client, request, fault, settings, isSafe) => {
    const { refunds, error } = await trial(toolbus, request, settings);
    const isWrong = refunds === 0 || (isSafe && refunds > 1) || (settings.modelFails && !error);
    rows.push({ client, fault, once: Boolean(settings.hasOnce), refunds, verdict: isWrong ? 'WRONG' : 'ok' });
    if (isWrong) console.error(client, fault, error);
    if (isWrong) process.exitCode = 1;
  };
  try {
    for (const [client, request] of Object.entries(CHAT_CLIENTS))
      await check(client, request, 'the model fails after the call', { modelFails: true }, true);
    for (const hasOnce of [undefined, true]) {
      for (const [client, request] of Object.entries({ ...CHAT_CLIENTS, ...MCP_CLIENTS }))
        await check(client, request, 'the connection breaks', { hasOnce, connectionBreaks: true }, hasOnce);
      await check('LangGraph', replayGraphNode, 'a node is replayed', { hasOnce }, hasOnce);
    }
  } finally {
    await toolbus.stop();
  }
  console.table(rows);
}

void main();
