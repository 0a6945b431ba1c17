// What the suite starts as its client. It only asks Toolbus, through the API, to import and call the suite's server.
const { TOOLBUS_URL, TOOLBUS_API_KEY, MCP_CONFORMANCE_SCENARIO: scenario } = process.env;
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');
const url = process.argv.at(-1);
const name = `s${process.pid}`;
const user = 'ann';
const ARGUMENTS = { add_numbers: { a: 2, b: 3 }, valid_tool: { region: 'eu' } };

async function api(method, path, body) {
  const response = await fetch(TOOLBUS_URL + path, {
    method,
    headers: {
      authorization: `Bearer ${TOOLBUS_API_KEY}`,
      ...(body && { 'content-type': 'application/json' }),
    },
    body: body && JSON.stringify(body),
  });
  const text = await response.text();
  console.log(method, path, response.status, text);
  // The suite starts every scenario at once, and an import waits only a minute for its turn.
  if (response.status === 429 && path === '/v1/imports/mcp') return api(method, path, body);
  if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}`);
  return JSON.parse(text);
}

/** Does what a user's browser does. The suite's authorization server consents at once. */
async function consent() {
  let { url: next } = await api('POST', `/v1/users/${user}/connections/${name}/link`, {});
  const cookies = [];
  while (next) {
    const { origin, hostname } = new URL(next);
    if (!['127.0.0.1', 'localhost'].includes(hostname)) throw new Error(`Not following a link to ${origin}`);
    const headers = origin === TOOLBUS_URL ? { cookie: cookies.join('; ') } : {};
    const response = await fetch(next, { headers, redirect: 'manual' });
    console.log('GET', next, response.status, /<h1>(.*)<\/h1>/.exec(await response.text())?.[1] ?? '');
    if (response.status >= 400) throw new Error(`Consent ended with ${response.status}`);
    cookies.push(...response.headers.getSetCookie().map((cookie) => cookie.split(';')[0]));
    const location = response.headers.get('location');
    next = location && new URL(location, next).href;
  }
}

async function signIn() {
  const { client_id, client_secret } = context;
  const isTenants = scenario.startsWith('auth/client-credentials');
  const connector = {
    type: 'oauth2',
    resource: url,
    client_id,
    client_secret,
    ...(isTenants && { grant: 'client_credentials' }),
  };
  await api('PUT', `/v1/connectors/${name}`, connector);
  if (!isTenants) await consent();
  return { api_key: `{connections.${name}}`, user };
}

async function main() {
  const credentials = scenario.startsWith('auth/') ? await signIn() : {};
  const { tools } = await api('POST', '/v1/imports/mcp', { name, url, ...credentials });
  const nameOf = (id) => tools.find((tool) => tool.id === id).name;
  const call = (id, args) => api('POST', '/v1/calls', { tool: nameOf(id), arguments: args, user });

  if (context.toolCalls) for (const each of context.toolCalls) await call(each.name, each.arguments);
  else if (scenario === 'json-schema-2020-12-preservation') {
    const { parameters } = await api('GET', `/v1/tools/${nameOf('json_schema_2020_12_tool')}`);
    await call('json_schema_echo', { schema: parameters });
  } else for (const { id } of tools) await call(id, ARGUMENTS[id] ?? {});
}

main().catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
