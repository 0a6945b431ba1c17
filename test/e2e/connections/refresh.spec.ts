import { type EndpointReply, fakeEndpoint, gate, until } from '#testing';
import { ConnectionReader } from '../../../services/registry/src/connections/connection-reader';
import { digestOf, formOf, headingOf, pathOf, useAccounts } from './accounts';

const accounts = useAccounts({ env: { TOOLBUS_LEASE_MS: '500' } });
const EXPIRED = { access_token: 'access-0', refresh_token: 'refresh-0', expires_in: 0 };
const times = <T>(count: number, work: (index: number) => Promise<T>) =>
  Promise.all(Array.from({ length: count }, (_, index) => work(index)));

/** Ann is connected to a real provider, and her token has expired. */
async function expired() {
  const stage = await accounts();
  const service = await stage.provider();
  const tokens = await service.issueTokens('ann');
  await stage.api.put(pathOf('ann'), { ...tokens, expires_in: 0 });
  return { ...stage, service, tokens };
}

/** The same, with the provider's answer to her refresh held back. */
async function refreshing() {
  const stage = await expired();
  const held = gate();
  const issued: any[] = [];
  stage.service.onTokenRequest = async (_, answer) => {
    const reply = await answer();
    issued.push(reply.body);
    await held.wait();
    return reply;
  };
  const asking = stage.reveal('ann');
  await held.reached;
  return { ...stage, held, issued, asking };
}

async function withSubscriber({ api, using }: Awaited<ReturnType<typeof accounts>>) {
  const subscriber = await using(fakeEndpoint());
  await api.post('/v1/subscriptions', { url: subscriber.url, events: ['connection.lost'] });
  return subscriber;
}

