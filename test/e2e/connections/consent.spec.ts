import { gate } from '#testing';
import { formOf, headingOf, pathOf, useAccounts, visit } from './accounts';

const accounts = useAccounts();
const RETURN_URL = 'https://app.example/back?from=chat';
const confirmationIn = ({ location }: { location?: string }) =>
  new URL(location!).searchParams.get('confirmation');

describe('a link', () => {
  test('leads through consent to a token of that user alone, and is then dead', async () => {
    const { api, provider, link, outcome, areConnected, rowsOf, toolbus } = await accounts({ name: 'Acme' });
    const service = await provider();
    const url = await link('ann');
    expect(await outcome('ann')).toEqual({ type: 'unconnected', connector: 'mail', connect_url: url });

    const page = await service.consent(url, 'ann@service');

    expect([page.status, headingOf(page)]).toEqual([200, 'Connected']);
    expect(page.text).toMatch(/Acme.*mail/);
    const token = await outcome('ann');
    expect([service.accountOf(token), service.isValid(token)]).toEqual(['ann@service', true]);
    expect(await areConnected('bob', 'ann')).toEqual([false, true]);
    expect((await api.get('/v1/users/ann/connections')).data).toEqual([
      {
        name: 'mail',
        user: 'ann',
        status: 'connected',
        scopes: ['openid', 'offline_access', 'api'],
        expires_at: expect.any(String),
        created_at: expect.any(String),
        updated_at: expect.any(String),
      },
    ]);
    const again = await visit(url);
    expect([again.status, headingOf(again)]).toEqual([404, 'This link is no longer valid']);
    expect([await rowsOf('connection_links'), await rowsOf('consents')]).toEqual([[], []]);
    for (const secret of [token, url.split('/').at(-1), service.clientSecret])
      expect(toolbus.logs()).not.toContain(secret);
  });

  test('outlasts a day, and survives any number of previews with a bounded number of rows', async () => {
    const { api, provider, outcome, rowsOf } = await accounts();
    const service = await provider();
    const obstacles = await Promise.all(Array.from({ length: 50 }, () => outcome('ann')));
    const { url, expires_at } = await api.post(`${pathOf('ann')}/link`);

    const previews = await Promise.all(Array.from({ length: 50 }, () => visit(url)));

    expect(new Set(obstacles.map((each) => each.connect_url))).toEqual(new Set([url]));
    expect(new Set(previews.map(({ location }) => location)).size).toBe(50);
    const [row, ...others] = await rowsOf('connection_links');
    expect([others.length, (await rowsOf('consents')).length]).toEqual([0, 20]);
    expect(row.sealed.toString('utf16le') + row.sha256).not.toContain(url.split('/').at(-1));
    expect(Date.parse(expires_at) - Date.now()).toBeGreaterThan(25 * 3_600_000);
    expect(headingOf(await service.consent(url, 'ann'))).toBe('Connected');
  });

  test('is replaced before it could expire during a wait, and works until it has expired', async () => {
    const { api, toolbus, provider, link } = await accounts();
    await provider();
    const first = await link('ann');
    const leave = (time: string) =>
      toolbus.sql(
        'UPDATE registry.connection_links SET expires_at = now() + $2::interval WHERE tenant_id = $1',
        [api.id, time],
      );

    await leave('24 hours');
    expect(await link('ann')).not.toBe(first);
    expect((await visit(first)).status).toBe(302);
    await leave('-1 s');
    expect((await visit(first)).status).toBe(404);
  });

  test.each(['x', 'A'.repeat(43), '%00'])('that was never made is refused: %s', async (token) => {
    const { toolbus } = await accounts();
    const page = await visit(`${toolbus.url}/connect/${token}`);
    expect([page.status, headingOf(page)]).toEqual([404, 'This link is no longer valid']);
  });
});

