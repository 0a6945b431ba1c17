import { fakeEndpoint, gate, type RecordedRequest, until } from '#testing';
import { useToolbus } from '../agents/stage';
import { call, ended, reaching } from '../calls/call-fixtures';
import { ANN, connect, MAIL_TOKEN, mailProvider, mailTool } from './calls-fixtures';

const newTenant = useToolbus({ ownPublicUrl: true, processes: true });
const ONE_ATTEMPT = { retry: { max_attempts: 1 } };
const statusesOf = ({ attempts }) => attempts.map(({ http_status }) => http_status);

type Answer = (request: RecordedRequest) => Promise<object>;

const redirecting =
  (answer: Answer): Answer =>
  async (request) =>
    request.path === '/moved' ? answer(request) : { status: 307, headers: { location: '/moved' } };

/** Ann's access token has been revoked, which Toolbus cannot know. */
async function withRevokedToken() {
  const t = await newTenant();
  const provider = await mailProvider(t);
  const tokens = await provider.issueTokens('ann');
  await t.api.put('/v1/users/ann/connections/mail', tokens);
  await provider.revokeAccessToken(tokens.access_token);
  const guarded =
    (answer: (request: RecordedRequest) => object = () => ({ body: { earlier: tokens.access_token } })) =>
    async (request: RecordedRequest) =>
      (await provider.isValid(request.headers.authorization ?? request.headers['x-make-apikey']!))
        ? answer(request)
        : { status: 401, body: `Bad token ${tokens.access_token}` };
  return { ...t, provider, guarded };
}

describe('after a 401', () => {
  test.each(['webhook', 'n8n', 'make'])(
    'a %s tool with one attempt is sent once more, under the same key, and counted once',
    async (type) => {
      const t = await withRevokedToken();
      const hook = await mailTool(t, 'send', { ...ONE_ATTEMPT, target: { type } }, t.guarded());
      const done = await call(t.api, 'send', {}, ANN);

      expect(done).toMatchObject({ status: 'succeeded', output: { earlier: '[redacted]' } });
      expect(statusesOf(done)).toEqual([401, 200]);
      expect(hook.requests.map(({ headers }) => headers['idempotency-key'])).toEqual([done.id, done.id]);
      expect(t.provider.refreshes).toBe(1);
      await until(
        'the outbox to empty',
        async () => !(await t.toolbus.sql('TABLE executor.usage_outbox')).length,
      );
      expect((await t.api.get('/v1/usage')).tool_calls).toBe(1);
    },
  );

  test('a Dify tool is sent once more', async () => {
    const t = await withRevokedToken();
    const run = { body: { data: { status: 'succeeded', outputs: { sent: true } } } };
    await mailTool(
      t,
      'send',
      { ...ONE_ATTEMPT, target: { type: 'dify' } },
      t.guarded(() => run),
    );
    const done = await call(t.api, 'send', {}, ANN);
    expect([done.output, statusesOf(done)]).toEqual([{ sent: true }, [401, 200]]);
  });

  test.each([
    [false, 'unknown', [401]],
    [true, 'succeeded', [401, 200]],
  ])('that follows a redirect, a tool with idempotent: %s is %s', async (idempotent, status, statuses) => {
    const t = await withRevokedToken();
    await mailTool(t, 'send', { ...ONE_ATTEMPT, idempotent }, redirecting(t.guarded()));
    const done = await call(t.api, 'send', {}, ANN);
    expect([done.status, statusesOf(done)]).toEqual([status, statuses]);
  });

  test.each([
    ['at its URL', (answer: Answer) => answer],
    ['behind a redirect', redirecting],
  ])('an MCP tool %s opens a new session with the new token', async (_, placed) => {
    const t = await withRevokedToken();
    const serverInfo = { name: 'mail', version: '1' };
    const results = {
      initialize: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo },
      'tools/call': { content: [{ type: 'text', text: 'Sent' }] },
    };
    const answer = ({ body }) =>
      body?.method in results
        ? { body: { jsonrpc: '2.0', id: body.id, result: results[body.method] } }
        : { status: 202 };
    await mailTool(
      t,
      'send',
      { ...ONE_ATTEMPT, target: { type: 'mcp', tool: 'send' } },
      placed(t.guarded(answer)),
    );
    const done = await call(t.api, 'send', {}, ANN);
    expect([done.output, statusesOf(done)]).toEqual(['Sent', [401, undefined]]);
  });

  test('a built-in tool is sent once more', async () => {
    const t = await withRevokedToken();
    const booking = {
      uid: 'b1',
      status: 'accepted',
      start: '2099-01-05T09:00:00Z',
      end: '2099-01-05T10:00:00Z',
    };
    const cal = await t.using(fakeEndpoint(t.guarded(() => ({ status: 201, body: { data: booking } }))));
    const config = { base_url: cal.url, api_key: MAIL_TOKEN, event_type_id: 1, time_zone: 'UTC' };
    await t.api.put('/v1/tools/book', { target: { type: 'builtin', name: 'book_appointment_cal', config } });
    const done = await call(
      t.api,
      'book',
      { start: booking.start, name: 'Ann', email: 'ann@example.com' },
      ANN,
    );
    expect([done.status, statusesOf(done)]).toEqual(['succeeded', [401, 201]]);
  });

  test('a second 401 is final', async () => {
    const t = await withRevokedToken();
    await mailTool(t, 'send', { idempotent: true }, { status: 401 });
    const done = await call(t.api, 'send', {}, ANN);
    expect([done.status, statusesOf(done), t.provider.refreshes]).toEqual(['failed', [401, 401], 1]);
  });

  test('a token that cannot change is not sent again, and the call has the reply', async () => {
    const t = await newTenant();
    await t.api.put('/v1/connectors/mail', { type: 'key' });
    await connect(t.api, 'ann', 'token-of-ann');
    const hook = await mailTool(t, 'send', {}, { status: 401, body: 'Bad token-of-ann' });
    expect(await call(t.api, 'send', {}, ANN)).toMatchObject({
      status: 'failed',
      error: { code: 'http_error' },
      output: 'Bad [redacted]',
    });
    expect(hook.requests).toHaveLength(1);
  });

  test('a grant that has ended makes the call wait for new consent', async () => {
    const t = await withRevokedToken();
    await mailTool(t, 'send', ONE_ATTEMPT, t.guarded());
    await t.provider.revokeGrant('ann');
    const waiting = await call(t.api, 'send', {}, ANN);
    expect([waiting.status, statusesOf(waiting)]).toEqual(['awaiting_connection', [401]]);
    await t.provider.consent(waiting.connect_url, 'ann');
    expect(await ended(t.api, waiting)).toMatchObject({
      status: 'succeeded',
      output: { earlier: '[redacted]' },
    });
  });

  test('another executor sends it once more if the first is killed during the refresh', async () => {
    const t = await withRevokedToken();
    const hook = await mailTool(t, 'send', ONE_ATTEMPT, t.guarded());
    const held = gate();
    t.provider.onTokenRequest = async (_form, answer) => (await held.wait(), answer());
    const started = await call(t.api, 'send', {}, { ...ANN, wait: false });
    await held.reached;
    await t.toolbus.kill('executor', 0);
    held.open();
    await t.toolbus.start('executor', 0);
    expect(statusesOf(await ended(t.api, started))).toEqual([401, 200]);
    expect([hook.requests.length, t.provider.refreshes]).toEqual([2, 1]);
  });
});

