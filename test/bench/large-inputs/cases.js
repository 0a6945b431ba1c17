// A case is `(tenant, scale) => Promise`. It sends one input at its limit, and throws unless that is served.
// `scale(size)` is the size itself in a full run, and a small share of it with --quick.
const { setTimeout: sleep } = require('node:timers/promises');
const { LIMITS } = require('#contracts');
const { gate, until } = require('#testing');
const { callingModel, streamedTextReply, textReply } = require('../fakes/scripted');
const { checkSuccess, TooLarge } = require('../load/scripted-tenant');
const { randomText, SHAPES } = require('./shapes');

/** Leaves room for the fields around the large value. */
const MARGIN = 2048;
const BODY_BYTES = Math.min(LIMITS.requestBytes, LIMITS.toolReplyBytes) - MARGIN;
const VARIABLE_BYTES = LIMITS.variablesBytes - MARGIN;
const MODEL_REPLY_BYTES = LIMITS.modelReplyBytes - MARGIN;
const HEALTHY_TOOL_TIMEOUT_MS = 10_000;

const WITH_V = { type: 'object', properties: { v: {} } };

const ok = () => '{"ok":true}';
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const replyWith = (value) => () => `{"id":1,"secret":"hidden-value","v":${value}}`;

/** A turn whose one call is answered with the value. */
const asToolReply = (fields) => async (tenant, valueOf) => {
  await tenant.saveTool('tool', replyWith(valueOf(BODY_BYTES)), fields);
  await tenant.saveAgent({ tools: ['tool'] }, callingModel('tool'));
  await tenant.turn();
};

/** Where a JSON value can enter. Each is tried with every shape, and gets `valueOf(bytes)` to make it. */
const PLACES = {
  async request(tenant, valueOf) {
    await tenant.saveTool('tool', ok);
    await tenant.run('/v1/calls', `{"tool":"tool","arguments":{"v":${valueOf(BODY_BYTES)}}}`);
  },
  async variables(tenant, valueOf) {
    await tenant.saveTool('tool', ok, {
      parameters: WITH_V,
      inputs: { v: { default: '{vars.v}', visible: false } },
    });
    await tenant.saveAgent({ prompt: 'Use {vars.v}.', tools: ['tool'] }, callingModel('tool'));
    const variables = `{"v":${valueOf(VARIABLE_BYTES)}}`;
    await tenant.run('/v1/turns', `{"agent":"agent","input":"Go on.","variables":${variables}}`);
  },
  reply: asToolReply(),
  'direct-reply': asToolReply({ result: { type: 'direct' } }),
  'template-reply': asToolReply({ result: { type: 'template', template: 'It is {v}.' } }),
  'hidden-reply': asToolReply({ outputs: { hidden: ['secret', 'v.k1'], variables: { secret: 'secret' } } }),
  async 'node-output'(tenant, valueOf) {
    await tenant.saveTool('source', replyWith(valueOf(BODY_BYTES)));
    await tenant.saveTool('sink', ok);
    const nodes = [
      { id: 'source', tool: 'source' },
      { id: 'sink', tool: 'sink', arguments: { v: '{nodes.source.v}' } },
    ];
    await tenant.put('/v1/workflows/flow', { nodes });
    await tenant.run('/v1/workflow-runs', { workflow: 'flow' });
  },
  async 'model-arguments'(tenant, valueOf) {
    await tenant.saveTool('tool', ok);
    const model = callingModel('tool', 1, () => `{"v":${valueOf(BODY_BYTES)}}`);
    await tenant.saveAgent({ tools: ['tool'] }, model);
    await tenant.turn();
  },
};

const SHAPE_CASES = Object.entries(PLACES).flatMap(([place, send]) =>
  Object.entries(SHAPES).map(([shape, make]) => [
    `${place}/${shape}`,
    (tenant, scale) => send(tenant, (bytes) => make(scale(bytes))),
  ]),
);

/** A turn that meets a 250 KB variable 1,000 times, in the place where `fieldsOf` puts the placeholders. */
const withPlaceholders = (fieldsOf) => async (tenant, scale) => {
  const { tool, agent } = fieldsOf('{vars.v}'.repeat(scale(1000)));
  await tenant.saveTool('tool', ok, { parameters: WITH_V, ...tool });
  await tenant.saveAgent({ tools: ['tool'], ...agent }, callingModel('tool'));
  await tenant.turn({ input: undefined, variables: { v: randomText(scale(250_000)) } });
};

