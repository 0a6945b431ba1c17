import { fakeCollector, fakeEndpoint, metricsAddresses, scrape, until } from '#testing';
import { calling, object, string, useToolbus } from '../agents/stage';
import { call, ended, reaching, times } from '../calls/call-fixtures';
import { ANN, BOB, connect, MAIL_TOKEN, mailProvider, mailTool } from './calls-fixtures';

let collector: Awaited<ReturnType<typeof fakeCollector>>;
const newTenant = useToolbus(async () => {
  collector = await fakeCollector();
  const env = {
    ...collector.env,
    TOOLBUS_TOOL_CONCURRENCY: '4',
    OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'true',
    TOOLBUS_METRICS_PORT: '0',
  };
  return { ownPublicUrl: true, env };
});
afterAll(() => collector.stop());

const WAITING = { status: 'awaiting_connection' };
const echo = ({ headers }) => ({ body: { echo: headers.authorization } });

async function stage(fields?: object) {
  const t = await newTenant(fields);
  await t.api.put('/v1/connectors/mail', { type: 'key' });
  return t;
}

describe('a token', () => {
  test("is the call's own user's, and is neither shown nor stored", async () => {
    const t = await stage();
    const hook = await mailTool(t, 'send', {}, echo);
    const users = Array.from({ length: 10 }, (_, index) => `user-${index}`);
    for (const user of users) await connect(t.api, user, `token-of-${user}`);

    const calls = await times(50, (index) => call(t.api, 'send', { index }, { user: users[index % 10] }));
    expect(calls.map(({ output }) => output.echo)).toEqual(Array(50).fill('Bearer [redacted]'));
    for (const { headers, body } of hook.requests)
      expect(headers.authorization).toBe(`Bearer token-of-user-${body.index % 10}`);
    expect(JSON.stringify(await t.toolbus.sql('TABLE executor.calls')) + t.toolbus.logs()).not.toContain(
      'token-of',
    );
  });

  test('fills a URL, a body and Basic authentication, and is read again for each attempt', async () => {
    const t = await stage();
    const seen: unknown[] = [];
    const hook = await t.using(
      fakeEndpoint(async ({ index, url, headers, body }) => {
        seen.push(url, headers.authorization, body);
        if (index > 0) return { body: seen };
        await connect(t.api, 'ann', 'second/token');
        return { status: 429 };
      }),
    );
    const target = {
      url: `${hook.url}/?token=${MAIL_TOKEN}`,
      basic_auth: `me:${MAIL_TOKEN}`,
      body: { token: MAIL_TOKEN },
    };
    await t.api.put('/v1/tools/send', { target: { type: 'webhook', ...target }, retry: { backoff_ms: 0 } });
    await connect(t.api, 'ann', 'first/token');

    const { output } = await call(t.api, 'send', {}, ANN);
    expect(hook.requests.map(({ query }) => query.get('token'))).toEqual(['first/token', 'second/token']);
    const redacted = ['/?token=[redacted]', 'Basic [redacted]', { token: '[redacted]' }];
    expect(output).toEqual([...redacted, ...redacted]);
  });

  test('reaches a worker in a hidden input, and is redacted from its result though it has been replaced', async () => {
    const t = await stage();
    await t.api.put('/v1/tools/job', {
      target: { type: 'worker' },
      parameters: object({ token: { type: 'string', pattern: '^ghp_' }, text: string }, ['token']),
      inputs: { token: { default: MAIL_TOKEN, visible: false } },
    });
    const stream = await t.api.events('GET', '/v1/worker/calls?tools=job');
    const waiting = await call(t.api, 'job', { token: 'forged' }, ANN);
    expect(waiting).toMatchObject({ ...WAITING, arguments: { token: '[redacted]' } });
    expect(
      (await t.api.send('POST', '/v1/calls', { tool: 'job', arguments: { text: 1 }, ...ANN })).status,
    ).toBe(422);

    await connect(t.api, 'ann', 'ghp_first');
    const { data: sent } = await stream.next('call');
    await connect(t.api, 'ann', 'ghp_second');
    await t.api.post(`/v1/calls/${sent.id}/result`, { token: sent.token, output: sent.arguments });
    stream.close();
    expect(sent.arguments).toEqual({ token: 'ghp_first' });
    expect((await ended(t.api, waiting)).output).toEqual({ token: '[redacted]' });
  });

  test('is redacted from a callback that comes after the connection has been deleted', async () => {
    const t = await stage();
    const hook = await mailTool(t, 'job', { target: { callback: {} } });
    await connect(t.api, 'ann', 'token-of-ann');
    const started = await call(t.api, 'job', {}, { ...ANN, wait: false });
    const [{ headers }] = (await hook.received()) as any;
    await t.api.delete('/v1/users/ann/connections/mail');
    await t.toolbus
      .client()
      .post(new URL(headers['toolbus-callback-url']).pathname, { used: 'token-of-ann' });
    expect((await ended(t.api, started)).output).toEqual({ used: '[redacted]' });
  });

  test('is not needed for a mock or a dry run, and a live call with no user fails', async () => {
    const t = await stage();
    const hook = await mailTool(t, 'send', {
      mock: { output: 'sent' },
      approval: { when: { required: ['large'] } },
      inputs: { token: { default: MAIL_TOKEN, visible: false } },
      parameters: object({ token: string }),
    });
    expect((await call(t.api, 'send', {}, { mode: 'mock' })).output).toBe('sent');
    expect((await call(t.api, 'send', {}, { mode: 'dry_run' })).status).toBe('dry_run');
    expect(await call(t.api, 'send')).toMatchObject({
      status: 'failed',
      error: { code: 'missing_user' },
      attempts: [],
    });
    expect((await call(t.api, 'send', { large: true })).error.code).toBe('missing_user');
    expect(hook.requests).toEqual([]);
  });

  test("cannot be read by a conversation's own tool", async () => {
    const t = await stage();
    await t.agent({}, ['Hello']);
    await t.tool('echo', { parameters: object({ token: string }) });
    const inputs = { token: { default: MAIL_TOKEN, visible: false } };
    const own = { name: 'own', target: { type: 'worker' }, parameters: object({ token: string }), inputs };
    for (const tool of [own, { name: 'echo', inputs }]) {
      const { status } = await t.api.send('POST', '/v1/conversations', {
        agent: 'agent',
        tools: [tool],
        ...ANN,
      });
      expect(status).toBe(400);
    }
  });

  test.each([
    [{ api_key: '{ connections.mail}' }, /not filled/],
    [{ api_key: '{connections.{vars.name}}' }, /inside another/],
    [{ url: `https://${MAIL_TOKEN}.example.com/` }, /choose the server/],
  ])('is refused on saving in %j', async (fields, reason) => {
    const { api } = await stage();
    const target = { type: 'webhook', url: 'https://example.com', ...fields };
    const { status, text } = await api.send('PUT', '/v1/tools/send', { target });
    expect([status, text]).toEqual([400, expect.stringMatching(reason)]);
  });
});

