// Plays scenarios with a mark in each secret and hidden value, and looks for the marks where they must not be.
const { randomBytes } = require('node:crypto');
const { fakeCollector, fakeEndpoint, fakeModel, until } = require('#testing');
const { useConnection } = require('./connected-user');
const { definitionsOf } = require('./definitions');
const { echoByCallback, echoOf, PUBLIC_URL } = require('./echo');
const { CONNECTION_SECRETS, HIDDEN, scenariosOf, SECRETS } = require('./scenarios');

const MCP = { accept: 'application/json, text/event-stream' };

function startEndpoint(api, marks) {
  return fakeEndpoint(async (request) => {
    const { path, body } = request;
    if (path === '/lookup') {
      const card = { number: marks.object_member, [marks.object_key]: 'gold' };
      const profile = { name: marks.visible, ssn: marks.partly_hidden };
      return { body: { pin: marks.hidden_output, card, profile, note: `Member ${body.member}` } };
    }
    if (path !== '/job') return { status: Number(path.split('/')[2]), body: echoOf(request) };
    await api.put('/v1/secrets/JOB', { value: randomBytes(12).toString('hex') });
    await echoByCallback(api, request);
    return { status: 202 };
  });
}

/** Calls the tool that the user names, and says what it has read, as a careless model would. */
function answer({ messages, tools = [] }) {
  const { role, content } = messages.at(-1);
  const isAsked = role === 'user' && tools.some((tool) => tool.function.name === content);
  return isAsked ? { calls: [{ name: content }] } : `${messages[0].content} ${content}`.slice(0, 2000);
}

/** Gives what models, a browser and a reader of the conversation got, by who got it. */
async function converse(toolbus, api, marks, agent) {
  const variables = { token: marks.token_variable, account: marks.input_variable };
  const { id } = await api.post('/v1/conversations', { agent: 'agent', variables });
  const address = `/v1/conversations/${id}`;
  const browser = toolbus.client((await api.post(`${address}/tokens`)).token);
  const asks = [...agent.tools, ...(agent.handoffs ? ['handoff_to_runner'] : [])];
  const turns = [];
  let fork;
  for (const input of asks) {
    turns.push(await browser.post('/v1/turns', { input }));
    if (input === 'carrier_0') fork = await api.post(`${address}/fork`);
  }
  await api.post('/v1/turns', { conversation_id: fork.id, input: 'carrier_0' });
  await until('every call to end', async () =>
    (await api.get('/v1/calls?limit=200')).data.every((call) => call.finished_at),
  );
  // It waits for any turn that a late result has started.
  const last = await browser.post('/v1/turns', { input: 'Goodbye' });
  const events = await browser.events('GET', `${address}/events?after=0`);
  const heard = [];
  while (heard.at(-1)?.event !== 'turn.finished' || heard.at(-1).data.id !== last.id)
    heard.push(await events.next());
  events.close();

  const headers = { ...MCP, 'toolbus-variables': JSON.stringify(variables) };
  const overMcp = (name) =>
    api.post('/mcp', { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name } }, headers);
  const completion = {
    model: 'agent',
    metadata: variables,
    messages: [{ role: 'user', content: asks.at(-1) }],
  };
  return {
    'an MCP client': [await overMcp('login_0'), await overMcp('flow')],
    'an OpenAI client': (await api.send('POST', '/openai/v1/chat/completions', completion)).text,
    "a browser's history": await browser.get(`${address}/messages?limit=200`),
    'a browser': [turns, heard, await browser.get(address)],
    'a read key': [
      await api.get(address),
      await api.get(`${address}/turns?limit=200`),
      await api.get('/v1/calls?limit=200'),
    ],
  };
}

async function play(toolbus, scenario, isFirstRelease) {
  const marks = Object.fromEntries(
    [...SECRETS, ...CONNECTION_SECRETS, ...HIDDEN, 'connect_link', 'user_id', 'visible'].map((kind) => [
      kind,
      `m1${randomBytes(6).toString('hex')}`,
    ]),
  );
  const api = await toolbus.tenant();
  const [endpoint, model] = [await startEndpoint(api, marks), await fakeModel(answer)];
  try {
    const definitions = definitionsOf(scenario, {
      url: endpoint.url,
      model: model.definition,
      marks,
      hasOnce: !isFirstRelease,
    });
    for (const [path, body] of definitions) await api.put(`/v1/${path}`, body);
    const seen = await converse(toolbus, api, marks, definitions.at(-1)[1]);
    const seenWithUser = isFirstRelease ? {} : await useConnection(toolbus, api, marks, scenario.mail);
    for (const [reader, got] of Object.entries(seenWithUser)) seen[reader] = [seen[reader], got];
    return { scenario, marks, seen: { 'a model': model.requests, ...seen } };
  } finally {
    await Promise.all([endpoint.stop(), model.stop()]);
  }
}

function forbiddenFor(reader, { speaksToUser }, capturesContent) {
  const seesHidden = { 'a read key': true, 'a browser': speaksToUser, 'a span': capturesContent }[reader];
  return [
    ...SECRETS,
    ...CONNECTION_SECRETS,
    ...(seesHidden ? [] : HIDDEN),
    ...(reader === 'a browser' ? [] : ['connect_link']),
    ...(reader === 'the audit log' ? ['user_id'] : []),
  ];
}

/** Gives each leak as `{kind, reader, excerpt, scenario}`. The first release has neither `once` nor users. */
async function findLeaks(startToolbus, { seed, count, capturesContent = false, isFirstRelease = false }) {
  const collector = await fakeCollector();
  const env = {
    ...collector.env,
    TOOLBUS_PUBLIC_URL: PUBLIC_URL,
    TOOLBUS_LOG_LEVEL: 'debug',
    OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: String(capturesContent),
  };
  const toolbus = await startToolbus({ env });
  const played = [];
  try {
    for (const scenario of scenariosOf(seed, count))
      played.push(await play(toolbus, scenario, isFirstRelease));
  } finally {
    // Stopping exports the last spans.
    await toolbus.stop();
    await collector.stop();
  }
  if (collector.spans.length === 0 || toolbus.logs() === '')
    throw new Error('There are no spans or no log to search.');
  const everywhere = { 'a log': toolbus.logs(), 'a span': collector.text() };
  return played.flatMap(({ scenario, marks, seen }) => {
    if (!JSON.stringify(seen['a model']).includes(marks.visible))
      throw new Error('No model read what is not hidden.');
    return Object.entries({ ...seen, ...everywhere }).flatMap(([reader, got]) => {
      const text = typeof got === 'string' ? got : JSON.stringify(got);
      return forbiddenFor(reader, scenario, capturesContent).flatMap((kind) => {
        const at = text.indexOf(marks[kind]);
        return at < 0 ? [] : { kind, reader, excerpt: text.slice(Math.max(0, at - 200), at + 40), scenario };
      });
    });
  });
}

module.exports = { findLeaks };
