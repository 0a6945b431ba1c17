// What a tenant saves for one scenario.
const naming = (paths) => paths.map((path) => `{${path}}`).join(' and ');
const object = (properties, more) => ({ type: 'object', properties, ...more });

function loginTool({ credential, status, result }, { url, marks }) {
  const target = { type: 'webhook', url: `${url}/echo/${status}` };
  const ways = {
    api_key: { target: { ...target, api_key: '{secrets.KEY}' } },
    secret_url: { target: { ...target, url: `{secrets.URL_${status}}` } },
    basic_user: { target: { ...target, basic_auth: `${marks.basic_user}:x` } },
    cookie: { target: { ...target, headers: { Cookie: `theme=dark; session=${marks.cookie}` } } },
    token_variable: { target: { ...target, api_key: '{vars.token}' } },
    replaced_secret: { target: { ...target, url: `${url}/job`, api_key: '{secrets.JOB}', callback: {} } },
    secret_input: {
      target,
      parameters: object({ key: {} }),
      inputs: { key: { default: '{secrets.INPUT}', visible: false } },
    },
  };
  return { ...ways[credential], result: { type: result } };
}

function lookupTool({ url, marks }) {
  return {
    target: { type: 'webhook', url: `${url}/lookup`, api_key: '{vars.token}' },
    parameters: object({ account: {}, member: {} }),
    inputs: {
      account: { default: '{vars.account}', visible: false },
      member: { default: marks.captured_echo, visible: false },
    },
    outputs: {
      hidden: ['pin', 'card', 'profile.ssn'],
      variables: { pin: 'pin', card: 'card', profile: 'profile', echo: 'note' },
    },
  };
}

function carrierTool(carrier, { url, speaksToUser, hasOnce }) {
  const { path, by, mode, status, named, isStrict, capturesEcho, isBackground, once } = carrier;
  const value = `{${path}}`;
  const target = { type: 'webhook', url: `${url}/echo/${status}` };
  const ways = {
    'visible default': { inputs: { value: { default: value } } },
    'hidden default': { inputs: { value: { default: value, visible: false } } },
    query: { target: { ...target, url: `${target.url}?value=${value}` } },
    header: { target: { ...target, headers: { 'X-Value': value } } },
    body: { target: { ...target, body: { text: `It is ${value}.`, value } } },
  };
  const template = `${naming(named)} {input} {output}`;
  const results = { direct: { type: 'direct' }, template: { type: 'template', template } };
  const speech = { text: speaksToUser && { text: template }, prompt: { prompt: template } }[carrier.speech];
  return {
    target,
    mode,
    parameters: object({ value: isStrict ? { additionalProperties: false } : {} }),
    result: speaksToUser ? results[carrier.result] : undefined,
    speech: speech ? { during: speech } : undefined,
    outputs: capturesEcho ? { variables: { copy: 'text' } } : undefined,
    background: isBackground,
    once: (hasOnce && once) || undefined,
    ...ways[by],
  };
}

function nodeOf({ type, path, named, goesOn }, index) {
  const ways = {
    tool: { tool: 'carrier_0', arguments: { value: `{${path}}` } },
    'strict tool': { tool: 'strict', arguments: { value: `{${path}}`, card: '{nodes.lookup.card}' } },
    model: { model: 'main', prompt: naming(named) },
    agent: { agent: 'helper', prompt: naming(named) },
  };
  return { id: `node_${index}`, needs: ['lookup'], on_error: goesOn ? 'continue' : undefined, ...ways[type] };
}

/** Gives `[path, body]` in an order in which they can be saved. */
function definitionsOf(scenario, given) {
  const { url, marks, model } = given;
  const { logins, carriers, nodes, workflowAs, speaksToUser, looksUpOnStart } = scenario;
  const context = { ...given, speaksToUser };
  const secrets = { KEY: marks.api_key, INPUT: marks.secret_input, JOB: marks.replaced_secret };
  for (const status of [200, 401, 404])
    secrets[`URL_${status}`] = `${url}/echo/${status}/${marks.secret_url}`;
  const closed = { additionalProperties: false };
  const tools = {
    lookup: lookupTool(context),
    ...Object.fromEntries(logins.map((each, index) => [`login_${index}`, loginTool(each, context)])),
    ...Object.fromEntries(carriers.map((each, index) => [`carrier_${index}`, carrierTool(each, context)])),
  };
  const strict = {
    target: { type: 'webhook', url: `${url}/echo/200` },
    parameters: object({ value: closed, card: closed }),
  };
  const first = [
    { id: 'lookup', tool: 'lookup' },
    { id: 'login', tool: 'login_0', on_error: 'continue' },
  ];
  const isSaid = workflowAs !== 'agent' || speaksToUser;
  const flow = {
    nodes: [...first, ...nodes.map(nodeOf)],
    output: isSaid ? naming(scenario.workflowOutput) : 'Done',
  };
  const asTool = (name) => ({ target: { type: 'workflow', name } });
  const agent = {
    model: 'main',
    // The prompt of a client's own agent may name hidden variables, but no credential.
    prompt: 'Sign in with {vars.token}.',
    greeting: speaksToUser ? naming(scenario.greeting) : undefined,
    on_start: looksUpOnStart ? ['lookup'] : undefined,
    tools: [...Object.keys(tools), ...{ tool: ['flow'], 'nested tool': ['outer'], agent: [] }[workflowAs]],
    handoffs: workflowAs === 'agent' ? ['runner'] : undefined,
    max_steps: 20,
  };
  return [
    ...Object.entries(secrets).map(([name, value]) => [`secrets/${name}`, { value }]),
    ['models/main', model],
    ...Object.entries({ ...tools, strict }).map(([name, tool]) => [`tools/${name}`, tool]),
    [
      'agents/helper',
      { model: 'main', prompt: naming(scenario.nodeAgentPrompt), greeting: naming(scenario.greeting) },
    ],
    ['workflows/flow', flow],
    ['tools/flow', asTool('flow')],
    ['workflows/outer', { nodes: [{ id: 'inner', tool: 'flow' }] }],
    ['tools/outer', asTool('outer')],
    ['agents/runner', { workflow: 'flow' }],
    ['agents/agent', agent],
  ];
}

module.exports = { definitionsOf };
