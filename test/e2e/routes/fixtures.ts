import { newId, type Operation } from '#contracts';
import { type Client, fakeDify, fakeEndpoint, type TestTenant, until } from '#testing';

/** What a tenant has. Every name in it starts with `mine`, and every id is in `ids`. */
export interface Belongings {
  ids: Record<string, string>;
  workerToken: string;
  confirmation: string;
  outsideUrl: string;
}

export interface Fixture {
  /** What another tenant gets for it: 404 where it names the owner's things, 400 where a definition does. */
  stranger: number;
  params?: Record<string, string>;
  query?: string;
  body?: object;
  /** The owner's own reply holds none of its names or ids. */
  nameless?: boolean;
}

/** The user of all the work that `furnish` starts. */
export const USER = 'mine-user';

const mock = { mode: 'mock', mock: { output: { n: 1 } } };
const replies = [{ calls: [{ name: 'mine' }] }, { text: 'Done.' }];
const DEFINITIONS = {
  connectors: { type: 'key' },
  tools: mock,
  models: { provider: 'scripted', model: 's', options: { replies } },
  agents: { model: 'mine', tools: ['mine'] },
  workflows: {
    nodes: [
      { id: 'a', tool: 'mine' },
      { id: 'each', tool: 'mine', for_each: '{vars.list}', on_error: 'continue' },
    ],
  },
  phone_lines: { agent: 'mine', auth_token: 'token' },
  schedules: { cron: '0 2 * * *', tool: 'mine', paused: true },
  suites: {
    agent: 'mine',
    cases: [{ name: 'Calls', turns: [{ input: 'Hi', expect: { calls: [{ tool: 'mine' }] } }] }],
  },
};
const document = {
  openapi: '3.0.3',
  servers: [{ url: 'https://shop.example' }],
  paths: { '/a': { get: {} } },
};

/** Names nothing that exists. */
export const NOTHING: Belongings = {
  ids: new Proxy({}, { get: () => newId() }),
  workerToken: newId(),
  confirmation: 'none',
  outsideUrl: 'unusable:',
};

/** An MCP server with no tools, a subscriber, a token endpoint, and a webhook that refuses every call. */
function fakeOutside() {
  const result = {
    protocolVersion: '2025-06-18',
    capabilities: { tools: {} },
    serverInfo: { name: 'fake', version: '1' },
    tools: [],
  };
  return fakeEndpoint(({ path, body }) => {
    if (path === '/hook') return { status: 204 };
    if (path === '/token') return { body: { access_token: 'hunter-66', token_type: 'Bearer' } };
    if (path !== '/mcp') return { status: 400 };
    return body?.id === undefined ? { status: 202 } : { body: { jsonrpc: '2.0', id: body.id, result } };
  });
}

/** Plays the user's browser, up to the connector's `return_url`. Gives the confirmation that arrives there. */
async function consent(owner: TestTenant): Promise<string> {
  const { url } = await owner.post(`/v1/users/${USER}/connections/mine_oauth/link`);
  const { headers } = await owner.send('GET', new URL(url).pathname);
  const asked = new URL(headers.location).searchParams;
  const callback = `${new URL(asked.get('redirect_uri')!).pathname}?code=c&state=${asked.get('state')}`;
  const back = await owner.send('GET', callback, undefined, { cookie: headers['set-cookie'] ?? '' });
  return new URL(back.headers.location).searchParams.get('confirmation')!;
}

