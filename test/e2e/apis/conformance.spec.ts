import { randomBytes, randomUUID } from 'node:crypto';
import { etagOf, OPERATIONS } from '#contracts';
import { parseJson, stringifyJson } from '#json';
import { fakeCollector, type FakeCollector, fakeEndpoint, gate, until } from '#testing';
import { calling, object, string, useToolbus } from '../agents/stage';
import { bearer, type ApiClient, type Headers, type OpenClient } from './api-client';
import { encoded, ODD_USER } from './doors';
import { openGrpc } from './grpc-client';
import { openNats } from './nats-client';
import { openRest } from './rest-client';

const APIS: [string, OpenClient][] = [
  ['REST', openRest],
  ['gRPC', openGrpc],
  ['NATS', openNats],
];
const MOCK = { mode: 'mock', mock: { output: 'ok' } };

let collector: FakeCollector;
const stage = useToolbus(async () => ({ env: (collector = await fakeCollector()).env, ownPublicUrl: true }));
const apiClients: ApiClient[] = [];
afterEach(() => Promise.all(apiClients.splice(0).map((apiClient) => apiClient.close())));
afterAll(() => collector.stop());

/** Protobuf cannot tell a zero value from an absent one. */
function withoutZeros(value: any): any {
  if (Array.isArray(value)) return value.map(withoutZeros);
  if (typeof value !== 'object' || value === null) return value;
  const kept = Object.entries<any>(value).filter(([, field]) => field && field.length !== 0);
  return Object.fromEntries(kept.map(([name, field]) => [name, withoutZeros(field)]));
}