describe('a refresh', () => {
  test('happens once for each user, however many ask on two replicas, round after round', async () => {
    const { api, provider, outcome, age } = await accounts();
    const service = await provider();
    const users = ['ann', 'bob', 'ann:bob', 'Ünï/çødé 😀', ' '];
    for (const user of users) await api.put(pathOf(user), await service.issueTokens(user));

    for (let round = 1; round <= 3; round++) {
      await age();
      const tokens = await times(200, (index) => outcome(users[index % users.length]));

      expect(tokens.map((token) => service.accountOf(token))).toEqual(Array(40).fill(users).flat());
      expect([new Set(tokens).size, service.refreshes, service.reuses]).toEqual([5, 5 * round, 0]);
    }
  });

  test('that is slow keeps its lease, and those who ask meanwhile are told so', async () => {
    const { service, reveal, outcome, held, asking, rowsOf } = await refreshing();
    const leaseEnd = async (): Promise<number> => (await rowsOf('connections'))[0].lease_until.getTime();
    const firstEnd = await leaseEnd();

    await until('three more leases to have passed', async () => {
      for (const { obstacle } of await times(10, () => reveal('ann')))
        expect(obstacle?.type).toBe('refreshing');
      return (await leaseEnd()) > firstEnd + 3000;
    });
    held.open();

    expect((await asking).obstacle?.type).toBe('refreshing');
    expect([service.isValid(await outcome('ann')), held.arrivals]).toEqual([true, 1]);
  });

  test("makes only the request that starts it wait, since each holds one of its tool's slots", async () => {
    const { reveal, held, asking } = await refreshing();
    const reads = jest.spyOn(ConnectionReader.prototype, 'find');

    const { obstacle } = await reveal('ann');

    const count = reads.mock.calls.length;
    reads.mockRestore();
    held.open();
    await asking;
    expect(obstacle?.type).toBe('refreshing');
    // The first request may have read once more, as its wait ended.
    expect([1, 2]).toContain(count);
  });

  test('comes before the token expires, and the old one serves while it hangs or fails', async () => {
    const { api, provider, outcome, age, rowsOf } = await accounts();
    const service = await provider();
    const tokens = await service.issueTokens('ann');
    await api.put(pathOf('ann'), tokens);
    const [row] = await rowsOf('connections');
    expect(row.expires_at - row.refresh_at).toBe(60_000);
    const held = gate();
    service.onTokenRequest = () => held.wait().then(() => ({ status: 503 }));
    await age('refresh_at');

    expect(await outcome('ann')).toBe(tokens.access_token);
    held.open();
    await until('the failure', async () => (await rowsOf('connections'))[0].failure);
    expect(await outcome('ann')).toBe(tokens.access_token);

    service.onTokenRequest = undefined;
    await until('a new token', async () => (await outcome('ann')) !== tokens.access_token);
    expect(service.refreshes).toBe(1);
  });

  test.each<[string, EndpointReply, string]>([
    ['a 503', { status: 503, body: 'Down' }, 'answered 503'],
    ['invalid_grant in a 500', { status: 500, body: { error: 'invalid_grant' } }, 'answered 500'],
    ['invalid_client', { status: 401, body: { error: 'invalid_client' } }, 'with invalid_client'],
    [
      'an error with status 200',
      { body: { error: 'temporarily_unavailable' } },
      'with temporarily_unavailable',
    ],
    ['a page', { body: '<html>Sign in</html>' }, 'without an access token'],
    ['a redirect', { status: 307, headers: { location: '/elsewhere' } }, 'answered 307'],
    ['a cut connection', { drop: true }, 'connection was lost'],
    ['a huge reply', { body: { access_token: 'a'.repeat(300_000) } }, 'longer than'],
  ])('that meets %s keeps the connection', async (_, reply, reason) => {
    const { service, outcome, statusOf } = await expired();
    service.onTokenRequest = () => reply;

    expect(await outcome('ann')).toEqual({
      type: 'unavailable',
      error: { code: 'connection_unavailable', message: expect.stringContaining(reason) },
      retry_after_ms: expect.any(Number),
    });

    expect(await statusOf('ann')).toBe('connected');
    service.onTokenRequest = undefined;
    await until('a token', async () => typeof (await outcome('ann')) === 'string');
    expect(service.requests.map(({ path }) => path)).not.toContain('/elsewhere');
  });

  test('is not tried again before the time that the service asks for', async () => {
    const { api, fakeService, outcome } = await accounts();
    const service = await fakeService({ status: 429, headers: { 'retry-after': '3600' } });
    await api.put(pathOf('ann'), EXPIRED);

    const obstacles = [await outcome('ann'), ...(await times(20, () => outcome('ann')))];

    expect(service.requests).toHaveLength(1);
    for (const { retry_after_ms } of obstacles) expect(retry_after_ms).toBeLessThanOrEqual(60_000);
  });

  test('does not overwrite tokens that were stored meanwhile', async () => {
    const { api, outcome, held, asking, service, issued } = await refreshing();
    await api.put(pathOf('ann'), { access_token: 'replacement' });
    held.open();

    expect((await asking).connections).toEqual({ mail: 'replacement' });
    expect([await outcome('ann'), service.isValid(issued[0].access_token)]).toEqual(['replacement', true]);
  });

  test('that is refused does not end tokens that were stored meanwhile', async () => {
    const { api, service, outcome, reveal } = await expired();
    const held = gate();
    service.onTokenRequest = () =>
      held.wait().then(() => ({ status: 400, body: { error: 'invalid_grant' } }));
    const asking = reveal('ann');
    await held.reached;
    await api.put(pathOf('ann'), { access_token: 'replacement' });
    held.open();
    await asking;

    expect(await outcome('ann')).toBe('replacement');
  });

  test.each([pathOf('ann'), '/v1/connectors/mail'])('leaves nothing usable after DELETE %s', async (path) => {
    const { api, held, service, issued, rowsOf } = await refreshing();
    await api.delete(path);
    held.open();

    await until('the new token to be revoked', () =>
      service.requests.some((each) => formOf(each).token === issued[0].refresh_token),
    );
    expect(await rowsOf('connections')).toEqual([]);
  });
});

