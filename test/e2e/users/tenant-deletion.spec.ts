import { fakeStripe, type FakeStripe, FakeTwilio, type TestToolbus, until } from '#testing';
import { useToolbus } from '../agents/stage';
import { billOf, columnsWith, furnish, newMark, plant, plantInFlight } from './erasure-marks';

const FEE = 1_000_000_000_000;
let stripe: FakeStripe;

const stage = useToolbus(async () => {
  stripe = await fakeStripe([{ event_name: 'calls' }]);
  const env = {
    TOOLBUS_PLANS: JSON.stringify({ master: { monthly_fee_micros: FEE }, small: {} }),
    TOOLBUS_STRIPE_URL: stripe.url,
    TOOLBUS_STRIPE_KEY: stripe.key,
    TOOLBUS_STRIPE_METERS: 'tool_calls=calls',
    TOOLBUS_STRIPE_INTERVAL_MS: '200',
  };
  return { ownPublicUrl: true, env };
});
afterAll(() => stripe?.stop());

async function deleteTenant({ operator }: TestToolbus, id: string) {
  await until('204', async () => (await operator.send('DELETE', `/v1/tenants/${id}`)).status === 204);
}

test('erases all of a tenant but what it is billed from, and nothing of another', async () => {
  const [t, other] = [await furnish(await stage()), await furnish(await stage())];
  const { toolbus, api } = t;
  const { operator } = toolbus;
  const mark = newMark();
  await api.put('/v1/secrets/KEY', { value: 'a secret value' });
  await api.put('/v1/agents/second', { model: 'fake', greeting: mark });
  const document = { openapi: '3.0.3', servers: [{ url: t.slow.url }], paths: { [`/${mark}`]: { get: {} } } };
  await api.post('/v1/imports/openapi', { name: 'shop', document });
  await t.turn({ input: `use echo ${mark}` });
  const planted = await plant(t, mark, mark);
  await plantInFlight(t, mark, mark);
  const kept = await plant(other, 'ann', newMark());
  const { usage } = await billOf(t);
  const otherBefore = await billOf(other);
  const tablesWith = async (text: string) => [
    ...new Set((await columnsWith(toolbus, text)).map((column) => column.replace(/\.\w+$/, ''))),
  ];
  expect((await tablesWith(api.id)).length).toBeGreaterThan(20);

  await operator.delete(`/v1/tenants/${api.id}`);
  for (const client of [api, planted.asUser, planted.asBrowser]) {
    expect((await client.send('GET', `/v1/conversations/${planted.fork.id}`)).status).toBe(401);
  }
  t.inFlight.open();
  t.thinking.open();
  await deleteTenant(toolbus, api.id);

  expect(await columnsWith(toolbus, mark)).toEqual([]);
  expect(await tablesWith(api.id)).toEqual([
    ...['billing.daily_totals', 'billing.ledger', 'billing.monthly_totals'],
    ...['executor.calls', 'registry.erasures', 'registry.plan_periods', 'registry.tenants'],
  ]);
  const ids = async (query = '') => (await operator.get(`/v1/tenants${query}`)).data.map(({ id }) => id);
  expect([await ids(), await ids('?deleted=true')]).toEqual([[other.api.id], [api.id]]);
  for (const method of ['GET', 'PATCH']) {
    const reply = await operator.send(method, `/v1/tenants/${api.id}`, method === 'GET' ? undefined : {});
    expect(reply.status).toBe(404);
  }
  const statement = await operator.get(`/v1/tenants/${api.id}/statements/${usage.month}`);
  expect(statement.totals.tool_calls).toBe(usage.tool_calls);

  expect(await billOf(other)).toEqual(otherBefore);
  expect(await other.api.post(`/v1/calls/${kept.waiting[0].id}/approve`, {})).toMatchObject({ user: 'ann' });
  expect(toolbus.logs()).not.toMatch(/"level":"?(50|error)/);
});

test('its fee stops, and its last usage still reaches Stripe', async () => {
  const t = await stage();
  const { operator } = t.toolbus;
  const path = `/v1/tenants/${t.api.id}`;
  // Stripe does not know the customer yet, so the export is still pending when the tenant goes.
  await operator.patch(path, { stripe_customer_id: 'cus_leaving' });
  await t.tool('mail');
  await t.api.post('/v1/calls', { tool: 'mail' });
  await t.api.post('/v1/calls', { tool: 'mail', user: 'ann' });
  await deleteTenant(t.toolbus, t.api.id);
  stripe.customers.add('cus_leaving');
  await until('the export', async () => {
    await t.toolbus.sql('UPDATE billing.meter_events SET due_at = now() WHERE lease IS NULL');
    const { data } = await operator.get(`/v1/meter-events?tenant_id=${t.api.id}&status=sent`);
    return data.reduce((sum, { value }) => sum + value, 0) === 2;
  });

  const { deleted_at } = (await operator.get('/v1/tenants?deleted=true')).data.find(
    ({ id }) => id === t.api.id,
  );
  const { fees } = await operator.get(`${path}/statements/${deleted_at.slice(0, 7)}`);
  expect(fees).toMatchObject([{ plan: 'master', to: deleted_at }]);
});

test('its phone line and its subscriptions go silent', async () => {
  const t = await stage();
  await t.agent({}, []);
  const twilio = new FakeTwilio(t.toolbus.urls);
  const { voice_url } = await t.api.put('/v1/phone-lines/main', {
    agent: 'agent',
    auth_token: twilio.authToken,
  });
  const ring = async (CallSid: string) => {
    const form = { CallSid, AccountSid: twilio.accountSid, From: '+12025550143', To: '+12025550100' };
    const headers = { 'x-twilio-signature': twilio.sign(voice_url, form) };
    return (await fetch(voice_url, { method: 'POST', headers, body: new URLSearchParams(form) })).status;
  };
  expect(await ring(`CA${'1'.repeat(32)}`)).toBe(200);
  const receiver = await t.tool('guarded', { approval: true });
  await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'a', tool: 'guarded' }] });
  await t.api.post('/v1/workflow-runs', { workflow: 'flow' });
  await t.api.post('/v1/subscriptions', { url: receiver.url, events: ['workflow_run.finished'] });
  await t.api.post('/v1/workflow-runs', { workflow: 'flow' });

  await t.toolbus.operator.delete(`/v1/tenants/${t.api.id}`);
  expect(await ring(`CA${'2'.repeat(32)}`)).toBe(403);
  await deleteTenant(t.toolbus, t.api.id);
  expect(receiver.requests).toEqual([]);
});

