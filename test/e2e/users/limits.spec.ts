import { fakeEndpoint, until } from '#testing';
import { calling, useToolbus } from '../agents/stage';
import { untilOutboxesAreEmpty } from './erasure-marks';

const stage = useToolbus({ replicas: { registry: 2, executor: 2, orchestrator: 2, billing: 2 } });

const times = <T>(count: number, work: (n: number) => T) =>
  Promise.all(Array.from({ length: count }, (_, n) => work(n)));

async function limited(tenant?: Parameters<typeof stage>[0]) {
  const t = await stage(tenant);
  return {
    ...t,
    mail: await t.tool('mail'),
    call: (user?: string) => t.api.send('POST', '/v1/calls', { tool: 'mail', user }),
    talk: (fields: object) => t.api.send('POST', '/v1/turns', { input: 'Hi', ...fields }),
    setDefaults: (limits: object) => t.api.put('/v1/user-defaults', { limits }),
    setLimits: (user: string, limits: object) => t.api.put(`/v1/users/${user}`, { limits }),
  };
}

const succeeded = (replies: any[]) => replies.filter(({ body }) => body.status === 'succeeded').length;

test("a burst of calls stops exactly at each user's limit, and then at the tenant's", async () => {
  const t = await limited({ limits: { tool_calls_per_month: 20 } });
  await t.setDefaults({ tool_calls_per_month: 5 });
  await t.setLimits('ann', { tool_calls_per_month: 9 });
  // Another field of their own leaves this default in place.
  await t.setLimits('bob', { tokens_per_month: 1000 });
  const [ann, bob] = await Promise.all(['ann', 'bob'].map((user) => times(30, () => t.call(user))));
  expect([succeeded(ann), succeeded(bob)]).toEqual([9, 5]);
  expect((await t.call('ann')).text).toContain("This user's limit tool_calls_per_month of 9");

  expect(succeeded(await times(30, (n) => t.call(n % 2 ? `user ${n}` : undefined)))).toBe(6);
  expect((await t.call('cy')).text).toContain('The limit tool_calls_per_month of 20');
  expect(t.mail.requests).toHaveLength(20);
  await t.usage(({ tool_calls }) => tool_calls === 20);
  expect((await t.api.get('/v1/usage?user=ann')).tool_calls).toBe(9);
});

test('a changed limit holds from the next request, also in a conversation that began without any', async () => {
  const t = await limited();
  await t.agent({ tools: ['mail'] }, ({ messages }) =>
    messages.at(-1).role === 'user' ? calling('mail') : 'Sent',
  );
  const { conversation_id } = await t.turn({ user: 'ann' });
  await t.usage(({ tool_calls, model_calls }) => tool_calls === 1 && model_calls === 2);

  for (const limits of [{ tool_calls_per_month: 1 }, { tokens_per_month: 30 }]) {
    await t.setLimits('ann', limits);
    const refused = await t.talk({ conversation_id });
    expect([refused.status, refused.body.detail]).toEqual([
      402,
      expect.stringContaining("This user's limit"),
    ]);
    expect((await t.talk({ agent: 'agent', user: 'bob' })).body.status).toBe('completed');
  }
  await t.setLimits('ann', {});
  expect((await t.talk({ conversation_id })).body.status).toBe('completed');
});

test("nested work counts for its user, and is stopped by the user's limit", async () => {
  const t = await limited();
  const nodes = ['a', 'b', 'c'].map((id, index, ids) => ({ id, tool: 'mail', needs: ids.slice(0, index) }));
  await t.api.put('/v1/workflows/inner', { nodes });
  await t.api.put('/v1/tools/inner', { target: { type: 'workflow', name: 'inner' } });
  await t.api.put('/v1/workflows/outer', { nodes: [{ id: 'a', tool: 'inner' }] });
  // The run is one request, however much it starts.
  await t.setDefaults({ tool_calls_per_month: 3, requests_per_minute: 1 });
  const run = await t.api.post('/v1/workflow-runs', { workflow: 'outer', user: 'ann' });
  expect(run).toMatchObject({
    status: 'failed',
    error: { message: expect.stringContaining("This user's limit") },
  });
  expect(t.mail.requests).toHaveLength(2);
});

test('calls that waited for an approval or a connection meet the limit, and give back what they do not use', async () => {
  const t = await limited();
  await t.api.put('/v1/connectors/notes', { type: 'key' });
  const headers = { authorization: 'Bearer {connections.notes}' };
  await t.api.put('/v1/tools/note', { target: { type: 'webhook', url: t.mail.url, headers } });
  await t.api.put('/v1/tools/refund', { approval: true, target: { type: 'webhook', url: t.mail.url } });
  await t.setDefaults({ tool_calls_per_month: 3 });
  const ask = (user: string, tool: string) => times(8, () => t.api.post('/v1/calls', { tool, user }));
  const [anns, bobs] = [await ask('ann', 'refund'), await ask('bob', 'note')];
  await t.api.post(`/v1/calls/${anns[0].id}/reject`, {});
  await Promise.all(anns.slice(1).map(({ id }) => t.api.post(`/v1/calls/${id}/approve`, {})));
  await t.api.put('/v1/users/bob/connections/notes', { access_token: 'token' });

  await until('every call to end', async () =>
    (await t.api.get('/v1/calls')).data.every((call) => call.finished_at),
  );
  await untilOutboxesAreEmpty(t.toolbus);
  const used = ['ann', 'bob'].map(async (user) => (await t.api.get(`/v1/usage?user=${user}`)).tool_calls);
  expect([bobs[7].status, t.mail.requests.length, await Promise.all(used)]).toEqual([
    'awaiting_connection',
    6,
    [3, 3],
  ]);
  expect(await t.toolbus.sql('SELECT FROM billing.reservations WHERE tenant_id = $1', [t.api.id])).toEqual(
    [],
  );
});