describe('a call whose user is not connected', () => {
  test('waits for their consent, which is announced without its URL', async () => {
    const t = await newTenant();
    const provider = await mailProvider(t);
    const subscriber = await t.using(fakeEndpoint());
    await t.api.post('/v1/subscriptions', { url: subscriber.url, events: ['call.awaiting_connection'] });
    const hook = await mailTool(t, 'send', { retry: { max_attempts: 1 } });

    const [waiting, bobs] = [await call(t.api, 'send', {}, ANN), await call(t.api, 'send', {}, BOB)];
    expect(waiting).toMatchObject({ ...WAITING, connector: 'mail', attempts: [] });
    expect(Date.parse(waiting.connection_expires_at) - Date.parse(waiting.created_at)).toBeGreaterThanOrEqual(
      86_400_000,
    );
    const notice = (await subscriber.received(2)).find(({ body }) => body.data.user === 'ann')!;
    expect(notice.body.data).toMatchObject({ call_id: waiting.id, connector: 'mail' });
    expect(notice.text).not.toContain('http');

    await provider.consent(waiting.connect_url, 'ann');
    const done = await ended(t.api, waiting);
    expect(done).toMatchObject({ status: 'succeeded', attempts: [{ number: 1 }] });
    expect(Object.keys(done).filter((name) => name.startsWith('connect'))).toEqual([]);
    expect(hook.requests).toHaveLength(1);
    expect(await provider.accountOf(hook.requests[0]!.headers.authorization!)).toBe('ann');
    expect(await t.api.get(`/v1/calls/${bobs.id}`)).toMatchObject(WAITING);
  });

  test('is approved first, and then asks for each connector in turn, as its workflow and its repeat show', async () => {
    const t = await stage();
    await t.api.put('/v1/connectors/calendar', { type: 'key' });
    const target = { headers: { 'x-calendar': '{connections.calendar}' } };
    const hook = await mailTool(t, 'invite', { approval: true, once: true, target });
    await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'invite', tool: 'invite' }] });
    await t.api.put('/v1/tools/flow', { target: { type: 'workflow', name: 'flow' } });
    const flow = await call(t.api, 'flow', {}, ANN);
    const repeat = await call(t.api, 'invite', {}, ANN);
    const [inner] = flow.pending_approvals;
    await t.api.post(`/v1/calls/${inner.id}/approve`);

    const left = new Set(['mail', 'calendar']);
    while (left.size > 0) {
      const pending = await Promise.all(
        [flow, repeat].map(({ id }) =>
          until('the next connector', async () =>
            (await t.api.get(`/v1/calls/${id}`)).pending_connections?.find(({ connector }) =>
              left.has(connector),
            ),
          ),
        ),
      );
      const { connector } = pending[0];
      expect(pending).toMatchObject(Array(2).fill({ id: inner.id, connector, ...WAITING }));
      await connect(t.api, 'ann', `${connector}-token`, connector);
      left.delete(connector);
    }
    for (const each of [flow, repeat]) {
      const done = await ended(t.api, each);
      expect([done.status, done.pending_connections]).toEqual(['succeeded', undefined]);
    }
    expect(hook.requests).toMatchObject([
      { headers: { authorization: 'Bearer mail-token', 'x-calendar': 'calendar-token' } },
    ]);
  });

  test("gives another user's repeat neither its link nor its token", async () => {
    const t = await newTenant();
    const provider = await mailProvider(t);
    const hook = await mailTool(t, 'send', { once: { key: 'the one' } }, ({ index }) => ({
      status: index ? 200 : 400,
    }));
    await t.api.put('/v1/users/bob/connections/mail', await provider.issueTokens('bob'));
    const first = await call(t.api, 'send', {}, ANN);
    const repeat = await call(t.api, 'send', {}, BOB);
    expect(repeat.pending_connections).toMatchObject([{ id: first.id, ...WAITING }]);
    expect(JSON.stringify(repeat)).not.toMatch(/http|"ann"/);

    await provider.consent(first.connect_url, 'ann');
    expect((await ended(t.api, repeat)).status).toBe('failed');
    expect((await t.api.post(`/v1/calls/${repeat.id}/retry`)).status).toBe('succeeded');
    const accounts = hook.requests.map(({ headers }) => provider.accountOf(headers.authorization!));
    expect(await Promise.all(accounts)).toEqual(['ann', 'bob']);
  });

  test('holds no slot and no budget, and meets the limit when it goes on', async () => {
    const t = await stage({ limits: { tool_calls_per_month: 3 } });
    const hook = await mailTool(t, 'send', {});
    await connect(t.api, 'bob', 'token-of-bob');
    const waiting = await times(20, () => call(t.api, 'send', {}, ANN));
    expect(waiting).toMatchObject(Array(20).fill(WAITING));
    const { sum } = await scrape(metricsAddresses(t.toolbus));
    expect(sum('toolbus_open_calls', WAITING)).toBeGreaterThanOrEqual(20);
    expect((await call(t.api, 'send', {}, BOB)).status).toBe('succeeded');

    await connect(t.api, 'ann', 'token-of-ann');
    const outcomes = await Promise.all(waiting.map((each) => ended(t.api, each)));
    expect(outcomes.filter(({ error }) => error?.code === 'budget_exceeded')).toHaveLength(18);
    expect(hook.requests).toHaveLength(3);
    await t.usage(({ tool_calls }) => tool_calls === 3);
  });

  test('can be cancelled, and is rejected after its deadline, which frees its once key', async () => {
    const t = await stage();
    const hook = await mailTool(t, 'send', { once: true });
    const cancelled = await call(t.api, 'send', {}, ANN);
    expect((await t.api.post(`/v1/calls/${cancelled.id}/cancel`)).status).toBe('cancelled');
    const expired = await call(t.api, 'send', {}, ANN);
    expect((await t.api.send('POST', `/v1/calls/${expired.id}/approve`)).status).toBe(409);
    await t.toolbus.sql('UPDATE executor.calls SET due_at = now() WHERE id = $1', [expired.id]);
    expect(await ended(t.api, expired)).toMatchObject({
      status: 'rejected',
      error: { code: 'connection_expired' },
    });

    await connect(t.api, 'ann', 'token-of-ann');
    expect(await call(t.api, 'send', {}, ANN)).toMatchObject({
      status: 'succeeded',
      attempts: [{ number: 1 }],
    });
    expect(hook.requests).toHaveLength(1);
  });

  test('has a span for its wait, and no span has its link or its token', async () => {
    const t = await stage();
    await mailTool(t, 'send', {}, echo);
    const waiting = await call(t.api, 'send', {}, ANN);
    await connect(t.api, 'ann', 'token-of-ann');
    const spans = () => collector.spans.filter(({ traceId }) => traceId === waiting.trace_id);
    await until("the call's span", () => spans().some(({ name }) => name === 'call send'));

    expect(spans().find(({ name }) => name === 'wait for connection to mail')?.attributes).toMatchObject({
      'toolbus.connection': 'connected',
    });
    const exported = JSON.stringify(collector.spans);
    expect(exported).toContain('Bearer [redacted]');
    for (const text of ['token-of-ann', new URL(waiting.connect_url).pathname])
      expect(exported).not.toContain(text);
  });

  test('is withdrawn with its turn, and a model learns of its expiry without the link', async () => {
    const t = await stage();
    const hook = await mailTool(t, 'send');
    await t.agent({ tools: ['send'] }, ({ messages }) =>
      messages.at(-1).role === 'tool' ? messages.at(-1).content : calling('send'),
    );
    const [cancelled, expired] = await times(2, () => t.turn(ANN));
    await t.api.post(`/v1/turns/${cancelled.id}/cancel`);
    await t.toolbus.sql('UPDATE executor.calls SET due_at = now() WHERE id = $1', [expired.calls[0].id]);

    expect((await ended(t.api, cancelled.calls[0])).status).toBe('cancelled');
    expect((await t.finished(expired)).output).toBe(
      'The call was not made. Do not repeat it unless the user asks.\n' +
        'Error (connection_expired): The user did not connect their "mail" account in time.',
    );
    expect(hook.requests).toEqual([]);
  });

  test('ends unknown if an earlier attempt may have had an effect', async () => {
    const t = await stage();
    await mailTool(t, 'send', { idempotent: true }, async () => {
      await t.api.delete('/v1/users/ann/connections/mail');
      return { drop: true };
    });
    await connect(t.api, 'ann', 'token-of-ann');
    const { id } = await reaching(t.api, await call(t.api, 'send', {}, ANN), WAITING);
    expect((await t.api.post(`/v1/calls/${id}/cancel`)).status).toBe('unknown');
  });
});