describe('a callback', () => {
  test('says that consent was denied, and leaves the link working', async () => {
    const { provider, link, statusOf } = await accounts();
    const service = await provider();
    const url = await link('ann');

    const page = await service.deny(url);

    expect([page.status, headingOf(page), await statusOf('ann')]).toEqual([403, 'Not connected', undefined]);
    expect(headingOf(await service.consent(url, 'ann'))).toBe('Connected');
  });

  test('works once, however many come at the same time', async () => {
    const { provider, link, outcome } = await accounts();
    const service = await provider();
    const { finish } = await service.authorize(await link('ann'), 'ann');

    const pages = await Promise.all(Array.from({ length: 8 }, () => finish()));

    expect(pages.map(headingOf).sort()).toEqual(['Connected', ...Array(7).fill('This sign-in is not valid')]);
    // The provider revokes the tokens of a code that it sees twice.
    expect(service.isValid(await outcome('ann'))).toBe(true);
  });

  test.each<[string, (url: URL) => unknown]>([
    ['another state', (url) => url.searchParams.set('state', 'A'.repeat(43))],
    ['no state', (url) => url.searchParams.delete('state')],
    ['another issuer', (url) => url.searchParams.set('iss', 'https://other.example')],
    ['no issuer, from a server that promises one', (url) => url.searchParams.delete('iss')],
    ["another connector's path", (url) => (url.pathname = url.pathname.replace(/mail$/, 'other'))],
    [
      'a tenant that does not exist',
      (url) => (url.pathname = url.pathname.replace(/callback\/.{8}/, 'callback/00000000')),
    ],
    ['no tenant at all', (url) => (url.pathname = '/connect/callback/x/mail')],
  ])('with %s is refused before its code goes anywhere', async (_, change) => {
    const { api, provider, link, statusOf } = await accounts();
    const service = await provider();
    await api.put('/v1/connectors/other', service.connector());
    const { callbackUrl, finish } = await service.authorize(await link('ann'), 'ann');
    const url = new URL(callbackUrl);
    change(url);

    const page = await finish(url.href);

    expect([page.status, headingOf(page)]).toEqual([400, 'This sign-in is not valid']);
    expect([await statusOf('ann'), service.requests.filter(({ path }) => path === '/token')]).toEqual([
      undefined,
      [],
    ]);
  });

  test('for URLs that were given by hand must name an issuer on their origin, or the one that was given', async () => {
    const { api, fakeService, link, comeBack } = await accounts();
    const { url, connector } = await fakeService({ body: { access_token: 'token' } });
    const statusWith = async (iss: string) => (await comeBack(await link('ann'), { code: 'c', iss })).status;
    const issuer = 'https://id.example';

    expect([await statusWith(issuer), await statusWith(''), await statusWith(`${url}/realm`)]).toEqual([
      400, 400, 200,
    ]);
    await api.put('/v1/connectors/mail', { ...connector, issuer });
    expect([await statusWith(url), await statusWith(issuer)]).toEqual([400, 200]);
  });

  test("cannot bring one user's code to another's state", async () => {
    const { provider, link, statusOf } = await accounts();
    const service = await provider();
    const ann = await service.authorize(await link('ann'), 'ann');
    const bob = await service.authorize(await link('bob'), 'bob');
    const url = new URL(bob.callbackUrl);
    url.searchParams.set('code', new URL(ann.callbackUrl).searchParams.get('code')!);

    const page = await bob.finish(url.href);

    expect([page.status, await statusOf('bob')]).toEqual([502, undefined]);
    expect(page.text).toContain('invalid_grant');
  });

  test('is refused once its state has expired, or the connector has another client', async () => {
    const { api, toolbus, provider, link } = await accounts();
    const service = await provider();
    const late = await service.authorize(await link('ann'), 'ann');
    await toolbus.sql(
      "UPDATE registry.consents SET expires_at = now() - interval '1 s' WHERE tenant_id = $1",
      [api.id],
    );
    expect((await late.finish()).status).toBe(400);

    const overtaken = await service.authorize(await link('ann'), 'ann');
    await api.put('/v1/connectors/mail', { ...service.connector(), client_id: 'another' });
    expect((await overtaken.finish()).status).toBe(400);
  });

  test('does not replace tokens that were stored while its code was being exchanged', async () => {
    const { api, provider, link, outcome } = await accounts();
    const service = await provider();
    const held = gate();
    service.onTokenRequest = (_, answer) => held.wait().then(answer);
    const consenting = service.consent(await link('ann'), 'ann');
    await held.reached;

    await api.put(pathOf('ann'), { access_token: 'stored' });
    held.open();

    expect([(await consenting).status, await outcome('ann')]).toEqual([404, 'stored']);
  });

  test("shows a service's error, but no description, which could hold anything", async () => {
    const { fakeService, link, comeBack } = await accounts();
    await fakeService((request) => ({
      status: 401,
      body: { error: 'invalid_client', error_description: formOf(request).client_secret },
    }));

    const refused = await comeBack(await link('ann'));
    const unfit = await comeBack(await link('ann'), { error: 'invalid_scope', error_description: 'Call us' });

    expect([refused.status, unfit.status]).toEqual([502, 502]);
    expect(refused.text).toContain('The token endpoint answered 401 with invalid_client');
    expect(unfit.text).toContain('invalid_scope');
    expect(refused.text + unfit.text).not.toMatch(/client-secret|Call us/);
  });
});

