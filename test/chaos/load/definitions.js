const TIMEOUT_MS = 8000;

const TOOLS = {
  look_up: { idempotent: true },
  quote: { idempotent: true, speech: { during: { prompt: 'Say that you are checking.' } } },
  book: { speech: { during: { text: 'One moment.' } } },
  confirm: { result: { type: 'template', template: 'Confirmed as {receipt}.' } },
  report: { background: true },
  pay: { approval: true },
  refund: { once: { key: '{input.ref}' } },
};

const node = (id, tool, needs) => ({
  id,
  tool,
  needs,
  arguments: { ref: `{input.ref}.${id}` },
  on_error: 'continue',
});
const TRIP = {
  output: 'Planned',
  parameters: { type: 'object', required: ['ref'], properties: { ref: { type: 'string' } } },
  nodes: [
    node('find', 'look_up', []),
    node('room', 'book', ['find']),
    node('seat', 'book', ['find']),
    { id: 'note', model: 'main', prompt: 'Sum it up.', needs: ['room'], on_error: 'continue' },
    node('last', 'book', ['note', 'seat']),
  ],
};

const ROOMY = 10 ** 12;

/** `capped` runs out of calls during the run. `limited` never runs out, and reserves for everything. */
function limitsOfTenants(turns) {
  return {
    unlimited: {},
    limited: {
      tool_calls_per_month: ROOMY,
      tokens_per_month: ROOMY,
      spend_micros_per_month: ROOMY,
      requests_per_minute: 1_000_000,
    },
    capped: { tool_calls_per_month: Math.ceil(turns / 25) },
  };
}

function agentThatHandsTo(other) {
  const state = (name, to) => ({
    name,
    prompt: `You are in ${name}.`,
    edges: [{ to, description: 'Move on' }],
  });
  return {
    model: 'main',
    prompt: 'Follow the plan.',
    tools: [...Object.keys(TOOLS), 'run_trip', 'end_call'],
    starting_state: 'intake',
    states: [state('intake', 'booking'), state('booking', 'intake')],
    handoffs: other ? [other] : [],
  };
}

async function defineTenants(toolbus, { turns, modelUrl, endpointUrl }) {
  const tenants = {};
  for (const [name, limits] of Object.entries(limitsOfTenants(turns))) {
    const tenant = await toolbus.tenant({ name, limits });
    const price = {
      input_micros_per_million_tokens: 3_000_000,
      output_micros_per_million_tokens: 15_000_000,
    };
    await tenant.put('/v1/models/main', {
      provider: 'openai-compatible',
      model: name,
      base_url: modelUrl,
      price,
    });
    for (const [tool, settings] of Object.entries(TOOLS)) {
      await tenant.put(`/v1/tools/${tool}`, {
        parameters: { type: 'object', required: ['ref'], properties: { ref: { type: 'string' } } },
        target: { type: 'webhook', url: `${endpointUrl}/${tool}` },
        timeout_ms: TIMEOUT_MS,
        ...settings,
      });
    }
    await tenant.put('/v1/workflows/trip', TRIP);
    await tenant.put('/v1/tools/run_trip', { target: { type: 'workflow', name: 'trip' } });
    await tenant.put('/v1/agents/desk', agentThatHandsTo());
    await tenant.put('/v1/agents/sales', agentThatHandsTo('desk'));
    await tenant.put('/v1/agents/desk', agentThatHandsTo('sales'));
    tenants[name] = { name, limits, id: tenant.id, apiKey: tenant.apiKey };
  }
  return tenants;
}

module.exports = { defineTenants, TIMEOUT_MS, TOOLS };
