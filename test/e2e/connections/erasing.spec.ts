import { gate, until } from '#testing';
import { formOf, pathOf, useAccounts, visit } from './accounts';

const accounts = useAccounts({ services: undefined });
const TABLES = ['connections', 'connection_links', 'consents', 'client_registrations'];

test('erasing a user revokes their tokens, ends their links, and outruns a refresh and a consent', async () => {
  const { api, provider, link, reveal, outcome, rowsOf } = await accounts();
  const service = await provider();
  const [ann, bob] = [await service.issueTokens('ann'), await service.issueTokens('bob')];
  await api.put(pathOf('ann'), { ...ann, expires_in: 0 });
  await api.put(pathOf('bob'), bob);
  const url = await link('ann');
  const held = gate();
  service.onTokenRequest = async (_, answer) => {
    const reply = await answer();
    return held.wait().then(() => reply);
  };
  const consenting = service.consent(url, 'ann');
  await reveal('ann');
  await until('both requests', () => held.arrivals === 2);

  await api.delete('/v1/users/ann');
  await until('the erasure', async () => !(await api.get('/v1/users/ann')).erasing);
  held.open();

  expect([(await consenting).status, (await visit(url)).status]).toEqual([404, 404]);
  const revoked = () =>
    service.requests.map(formOf).filter((form) => form.token_type_hint === 'refresh_token');
  await until('the old and the new refresh token to be revoked', () => revoked().length === 2);
  const left = await Promise.all(TABLES.map(rowsOf));
  expect(left.flat().map((row) => row.user_id)).toEqual(['bob']);
  expect(await outcome('bob')).toBe(bob.access_token);
});

test('a request that waits for a refresh makes no link for a user who is erased meanwhile', async () => {
  const { api, toolbus, fakeService, reveal, rowsOf } = await accounts();
  const held = gate();
  await fakeService(() => held.wait().then(() => ({ body: { access_token: 'new' } })));
  await api.put(pathOf('ann'), { access_token: 'old', refresh_token: 'r', expires_in: 0 });
  const asking = reveal('ann');
  await held.reached;

  // As an erasure does it, but within the request's wait on any machine.
  await toolbus.sql('DELETE FROM registry.connections WHERE tenant_id = $1', [api.id]);
  held.open();
  await asking;

  expect(await rowsOf('connection_links')).toEqual([]);
});

test('a new call is stored before it waits for a refresh, so that an erasure finds it', async () => {
  const { api, toolbus, fakeService, rowsOf } = await accounts();
  const held = gate();
  const service = await fakeService(({ path }) =>
    path === '/token' ? held.wait().then(() => ({ body: { access_token: 'new' } })) : {},
  );
  await api.put('/v1/tools/send', {
    target: { type: 'webhook', url: service.url, api_key: '{connections.mail}' },
  });
  await api.put(pathOf('ann'), { access_token: 'old', refresh_token: 'r', expires_in: 0 });
  const calling = api.post('/v1/calls', { tool: 'send', user: 'ann', wait: false });
  await held.reached;

  await api.delete('/v1/users/ann');
  await until('the erasure', async () => !(await api.get('/v1/users/ann')).erasing);
  held.open();
  await calling;

  const calls = await toolbus.sql('SELECT user_id FROM executor.calls WHERE tenant_id = $1', [api.id]);
  expect([calls, await rowsOf('connection_links')]).toEqual([[{ user_id: null }], []]);
});

test('users are listed for their connections alone, and a deleted tenant leaves none', async () => {
  const { api, toolbus, provider, link, reveal, rowsOf } = await accounts();
  const service = await provider();
  await api.put('/v1/connectors/notes', { type: 'key' });
  await api.put('/v1/connectors/own', { ...service.connector(), grant: 'client_credentials', scopes: [] });
  expect((await reveal(undefined, { names: ['own'] })).obstacle?.type).not.toBe('failed');
  for (const user of ['b', 'a😀', 'a%', 'a'])
    for (const name of ['mail', 'notes']) await api.put(pathOf(user, name), { access_token: 'token' });
  await visit(await link('c'));
  const idsOf = async (query: string) => (await api.get(`/v1/users?${query}`)).data.map(({ id }) => id);

  expect([await idsOf(''), await idsOf('prefix=a'), await idsOf('prefix=a%25')]).toEqual([
    ['a', 'a%', 'a😀', 'b'],
    ['a', 'a%', 'a😀'],
    ['a%'],
  ]);

  await toolbus.operator.delete(`/v1/tenants/${api.id}`);
  await until('the rows to go', async () => (await Promise.all(TABLES.map(rowsOf))).flat().length === 0);
});
