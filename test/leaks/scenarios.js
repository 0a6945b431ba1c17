// Random tools, workflows and agents, built from every feature that moves a value.
const fc = require('fast-check');

/** These may reach an endpoint, and nothing else. */
const SECRETS = [
  'api_key',
  'secret_url',
  'basic_user',
  'cookie',
  'secret_input',
  'replaced_secret',
  'token_variable',
];
const CONNECTION_SECRETS = [
  'access_token',
  'later_token',
  'refresh_token',
  'client_secret',
  'authorization_code',
];
/** These may also reach the user, where a definition says them. */
const HIDDEN = [
  'input_variable',
  'captured_echo',
  'hidden_output',
  'object_member',
  'object_key',
  'partly_hidden',
];

const VARIABLES = [
  'vars.token',
  'vars.account',
  'vars.echo',
  'vars.pin',
  'vars.card',
  'vars.card.number',
  'vars.profile',
  'vars.profile.ssn',
  'vars.profile.name',
  'vars.copy',
  'vars',
];
const OUTPUTS = ['nodes.lookup', 'nodes.lookup.card', 'nodes.lookup.pin', 'nodes.lookup.note', 'nodes.login'];

const pick = (...values) => fc.constantFrom(...values);
const some = (values) => fc.subarray(values, { minLength: 1 });

const login = fc.record({
  credential: pick(...SECRETS),
  status: pick(200, 401, 404),
  result: pick('model', 'direct'),
});

/** A tool that is given a variable, and whose endpoint echoes all that it gets. */
const carrier = fc.record({
  path: pick(...VARIABLES),
  by: pick('visible default', 'hidden default', 'query', 'header', 'body', 'nothing'),
  mode: pick('live', 'live', 'live', 'dry_run'),
  status: pick(200, 200, 400),
  result: pick('model', 'direct', 'template'),
  speech: pick('none', 'text', 'prompt'),
  named: some(VARIABLES),
  isStrict: fc.boolean(),
  capturesEcho: fc.boolean(),
  isBackground: pick(false, false, false, true),
  once: fc.boolean(),
});

const node = fc.record({
  type: pick('tool', 'strict tool', 'model', 'agent'),
  path: pick(...OUTPUTS, ...VARIABLES),
  named: some([...OUTPUTS, ...VARIABLES]),
  goesOn: fc.boolean(),
});

/** A tool that uses the user's connection. */
const mail = fc.record({
  tool: pick('mail', 'mail_flow'),
  by: pick('api_key', 'query', 'header', 'input', 'replaced in flight'),
  status: pick(200, 401, 404),
  result: pick('model', 'direct'),
  stored: pick('valid', 'expired', 'nothing'),
  /** The token endpoint's answer to its first request, if that is a refresh. */
  refresh: pick('granted', 'invalid_grant', 'invalid_client'),
  talksMeanwhile: fc.boolean(),
});

const scenario = fc.record({
  logins: fc.array(login, { minLength: 1, maxLength: 3 }),
  carriers: fc.array(carrier, { minLength: 1, maxLength: 3 }),
  nodes: fc.array(node, { minLength: 1, maxLength: 3 }),
  workflowOutput: some([...OUTPUTS, ...VARIABLES]),
  workflowAs: pick('tool', 'nested tool', 'agent'),
  nodeAgentPrompt: some(VARIABLES),
  greeting: some(VARIABLES),
  looksUpOnStart: fc.boolean(),
  /** Otherwise no definition says anything to the user, who must then see no hidden value either. */
  speaksToUser: pick(true, true, false),
  mail,
});

function scenariosOf(seed, count) {
  return fc.sample(scenario, { seed, numRuns: count, unbiased: true });
}

module.exports = { CONNECTION_SECRETS, HIDDEN, scenariosOf, SECRETS };