/** A turn whose model calls a tool with these fields, and writes `argumentsOf(bytes)` as the arguments. */
const withArguments = (argumentsOf, fields) => async (tenant, scale) => {
  await tenant.saveTool('tool', ok, fields);
  const model = callingModel('tool', 1, () => argumentsOf(scale(BODY_BYTES)));
  await tenant.saveAgent({ tools: ['tool'] }, model);
  await tenant.turn();
};

/** As many arguments as are allowed, for a tool that has to add, remove or move one. */
const withManyNames = (fields) => withArguments(mostArguments, { parameters: WITH_V, ...fields });
const mostArguments = () => `{${times(LIMITS.argumentsPerCall, (n) => `"k${n}":1`)}}`;

/** A text of 4 MiB that is all placeholders, in the place where `fieldsOf` puts it. */
const withDenseText = (textOf, fieldsOf) => async (tenant, scale) => {
  const { tool, agent } = fieldsOf(textOf(scale(BODY_BYTES)));
  await tenant.saveTool('tool', replyWith(1), tool);
  await tenant.saveAgent({ tools: ['tool'], ...agent }, callingModel('tool'));
  await tenant.turn({ variables: { v: 1 } });
};

const repeated = (text) => (bytes) => text.repeat(bytes / text.length);
const distinctPlaceholders = (bytes) => times(bytes / 6, (n) => `{${n.toString(36)}}`).join('');

/** A schema that reads every item of `v`, and a value with 300,000 of them. */
const ROWS_SCHEMA = { type: 'object', properties: { v: { type: 'array', items: { required: ['1', '2'] } } } };
const rows = (bytes) => `{"v":${SHAPES['integer-keys'](bytes)}}`;

/** Two million numbers, each checked against `items`. */
const withCheckedNumbers = (items) =>
  withArguments((bytes) => `{"v":[${'1,'.repeat(bytes / 2)}1]}`, {
    parameters: { type: 'object', properties: { v: { type: 'array', items } } },
  });

const withPrompt = (promptOf) => async (tenant, scale) => {
  await tenant.saveTool('tool', ok);
  await tenant.saveAgent({ prompt: promptOf(scale), tools: ['tool'] });
  await tenant.turn();
};

const withModelReply = (replyOf) => async (tenant, scale) => {
  const reply = replyOf(scale(MODEL_REPLY_BYTES));
  await tenant.saveAgent({}, () => reply);
  await tenant.turn();
};

async function readPages(tenant, path) {
  for (let cursor = ''; cursor !== null;) {
    ({ next_cursor: cursor } = await tenant.get(`${path}?limit=200${cursor && `&cursor=${cursor}`}`));
  }
}

/** A turn whose parallel calls each reply 4 MB. Everything that it stored is then read back. */
const withLargeReplies = (count, fields) => async (tenant, scale) => {
  await tenant.saveTool('tool', replyWith(SHAPES.text(scale(BODY_BYTES))), fields);
  await tenant.saveAgent({ tools: ['tool'] }, callingModel('tool', count));
  const { id } = await tenant.post('/v1/conversations', { agent: 'agent' });
  const started = await tenant.post('/v1/turns', { conversation_id: id, input: 'Go on.', wait: false });
  const turn = await endOf(tenant, started);
  for (const list of ['turns', 'messages']) await readPages(tenant, `/v1/conversations/${id}/${list}`);
  await readPages(tenant, '/v1/calls');
  checkSuccess(turn);
};

/** Asks seldom, since each answer can be megabytes. The scenario limits how long a case may take. */
async function endOf(tenant, { id }) {
  for (;;) {
    const turn = await tenant.get(`/v1/turns/${id}`);
    if (turn.finished_at) return turn;
    await sleep(500);
  }
}

async function queuedTurns(tenant, scale) {
  const model = gate();
  await tenant.saveAgent({}, () => model.wait().then(() => textReply('Done.')));
  const { id } = await tenant.post('/v1/conversations', { agent: 'agent' });
  const browser = tenant.withKey((await tenant.post(`/v1/conversations/${id}/tokens`, {})).token);
  const turns = [await browser.post('/v1/turns', { input: 'Go on.', wait: false })];
  await model.reached;
  const body = { input: randomText(scale(BODY_BYTES)), wait: false };
  let refusal;
  try {
    while (turns.length <= LIMITS.queuedTurns) turns.push(await browser.post('/v1/turns', body));
  } catch (error) {
    // A full queue answers 429.
    if (error.status !== 429 && !(error instanceof TooLarge)) throw error;
    refusal = new TooLarge(`${turns.length - 1} turns were queued, and then ${error.message}`);
  } finally {
    model.open();
  }
  const ended = [];
  for (const turn of turns) ended.push(await endOf(tenant, turn));
  ended.forEach(checkSuccess);
  if (refusal) throw refusal;
}

