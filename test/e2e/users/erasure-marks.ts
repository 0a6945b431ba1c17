import { randomBytes } from 'node:crypto';
import { fakeEndpoint, gate, oidcProvider, type TestToolbus, until } from '#testing';
import { calling, object, string, type useToolbus } from '../agents/stage';

type Stage = Awaited<ReturnType<ReturnType<typeof useToolbus>>>;

/** Text that no table holds by chance, and that JSON and URLs leave as it is. */
export const newMark = () => `mark${randomBytes(8).toString('hex')}`;
export const userPath = (user: string) => `/v1/users/${encodeURIComponent(user)}`;

/** The text as it is, in a `bytea`, and in base64 at each of its three offsets. */
function encodingsOf(text: string): string[] {
  const inBase64 = [0, 1, 2].map((skip) => Buffer.from(text.slice(skip)).toString('base64').slice(0, -4));
  return [text, Buffer.from(text).toString('hex'), ...inBase64];
}

/** Every `schema.table.column` of the database in which the text occurs. */
export async function columnsWith(toolbus: TestToolbus, text: string): Promise<string[]> {
  const tables = await toolbus.sql(
    `SELECT format('%I.%I', schemaname, tablename) AS name FROM pg_tables
     WHERE schemaname NOT IN ('pg_catalog', 'information_schema')`,
  );
  const searches = tables.map(
    ({ name }) => `
      SELECT '${name}.' || cell.key AS place FROM ${name} whole_row, json_each_text(to_json(whole_row)) cell
      WHERE whole_row::text LIKE ANY ($1) AND cell.value LIKE ANY ($1)`,
  );
  const patterns = encodingsOf(text).map((each) => `%${each}%`);
  const found = await toolbus.sql(`${searches.join(' UNION ')} ORDER BY 1`, [patterns]);
  return found.map(({ place }) => place);
}

/** What `plant` marks, each as `<mark>-<kind>`. */
export const MARKED = [
  ...['input', 'variable', 'argument', 'output', 'answer', 'message', 'reason', 'note', 'error'],
  ...['run', 'mcp', 'openai', 'keyname', 'upload', 'filename', 'inline', 'picture', 'case', 'schedule'],
];

/** Asks for the tool that the last message names, with the word after it, and answers once it has a result. */
function replyTo({ messages }: any) {
  const { role, content } = messages.at(-1);
  const [mark] = /mark[0-9a-f]+/.exec(JSON.stringify(messages)) ?? ['none'];
  const tool = role === 'user' && /^use (\w+)/.exec(content)?.[1];
  return tool ? calling(tool, { text: `${mark}-argument` }) : `${mark}-answer`;
}