describe('a connection ends', () => {
  test('when the grant has: the tenant is told once, and new consent restores it', async () => {
    const stage = await expired();
    const { service, outcome, statusOf, rowsOf, areConnected } = stage;
    const subscriber = await withSubscriber(stage);
    service.revokeGrant('ann');

    const obstacles = await times(20, () => outcome('ann'));

    expect(obstacles).toEqual(
      Array(20).fill({ type: 'unconnected', connector: 'mail', connect_url: expect.any(String) }),
    );
    expect([await statusOf('ann'), await areConnected('ann')]).toEqual(['needs_consent', [false]]);
    expect((await rowsOf('connections'))[0].sealed).toBeNull();
    await subscriber.received();
    expect(headingOf(await service.consent(obstacles[0].connect_url, 'ann'))).toBe('Connected');
    expect(service.isValid(await outcome('ann'))).toBe(true);
    expect(subscriber.requests.map(({ body }) => body)).toMatchObject([
      { type: 'connection.lost', data: { user: 'ann', connector: 'mail', reason: 'invalid_grant' } },
    ]);
  });

  test('when a token with no refresh token has expired', async () => {
    const stage = await accounts();
    const service = await stage.fakeService({});
    const subscriber = await withSubscriber(stage);
    await stage.api.put(pathOf('ann'), { access_token: 'only', expires_in: 30 });
    expect(await stage.outcome('ann')).toBe('only');
    await stage.age();

    expect([await stage.statusOf('ann'), (await stage.outcome('ann')).type]).toEqual([
      'needs_consent',
      'unconnected',
    ]);
    expect([(await subscriber.received())[0]!.body.data.reason, service.requests]).toEqual(['expired', []]);
  });

  test.each<EndpointReply>([
    { body: { error: 'invalid_grant' } },
    { body: 'error=bad_refresh_token&error_description=Expired' },
    { body: { ok: false, error: 'invalid_refresh_token' } },
    { status: 400, body: { error: 'interaction_required' } },
    { status: 400, body: { error: 'consent_required' } },
    { status: 401, headers: { 'www-authenticate': 'Basic' }, body: { error: 'invalid_grant' } },
  ])('on %j', async (reply) => {
    const { api, fakeService, outcome } = await accounts();
    await fakeService(reply);
    await api.put(pathOf('ann'), EXPIRED);
    expect((await outcome('ann')).type).toBe('unconnected');
  });
});

describe('after a 401', () => {
  test('the token is refreshed once for all who were refused with it', async () => {
    const { service, outcome } = await expired();
    const refused = await outcome('ann');

    const tokens = [...(await times(30, () => outcome('ann', refused))), await outcome('ann', refused)];

    expect(tokens).toEqual(Array(31).fill(tokens[0]));
    expect([tokens[0] === refused, service.refreshes]).toEqual([false, 2]);
  });

  test('the same token comes back if there is nothing to refresh', async () => {
    const { api, fakeService, outcome, statusOf } = await accounts();
    await fakeService({});
    await api.put(pathOf('ann'), { access_token: 'only' });
    expect([await outcome('ann', 'only'), await statusOf('ann')]).toEqual(['only', 'connected']);
  });

  test('a token that a slow service issues again is not refreshed once more', async () => {
    const { api, fakeService, reveal, outcome, rowsOf } = await accounts();
    const held = gate();
    const service = await fakeService(() => held.wait().then(() => ({ body: { access_token: 'access-0' } })));
    await api.put(pathOf('ann'), { ...EXPIRED, expires_in: 3600 });
    const { obstacle } = await reveal('ann', { rejected: { mail: digestOf('access-0') } });
    held.open();
    await until('the reply to be stored', async () => !(await rowsOf('connections'))[0].expires_at);

    expect([obstacle?.type, await outcome('ann', 'access-0')]).toEqual(['refreshing', 'access-0']);
    expect(service.requests).toHaveLength(1);
  });

  test('the refused token is not given again while the service is down', async () => {
    const { api, fakeService, outcome } = await accounts();
    await fakeService({ status: 502 });
    await api.put(pathOf('ann'), { ...EXPIRED, expires_in: 3600 });
    expect((await outcome('ann', 'access-0')).type).toBe('unavailable');
  });

  test('a snapshot still holds the earlier token, to redact it', async () => {
    const { api, fakeService, reveal } = await accounts();
    await fakeService({ body: { access_token: 'access-1' } });
    await api.put(pathOf('ann'), { ...EXPIRED, expires_in: 3600 });
    const { snapshot } = await reveal('ann', {}, { take_snapshot: true });

    const next = await reveal('ann', { rejected: { mail: digestOf('access-0') } }, { snapshot });

    expect(next.earlier).toEqual([{ 'connections.mail': 'access-0' }]);
  });
});