test('what a late request leaves behind is erased by a recheck, which ends the erasure', async () => {
  const { api, toolbus } = await stage();
  const mark = newMark();
  await deleteTenant(toolbus, api.id);
  await toolbus.sql(`INSERT INTO registry.user_limits VALUES ($1, $2, '{}')`, [api.id, mark]);
  await toolbus.sql('UPDATE registry.erasures SET due_at = now() WHERE tenant_id = $1', [api.id]);
  const erasures = () => toolbus.sql('SELECT FROM registry.erasures WHERE tenant_id = $1', [api.id]);
  await until('the recheck', async () => (await erasures()).length === 0);
  expect(await columnsWith(toolbus, mark)).toEqual([]);
});

test('only the operator deletes a tenant, and an unknown one is not found', async () => {
  const { api, toolbus } = await stage();
  expect((await api.send('DELETE', `/v1/tenants/${api.id}`)).status).toBe(403);
  const unknown = '00000000-0000-4000-8000-000000000000';
  expect((await toolbus.operator.send('DELETE', `/v1/tenants/${unknown}`)).status).toBe(404);
});

test("the operator's changes are in the tenant's audit log", async () => {
  const { api, toolbus } = await stage();
  const change = { plan: 'small', limits: { tokens_per_month: 5 } };
  const patch = () =>
    toolbus.operator.patch(`/v1/tenants/${api.id}`, change, { 'Toolbus-Actor': 'billing desk' });
  await patch();
  await patch();
  expect((await api.get('/v1/audit?action=tenants.update')).data).toMatchObject([
    {
      target: api.id,
      key_id: null,
      actor: 'billing desk',
      details: { changed: ['plan', 'limits'], ...change },
    },
  ]);
});