/** Gives a tenant a tool for each way in which a call can stand, an agent with them all, and a subscription. */
export async function furnish(t: Stage) {
  const { api } = t;
  const parameters = object({ text: string });
  const echo = ({ body }: any) => ({ body: { said: `${body.text.split('-')[0]}-output` } });
  const inFlight = gate();
  const slow = await t.tool(
    'slow',
    { parameters },
    async (request) => (await inFlight.wait(), echo(request)),
  );
  await t.tool('echo', { parameters, outputs: { variables: { said: 'said' } } }, echo);
  await t.tool('pay', { parameters, once: true }, echo);
  const guarded = await t.tool('guarded', { parameters, approval: true }, echo);
  await t.tool('broken', { parameters }, ({ body }) => ({
    status: 400,
    body: `${body.text.split('-')[0]}-error`,
  }));
  await t.tool('draw', { parameters }, ({ body }) => ({
    headers: { 'content-type': 'image/png' },
    body: `${body.text.split('-')[0]}-picture`,
  }));
  await t.tool('dropping', { parameters }, { drop: true });

  const provider = await t.using(oidcProvider());
  const service = await t.using(fakeEndpoint(echo));
  for (const name of ['mail', 'drive', 'lost']) {
    const { redirect_uri } = await api.put(`/v1/connectors/${name}`, provider.connector());
    provider.connector(redirect_uri);
    const headers = { authorization: `Bearer {connections.${name}}` };
    await api.put(`/v1/tools/${name}`, {
      parameters,
      target: { type: 'webhook', url: service.url, headers },
    });
  }

  const node = (tool: string) => ({ id: tool, tool, arguments: { text: '{input.text}' } });
  const thinking = gate();
  const model = await t.agent({}, (request) =>
    request.messages.at(-1).content?.startsWith('think')
      ? { text: 'Well', hold: thinking }
      : replyTo(request),
  );
  for (const [name, last] of [
    ['inner', 'echo'],
    ['inner_guarded', 'guarded'],
  ] as const) {
    const nodes = [
      { id: 'ask', model: 'fake', prompt: 'About {input.text}' },
      { ...node(last), needs: ['ask'] },
    ];
    await api.put(`/v1/workflows/${name}`, { parameters, nodes });
    await api.put(`/v1/tools/${name}`, { target: { type: 'workflow', name } });
    await api.put(`/v1/workflows/around_${name}`, { parameters, nodes: [node(name)] });
  }
  await api.put('/v1/workflows/looping', {
    parameters: object({ texts: { type: 'array' } }),
    nodes: [
      { id: 'each', tool: 'echo', for_each: '{input.texts}', arguments: { text: '{item}' } },
      { id: 'pause', wait: { ms: 86_400_000 }, needs: ['each'] },
    ],
  });
  const tools = ['echo', 'pay', 'guarded', 'slow', 'mail', 'drive', 'inner'];
  await api.put('/v1/agents/agent', { model: 'fake', tools });

  const receiver = await t.using(fakeEndpoint());
  const events = [
    ...['call.awaiting_approval', 'call.awaiting_connection', 'call.unknown'],
    ...['turn.finished', 'workflow_run.finished', 'connection.lost'],
  ];
  await api.post('/v1/subscriptions', { url: receiver.url, events });
  await api.put('/v1/user-defaults', {
    limits: { tokens_per_month: 10_000_000, requests_per_minute: 100_000 },
  });
  return { ...t, provider, model, slow, guarded, receiver, inFlight, thinking };
}
export type Furnished = Awaited<ReturnType<typeof furnish>>;

