import { connect } from 'nats';
import { CallRequested } from '#contracts';
import { until } from '#testing';
import { useToolbus } from '../agents/stage';
import { billOf, columnsWith, type Furnished, furnish, MARKED, newMark, plant } from './erasure-marks';
import { plantInFlight, untilErased, untilOutboxesAreEmpty, userPath } from './erasure-marks';

const stage = useToolbus({ ownPublicUrl: true });

/** All that the API tells of a user. */
async function viewOf({ api, toolbus }: Furnished, user: string) {
  await untilOutboxesAreEmpty(toolbus);
  const query = `user=${encodeURIComponent(user)}`;
  const list = async (path: string) =>
    (await api.get(`${path}${path.includes('?') ? '&' : '?'}limit=100`)).data;
  const conversations = await list(`/v1/conversations?${query}`);
  const notifications = (await list('/v1/notifications')).filter(({ data }) => data.user === user);
  return {
    user: await api.get(userPath(user)),
    conversations,
    messages: await Promise.all(conversations.map(({ id }) => list(`/v1/conversations/${id}/messages`))),
    calls: await list(`/v1/calls?${query}`),
    files: await list(`/v1/files?${query}`),
    runs: await list(`/v1/workflow-runs?${query}`),
    connections: await list(`${userPath(user)}/connections`),
    keys: (await list('/v1/keys')).filter((key) => key.user === user),
    notifications: notifications.map(({ id }) => id),
    usage: await list(`/v1/usage/breakdown?${query}`),
  };
}

test("leaves nothing of a user in any table, and changes nothing of anyone else's", async () => {
  const [t, twin] = [await furnish(await stage()), await furnish(await stage())];
  const { toolbus, api } = t;
  const [idMark, mark] = [newMark(), newMark()];
  const ann = `Änn "${idMark}"/\\%_😀`;
  const neighbour = 'Änn';
  const planted = await plant(t, ann, mark);
  await plant(t, neighbour, newMark());
  await plant(twin, ann, newMark());
  const others = async () => [await viewOf(t, neighbour), await viewOf(twin, ann)];
  const [othersBefore, billBefore] = [await others(), await billOf(t)];

  for (const kind of MARKED)
    expect([kind, await columnsWith(toolbus, `${mark}-${kind}`)]).not.toEqual([kind, []]);
  const schemas = (await columnsWith(toolbus, idMark)).map((column) => column.split('.')[0]);
  expect([...new Set(schemas)]).toEqual(['billing', 'executor', 'orchestrator', 'registry']);
  expect(await columnsWith(toolbus, planted.tokens.access_token)).toEqual([]);

  await api.delete(userPath(ann));
  await untilErased(t, ann);
  expect(await columnsWith(toolbus, mark)).toEqual([]);
  const { user, ...lists } = await viewOf(t, ann);
  expect([user, Object.values(lists).flat()]).toEqual([{ id: ann, limits: {} }, []]);
  expect((await api.get('/v1/users')).data.map(({ id }) => id)).toEqual([neighbour]);
  expect(await others()).toEqual(othersBefore);
  expect(await billOf(t)).toEqual(billBefore);

  // Nothing that was handed out still works.
  const chatPath = `/v1/conversations/${planted.chat.conversation_id}`;
  expect((await planted.asUser.send('POST', '/v1/calls', { tool: 'echo' })).status).toBe(401);
  expect((await planted.asBrowser.send('GET', chatPath)).status).toBe(404);
  expect((await api.send('POST', `/v1/calls/${planted.waiting[0].id}/approve`, {})).status).toBe(404);
  expect((await planted.consent.finish()).status).toBeGreaterThanOrEqual(400);
  await until('the revocation', () => !t.provider.isValid(planted.tokens.access_token));
  const audit = await api.get(`/v1/audit?user=${encodeURIComponent(ann)}`);
  expect(audit.data[0]).toMatchObject({ action: 'users.delete', target: expect.stringMatching(/^user_/) });

  await twin.api.delete(userPath(ann));
  await untilErased(twin, ann);
  expect(await columnsWith(toolbus, idMark)).toEqual([]);
  expect(toolbus.logs()).not.toMatch(new RegExp(`${idMark}|${mark}|"level":"?(50|error)`));
});

