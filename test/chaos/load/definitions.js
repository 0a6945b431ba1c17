const { User } = require('./user');

const TIMEOUT_MS = 8000;
const AS_USER = { api_key: '{connections.mail}' };

const TOOLS = {
  look_up: { idempotent: true },
  quote: { idempotent: true, speech: { during: { prompt: 'Say that you are checking.' } } },
  book: { speech: { during: { text: 'One moment.' } } },
  confirm: { result: { type: 'template', template: 'Confirmed as {receipt}.' } },
  report: { background: true },
  pay: { approval: true },
  refund: { once: { key: '{input.ref}' } },
  charge: {},
  read_mail: { idempotent: true, target: AS_USER },
  send_mail: { target: AS_USER },
  send_offer: { approval: true, target: AS_USER },
};

/** The endpoint refuses some first requests to it, and a resumed run sends them again. */
const RESUMED_TOOL = 'charge';

const node = (id, tool, needs) => ({
  id,
  tool,
  needs,
  arguments: { ref: `{input.ref}.${id}` },
  on_error: 'continue',
});
const noteAfter = (id) => ({
  id: 'note',
  model: 'main',
  prompt: 'Sum it up.',
  needs: [id],
  on_error: 'continue',
});
const PARAMETERS = { type: 'object', required: ['ref'], properties: { ref: { type: 'string' } } };
/** The nodes of each workflow. */
const WORKFLOWS = {
  trip: [
    node('find', 'look_up', []),
    node('room', 'book', ['find']),
    node('seat', 'book', ['find']),
    noteAfter('room'),
    node('last', 'book', ['note', 'seat']),
  ],
  reply: [
    node('inbox', 'read_mail', []),
    node('sent', 'read_mail', []),
    noteAfter('inbox'),
    node('last', 'send_mail', ['note', 'sent']),
  ],
};

const pause = { id: 'pause', wait: { ms: 300 } };
const loopOver = (tool, ref) => ({
  id: 'each',
  tool,
  for_each: '{input.items}',
  concurrency: 2,
  needs: ['pause'],
  arguments: { ref },
});
/** A refused item fails `collect`, which its client then resumes. A schedule starts `tick`. */
const LOOPING_WORKFLOWS = {
  collect: [
    { ...node('first', 'charge', []), on_error: 'fail' },
    { ...pause, needs: ['first'] },
    loopOver('charge', '{input.ref}.{item}'),
  ],
  tick: [pause, { ...loopOver('book', 'schedule.{system.conversation_id}.{item}'), on_error: 'continue' }],
};
const LOOP_PARAMETERS = {
  type: 'object',
  properties: { ...PARAMETERS.properties, items: { type: 'array' } },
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
    capped: { tool_calls_per_month: Math.ceil(turns / 40) },
  };
}

/** Few, so that the calls of one user meet each other. */
const USER_IDS = ['ann', 'bob', 'cy', 'dee'];

/** `capped` has one user, who runs out of calls before it does. The users of `limited` reserve for everything too. */
async function defineUsers(tenant, { name, limits }, { provider, hasPublicUrl }) {
  const isCapped = name === 'capped';
  const userLimits = isCapped ? { tool_calls_per_month: Math.ceil(limits.tool_calls_per_month / 4) } : limits;
  await tenant.put('/v1/user-defaults', { limits: userLimits });
  const { redirect_uri: redirectUri } = await tenant.put('/v1/connectors/mail', provider.server.connector());
  provider.server.connector(redirectUri);
  const users = USER_IDS.slice(0, isCapped ? 1 : undefined).map((id) => new User(name, id, provider));
  // The others connect when a call first asks them to.
  for (const user of users.slice(0, hasPublicUrl ? 2 : undefined)) await user.importConnection(tenant);
  return { users, userLimits };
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
    tools: [...Object.keys(TOOLS), 'run_trip', 'run_reply', 'end_call'],
    starting_state: 'intake',
    states: [state('intake', 'booking'), state('booking', 'intake')],
    handoffs: other ? [other] : [],
  };
}

async function defineTenants(toolbus, { turns, model, endpoint, provider, hasPublicUrl }) {
  const tenants = {};
  for (const [name, limits] of Object.entries(limitsOfTenants(turns))) {
    const tenant = await toolbus.tenant({ name, limits });
    const people = await defineUsers(tenant, { name, limits }, { provider, hasPublicUrl });
    const price = {
      input_micros_per_million_tokens: 3_000_000,
      output_micros_per_million_tokens: 15_000_000,
    };
    await tenant.put('/v1/models/main', {
      provider: 'openai-compatible',
      model: name,
      base_url: model.url,
      price,
    });
    for (const [tool, settings] of Object.entries(TOOLS)) {
      await tenant.put(`/v1/tools/${tool}`, {
        parameters: PARAMETERS,
        timeout_ms: TIMEOUT_MS,
        ...settings,
        target: { type: 'webhook', url: `${endpoint.url}/${tool}`, ...settings.target },
      });
    }
    for (const [workflow, nodes] of Object.entries(WORKFLOWS)) {
      await tenant.put(`/v1/workflows/${workflow}`, { output: 'Planned', parameters: PARAMETERS, nodes });
      await tenant.put(`/v1/tools/run_${workflow}`, { target: { type: 'workflow', name: workflow } });
    }
    for (const [workflow, nodes] of Object.entries(LOOPING_WORKFLOWS))
      await tenant.put(`/v1/workflows/${workflow}`, { parameters: LOOP_PARAMETERS, nodes });
    await tenant.put('/v1/agents/desk', agentThatHandsTo());
    await tenant.put('/v1/agents/sales', agentThatHandsTo('desk'));
    await tenant.put('/v1/agents/desk', agentThatHandsTo('sales'));
    tenants[name] = { name, limits, id: tenant.id, apiKey: tenant.apiKey, ...people };
  }
  return tenants;
}

module.exports = { defineTenants, RESUMED_TOOL, TIMEOUT_MS, TOOLS };