describe('a reply', () => {
  test.each<[string, unknown, string, number | undefined]>([
    ['with no refresh token', { access_token: 'a', expires_in: 100 }, 'refresh-0', 100],
    [
      'with nulls',
      { access_token: 'a', refresh_token: null, expires_in: null, scope: null },
      'refresh-0',
      undefined,
    ],
    ['with no expiry', { access_token: 'a', refresh_token: 'r' }, 'r', undefined],
    ['with an expiry of 0', { access_token: 'a', refresh_token: '', expires_in: 0 }, 'refresh-0', undefined],
    ['with its expiry as a string', { access_token: 'a', refresh_token: 'r', expires_in: '100' }, 'r', 100],
    ['that is a form', 'access_token=a&refresh_token=r%2B1&expires_in=100&token_type=bearer', 'r+1', 100],
    [
      'with a type of its own and an unfit ID token',
      { access_token: 'a', token_type: 'user', id_token: 'x' },
      'refresh-0',
      undefined,
    ],
  ])('%s is used', async (_, body, nextRefreshToken, seconds) => {
    const { api, fakeService, outcome, rowsOf } = await accounts();
    const service = await fakeService({ body });
    await api.put(pathOf('ann'), EXPIRED);

    expect([await outcome('ann'), await outcome('ann'), service.requests.length]).toEqual(['a', 'a', 1]);

    const [{ expires_at, updated_at }] = await rowsOf('connections');
    expect(expires_at ? Math.round((expires_at - updated_at) / 100_000) * 100 : undefined).toBe(seconds);
    await outcome('ann', 'a');
    expect(service.requests.map((each) => formOf(each).refresh_token)).toEqual([
      'refresh-0',
      nextRefreshToken,
    ]);
  });

  test('whose token expires at once still serves those who waited for it', async () => {
    const { api, fakeService, outcome, rowsOf } = await accounts();
    await fakeService(({ index }) => ({ body: { access_token: `access-${index + 1}`, expires_in: 0.001 } }));
    await api.put(pathOf('ann'), EXPIRED);

    expect(await outcome('ann')).toBe('access-1');

    const [{ expires_at, refresh_at }] = await rowsOf('connections');
    expect(refresh_at - expires_at).toBeGreaterThanOrEqual(999);
  });
});

test.each([
  ['a-b_c.d', 'e-f_g.h~', 'a-b_c.d:e-f_g.h~'],
  ['a:b', 'c+d %é', 'a%3Ab:c%2Bd%20%25%C3%A9'],
])('Basic authentication escapes only what it must in %s and %s', async (client_id, client_secret, sent) => {
  const { api, fakeService, outcome } = await accounts();
  const client = { client_id, client_secret, client_auth: 'basic' };
  const service = await fakeService({ body: { access_token: 'a' } }, client);
  await api.put(pathOf('ann'), EXPIRED);
  await outcome('ann');
  expect(atob(service.requests[0]!.headers.authorization!.replace('Basic ', ''))).toBe(sent);
});

describe('client credentials', () => {
  test('give one token to the tenant, with or without a user, and a new one when it has expired', async () => {
    const { api, provider, outcome, age } = await accounts();
    const service = await provider({ grant: 'client_credentials', scopes: ['api'] });
    const tokenRequests = () => service.requests.filter(({ path }) => path === '/token').length;

    const tokens = await times(40, (index) => outcome(index % 2 ? 'ann' : undefined));

    expect([new Set(tokens).size, service.isValid(tokens[0]), tokenRequests()]).toEqual([1, true, 1]);
    await age();
    const next = await outcome();
    expect([next === tokens[0], (await outcome(undefined, next)) === next, tokenRequests()]).toEqual([
      false,
      false,
      3,
    ]);
    expect((await api.get('/v1/users/ann/connections')).data).toEqual([]);
    expect((await api.send('POST', `${pathOf('ann')}/link`)).status).toBe(409);
    expect((await api.send('PUT', pathOf('ann'), { access_token: 'a' })).status).toBe(409);
  });

  test('get another token for other scopes, and never ask for consent', async () => {
    const { api, fakeService, outcome } = await accounts();
    const service = await fakeService(
      (request) => {
        const { scope } = formOf(request);
        return scope === 'none'
          ? { status: 400, body: { error: 'invalid_grant' } }
          : { body: { access_token: scope } };
      },
      { grant: 'client_credentials', scopes: ['read'] },
    );
    const withScopes = (scopes: string[]) =>
      api.put('/v1/connectors/mail', { ...service.connector, scopes }).then(() => outcome());

    expect([await outcome(), await withScopes(['read', 'write'])]).toEqual(['read', 'read write']);
    expect((await withScopes(['none'])).type).toBe('unavailable');
  });
});