/** Gives a tenant one of everything, each in a state in which its operations succeed. */
export async function furnish(owner: TestTenant): Promise<Belongings & { stop(): Promise<unknown> }> {
  const outside = await fakeOutside();
  const dify = await fakeDify({ apiKey: 'app-key', form: [], run: () => ({ outputs: {} }) });
  await owner.put('/v1/secrets/mine', { value: 'hunter-22' });
  for (const [kind, body] of Object.entries(DEFINITIONS)) {
    for (const name of ['mine', 'mine_spare']) await owner.put(`/v1/${kind.replace('_', '-')}/${name}`, body);
  }
  await owner.put('/v1/tools/mine_app', {
    target: { type: 'dify', url: `${dify.url}/v1`, api_key: 'app-key' },
  });
  await owner.put('/v1/tools/mine_broken', { target: { type: 'webhook', url: outside.url } });
  await owner.put('/v1/tools/mine_guarded', { ...mock, approval: true });
  await owner.put('/v1/tools/mine_job', { target: { type: 'worker' }, timeout_ms: 600_000 });
  await owner.post('/v1/imports/openapi', { name: 'mine', document });

  await owner.put('/v1/connectors/mine_oauth', {
    type: 'oauth2',
    authorization_url: `${outside.url}/auth`,
    token_url: `${outside.url}/token`,
    client_id: 'client',
    return_url: `${outside.url}/back`,
  });
  await owner.put(`/v1/users/${USER}`, { limits: { tokens_per_month: 1_000_000 } });
  await owner.put(`/v1/users/${USER}/connections/mine`, { access_token: 'hunter-44' });

  await owner.put('/v1/workflows/mine_broken', { nodes: [{ id: 'a', tool: 'mine_broken' }] });
  const turn = await owner.post('/v1/turns', { agent: 'mine', input: 'Hi', user: USER });
  const hook = { url: `${outside.url}/hook`, events: ['call.awaiting_approval'] };
  const subscription = (await owner.post('/v1/subscriptions', hook)).id;
  const callOf = async (tool: string, wait = true) =>
    (await owner.post('/v1/calls', { tool, wait, user: USER })).id;
  const worker = await owner.events('GET', '/v1/worker/calls?tools=mine_job');
  const ids = {
    worker: (await worker.next('ready')).data.worker_id,
    conversation: turn.conversation_id,
    turn: turn.id,
    run: (await owner.post('/v1/workflow-runs', { workflow: 'mine', user: USER })).id,
    failedRun: (await owner.post('/v1/workflow-runs', { workflow: 'mine_broken', user: USER })).id,
    suiteRun: (await owner.post('/v1/suite-runs', { suite: 'mine' })).id,
    key: (await owner.post('/v1/keys', {})).id,
    failed: await callOf('mine_broken'),
    toApprove: await callOf('mine_guarded'),
    toReject: await callOf('mine_guarded'),
    toCancel: await callOf('mine_guarded'),
    onWorker: await callOf('mine_job', false),
    file: (await owner.post(`/v1/files?name=mine.txt&user=${USER}`, 'mine', { 'content-type': 'text/plain' }))
      .id,
    subscription,
    notification: await until('the notifications', async () => {
      const { data } = await owner.get('/v1/notifications?status=delivered');
      return data.length === 3 && data[0].id;
    }),
  };
  const workerToken = (await worker.next('call')).data.token;
  const stop = () => (worker.close(), Promise.all([outside.stop(), dify.stop()]));
  return { ids, workerToken, confirmation: await consent(owner), outsideUrl: outside.url, stop };
}

