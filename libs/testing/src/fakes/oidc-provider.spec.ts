import * as client from 'openid-client';
import { until } from '../waiting';
import { fakeEndpoint, type FakeEndpoint } from './endpoint';
import { type OidcProvider, oidcProvider } from './oidc-provider';

const insecure = { execute: [client.allowInsecureRequests] };
let provider: OidcProvider;
let app: FakeEndpoint;
let config: client.Configuration;

beforeEach(async () => {
  [provider, app] = await Promise.all([oidcProvider(), fakeEndpoint({ body: 'Welcome back' })]);
  const { issuer, client_id, client_secret } = provider.connector(`${app.url}/back`);
  config = await client.discovery(new URL(issuer), client_id, client_secret, undefined, insecure);
});
afterEach(() => Promise.all([provider.stop(), app.stop()]));

async function beginConsent(parameters: Record<string, string> = {}) {
  const pkceCodeVerifier = client.randomPKCECodeVerifier();
  const link = client.buildAuthorizationUrl(config, {
    redirect_uri: `${app.url}/back`,
    code_challenge: await client.calculatePKCECodeChallenge(pkceCodeVerifier),
    code_challenge_method: 'S256',
    ...parameters,
  }).href;
  const redeem = (url: string, more?: Record<string, string>) =>
    client.authorizationCodeGrant(config, new URL(url), { pkceCodeVerifier }, more);
  return { link, redeem };
}

it.each([{}, { scope: 'openid offline_access api', prompt: 'consent' }])(
  'gives tokens to the account that consents, asked with %j',
  async (parameters) => {
    const { link, redeem } = await beginConsent(parameters);
    const page = await provider.consent(link, 'ann');
    expect(page).toMatchObject({ status: 200, text: 'Welcome back' });
    const { access_token, refresh_token } = await redeem(page.url);
    expect([access_token, refresh_token].map((token) => provider.accountOf(token))).toEqual(['ann', 'ann']);
    expect(provider.isValid(`Bearer ${access_token}`)).toBe(true);
  },
);

it('sends back an error when consent is denied, or PKCE is missing', async () => {
  expect((await provider.deny((await beginConsent()).link)).url).toContain('error=access_denied');
  const link = client.buildAuthorizationUrl(config, { redirect_uri: `${app.url}/back` }).href;
  expect((await provider.consent(link, 'ann')).url).toContain('PKCE');
});

it('ends the grant when a refresh token is used twice', async () => {
  const first = await provider.issueTokens('ann');
  const second = await client.refreshTokenGrant(config, first.refresh_token);
  expect(provider.isValid(second.access_token)).toBe(true);
  for (const token of [first.refresh_token, second.refresh_token!]) {
    await expect(client.refreshTokenGrant(config, token)).rejects.toMatchObject({ error: 'invalid_grant' });
  }
  expect([provider.refreshes, provider.reuses, provider.isValid(second.access_token)]).toEqual([1, 1, false]);
});

it('lets tokens expire and be revoked, and evicts none', async () => {
  const [ann, bob, brief] = [
    await provider.issueTokens('ann'),
    await provider.issueTokens('bob'),
    await provider.issueTokens('cy', 1),
  ];
  for (let index = 0; index < 1500; index++) await provider.issueTokens(`user-${index}`);
  await until('the token to expire', () => !provider.isValid(brief.access_token));
  provider.revokeAccessToken(ann.access_token);
  provider.revokeGrant('bob');
  expect([ann, bob].map(({ access_token }) => provider.isValid(access_token))).toEqual([false, false]);
  await expect(client.refreshTokenGrant(config, bob.refresh_token)).rejects.toMatchObject({
    error: 'invalid_grant',
  });
  provider.accessTokenSeconds = 7;
  expect(await client.refreshTokenGrant(config, ann.refresh_token)).toMatchObject({ expires_in: 7 });
  await client.tokenRevocation(config, brief.refresh_token);
  await expect(client.refreshTokenGrant(config, brief.refresh_token)).rejects.toMatchObject({
    error: 'invalid_grant',
  });
});

it('registers a client, and issues tokens for a resource', async () => {
  const metadata = { redirect_uris: [`${app.url}/back`], token_endpoint_auth_method: 'none' };
  const options = { ...insecure, algorithm: 'oauth2' } as const;
  config = await client.dynamicClientRegistration(new URL(provider.issuer), metadata, client.None(), options);
  const resource = `${app.url}/mcp`;
  const { link, redeem } = await beginConsent({ resource });
  const { access_token } = await redeem((await provider.authorize(link, 'ann')).callbackUrl, { resource });
  expect(provider.describe(access_token)).toMatchObject({ account: 'ann', audience: resource });
});

it('lets a hook fail a token request, or change its reply', async () => {
  provider.onTokenRequest = () => ({ status: 503 });
  await expect(client.clientCredentialsGrant(config)).rejects.toThrow();
  provider.onTokenRequest = async (form, answer) => {
    const reply = await answer();
    return { ...reply, body: { ...reply.body, asked: form.get('grant_type') } };
  };
  const { access_token, asked } = await client.clientCredentialsGrant(config);
  expect([asked, provider.accountOf(access_token), provider.isValid(access_token)]).toEqual([
    'client_credentials',
    'toolbus',
    true,
  ]);
});