describe('with a return_url', () => {
  test("the connection counts only once the tenant's server has confirmed it", async () => {
    const { api, provider, link, outcome, statusOf } = await accounts();
    const service = await provider({ return_url: RETURN_URL });

    const page = await service.consent(await link('ann'), 'ann');

    const confirmation = confirmationIn(page);
    expect(page.location).toBe(`${RETURN_URL}&connector=mail&confirmation=${confirmation}`);
    expect([await statusOf('ann'), (await outcome('ann')).type]).toEqual([undefined, 'unconnected']);
    expect(await api.post(`${pathOf('ann')}/confirm`, { confirmation })).toMatchObject({
      user: 'ann',
      status: 'connected',
    });
    expect(service.accountOf(await outcome('ann'))).toBe('ann');
    expect((await api.send('POST', `${pathOf('ann')}/confirm`, { confirmation })).status).toBe(404);
  });

  test('a link that was passed on connects nobody', async () => {
    const { api, provider, link, areConnected, rowsOf } = await accounts();
    const service = await provider({ return_url: RETURN_URL });
    const confirmation = confirmationIn(await service.consent(await link('ann'), 'bob'));

    const asBob = await api.send('POST', `${pathOf('bob')}/confirm`, { confirmation });

    expect([asBob.status, asBob.body.detail]).toEqual([403, expect.stringContaining("another user's link")]);
    expect(await rowsOf('consents')).toEqual([]);
    expect((await api.send('POST', `${pathOf('ann')}/confirm`, { confirmation })).status).toBe(404);
    expect(await areConnected('ann', 'bob')).toEqual([false, false]);
  });

  test('a confirmation can be repeated under its Idempotency-Key, unless it was refused', async () => {
    const { api, provider, link } = await accounts();
    const service = await provider({ return_url: RETURN_URL });
    const consent = async (user: string) => confirmationIn(await service.consent(await link(user), user));
    const [anns, bobs] = [await consent('ann'), await consent('bob')];
    const statuses: number[] = [];
    for (const [key, confirmation] of [
      ['a', anns],
      ['a', anns],
      ['a', bobs],
      ['b', bobs],
      ['b', bobs],
    ]) {
      const headers = { 'idempotency-key': key! };
      statuses.push((await api.send('POST', `${pathOf('ann')}/confirm`, { confirmation }, headers)).status);
    }
    expect(statuses).toEqual([200, 200, 422, 403, 404]);
  });

  test('another tenant cannot use the confirmation, and a state is not one', async () => {
    const [own, other] = [await accounts(), await accounts()];
    const service = await own.provider({ return_url: RETURN_URL });
    await other.api.put('/v1/connectors/mail', service.connector());
    const url = await own.link('ann');
    const state = new URL((await visit(url)).location!).searchParams.get('state');
    const confirmation = confirmationIn(await service.consent(url, 'ann'));
    const confirm = async ({ api }: typeof own, text: unknown) =>
      (await api.send('POST', `${pathOf('ann')}/confirm`, { confirmation: text })).status;

    expect([await confirm(other, confirmation), await confirm(own, state)]).toEqual([404, 404]);
    expect(await confirm(own, confirmation)).toBe(200);
  });

  test('a denial goes there too', async () => {
    const { provider, link } = await accounts();
    const service = await provider({ return_url: RETURN_URL });
    expect((await service.deny(await link('ann'))).location).toBe(
      `${RETURN_URL}&connector=mail&error=access_denied`,
    );
  });
});

describe('the form for a key', () => {
  test('escapes its text, keeps to itself, and stores a key without the spaces around it', async () => {
    const { api, link, outcome } = await accounts({ name: '<script>"A" & B</script>' });
    await api.put('/v1/connectors/mail', { type: 'key' });
    const url = await link('ann');

    const form = await visit(url);

    expect([form.status, headingOf(form)]).toEqual([200, 'Connect mail']);
    expect(form.text).toContain('&#60;script&#62;&#34;A&#34; &#38; B');
    expect(form.headers).toMatchObject({
      'cache-control': 'no-store',
      'referrer-policy': 'no-referrer',
      'content-security-policy': expect.stringMatching(
        /^default-src 'none';.*frame-ancestors 'none'; form-action 'self'$/,
      ),
    });
    for (const key of [' ', 'two\nlines', 'k'.repeat(16_385)]) {
      const refusal = await visit(url, { key });
      expect([refusal.status, refusal.text]).toEqual([400, expect.stringContaining('role="alert"')]);
    }
    expect(headingOf(await visit(url, { key: ' sk+1&2= \n' }))).toBe('Connected');
    expect((await visit(url, { key: 'later' })).status).toBe(404);
    expect(await outcome('ann')).toBe('sk+1&2=');
  });

  test('waits for confirmation where there is a return_url', async () => {
    const { api, link, outcome, statusOf } = await accounts();
    await api.put('/v1/connectors/mail', { type: 'key', return_url: RETURN_URL });
    const url = await link('ann');
    expect((await visit(url)).headers['content-security-policy']).toMatch(/'self' https:\/\/app.example$/);

    const page = await visit(url, { key: 'sk-1' });

    expect([page.status, await statusOf('ann')]).toEqual([303, undefined]);
    await api.post(`${pathOf('ann')}/confirm`, { confirmation: confirmationIn(page) });
    expect(await outcome('ann')).toBe('sk-1');
  });
});
