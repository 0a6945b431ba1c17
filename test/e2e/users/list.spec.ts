import { until } from '#testing';
import { useToolbus } from '../agents/stage';
import { userPath } from './erasure-marks';

const stage = useToolbus();

async function listAll(api, query: Record<string, string>) {
  const ids: string[] = [];
  for (let cursor; cursor !== null;) {
    const page = await api.get(`/v1/users?${new URLSearchParams({ ...query, ...(cursor && { cursor }) })}`);
    ids.push(...page.data.map(({ id }) => id));
    cursor = page.next_cursor;
  }
  return ids;
}

test('lists each user once, in the order of their bytes, whichever service knows them', async () => {
  const [t, other] = [await stage(), await stage()];
  const { api } = t;
  await t.tool('guarded', { approval: true });
  await t.agent({}, () => 'Hi');
  await api.put('/v1/connectors/mail', { type: 'key' });
  const ways = [
    (user) => api.put(userPath(user), { limits: { tokens_per_month: 1_000_000 } }),
    (user) => api.post('/v1/keys', { user, scopes: ['run'] }),
    (user) => api.put(`${userPath(user)}/connections/mail`, { access_token: 'a token' }),
    (user) => api.post('/v1/calls', { user, tool: 'guarded' }),
    (user) => api.post('/v1/conversations', { user, agent: 'agent' }),
    async (user) => {
      const { conversation_id } = await t.turn({ user });
      await until(
        'usage',
        async () => (await api.get(`/v1/usage?user=${encodeURIComponent(user)}`)).model_calls,
      );
      await api.delete(`/v1/conversations/${conversation_id}`);
    },
  ];
  const ids = [
    ' a',
    'B',
    'a',
    'a%',
    'a%b',
    'a/b',
    'a\\',
    'a_',
    'ab',
    'b',
    'é',
    '\uffee',
    '😀',
    '😀'.repeat(200),
  ];
  for (const [index, user] of ids.entries()) await ways[index % ways.length](user);
  for (const way of ways) await way('ab');
  await other.api.put('/v1/users/aa', { limits: { tokens_per_month: 1 } });
  await api.delete(`/v1/keys/${(await ways[1]('revoked')).id}`);

  for (const limit of ['1', '3', '50']) expect(await listAll(api, { limit })).toEqual(ids);
  for (const prefix of ['a', 'a%', 'a_', 'a\\', '😀', 'z']) {
    expect(await listAll(api, { prefix, limit: '2' })).toEqual(ids.filter((id) => id.startsWith(prefix)));
  }
  expect((await api.get('/v1/users?limit=2')).data).toEqual([
    { id: ' a', limits: { tokens_per_month: 1_000_000 } },
    { id: 'B', limits: {} },
  ]);
});

test('refuses an unfit id or cursor, and names it', async () => {
  const { api } = await stage();
  const refused = {
    [`/v1/users/${'x'.repeat(201)}`]: 'id',
    '/v1/users/a%00b': 'id',
    '/v1/users?prefix=%0A': 'prefix',
    '/v1/users?cursor=e30': 'cursor',
    '/v1/usage?user=%00': 'user',
  };
  for (const [path, field] of Object.entries(refused)) {
    expect(await api.send('GET', path)).toMatchObject({ status: 400, body: { errors: [{ field }] } });
  }
});