async function longHistory(tenant, scale) {
  await tenant.saveAgent();
  const { id } = await tenant.post('/v1/conversations', { agent: 'agent' });
  const message = { role: 'user', content: randomText(scale(BODY_BYTES)) };
  for (let count = 0; count < 32; count++) await tenant.post(`/v1/conversations/${id}/messages`, message);
  await readPages(tenant, `/v1/conversations/${id}/messages`);
  const fork = await tenant.post(`/v1/conversations/${id}/fork`, {});
  await tenant.turn({ agent: undefined, conversation_id: fork.id });
}

async function readEventsUpTo(tenant, { id, last_event_id }) {
  const response = await tenant.fetch('GET', `/v1/conversations/${id}/events`);
  if (!response.ok) throw new Error(`A reader of events got ${response.status}.`);
  const lastEvent = `id: ${last_event_id}\n`;
  let unread = '';
  let inLastEvent = false;
  for await (const chunk of response.body) {
    unread = unread.slice(-lastEvent.length) + Buffer.from(chunk).toString('latin1');
    if (!inLastEvent && unread.includes(lastEvent)) {
      [inLastEvent, unread] = [true, unread.slice(unread.indexOf(lastEvent))];
    }
    if (inLastEvent && unread.includes('\n\n')) return;
  }
  throw new Error(`A stream of events ended early, with ${unread.slice(-300)}`);
}

async function eventReaders(tenant, scale) {
  await tenant.saveAgent({}, () => textReply(randomText(scale(1_000_000))));
  const { id } = await tenant.post('/v1/conversations', { agent: 'agent' });
  for (let count = 0; count < 6; count++) await tenant.turn({ agent: undefined, conversation_id: id });
  const conversation = await tenant.get(`/v1/conversations/${id}`);
  await Promise.all(times(128, () => readEventsUpTo(tenant, conversation)));
}

async function hangingTools(tenant) {
  const endpoint = gate();
  const names = times(4, (index) => `hanging_${index}`);
  await tenant.saveTool('healthy', ok);
  for (const name of names) await tenant.saveTool(name, () => endpoint.wait().then(ok));
  try {
    for (const tool of names)
      await Promise.all(times(64, () => tenant.post('/v1/calls', { tool, wait: false })));
    await endpoint.reached;
    const { id } = await tenant.post('/v1/calls', { tool: 'healthy', wait: false });
    const isServed = async () => (await tenant.get(`/v1/calls/${id}`)).status === 'succeeded';
    await until('the healthy tool', isServed, HEALTHY_TOOL_TIMEOUT_MS);
  } finally {
    endpoint.open();
  }
  const hasNone = async (status) => (await tenant.get(`/v1/calls?status=${status}`)).data.length === 0;
  await until('the released calls to end', async () => (await hasNone('queued')) && hasNone('running'));
}

/** A schema with `count` described fields. Each `seed` gives another, so that none comes from a cache. */
function schemaOf(count, seed = '') {
  const field = (index) => [`field_${seed}_${index}`, { type: 'string', description: randomText(200) }];
  return { type: 'object', properties: Object.fromEntries(times(count, field)) };
}

async function openApiImport(tenant, scale) {
  const operation = (index) => {
    const requestBody = { content: { 'application/json': { schema: schemaOf(16, index) } } };
    return [`/things/${index}`, { post: { operationId: `op${index}`, requestBody, responses: {} } }];
  };
  const document = JSON.stringify({
    openapi: '3.0.3',
    info: { title: 'Things', version: '1' },
    servers: [{ url: tenant.server.urlOf(ok) }],
    paths: Object.fromEntries(times(scale(LIMITS.importOperations), operation)),
  });
  const url = tenant.server.urlOf(() => document);
  const { skipped } = await tenant.post('/v1/imports/openapi', { name: 'things', url });
  if (skipped.length > 0) throw new Error(`An operation was skipped: ${skipped[0].reason}`);
  await tenant.get('/v1/export');
}