test('work in flight is counted, and writes nothing of the user when it ends', async () => {
  const t = await furnish(await stage());
  const mark = newMark();
  await plantInFlight(t, mark, mark);
  await t.api.delete(userPath(mark));
  t.inFlight.open();
  t.thinking.open();
  await untilErased(t, mark);
  expect(await columnsWith(t.toolbus, mark)).toEqual([]);

  // By the end of a later turn, the replies that were held have arrived.
  await t.turn({ input: 'use slow' });
  expect((await billOf(t)).usage.tool_calls).toBe(3);
  expect(await columnsWith(t.toolbus, mark)).toEqual([]);
  expect(await t.toolbus.sql('SELECT FROM billing.reservations WHERE tenant_id = $1', [t.api.id])).toEqual(
    [],
  );
});

test('a user who keeps working while they are erased is erased by a second request', async () => {
  const t = await furnish(await stage());
  const mark = newMark();
  let isWorking = true;
  const workers = ['echo', 'inner', 'guarded', 'drive'].map(async (tool) => {
    const statuses = new Set<number>();
    while (isWorking) {
      const turn = { agent: 'agent', user: mark, input: `use ${tool} ${mark}-input`, wait: false };
      const call = { user: mark, tool, arguments: { text: mark } };
      statuses.add((await t.api.send('POST', '/v1/turns', turn)).status);
      statuses.add((await t.api.send('POST', '/v1/calls', call)).status);
    }
    return [...statuses];
  });
  await t.model.received(20);
  await t.api.delete(userPath(mark));
  isWorking = false;
  expect((await Promise.all(workers)).flat().filter((status) => status >= 500)).toEqual([]);
  await Promise.all([t.api.delete(userPath(mark)), t.api.delete(userPath(mark))]);
  await untilErased(t, mark);
  expect(await columnsWith(t.toolbus, mark)).toEqual([]);
  expect((await t.api.get('/v1/audit?action=users.delete')).data).toHaveLength(3);
});

test('an unknown user is erased too, and an erased id starts afresh, except for `once`', async () => {
  const t = await stage();
  const pay = await t.tool('pay', { once: true });
  await t.api.delete('/v1/users/nobody');
  await t.api.put('/v1/user-defaults', { limits: { tool_calls_per_month: 1 } });
  await t.tool('mail');
  const call = (tool: string) => t.api.send('POST', '/v1/calls', { user: 'ann', tool });
  const first = await call('pay');
  expect((await call('mail')).text).toContain('budget_exceeded');
  await t.api.delete('/v1/users/ann');
  await untilErased(t, 'ann');
  expect((await call('pay')).body).toMatchObject({ repeat_of: first.body.id });
  expect((await call('mail')).body.status).toBe('succeeded');
  expect(pay.requests).toHaveLength(1);
});

test("deletes the dead letters that hold the user's work, and no others", async () => {
  const [t, twin] = [await stage(), await stage()];
  const nats = await connect(t.toolbus.nats.connectionOptions);
  const owners = [
    { tenant_id: t.api.id, user: 'anne' },
    { tenant_id: t.api.id, user: 'ann' },
    { tenant_id: twin.api.id, user: 'ann' },
  ];
  const letters = async () => (await t.toolbus.operator.get('/v1/dead-letters')).data;
  for (const [index, context] of owners.entries()) {
    await nats.jetstream().publish(CallRequested.subject, JSON.stringify({ context }));
    await until('a dead letter', async () => (await letters()).length > index);
  }
  await nats.close();
  const [anne, , other] = await letters();
  await t.api.delete('/v1/users/ann');
  await untilErased(t, 'ann');
  expect(await letters()).toEqual([anne, other]);
  await t.toolbus.operator.delete(`/v1/tenants/${t.api.id}`);
  await until("the tenant's to go", async () => (await letters()).length === 1);
  expect(await letters()).toEqual([other]);
});

test('erases thousands of conversations', async () => {
  const t = await stage();
  const mark = newMark();
  await t.tool('echo');
  const replies = [{ calls: [{ name: 'echo', arguments: {} }] }, { text: 'Done.' }];
  await t.api.put('/v1/models/m', { provider: 'scripted', model: 's', options: { replies } });
  await t.api.put('/v1/agents/agent', { model: 'm', tools: ['echo'] });
  await t.turn({ user: 'small' });
  await Promise.all(
    Array.from({ length: 50 }, async () => {
      for (let round = 0; round < 60; round++) await t.turn({ user: mark, input: mark });
    }),
  );
  const before = await billOf(t);
  expect(before.usage.tool_calls).toBe(3001);
  await Promise.all([t.api.delete(userPath(mark)), t.api.delete('/v1/users/small')]);
  await untilErased(t, 'small');
  await untilErased(t, mark, 200_000);
  expect(await columnsWith(t.toolbus, mark)).toEqual([]);
  expect(await billOf(t)).toEqual(before);
}, 600_000);