/** A valid request for each of a tenant's operations, aimed at its belongings wherever it can name any. */
export function fixturesFor({
  ids,
  workerToken,
  confirmation,
  outsideUrl,
}: Belongings): Record<string, Fixture> {
  const byId = (id: string, body?: object) => ({ stranger: 404, params: { id }, body });
  const byName = (name: string, body?: object) => ({
    stranger: 404,
    params: { name, suite: name, version: '1', node: 'a' },
    body,
  });
  const naming = (body: object, stranger = 404) => ({ stranger, body });
  const list = { stranger: 200 };
  const connection = (name: string, body?: object) => ({ stranger: 404, params: { id: USER, name }, body });
  const user = (stranger: number, body?: object) => ({ stranger, params: { id: USER }, body });
  const statement = { stranger: 200, params: { month: new Date().toISOString().slice(0, 7) } };
  const definitions = Object.entries(DEFINITIONS).flatMap(([kind, body]) => [
    // A save that names nothing makes the tenant's own definition, whatever others have named theirs.
    [
      `${kind}.save`,
      {
        ...byName('mine_spare', body),
        stranger: ['connectors', 'tools', 'models'].includes(kind) ? 201 : 400,
      },
    ],
    [`${kind}.list`, list],
    ...['get', 'get_version', 'list_versions', 'restore_version'].map((verb) => [
      `${kind}.${verb}`,
      byName('mine'),
    ]),
    [`${kind}.delete`, byName('mine_spare')],
  ]);
  return {
    ...Object.fromEntries(definitions),
    'agents.refresh_tools': byName('mine'),
    'agents.publish': byName('mine', { version: 1 }),
    'tools.refresh_parameters': byName('mine_app'),
    'tool_drafts.create': naming({ model: 'mine', description: 'A tool' }),
    'tool_previews.create': { stranger: 200, body: { sample: { output: {} } }, nameless: true },
    'catalog.list': { ...list, nameless: true },
    'catalog.install': { ...byName('calculator'), stranger: 200 },
    'bundles.export': list,
    'bundles.import': naming({ bundle: { format: 1, agents: [{ name: 'new', model: 'mine' }] } }, 400),
    'imports.openapi': naming({ name: 'mine', document }, 200),
    'imports.mcp': naming(
      { name: 'new', url: `${outsideUrl}/mcp`, api_key: '{secrets.mine}', dry_run: true },
      400,
    ),
    'imports.retell': naming({ agent: 'moved', model: 'mine', llm: { general_prompt: 'Hi' } }, 400),
    'imports.refresh': byName('mine', { document }),
    'imports.list': list,
    'imports.get': byName('mine'),
    'imports.delete': byName('mine'),
    'secrets.save': { ...byName('mine', { value: 'another-33' }), stranger: 201 },
    'secrets.list': list,
    'secrets.delete': byName('mine'),
    'keys.create': { stranger: 201 },
    'keys.list': list,
    'keys.delete': byId(ids.key),
    'account.get': { ...list, nameless: true },
    'usage.get': { ...list, nameless: true },
    'usage.get_breakdown': { ...list, query: '?group_by=agent,tool,model' },
    'statements.get': statement,
    'statements.get_csv': statement,
    'subscriptions.create': naming(
      { url: 'http://127.0.0.1/unused', events: ['limit.reached'], enabled: false },
      201,
    ),
    'subscriptions.list': list,
    'subscriptions.get': byId(ids.subscription),
    'subscriptions.update': byId(ids.subscription, { name: 'Renamed' }),
    'subscriptions.delete': byId(ids.subscription),
    'notifications.list': list,
    'notifications.get': byId(ids.notification),
    'notifications.resend': byId(ids.notification),
    'plans.get': { ...list, nameless: true },
    'audit.list': list,
    'audit.get_csv': list,

    'users.list': list,
    'users.get': user(200),
    'users.save': user(200, { limits: { tool_calls_per_month: 1000 } }),
    'users.delete': user(204),
    'user_defaults.get': { ...list, nameless: true },
    'user_defaults.save': naming({ limits: {} }, 200),
    'connections.list': user(200),
    'connections.save': connection('mine', { access_token: 'hunter-55' }),
    'connections.create_link': connection('mine_oauth'),
    'connections.confirm': connection('mine_oauth', { confirmation }),
    'connections.delete': connection('mine'),

    'calls.create': naming({ tool: 'mine' }),
    'calls.list': { ...list, query: `?conversation_id=${ids.conversation}` },
    'calls.get': byId(ids.failed),
    'calls.retry': byId(ids.failed),
    'calls.resolve': byId(ids.failed, { outcome: 'failed' }),
    'calls.approve': byId(ids.toApprove),
    'calls.reject': byId(ids.toReject),
    'calls.cancel': byId(ids.toCancel),
    'calls.result': byId(ids.onWorker, { token: workerToken, output: 1 }),
    'changes.follow': { stranger: 200 },
    'worker.calls': { stranger: 200, query: '?tools=mine_job' },

    'conversations.create': naming({ agent: 'mine' }),
    'conversations.list': list,
    'conversations.get': byId(ids.conversation),
    'conversations.follow': byId(ids.conversation),
    'conversations.fork': byId(ids.conversation, { after_turn: ids.turn }),
    'conversations.interrupt': byId(ids.conversation),
    'conversations.create_token': byId(ids.conversation),
    'conversations.delete': byId(ids.conversation),
    'messages.list': byId(ids.conversation),
    'messages.append': byId(ids.conversation, { role: 'user', content: 'Hi' }),
    'turns.create': naming({ conversation_id: ids.conversation, input: 'Hi' }),
    'turns.list': byId(ids.conversation),
    'turns.list_all': list,
    'turns.get': byId(ids.turn),
    'turns.cancel': byId(ids.turn),

    'files.create': naming({ any: 'bytes' }, 201),
    'files.list': list,
    'files.get': byId(ids.file),
    'files.get_content': byId(ids.file),
    'files.get_usage': { ...list, nameless: true },
    'files.delete': byId(ids.file),

    'tool_search.run': naming({ query: 'mine', agent: 'mine' }),
    'tool_search.get_settings': { ...list, nameless: true },
    'tool_search.save_settings': naming({ embedding_model: null }, 200),

    'workflow_runs.create': naming({ workflow: 'mine' }),
    'workflow_runs.list': list,
    'workflow_runs.get': byId(ids.run),
    'workflow_runs.list_items': { stranger: 404, params: { id: ids.run, node: 'each' }, nameless: true },
    'workflow_runs.resume': byId(ids.failedRun),
    'workflow_runs.cancel': byId(ids.run),
    'workflows.test_node': byName('mine'),

    'suites.add_case': byName('mine_spare', { conversation_id: ids.conversation }),
    'suites.list_summaries': list,
    'schedules.list_runs': { ...byName('mine'), nameless: true },
    'schedules.preview': { stranger: 200, query: '?cron=0+2+*+*+*', nameless: true },
    'suite_runs.create': naming({ suite: 'mine' }),
    'suite_runs.list': list,
    'suite_runs.get': byId(ids.suiteRun),
    'suite_runs.cancel': byId(ids.suiteRun),
    'insights.get': list,
  };
}

export async function send(client: Client, operation: Operation, fixtures: Record<string, Fixture>) {
  const { method, path, response } = operation;
  const { params = {}, query = '', body } = fixtures[operation.id] ?? {};
  const url = path.replace(/\{(\w+)\}/g, (_, name) => params[name] ?? newId()) + query;
  if (method !== 'GET' || response) return client.send(method, url, body);
  // A stream that opens never ends.
  return client.events(method, url).then(
    (stream) => (stream.close(), { status: stream.status, text: '', body: undefined }),
    () => client.send(method, url),
  );
}