test('a refresh that fails for a while uses no attempt', async () => {
  const t = await newTenant();
  const provider = await mailProvider(t);
  await t.api.put('/v1/users/ann/connections/mail', {
    ...(await provider.issueTokens('ann')),
    expires_in: 0,
  });
  let failures = 0;
  provider.onTokenRequest = async (_form, answer) => (failures++ < 2 ? { status: 503 } : answer());
  await mailTool(t, 'send', ONE_ATTEMPT);
  const done = await ended(t.api, await call(t.api, 'send', {}, { ...ANN, wait: false }));
  expect([done.status, statusesOf(done), failures]).toEqual(['succeeded', [200], 3]);
});

test('a call goes on though the news of its connection is lost, however many others wait', async () => {
  const t = await newTenant();
  await t.api.put('/v1/connectors/mail', { type: 'key' });
  await mailTool(t, 'send');
  const waiting = await reaching(t.api, await call(t.api, 'send', {}, ANN), {
    status: 'awaiting_connection',
  });
  // Users that come before Ann, on several pages of the executor's check.
  await t.toolbus.sql(
    `INSERT INTO executor.calls (id, tenant_id, tool, status, revision, due_at, created_at, spec, progress, connector, user_id)
     SELECT gen_random_uuid(), tenant_id, tool, status, revision, due_at, created_at, spec, progress, connector, n::text
     FROM executor.calls, generate_series(1, 10000) n WHERE id = $1`,
    [waiting.id],
  );
  // Its event names a user for whom no call waits.
  const rename = (user: string) =>
    t.toolbus.sql('UPDATE executor.calls SET user_id = $2 WHERE id = $1', [waiting.id, user]);
  const witness = await call(t.api, 'send', {}, ANN);
  await rename('nobody');
  await connect(t.api, 'ann', 'token-of-ann');
  await ended(t.api, witness);
  await rename('ann');
  expect((await ended(t.api, waiting)).status).toBe('succeeded');
});
