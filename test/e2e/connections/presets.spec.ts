import { formOf, pathOf, useAccounts, visit } from './accounts';

const accounts = useAccounts();

test.each([
  ['github', 'https://github.com/login/oauth/authorize', { scope: 'a b' }],
  [
    'google',
    'https://accounts.google.com/o/oauth2/v2/auth',
    { scope: 'a b', access_type: 'offline', prompt: 'consent' },
  ],
  [
    'microsoft',
    'https://login.microsoftonline.com/common/oauth2/v2.0/authorize',
    { scope: 'a b offline_access' },
  ],
  ['slack', 'https://slack.com/oauth/v2/authorize', { user_scope: 'a,b' }],
])('a link for %s points to its consent page', async (preset, page, params) => {
  const { api, link, redirectUri } = await accounts();
  const client = { client_id: 'id', client_secret: 'secret' };
  await api.put('/v1/connectors/mail', {
    type: 'oauth2',
    preset,
    ...client,
    scopes: ['a', 'b'],
    authorization_params: { hint: 'x&y' },
  });

  // The redirect is only read.
  const { origin, pathname, searchParams } = new URL((await visit(await link('ann'))).location!);

  expect(origin + pathname).toBe(page);
  expect(Object.fromEntries(searchParams)).toEqual({
    ...params,
    hint: 'x&y',
    client_id: 'id',
    response_type: 'code',
    redirect_uri: redirectUri,
    state: expect.any(String),
    code_challenge: expect.any(String),
    code_challenge_method: 'S256',
  });
});

test("GitHub's form is read, and its token is revoked through its API", async () => {
  const { api, fakeService, link, comeBack, outcome } = await accounts();
  const service = await fakeService(
    { body: 'access_token=gho_1&scope=repo%2Cgist&token_type=bearer' },
    { preset: 'github' },
  );

  await comeBack(await link('ann'), { code: 'c', iss: `${service.url}/login/oauth` });

  expect(await outcome('ann')).toBe('gho_1');
  expect((await api.get('/v1/users/ann/connections')).data[0].scopes).toEqual(['repo', 'gist']);
  await api.delete(pathOf('ann'));
  expect(service.requests[1]).toMatchObject({
    method: 'DELETE',
    path: '/revoke',
    headers: { authorization: `Basic ${btoa('client:client-secret')}` },
    body: { access_token: 'gho_1' },
  });
});

describe('Slack', () => {
  const user = (number: number) => ({
    access_token: `xoxe.xoxp-${number}`,
    refresh_token: `xoxe-${number}`,
    token_type: 'user',
    expires_in: 43_200,
  });

  test("gives the user's token and not the bot's, refreshes it, and revokes both of its parts", async () => {
    const { api, fakeService, link, comeBack, outcome, age } = await accounts();
    const bot = { access_token: 'xoxb-bot', refresh_token: 'xoxe-bot', token_type: 'bot' };
    const replies = [{ ...bot, authed_user: { id: 'U1', ...user(1) } }, user(2)];
    const service = await fakeService(({ index }) => ({ body: { ok: true, ...replies[index] } }), {
      preset: 'slack',
    });

    await comeBack(await link('ann'));

    expect(await outcome('ann')).toBe('xoxe.xoxp-1');
    await age();
    expect([await outcome('ann'), formOf(service.requests[1]!).refresh_token]).toEqual([
      'xoxe.xoxp-2',
      'xoxe-1',
    ]);
    await api.delete(pathOf('ann'));
    const revoked = service.requests.slice(2).map(({ headers }) => headers.authorization);
    expect(revoked.sort()).toEqual(['Bearer xoxe-2', 'Bearer xoxe.xoxp-2']);
  });

  test.each([
    ['token_revoked', 'unconnected'],
    ['internal_error', 'unavailable'],
    ['bad_client_secret', 'unavailable'],
  ])('answers a refresh with %s, so the call is %s', async (error, obstacle) => {
    const { api, fakeService, outcome } = await accounts();
    await fakeService({ body: { ok: false, error } }, { preset: 'slack' });
    await api.put(pathOf('ann'), { access_token: 'a', refresh_token: 'r', expires_in: 0 });
    expect((await outcome('ann')).type).toBe(obstacle);
  });
});