const OTHER_CASES = {
  'placeholders/greeting': withPlaceholders((greeting) => ({ agent: { greeting, on_start: ['tool'] } })),
  'placeholders/prompt': withPlaceholders((prompt) => ({ agent: { prompt } })),
  'placeholders/description': withPlaceholders((description) => ({ tool: { description } })),
  'placeholders/body': withPlaceholders((v) => ({ tool: { target: { body: { v } } } })),
  'placeholders/default': withPlaceholders((text) => ({ tool: { inputs: { v: { default: text } } } })),
  'placeholders/speech': withPlaceholders((text) => ({ tool: { speech: { during: { text } } } })),
  'placeholders/template': withPlaceholders((template) => ({
    tool: { result: { type: 'template', template } },
  })),
  async 'placeholders/workflow'(tenant, scale) {
    await tenant.saveTool('tool', ok);
    const nodes = [{ id: 'node', tool: 'tool', arguments: { v: '{vars.v}'.repeat(scale(1000)) } }];
    await tenant.put('/v1/workflows/flow', { nodes });
    await tenant.run('/v1/workflow-runs', { workflow: 'flow', variables: { v: randomText(scale(250_000)) } });
  },

  'dense-placeholders/most-allowed': withDenseText(
    () => '{vars.v}'.repeat(LIMITS.placeholdersPerDefinition),
    (prompt) => ({ agent: { prompt } }),
  ),
  'dense-placeholders/prompt': withDenseText(repeated('{a}'), (prompt) => ({ agent: { prompt } })),
  'dense-placeholders/body': withDenseText(repeated('{a}'), (v) => ({ tool: { target: { body: { v } } } })),
  'dense-placeholders/distinct-prompt': withDenseText(distinctPlaceholders, (prompt) => ({
    agent: { prompt },
  })),

  'many-names/too-many': withArguments(SHAPES.keys),
  'many-names/hidden-input': withManyNames({ inputs: { v: { default: 'hidden-value', visible: false } } }),
  'many-names/speech': withManyNames({ speech: { during: { text: 'Looking for {input.k1}.' } } }),
  'many-names/placement': withManyNames({ target: { placements: { v: { in: 'query' } } } }),
  'many-names/form': withManyNames({ target: { body_format: 'form' } }),
  'many-names/checked': withManyNames({ parameters: { additionalProperties: { type: 'integer' } } }),

  'checks/enum': withCheckedNumbers({ enum: [1, 2] }),
  'checks/minimum': withCheckedNumbers({ minimum: 0, maximum: 9 }),
  'checks/speech': withArguments(rows, { parameters: ROWS_SCHEMA, speech: { during: { text: 'Wait.' } } }),
  async 'checks/workflow'(tenant, scale) {
    await tenant.saveTool('tool', ok);
    const nodes = [{ id: 'node', tool: 'tool', when: { value: '{input}', matches: ROWS_SCHEMA } }];
    await tenant.put('/v1/workflows/flow', { parameters: ROWS_SCHEMA, nodes });
    await tenant.run('/v1/workflow-runs', `{"workflow":"flow","input":${rows(scale(BODY_BYTES))}}`);
  },

  'prompt/text': withPrompt((scale) => randomText(scale(BODY_BYTES))),
  'prompt/mentions': withPrompt((scale) => '@-----'.repeat(scale(BODY_BYTES / 6))),
  'prompt/long-mentions': withPrompt((scale) => `@${'-'.repeat(scale(320_000))}x `.repeat(12)),
  'prompt/braces': withPrompt((scale) => '{vars.'.repeat(scale(BODY_BYTES / 6))),

  'model-reply/whole': withModelReply((bytes) => textReply(randomText(bytes))),
  'model-reply/one-event': withModelReply((bytes) => streamedTextReply([randomText(bytes)])),
  'model-reply/small-events': withModelReply((bytes) => streamedTextReply(times(bytes / 64, () => 'word '))),

  'calls/14-direct-replies': withLargeReplies(14, { result: { type: 'direct' } }),
  'calls/20-replies': withLargeReplies(20),
  async 'calls/128-with-variables'(tenant, scale) {
    await tenant.saveTool('tool', ok);
    await tenant.saveAgent({ tools: ['tool'] }, callingModel('tool', LIMITS.callsPerStep));
    await tenant.turn({ variables: { v: randomText(scale(VARIABLE_BYTES)) } });
  },
  'calls/hanging-tools': hangingTools,

  'conversation/queued-turns': queuedTurns,
  'conversation/long-history': longHistory,
  'conversation/event-readers': eventReaders,

  async 'definitions/schema'(tenant, scale) {
    await tenant.saveTool('tool', ok, { parameters: schemaOf(scale(1000)) });
    await tenant.run('/v1/calls', { tool: 'tool' });
  },
  async 'definitions/wide-schema'(tenant, scale) {
    const fields = times(scale(9000), (index) => [`f${index}`, { type: 'string' }]);
    await tenant.saveTool('tool', ok, { parameters: { properties: Object.fromEntries(fields) } });
    await tenant.saveAgent({ tools: ['tool'] }, callingModel('tool'));
    await tenant.turn();
  },
  async 'definitions/output-schema'(tenant, scale) {
    await tenant.saveTool('tool', replyWith(SHAPES['integer-keys'](scale(BODY_BYTES))), {
      outputs: { schema: ROWS_SCHEMA },
    });
    await tenant.run('/v1/calls', { tool: 'tool' });
  },
  async 'definitions/mock'(tenant, scale) {
    const output = SHAPES['integer-keys'](scale(BODY_BYTES));
    await tenant.put('/v1/tools/tool', `{"mode":"mock","mock":{"output":${output}}}`);
    await tenant.run('/v1/calls', { tool: 'tool' });
  },
  async 'definitions/preview'(tenant, scale) {
    const output = SHAPES.keys(scale(BODY_BYTES));
    await tenant.post('/v1/tool-previews', `{"outputs":{"hidden":["k1"]},"sample":{"output":${output}}}`);
  },
  async 'definitions/bundle'(tenant, scale) {
    const tools = times(scale(1000), (index) => ({
      name: `tool_${index}`,
      parameters: schemaOf(16, index),
      mode: 'dry_run',
    }));
    await tenant.post('/v1/import', { bundle: { format: 1, tools } });
    await tenant.get('/v1/export');
  },
  'definitions/openapi': openApiImport,

  async 'openai/messages'(tenant, scale) {
    await tenant.saveAgent();
    const message = (index) => ({ role: index % 2 ? 'user' : 'assistant', content: randomText(980) });
    const messages = times(2 * scale(LIMITS.chatMessages / 2), message);
    await tenant.post('/openai/v1/chat/completions', { model: 'agent', messages });
  },
  async 'openai/arguments'(tenant, scale) {
    await tenant.saveAgent();
    const call = {
      id: 'a',
      function: { name: 'tool', arguments: `{"v":${SHAPES.keys(scale(0.8 * BODY_BYTES))}}` },
    };
    const messages = [
      { role: 'user', content: 'Hi' },
      { role: 'assistant', tool_calls: [call] },
      { role: 'tool', tool_call_id: 'a', content: 'Done' },
    ];
    await tenant.post('/openai/v1/chat/completions', { model: 'agent', messages });
  },
  'many-names/body': (tenant) => tenant.post('/v1/turns', SHAPES.keys(BODY_BYTES)),
  'many-names/inputs': (tenant) => tenant.put('/v1/tools/tool', `{"inputs":${SHAPES.keys(BODY_BYTES)}}`),
  async 'mcp/arguments'(tenant, scale) {
    await tenant.saveTool('tool', ok);
    const params = `{"name":"tool","arguments":{"v":${SHAPES['integer-keys'](scale(BODY_BYTES))}}}`;
    const reply = await tenant.post(
      '/mcp',
      `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${params}}`,
    );
    if (reply.error || reply.result.isError) throw new Error(JSON.stringify(reply).slice(0, 300));
  },
};

const CASES = { ...Object.fromEntries(SHAPE_CASES), ...OTHER_CASES };

/** The cases that any of `patterns` names, by their whole name or by the part before or after its slash. */
function casesNamed(patterns) {
  const names = Object.keys(CASES);
  const matches = (name, pattern) => name === pattern || name.split('/').includes(pattern);
  const unknown = patterns.find((pattern) => !names.some((name) => matches(name, pattern)));
  if (unknown) throw new Error(`There is no case "${unknown}". The cases are:\n${names.join('\n')}`);
  const isWanted = ([name]) => patterns.length === 0 || patterns.some((pattern) => matches(name, pattern));
  return Object.entries(CASES).filter(isWanted);
}

module.exports = { casesNamed };