describe.each(APIS)('through %s', (_name, open) => {
  async function connectClient(tenantFields?: Parameters<typeof stage>[0]) {
    const staged = await stage(tenantFields);
    const apiClient = await open(staged.toolbus);
    apiClients.push(apiClient);
    const own = bearer(staged.api.apiKey);
    const send = (id: string, input: object = {}, headers?: Headers) =>
      apiClient.send(id, input, { ...own, ...headers });
    return {
      ...staged,
      apiClient,
      send,
      follow: (id: string, input: object, headers?: Headers) =>
        apiClient.stream(id, input, { ...own, ...headers }),
      async ok(...request: Parameters<typeof send>) {
        const reply = await send(...request);
        if (!(reply.status < 300)) throw new Error(`${request[0]} gave ${stringifyJson(reply)}`);
        return reply.body;
      },
      async refusal(...request: Parameters<typeof send>) {
        const { status, body } = await send(...request);
        return `${status} ${body.code}`;
      },
    };
  }

  test('a tool with once is saved on a condition and restored, and its calls repeat and are resolved', async () => {
    const { ok, refusal, using } = await connectClient();
    const shop = await using(fakeEndpoint({ drop: true }));
    const tool = { name: 'pay', target: { type: 'webhook', url: shop.url }, once: true };
    const first = await ok('tools.save', tool, { 'if-none-match': '*' });
    const read = { 'if-match': etagOf(first) };
    expect((await ok('tools.save', { ...tool, once: { per: 'turn' } }, read)).once).toMatchObject({
      per: 'turn',
    });
    expect(await refusal('tools.save', tool, read)).toBe('412 version_conflict');
    expect(await ok('tools.restore_version', { name: 'pay', version: 1 })).toMatchObject({
      version: 3,
      once: true,
    });

    const { id } = await ok('calls.create', { tool: 'pay' });
    expect((await ok('calls.create', { tool: 'pay' })).repeat_of).toBe(id);
    expect((await ok('calls.list', { needs_attention: true })).data).toMatchObject([{ id }]);
    expect((await ok('calls.resolve', { id, outcome: 'failed' })).resolution.outcome).toBe('failed');
  });

  test('changes are followed', async () => {
    const { ok, follow } = await connectClient();
    const changes = await follow('changes.follow', {});
    await changes.through('ready');
    await ok('secrets.save', { name: 'token', value: 'private' });
    expect((await changes.through('changed')).at(-1)!.data).toEqual({ kinds: ['definitions'] });
  });

  test('a workflow is saved, run, and tested by the node', async () => {
    const { ok, tool, refusal } = await connectClient();
    await tool('echo', {}, ({ body }) => ({ body }));
    const nodes = [
      { id: 'customer', tool: 'echo', arguments: { city: '{input.city}' } },
      {
        id: 'weather',
        tool: 'echo',
        arguments: { at: '{nodes.customer.city}' },
        when: { value: 0, matches: { const: 0 } },
      },
    ];
    await ok('workflows.save', {
      name: 'trip',
      parameters: object({ city: string }),
      nodes,
      output: { place: '{nodes.weather.at}' },
    });
    const run = await ok('workflow_runs.create', { workflow: 'trip', input: { city: 'Oslo' } });
    expect(run).toMatchObject({
      status: 'succeeded',
      output: { place: 'Oslo' },
      nodes: { weather: { output: { at: 'Oslo' } } },
    });
    const tested = await ok('workflows.test_node', {
      name: 'trip',
      node: 'weather',
      nodes: { customer: { city: 'Voss' } },
    });
    expect(tested.output).toEqual({ at: 'Voss' });
    expect(await refusal('workflow_runs.create', { workflow: 'trip', input: { city: 1 } })).toBe(
      '422 invalid_arguments',
    );
  });

  test('a draft is tried, tested on a recorded case and published, and the work is listed and counted', async () => {
    const { api, ok, send, refusal, tool, agent } = await connectClient();
    const shop = await tool('pay');
    await agent({ tools: ['pay'] }, ({ messages }) =>
      messages.at(-1).role === 'tool' ? 'Paid' : calling('pay'),
    );
    const draft = await ok('agents.save', {
      name: 'agent',
      draft: true,
      model: 'fake',
      prompt: 'New',
      tools: ['pay'],
    });
    expect([draft.draft, (await ok('agents.get', { name: 'agent' })).version]).toEqual([true, 1]);
    expect((await ok('agents.get', { name: 'agent', include_drafts: true })).version).toBe(2);
    const turn = await ok('turns.create', { agent: 'agent', agent_version: 2, input: 'Pay' });
    await ok('suites.save', { name: 'smoke', agent: 'agent', cases: [] });
    const suite = await ok('suites.add_case', {
      suite: 'smoke',
      name: 'Recorded',
      conversation_id: turn.conversation_id,
    });
    expect(suite.cases.at(-1).name).toBe('Recorded');
    expect(withoutZeros(suite)).toEqual(withoutZeros(await api.get('/v1/suites/smoke')));

    const publishing = { name: 'agent', version: 2, suite: 'smoke' };
    expect(await refusal('agents.publish', publishing)).toBe('409 conflict');
    const { status, body: run } = await send('suite_runs.create', { suite: 'smoke', agent_version: 2 });
    expect([status, run.status, run.cases[0].pass_rate]).toEqual([200, 'passed', 1]);
    for (const id of ['suite_runs.get', 'suite_runs.cancel'])
      expect(withoutZeros(await ok(id, { id: run.id }))).toEqual(
        withoutZeros(await api.get(`/v1/suite-runs/${run.id}`)),
      );
    expect((await ok('suite_runs.list', { suite: 'smoke' })).data).toMatchObject([{ id: run.id }]);
    expect((await ok('agents.publish', publishing)).version).toBe(2);

    expect((await ok('turns.list_all', { agent: 'agent' })).data).toMatchObject([{ id: turn.id }]);
    expect((await ok('turns.list_all', { include_tests: true })).data[0].suite_run_id).toBe(run.id);
    const [group] = await until('the insights', async () => {
      const { data } = await ok('insights.get', { group_by: 'tool' });
      return data.length > 0 && data;
    });
    expect(group).toMatchObject({ tool: 'pay', calls: { count: 1, outcomes: { succeeded: 1 } } });
    expect(shop.requests).toHaveLength(1);
  });

  test('a case keeps its parts and its empty list of calls, and a run is left and cancelled', async () => {
    const { api, ok, send, refusal, agent } = await connectClient();
    const held = gate();
    const model = await agent({}, () => held.wait().then(() => 'Seen'));
    const parts = [
      { type: 'text', text: 'Read this' },
      { type: 'file', media_type: 'text/plain', data: Buffer.from('A note').toString('base64') },
    ];
    const turns = [{ parts, messages: [{ role: 'user', parts: parts.slice(0, 1) }], expect: { calls: [] } }];
    const results = [
      { tool: 'a', error: 'Down' },
      { tool: 'b', error: { message: 'No', code: 'no' } },
      { tool: 'c', output: null },
    ];
    const cases = [{ name: 'Reads', turns, results, approvals: { a: false } }];
    await ok('suites.save', { name: 'files', agent: 'agent', cases });
    expect((await api.get('/v1/suites/files')).cases).toEqual(cases);
    await ok('suites.save', { name: 'files', agent: 'agent', cases: [] });
    expect(
      (await ok('suites.get_version', { name: 'files', version: 1 })).cases[0].turns[0].expect.calls,
    ).toEqual([]);
    expect((await ok('suites.restore_version', { name: 'files', version: 1 })).version).toBe(3);
    expect((await ok('suites.list_versions', { name: 'files' })).data).toHaveLength(3);
    expect((await ok('suites.list')).data).toMatchObject([{ name: 'files', cases: [{ results }] }]);

    const { status, body } = await send('suite_runs.create', { suite: 'files', wait: false });
    expect([status, body.status]).toEqual([202, 'running']);
    expect(JSON.stringify(await model.received())).toMatch(/Read this.*Read this.*\[File /);
    expect((await ok('suite_runs.cancel', { id: body.id })).status).toBe('cancelled');
    held.open();
    await ok('suites.delete', { name: 'files' });
    expect(await refusal('suites.get', { name: 'files' })).toBe('404 not_found');
  });

  test('a user is limited, listed and erased, and an actor is recorded', async () => {
    const { ok, send, refusal } = await connectClient();
    const user = ODD_USER;
    await ok('tools.save', { name: 'pay', ...MOCK, approval: true });
    await ok('users.save', { id: user, limits: { tool_calls_per_month: 5 } });
    expect(await ok('users.get', { id: user })).toEqual({ id: user, limits: { tool_calls_per_month: 5 } });
    await ok('calls.create', { tool: 'pay' });
    const { id } = await ok('calls.create', { tool: 'pay', user });
    expect((await ok('calls.list', { user })).data).toMatchObject([{ id, user }]);
    expect(await refusal('calls.create', { tool: 'pay', user: `${user}x` })).toBe('400 invalid_request');
    for (const id of ['calls.list', 'conversations.list', 'keys.create'])
      expect(await refusal(id, { user: '' })).toBe('400 invalid_request');

    expect(await refusal('calls.reject', { id }, { 'toolbus-actor': 'x'.repeat(201) })).toBe(
      '400 invalid_request',
    );
    const { decision } = await ok('calls.reject', { id }, { 'toolbus-actor': encoded(user) });
    expect(decision.actor).toBe(user);
    await until('the entry', async () => (await ok('audit.list', { actor: user })).data.length === 1);

    await ok('users.delete', { id: user });
    await until('the erasure', async () => (await send('calls.get', { id })).status === 404);
  });

  test('a limited key keeps to its agents and its user', async () => {
    const { agent, turn, ok, refusal, follow } = await connectClient();
    await agent({}, () => 'Hi');
    const limits = { scopes: ['run', 'read'], agents: ['ag*'], user: 'ann' };
    const key = bearer((await ok('keys.create', limits)).api_key);
    expect((await ok('turns.create', { agent: 'agent', input: 'Hi' }, key)).user).toBe('ann');
    expect(await refusal('turns.create', { agent: 'agent', input: 'Hi', user: 'bob' }, key)).toBe(
      '403 forbidden',
    );
    expect(await refusal('calls.create', { tool: 'pay' }, key)).toBe('403 forbidden');
    const refused = await follow(
      'conversations.follow',
      { id: (await turn({ user: 'bob' })).conversation_id },
      key,
    );
    expect([await refused.all(), refused.problem.code]).toEqual([[], 'not_found']);
  });

  test('a call awaits its connection, whose link only a key with run sees', async () => {
    const { agent, ok, follow, using } = await connectClient();
    const mail = await using(fakeEndpoint());
    const urls = { authorization_url: `${mail.url}/auth`, token_url: `${mail.url}/token` };
    await ok('connectors.save', { name: 'mail', type: 'oauth2', ...urls, client_id: 'client' });
    const target = { type: 'webhook', url: mail.url, headers: { 'x-token': '{connections.mail}' } };
    await ok('tools.save', { name: 'inbox', target });
    await agent({ tools: ['inbox'] }, [calling('inbox'), 'Done']);
    const turn = await ok('turns.create', { agent: 'agent', input: 'Hi', user: ODD_USER });
    expect(turn).toMatchObject({
      status: 'waiting',
      calls: [{ connect_url: expect.stringMatching(/^http/) }],
    });

    const reader = bearer((await ok('keys.create', { scopes: ['read'] })).api_key);
    const awaiting = async (key?: Headers) => {
      const events = await follow('conversations.follow', { id: turn.conversation_id }, key);
      return (await events.through('call.awaiting_connection')).at(-1)!.data;
    };
    expect((await awaiting()).connect_url).toBe(turn.calls[0].connect_url);
    for (const call of [await awaiting(reader), (await ok('turns.get', { id: turn.id }, reader)).calls[0]])
      expect([call.connector, call.connect_url]).toEqual(['mail', undefined]);

    await ok('connections.save', { id: ODD_USER, name: 'mail', access_token: 'hunter-22' });
    expect((await mail.received())[0].headers['x-token']).toBe('hunter-22');
    expect((await ok('connections.list', { id: ODD_USER })).data).toMatchObject([{ status: 'connected' }]);
  });

  test('every operation is there, and needs a key', async () => {
    const { apiClient } = await connectClient();
    const answered = OPERATIONS.filter(({ response, statuses }) => response || statuses.includes(204));
    for (const { id, params } of answered) {
      const input = Object.fromEntries(Object.keys(params.properties).map((name) => [name, '1']));
      expect([id, (await apiClient.send(id, input, {})).body.code]).toEqual([id, 'unauthenticated']);
    }
  });

  test('a definition is saved, versioned, listed and deleted, and reads as over REST', async () => {
    const { api, send, ok, refusal } = await connectClient();
    const tool = {
      description: 'Pays',
      parameters: object({ to: string }),
      target: { type: 'webhook', url: 'https://example.com/pay', method: 'PUT', headers: { 'x-shop': 'a' } },
      inputs: { to: { default: 'Ana', visible: false } },
      outputs: { hidden: ['card'], max_chars: 10 },
      result: { type: 'template', template: 'Paid' },
      speech: { during: { text: 'Wait' }, after: false },
      approval: { when: { required: ['to'] }, timeout_ms: 5 },
      retry: { max_attempts: 1, backoff_ms: 0 },
      idempotent: false,
    };
    const statuses = [];
    for (const fields of [tool, tool, { ...tool, approval: false }]) {
      statuses.push((await send('tools.save', { name: 'pay', ...fields })).status);
    }
    expect(statuses).toEqual([201, 200, 200]);
    expect(await api.get('/v1/tools/pay/versions/1')).toMatchObject(tool);
    expect(await ok('tools.get_version', { name: 'pay', version: 1 })).toMatchObject(tool);
    expect(await ok('tools.get', { name: 'pay' })).toMatchObject({ version: 2, approval: false });

    const first = await ok('tools.list_versions', { name: 'pay', limit: 1 });
    const second = await ok('tools.list_versions', { name: 'pay', limit: 1, cursor: first.next_cursor });
    expect([first.data[0].version, second.data[0].version, second.next_cursor ?? null]).toEqual([2, 1, null]);

    await ok('models.save', {
      name: 'lab/one',
      provider: 'scripted',
      model: 'x',
      options: { replies: [{ text: 'Hi' }] },
    });
    const tools = ['end_call', { name: 'pay', version: 1, approval: true }];
    const agent = await ok('agents.save', { name: 'desk', model: 'lab/one', tools });
    expect(agent.tools).toMatchObject(tools);
    expect(withoutZeros(agent)).toEqual(withoutZeros(await api.get('/v1/agents/desk')));
    expect(await refusal('tools.delete', { name: 'pay' })).toBe('409 conflict');
    expect(await send('agents.delete', { name: 'desk' })).toEqual({ status: 204, body: {} });
    expect(await refusal('agents.get', { name: 'desk' })).toBe('404 not_found');
  });

  test("a call keeps users' JSON exact, both ways", async () => {
    const { api, tool, ok } = await connectClient();
    const text = String.raw`{"z":1,"10":12345678901234567890,"2":[0.10000000000000000001,null],"__proto__":"\u0000\ud800é😀"}`;
    const endpoint = await tool('echo', {}, (request) => ({ body: request.body }));
    const call = await ok('calls.create', { tool: 'echo', arguments: parseJson(text) });
    expect([endpoint.requests[0]!.text, stringifyJson(call.arguments), stringifyJson(call.output)]).toEqual([
      text,
      text,
      text,
    ]);
    const plain = await ok('calls.create', { tool: 'echo', arguments: { a: 1 } });
    expect(withoutZeros(plain)).toEqual(withoutZeros(await api.get(`/v1/calls/${plain.id}`)));
  });

  test('a key is checked for its scope, its tenant and its kind', async () => {
    const { toolbus, ok, refusal } = await connectClient();
    await ok('tools.save', { name: 'a', ...MOCK });
    const call = await ok('calls.create', { tool: 'a' });
    const reader = await ok('keys.create', { scopes: ['read'] });
    const operator = bearer(toolbus.env.TOOLBUS_ADMIN_KEY!);
    const stranger = await ok('tenants.create', { name: 'Other', plan: 'master' }, operator);

    expect(await ok('calls.get', { id: call.id }, bearer(reader.api_key))).toMatchObject({ id: call.id });
    expect(await refusal('calls.create', { tool: 'a' }, bearer(reader.api_key))).toBe('403 forbidden');
    expect(await refusal('calls.get', { id: call.id }, bearer(stranger.api_key))).toBe('404 not_found');
    expect(await refusal('tenants.list')).toBe('403 forbidden');
    expect(await refusal('calls.list', {}, operator)).toBe('403 forbidden');
    await ok('keys.delete', { id: reader.id });
    expect(await refusal('calls.list', {}, bearer(reader.api_key))).toBe('401 unauthenticated');
  });

  test('bad input is refused with its code and its field', async () => {
    const { send, ok, refusal } = await connectClient();
    await ok('tools.save', { name: 'a', ...MOCK, parameters: object({ city: string }, ['city']) });
    expect((await send('tools.save', { name: 'b', ...MOCK, retry: { max_attempts: 0 } })).body).toMatchObject(
      {
        code: 'invalid_request',
        errors: [{ field: 'retry.max_attempts' }],
      },
    );
    expect((await send('calls.create', { tool: 'a', arguments: { city: 1 } })).body).toMatchObject({
      status: 422,
      code: 'invalid_arguments',
      detail: expect.stringContaining('city'),
    });
    expect(await refusal('calls.create')).toBe('400 invalid_request');
    expect(await refusal('calls.create', { tool: 'a', arguments: [] })).toBe('400 invalid_request');
    expect(await refusal('calls.get', { id: 'é\u0000' })).toBe('404 not_found');
    expect(await refusal('calls.create', { tool: 'a', variables: { a: 'x'.repeat(300_000) } })).toBe(
      '413 too_large',
    );
    const nested = (depth: number): object => (depth === 1 ? {} : { a: nested(depth - 1) });
    expect(await refusal('calls.create', { tool: 'a', arguments: nested(127) })).toBe(
      '422 invalid_arguments',
    );
    expect(await refusal('calls.create', { tool: 'a', arguments: nested(128) })).toBe('413 too_large');
  });

  test('plans, budgets and request rates hold', async () => {
    const { ok, refusal } = await connectClient({ plan: 'starter', limits: { tool_calls_per_month: 0 } });
    const target = { type: 'webhook', url: 'https://example.com' };
    for (const name of ['a', 'b', 'c']) await ok('tools.save', { name, target });
    expect(await refusal('tools.save', { name: 'd', target })).toBe('403 plan_limit');
    expect(await refusal('calls.create', { tool: 'a' })).toBe('402 budget_exceeded');

    const limited = await connectClient({ limits: { requests_per_minute: 1 } });
    const replies = await Promise.all([1, 2, 3].map(() => limited.send('tools.list')));
    const refused = replies.find(({ status }) => status === 429)!.body;
    expect([refused.code, refused.retry_after_ms > 0]).toEqual(['rate_limited', true]);
  });

  test('a repeat joins the first request, even one that came over REST', async () => {
    const { api, tool, ok, refusal } = await connectClient();
    const endpoint = await tool('pay');
    const key = { 'idempotency-key': randomUUID() };
    const input = { tool: 'pay', arguments: { cents: 5 } };
    const calls = await Promise.all([
      api.post('/v1/calls', input, key),
      ok('calls.create', input, key),
      ok('calls.create', input, key),
    ]);
    expect([new Set(calls.map(({ id }) => id)).size, endpoint.requests.length]).toEqual([1, 1]);
    expect(await refusal('calls.create', { ...input, arguments: {} }, key)).toBe('422 idempotency_mismatch');
  });

  test('a call can be left to run, and waits for approval', async () => {
    const { tool, send, ok } = await connectClient();
    const endpoint = await tool('refund', { approval: true });
    const { status, body } = await send('calls.create', { tool: 'refund', wait: false });
    expect(status).toBe(202);
    await until(
      'the call to wait',
      async () => (await ok('calls.list', { status: 'awaiting_approval' })).data.length,
    );
    expect(endpoint.requests).toEqual([]);
    await ok('calls.approve', { id: body.id });
    await until(
      'the call to end',
      async () => (await ok('calls.get', { id: body.id })).status === 'succeeded',
    );
    await until('the usage', async () => (await ok('usage.get')).tool_calls === 1);
  });

  test("a turn runs its tools in the client's trace", async () => {
    const { api, tool, agent, ok } = await connectClient();
    const endpoint = await tool('weather');
    const model = await agent({ tools: ['weather'] }, [calling('weather'), 'Mild']);
    const [traceId, parentSpanId] = [16, 8].map((bytes) => randomBytes(bytes).toString('hex'));
    const tool_choice = { type: 'function', function: { name: 'weather' } };
    const traceparent = `00-${traceId}-${parentSpanId}-01`;
    const turn = await ok('turns.create', { agent: 'agent', input: 'Coat?', tool_choice }, { traceparent });

    expect(turn).toMatchObject({ output: 'Mild', trace_id: traceId, calls: [{ output: { ok: true } }] });
    expect(withoutZeros(turn)).toEqual(withoutZeros(await api.get(`/v1/turns/${turn.id}`)));
    expect(model.requests[0].tool_choice).toBe('required');
    expect(endpoint.requests[0]!.headers.traceparent).toContain(traceId);
    const span = await until("the gateway's span", () =>
      collector.trace(traceId!).find((one) => one.parentSpanId === parentSpanId),
    );
    expect(span).toMatchObject({ kind: 'server', attributes: { 'toolbus.operation': 'turns.create' } });
  });

  test('a model is saved with a fallback and repair, and a turn gives its repairs and its data', async () => {
    const { api, tool, agent, ok, using } = await connectClient();
    const counted = object({ count: { type: 'integer' } }, ['count']);
    const shop = await tool('order', { parameters: counted });
    await agent({}, [calling('order', { count: '2' }), '{"count":2}'], { repair: true });
    const down = await using(fakeEndpoint({ status: 503 }));
    const model = { provider: 'openai-compatible', model: 'm', base_url: down.url, fallbacks: ['fake'] };
    await ok('models.save', { name: 'main', ...model, repair: true });
    await ok('agents.save', { name: 'clerk', model: 'main', tools: ['order'] });
    const turn = await ok('turns.create', { agent: 'clerk', input: 'Two', output_schema: counted });

    const repairs = [{ path: 'count', message: 'A string was read as a number.' }];
    expect(turn).toMatchObject({ model: 'fake', data: { count: 2 }, calls: [{ repairs }] });
    expect(withoutZeros(turn)).toEqual(withoutZeros(await api.get(`/v1/turns/${turn.id}`)));
    expect((await ok('calls.get', { id: turn.calls[0].id })).repairs).toEqual(repairs);
    expect((await ok('models.get', { name: 'main' })).repair).toBe(true);
    expect(shop.requests.map(({ body }) => body)).toEqual([{ count: 2 }]);
  });

  test('a streamed turn gives its events in order, and ends', async () => {
    const { tool, agent, follow } = await connectClient();
    await tool('weather');
    await agent({ tools: ['weather'] }, [calling('weather'), 'Mild today']);
    const stream = await follow('turns.create', { agent: 'agent', input: 'Coat?' });
    const events = await stream.all();
    expect([...new Set(events.map(({ name }) => name))]).toEqual([
      'turn.started',
      'call.started',
      'call.finished',
      'text.delta',
      'turn.finished',
    ]);
    expect(events.map(({ name, data }) => (name === 'text.delta' ? data.text : '')).join('')).toBe(
      'Mild today',
    );
    expect(events[2]!.data).toMatchObject({ tool: 'weather', status: 'succeeded' });
    expect([events.at(-1)!.data.output, stream.problem]).toEqual(['Mild today', undefined]);
  });

  test('a reader resumes after an id, receives what follows, and is cut off with its key', async () => {
    const { tool, agent, ok, follow } = await connectClient();
    const held = gate();
    await tool('slow', {}, () => held.wait().then(() => ({ body: 1 })));
    await agent({ tools: ['slow'] }, [calling('slow'), 'Done']);
    const turn = await ok('turns.create', { agent: 'agent', input: 'Go', wait: false });
    await held.reached;
    const key = await ok('keys.create');
    const stream = await follow(
      'conversations.follow',
      { id: turn.conversation_id, after: 1 },
      bearer(key.api_key),
    );
    held.open();
    const stored = (await stream.through('turn.finished')).filter(({ name }) => name !== 'text.delta');
    expect(stored.map(({ id, name }) => `${id} ${name}`)).toEqual([
      '2 call.started',
      '3 call.finished',
      '4 turn.finished',
    ]);
    await ok('keys.delete', { id: key.id });
    await stream.all();
    expect(stream.problem.code).toBe('unauthenticated');
  });

  test("a conversation's events are closed to other tenants, and a browser's token sees no outputs", async () => {
    const { toolbus, tool, agent, turn, ok, follow } = await connectClient();
    await tool('account', {}, { body: 'private-balance' });
    await agent({ tools: ['account'] }, [calling('account'), 'Done']);
    const { conversation_id: id } = await turn();
    const refused = await follow('conversations.follow', { id }, bearer((await toolbus.tenant()).apiKey));
    expect([await refused.all(), refused.problem.code]).toEqual([[], 'not_found']);

    const { token } = await ok('conversations.create_token', { id });
    const events = await (
      await follow('conversations.follow', { id }, bearer(token))
    ).through('turn.finished');
    expect(events.map(({ name }) => name)).toContain('call.finished');
    expect(stringifyJson(events)).not.toContain('private-balance');
  });
});