test.each([
  ['tool_calls_per_month', 402],
  ['tokens_per_month', 402],
  ['spend_micros_per_month', 402],
  ['requests_per_minute', 429],
])("0 as a user's %s refuses their calls, retries and turns, a browser's too", async (limit, status) => {
  const t = await limited();
  await t.agent({}, () => 'Hi');
  await t.tool('broken', {}, { status: 400 });
  const failed = await t.api.post('/v1/calls', { tool: 'broken', user: 'ann' });
  const { conversation_id } = await t.turn({ user: 'ann' });
  const fork = await t.api.post(`/v1/conversations/${conversation_id}/fork`, {});
  const { token } = await t.api.post(`/v1/conversations/${fork.id}/tokens`, {});
  await t.setLimits('ann', { [limit]: 0 });
  const replies = [
    await t.call('ann'),
    await t.api.send('POST', `/v1/calls/${failed.id}/retry`, {}),
    await t.toolbus.client(token).send('POST', '/v1/turns', { conversation_id: fork.id, input: 'Hi' }),
  ];
  expect(replies.map((reply) => reply.status)).toEqual([status, status, status]);
  expect((await t.call('bob')).body.status).toBe('succeeded');
});

test("a user past their rate gets 429 at every door, and leaves the tenant's rate to the others", async () => {
  const t = await limited();
  await t.agent({}, () => 'Hi');
  await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'a', tool: 'mail' }] });
  await t.setDefaults({ requests_per_minute: 3 });
  await t.toolbus.operator.patch(`/v1/tenants/${t.api.id}`, { limits: { requests_per_minute: 12 } });
  const { conversation_id } = await t.turn({ user: 'ann' });
  expect(succeeded(await times(8, () => t.call('ann')))).toBe(2);

  const messages = [{ role: 'user', content: 'Hi' }];
  for (let round = 0; round < 5; round++) {
    const replies = [
      await t.call('ann'),
      await t.talk({ conversation_id }),
      await t.api.send('POST', '/v1/workflow-runs', { workflow: 'flow', user: 'ann' }),
      await t.api.send('POST', '/openai/v1/chat/completions', { model: 'agent', user: 'ann', messages }),
    ];
    for (const { status, text, headers } of replies) {
      expect([status, Number(headers['retry-after']) > 0]).toEqual([429, true]);
      expect(text).toContain("This user's limit requests_per_minute of 3");
    }
  }
  expect(succeeded(await times(20, (n) => t.call(`user ${n}`)))).toBe(9);
});

test("a user's limit sends no notification, while the tenant's still does", async () => {
  const t = await limited({ limits: { tool_calls_per_month: 5 } });
  const receiver = await t.using(fakeEndpoint());
  await t.api.post('/v1/subscriptions', {
    url: receiver.url,
    events: ['limit.approaching', 'limit.reached'],
  });
  await t.setDefaults({ tool_calls_per_month: 2 });
  for (const user of ['ann', 'bob']) await times(4, () => t.call(user));
  await receiver.received();
  const { data } = await t.api.get('/v1/notifications');
  expect(data).toMatchObject([{ type: 'limit.approaching', data: { allowed: 5, used: 4 } }]);
});

test("only a tenant's first and last limit on a user change its revision, and each change is audited", async () => {
  const t = await limited();
  const stored = async () =>
    (
      await t.toolbus.sql('SELECT revision::int, has_user_limits FROM registry.tenants WHERE id = $1', [
        t.api.id,
      ])
    )[0];
  const { revision } = await stored();
  await times(100, (n) => t.setLimits(`u${n}`, { tool_calls_per_month: 0 }));
  expect(await stored()).toEqual({ revision: revision + 1, has_user_limits: true });
  await times(99, (n) => t.setLimits(`u${n}`, {}));
  expect(await stored()).toEqual({ revision: revision + 1, has_user_limits: true });

  // Removing the last limit must not switch off one that is set at the same moment.
  for (let n = 99; n < 119; n++) {
    await Promise.all([t.setLimits(`u${n}`, {}), t.setLimits(`u${n + 1}`, { tool_calls_per_month: 0 })]);
    expect((await t.call(`u${n + 1}`)).text).toContain("This user's limit");
  }
  await t.setLimits('u119', { tool_calls_per_month: 0 });
  await t.setLimits('u119', {});
  expect((await stored()).has_user_limits).toBe(false);
  const audited = async (query: string) =>
    (await t.api.get(`/v1/audit?${query}`)).data.map(({ details }) => details);
  expect(await audited('user=u119')).toEqual([{ limits: {} }, { limits: { tool_calls_per_month: 0 } }]);

  const limits = { tokens_per_month: 7 };
  expect(await times(2, () => t.setDefaults(limits))).toEqual([{ limits }, { limits }]);
  expect(await t.api.get('/v1/user-defaults')).toEqual({ limits });
  expect(await audited('action=user_defaults.save')).toEqual([{ limits }]);
});

test("the account shows a key's restrictions", async () => {
  const t = await limited();
  const restrictions = { user: 'ann', tools: ['mail'] };
  const { api_key } = await t.api.post('/v1/keys', { scopes: ['run'], ...restrictions });
  expect(await t.toolbus.client(api_key).get('/v1/account')).toMatchObject(restrictions);
});