/** Does for a user, through every door, all that leaves something of theirs behind. None of it is in flight. */
export async function plant(t: Furnished, user: string, mark: string) {
  const { api, provider } = t;
  const variables = { note: `${mark}-variable` };
  const turn = (tool: string, fields = {}) =>
    t.turn({ user, input: `use ${tool} ${mark}-input`, variables, ...fields });
  const call = (tool: string, fields = {}) =>
    api.post('/v1/calls', { user, tool, arguments: { text: `${mark}-argument` }, variables, ...fields });
  const run = (workflow: string) =>
    api.post('/v1/workflow-runs', { user, workflow, input: { text: `${mark}-run` }, variables });
  const path = userPath(user);

  await api.put(path, { limits: { tool_calls_per_month: 100_000 } });
  const key = await api.post('/v1/keys', { user, name: `${mark}-keyname`, scopes: ['run'] });
  const tokens = await provider.issueTokens(mark);
  await api.put(`${path}/connections/mail`, tokens);

  const chat = await turn('echo');
  const chatPath = `/v1/conversations/${chat.conversation_id}`;
  const { token } = await api.post(`${chatPath}/tokens`, {});
  await api.post(`${chatPath}/messages`, { role: 'assistant', content: `${mark}-message` });
  const fork = await api.post(`${chatPath}/fork`, {});
  await t.next({ conversation_id: fork.id }, { input: 'use mail' });
  await turn('inner');
  expect(await run('around_inner')).toMatchObject({ status: 'succeeded' });
  const looping = { user, workflow: 'looping', input: { texts: [`${mark}-item`] } };
  expect(await api.post('/v1/workflow-runs', looping)).toHaveProperty('wait_until');

  const upload = `/v1/files?user=${encodeURIComponent(user)}&name=${mark}-filename`;
  await api.post(upload, `${mark}-upload`, { 'content-type': 'application/pdf' });
  const data = Buffer.from(`${mark}-inline`).toString('base64');
  await t.next(chat, { input: [{ type: 'file', media_type: 'image/png', data }] });
  await call('draw');

  const suite = `/v1/suites/${newMark()}`;
  await api.put(suite, { agent: 'agent', cases: [] });
  await api.post(`${suite}/cases`, { conversation_id: chat.conversation_id, name: `${mark}-case` });
  await api.post('/v1/suite-runs', { suite: suite.split('/').at(-1) });

  const schedule = {
    cron: '0 2 * * *',
    paused: true,
    agent: 'agent',
    input: `${mark}-schedule`,
    user,
    variables,
  };
  await api.put(`/v1/schedules/${newMark()}`, schedule);

  const first = await call('pay');
  expect(await call('pay')).toMatchObject({ repeat_of: first.id });
  await api.post(`/v1/calls/${(await call('broken')).id}/retry`, {});
  const unknown = await call('dropping');
  await api.post(`/v1/calls/${unknown.id}/resolve`, { outcome: 'failed', note: `${mark}-note` });
  await api.post(`/v1/calls/${(await call('guarded')).id}/reject`, { reason: `${mark}-reason` });
  await api.post(`/v1/calls/${(await call('guarded')).id}/approve`, {});

  await api.put(`${path}/connections/lost`, {
    access_token: 'ended',
    refresh_token: 'unknown',
    expires_in: 0,
  });
  const waiting = [
    await call('guarded'),
    await turn('guarded'),
    await run('around_inner_guarded'),
    await call('inner_guarded'),
    await call('drive'),
    await turn('drive'),
    await call('lost'),
  ];
  expect(waiting.map(({ status }) => status)).toEqual([
    ...['awaiting_approval', 'waiting', 'awaiting_approval', 'running'],
    ...['awaiting_connection', 'waiting', 'awaiting_connection'],
  ]);
  await t.next(waiting[1], { input: `${mark}-input, queued`, wait: false });
  const consent = await provider.authorize(waiting[4].connect_url, `other-${mark}`);

  const asUser = t.toolbus.client(key.api_key);
  const params = { name: 'echo', arguments: { text: `${mark}-mcp` } };
  const accept = 'application/json, text/event-stream';
  await asUser.post('/mcp', { jsonrpc: '2.0', id: 1, method: 'tools/call', params }, { accept });
  const messages = [{ role: 'user', content: `use echo ${mark}-openai` }];
  await api.post('/openai/v1/chat/completions', { model: 'agent', user, messages });

  await until('every kind of notification', () => {
    const theirs = t.receiver.requests.filter(({ body }) => body.data.user === user);
    return new Set(theirs.map(({ body }) => body.type)).size === 6;
  });
  return { chat, fork, first, waiting, consent, tokens, asUser, asBrowser: t.toolbus.client(token) };
}

/** Leaves two calls at their endpoint and a request at the model, until `inFlight` and `thinking` open. */
export async function plantInFlight(t: Furnished, user: string, mark: string) {
  await t.api.post('/v1/calls', { user, tool: 'slow', arguments: { text: `${mark}-argument` }, wait: false });
  await t.turn({ user, input: `use slow ${mark}-input`, wait: false });
  await t.turn({ user, input: `think ${mark}-input`, wait: false });
  await Promise.all([t.slow.received(2), t.thinking.reached]);
}

export async function untilOutboxesAreEmpty(toolbus: TestToolbus) {
  const tables = ['orchestrator', 'executor', 'registry'].map((schema) => `TABLE ${schema}.usage_outbox`);
  await until('empty outboxes', async () => (await toolbus.sql(tables.join(' UNION ALL '))).length === 0);
}

export async function untilErased({ api }: Stage, user: string, timeoutMs?: number) {
  await until('the erasure', async () => !(await api.get(userPath(user))).erasing, timeoutMs);
}

/** All that a tenant is billed for this month. */
export async function billOf({ api, toolbus }: Stage) {
  await untilOutboxesAreEmpty(toolbus);
  const usage = await api.get('/v1/usage');
  const breakdown = await api.get('/v1/usage/breakdown?group_by=day,agent,tool,model&limit=100');
  // Stripe's meters are made from these.
  const totals = await toolbus.sql('SELECT * FROM billing.monthly_totals WHERE tenant_id = $1', [api.id]);
  return { usage, breakdown, totals, statement: await api.get(`/v1/statements/${usage.month}`) };
}
