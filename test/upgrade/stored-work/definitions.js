const { plan } = require('./fakes');

const SECRET = 'stored-secret-91ab';
const LITERAL_KEY = 'literal-key-77d0';
const HELD_MESSAGES = ['call.requested', 'call.changed', 'call.synthesized', 'usage.record'];
const PROVIDERS = ['openai-compatible', 'openai', 'anthropic'];

const parameters = { type: 'object', properties: { ref: { type: 'string' }, token: { type: 'string' } } };
const toolThatHolds = (message) => `hold_${message.replace('.', '_')}`;
const callback = { timeout_ms: 3_600_000 };
const refFromVariable = { ref: { default: '{vars.ref}' } };

const TOOLS = {
  book: { target: { api_key: '{secrets.SHOP_KEY}' } },
  confirm: { target: { api_key: LITERAL_KEY } },
  pay: { approval: true },
  slow: { timeout_ms: 300_000 },
  render: { target: { callback } },
  report: { target: { callback }, background: true },
  log_in: {
    inputs: refFromVariable,
    outputs: { hidden: ['token'], variables: { token: 'token', user: 'user' } },
  },
  charge: { inputs: { token: { default: '{vars.token}', visible: false } } },
  recite: { result: { type: 'template', template: '{vars.user} has {vars.token}' } },
  prepare: { inputs: refFromVariable, target: { callback }, outputs: { variables: { room: 'room' } } },
  ...Object.fromEntries(HELD_MESSAGES.map((message) => [toolThatHolds(message), {}])),
};

const node = (id, tool, needs = [], more = {}) => ({
  id,
  tool,
  needs,
  arguments: { ref: '{input.ref}', ...more },
});

const WORKFLOWS = {
  order: {
    nodes: [
      node('login', 'log_in'),
      { id: 'note', model: 'main', prompt: 'Greet {nodes.login.user}' },
      { ...node('never', 'slow'), when: { value: '{nodes.login.user}', matches: { const: 'Bob' } } },
      node('payment', 'pay', ['note']),
      node('last', 'confirm', ['payment'], { token: '{nodes.login.token}' }),
    ],
    output: { note: '{nodes.note}', receipt: '{nodes.last.receipt}' },
  },
  delegate: {
    nodes: [
      node('first', 'book'),
      { id: 'clerk', agent: 'clerk', prompt: plan('{input.ref}', ['pay']), needs: ['first'] },
    ],
  },
};

const AGENTS = {
  clerk: { model: 'main', tools: ['pay'] },
  desk: {
    model: 'main',
    prompt: 'You work for {vars.shop}.',
    variables: { shop: 'Harbour Books' },
    tools: [...Object.keys(TOOLS), 'run_order', 'run_delegate', 'end_call'],
    handoffs: ['clerk'],
    starting_state: 'intake',
    states: [
      { name: 'intake', prompt: 'You are in intake.', edges: [{ to: 'booking', description: 'Move on' }] },
      { name: 'booking', prompt: 'You are in booking.' },
    ],
  },
  host: { model: 'main', on_start: ['log_in', 'prepare'], greeting: 'Hello {vars.user}, room {vars.room}.' },
  orders: { workflow: 'order' },
};

/** A tenant with limits, so that all its work reserves budget. */
async function defineTenant(installation, name, { model, reasoningModel, endpoint }) {
  const limits = {
    tool_calls_per_month: 10 ** 6,
    tokens_per_month: 10 ** 9,
    spend_micros_per_month: 10 ** 12,
  };
  const tenant = await installation.tenant({ name, limits });
  await tenant.put('/v1/secrets/SHOP_KEY', { value: SECRET });
  await tenant.post('/v1/subscriptions', {
    url: `${endpoint.url}/notify`,
    events: ['workflow_run.finished'],
  });
  const price = { input_micros_per_million_tokens: 3_000_000, output_micros_per_million_tokens: 15_000_000 };
  await tenant.put('/v1/models/main', { ...model.definition, model: name, price });
  for (const provider of PROVIDERS) {
    const settings = {
      provider,
      model: provider,
      base_url: `${reasoningModel.url}/v1`,
      api_key: LITERAL_KEY,
    };
    await tenant.put(`/v1/models/${provider}`, settings);
  }
  // An older version, for the list of versions.
  await tenant.put('/v1/tools/book', { target: { type: 'webhook', url: `${endpoint.url}/old` } });
  for (const [tool, { target, ...settings }] of Object.entries(TOOLS)) {
    const webhook = { type: 'webhook', url: `${endpoint.url}/${tool}`, ...target };
    await tenant.put(`/v1/tools/${tool}`, { parameters, target: webhook, ...settings });
  }
  await tenant.put('/v1/agents/clerk', AGENTS.clerk);
  for (const [workflow, definition] of Object.entries(WORKFLOWS)) {
    await tenant.put(`/v1/workflows/${workflow}`, { parameters, ...definition });
    await tenant.put(`/v1/tools/run_${workflow}`, { target: { type: 'workflow', name: workflow } });
  }
  for (const [agent, definition] of Object.entries(AGENTS))
    await tenant.put(`/v1/agents/${agent}`, definition);
  return tenant;
}

module.exports = { defineTenant, HELD_MESSAGES, LITERAL_KEY, parameters, PROVIDERS, SECRET, toolThatHolds };
