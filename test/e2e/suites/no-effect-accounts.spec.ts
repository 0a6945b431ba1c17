import { NotificationEvent } from '#contracts';
import { fakeEndpoint, metricsAddresses, scrape, until } from '#testing';
import { object } from '../agents/stage';
import { recordUsage } from '../billing/ledger';
import { ANN, mailTool } from '../connections/calls-fixtures';
import { callingInTurn, type Stage, useRuns } from './no-effect-stage';

const stage = useRuns({ ownPublicUrl: true, env: { TOOLBUS_METRICS_PORT: '0' } });
const PAID = { results: [{ tool: 'pay', output: { paid: true } }] };

/** Subscribes to every event, and gives a way to read the types of all that have been queued. */
async function subscribe(t: Stage) {
  const hook = await t.using(fakeEndpoint());
  await t.api.post('/v1/subscriptions', { url: hook.url, events: NotificationEvent.enum });
  return async (): Promise<string[]> => {
    await t.outboxesEmptied();
    return (await t.api.get('/v1/notifications')).data.map(({ type }) => type).sort();
  };
}

const metricsOf = (t: Stage) => scrape(metricsAddresses(t.toolbus));

test('an approval is granted unless the case refuses it, and no person is asked', async () => {
  const t = await stage();
  const notified = await subscribe(t);
  const bank = await t.tool('pay', { approval: true });
  await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'only', tool: 'pay' }] });
  await t.api.put('/v1/tools/flow', { target: { type: 'workflow', name: 'flow' } });
  await t.agent({ tools: ['pay', 'flow'] }, callingInTurn(['pay'], ['flow']));

  expect((await t.runCase(PAID)).calls.map(({ status }) => status)).toEqual(Array(3).fill('succeeded'));
  const rejected = { tool: 'pay', status: 'rejected', error: { code: 'rejected' } };
  const refused = await t.runCase({ ...PAID, approvals: { pay: false } });
  expect(refused.calls).toMatchObject([rejected, { tool: 'flow', status: 'failed' }, rejected]);

  // A call that had ever waited would have been written twice.
  const revisions = "SELECT DISTINCT revision FROM executor.calls WHERE tenant_id = $1 AND tool = 'pay'";
  expect(await t.toolbus.sql(revisions, [t.api.id])).toEqual([{ revision: 1 }]);
  expect((await t.api.get('/v1/calls?status=awaiting_approval&include_tests=true')).data).toEqual([]);
  expect(await notified()).toEqual([]);
  expect((await t.api.get('/v1/audit')).data.filter(({ action }) => action.startsWith('calls.'))).toEqual([]);

  expect((await t.turn()).status).toBe('waiting');
  expect(await notified()).toEqual(['call.awaiting_approval']);
  expect(bank.requests).toEqual([]);
});

test('a case cannot refuse a call that needs no approval', async () => {
  const t = await stage();
  const sum = { type: 'number' };
  await t.tool('pay', { parameters: object({ sum }), approval: { when: object({ sum: { minimum: 100 } }) } });
  await t.agent({ tools: ['pay'] }, callingInTurn(['pay', { sum: 5 }], ['pay', { sum: 500 }]));
  const { calls } = await t.runCase({ ...PAID, approvals: { pay: false } });
  expect(calls.map(({ status }) => status)).toEqual(['succeeded', 'rejected']);
});

test('speech.during is said for a call that is approved, and not for one that is refused', async () => {
  const t = await stage();
  await t.tool('pay', { approval: true, speech: { during: { text: 'One moment.' } } });
  await t.agent({ tools: ['pay'] }, callingInTurn(['pay']));
  const speechesIn = async (fields: object) => {
    const path = `/v1/conversations/${(await t.runCase({ ...PAID, ...fields })).conversation_id}/events`;
    const events = await t.api.events('GET', path, undefined, { 'last-event-id': '0' });
    await events.next('turn.finished');
    events.close();
    return events.events.filter(({ event }) => event === 'speech').map(({ data }) => data.text);
  };
  expect([await speechesIn({}), await speechesIn({ approvals: { pay: false } })]).toEqual([
    ['One moment.'],
    [],
  ]);
});

test('nobody is notified or alerted of an unknown call, or of a turn that ends', async () => {
  const t = await stage();
  const notified = await subscribe(t);
  await t.tool('pay', {}, { drop: true });
  await t.agent({ tools: ['pay'] }, callingInTurn(['pay']));
  const counts = async () => {
    const { sum } = await metricsOf(t);
    return [sum('toolbus_calls_total'), sum('toolbus_turns_total')];
  };
  const [calls, turns] = await counts();

  const lost = { tool: 'pay', error: { message: 'No reply.', status: 'unknown' } };
  expect((await t.runCase({ results: [lost] })).calls).toMatchObject([{ status: 'unknown' }]);
  expect([await notified(), await counts()]).toEqual([[], [calls, turns]]);

  await t.turn();
  expect([await notified(), await counts()]).toEqual([
    ['call.unknown', 'turn.finished'],
    [calls! + 1, turns! + 1],
  ]);
});

test('a model that fails a run alerts nobody, and real turns still ask it first', async () => {
  const t = await stage();
  let isDown = true;
  await t.model('spare', () => 'From the spare.');
  const reply = () => (isDown ? { error: { status: 503 } } : 'From its own.');
  await t.agent({}, reply, { fallbacks: ['spare'], patience_ms: 0 });
  const counts = async () => {
    const { sum } = await metricsOf(t);
    return ['calls', 'retries', 'fallbacks', 'passed_over'].map((name) => sum(`toolbus_model_${name}_total`));
  };
  const before = await counts();

  expect((await t.runCase({}, { model: 'fake', repeats: 4 })).status).toBe('error');
  expect(await counts()).toEqual(before);
  isDown = false;
  expect((await t.turn()).output).toBe('From its own.');

  const tokens = async () => (await metricsOf(t)).sum('toolbus_model_tokens_total');
  const used = await tokens();
  const { usage } = (await t.runCase()).run;
  expect(await tokens()).toBe(used + usage.input_tokens + usage.output_tokens);
});

test('no token is refreshed, and no connection is waited for', async () => {
  const t = await stage();
  const notified = await subscribe(t);
  const provider = await t.using(fakeEndpoint({ status: 400, body: { error: 'invalid_grant' } }));
  await t.api.put('/v1/connectors/mail', {
    type: 'oauth2',
    authorization_url: `${provider.url}/authorize`,
    token_url: `${provider.url}/token`,
    client_id: 'client',
    client_secret: 'client-secret',
  });
  await t.api.put('/v1/users/ann/connections/mail', {
    access_token: 'old-token',
    refresh_token: 'refresh',
    expires_in: 3600,
  });
  await t.toolbus.sql(
    "UPDATE registry.connections SET refresh_at = now(), expires_at = now() - interval '1 s' WHERE tenant_id = $1",
    [t.api.id],
  );
  const mail = await mailTool(t, 'pay', { approval: true });
  await t.agent({ tools: ['pay'] }, callingInTurn(['pay']));

  for (const who of [ANN, { user: 'unconnected' }, {}])
    expect(await t.runCase({ ...PAID, ...who })).toMatchObject({
      status: 'passed',
      calls: [{ status: 'succeeded' }],
    });
  expect([provider.requests, await notified()]).toEqual([[], []]);

  await mailTool(t, 'pay');
  expect((await t.turn(ANN)).calls).toMatchObject([{ status: 'awaiting_connection' }]);
  expect(provider.requests).toHaveLength(1);
  expect(await notified()).toEqual(['call.awaiting_connection', 'connection.lost']);
  expect(mail.requests).toEqual([]);
});

test('no secret is read, so one that does not fit its parameter fails no case', async () => {
  const t = await stage();
  await t.api.put('/v1/secrets/PIN', { value: 'not-digits' });
  await t.tool('pay', {
    parameters: object({ pin: { type: 'string', pattern: '^\\d+$' } }, ['pin']),
    inputs: { pin: { default: '{secrets.PIN}', visible: false } },
  });
  await t.agent({ tools: ['pay'] }, callingInTurn(['pay']));
  expect((await t.runCase(PAID)).calls).toMatchObject([
    { status: 'succeeded', arguments: { pin: '[redacted]' } },
  ]);
  expect((await t.turn()).calls).toMatchObject([{ error: { code: 'invalid_arguments' } }]);
});

test('a once key is neither taken nor met', async () => {
  const t = await stage();
  const bank = await t.tool('pay', { once: true }, { body: 'From the bank' });
  await t.agent({ tools: ['pay'] }, callingInTurn(['pay']));
  const fromCase = [expect.not.objectContaining({ repeat_of: expect.anything() })];

  expect((await t.runCase(PAID)).calls).toEqual(fromCase);
  const [live] = (await t.turn()).calls;
  expect([live.output, live.repeat_of]).toEqual(['From the bank', undefined]);
  const { calls } = await t.runCase(PAID);
  expect([calls, calls[0].output]).toEqual([fromCase, { paid: true }]);
  expect((await t.turn()).calls).toMatchObject([{ repeat_of: live.id }]);
  expect(bank.requests).toHaveLength(1);
});

test("only models are counted, for the tenant, and no limit on calls or on the case's user holds", async () => {
  const t = await stage({ limits: { tool_calls_per_month: 1, tokens_per_month: 1_000_000 } });
  await t.api.put('/v1/users/ann', {
    limits: { tool_calls_per_month: 0, tokens_per_month: 0, requests_per_minute: 1 },
  });
  await t.tool('pay');
  await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'only', tool: 'pay' }] });
  await t.api.put('/v1/tools/flow', { target: { type: 'workflow', name: 'flow' } });
  await t.agent({ tools: ['pay', 'flow'] }, callingInTurn(['pay'], ['flow']));

  const outcome = await t.runCase({ ...PAID, ...ANN }, { repeats: 2 });
  expect(outcome.status).toBe('passed');
  expect(outcome.calls).toMatchObject(Array(6).fill({ status: 'succeeded', ...ANN }));
  await t.outboxesEmptied();
  expect(await t.api.get('/v1/usage')).toMatchObject({ tool_calls: 0, model_calls: 6 });
  expect(await t.api.get('/v1/usage?user=ann')).toMatchObject({ tool_calls: 0, model_calls: 0 });
  expect(await t.toolbus.sql('SELECT id FROM billing.reservations WHERE tenant_id = $1', [t.api.id])).toEqual(
    [],
  );

  // Her one request of the minute is still there, and then her budget refuses her.
  expect((await t.api.send('POST', '/v1/turns', { agent: 'agent', input: 'Hi', ...ANN })).status).toBe(402);
  expect((await t.api.post('/v1/calls', { tool: 'pay' })).status).toBe('succeeded');
});

test("a test that the budget refuses notifies and alerts nobody, while the tenant's real use does", async () => {
  const t = await stage({ limits: { tokens_per_month: 1000 } });
  const notified = await subscribe(t);
  await t.agent({}, []);
  await recordUsage(t.toolbus, t.api.id, [{ input_tokens: 999 }]);
  await until('the warning', async () => (await notified()).length > 0);
  const refusals = async () => (await metricsOf(t)).sum('toolbus_quota_refusals_total');
  const before = await refusals();

  expect((await t.runCase()).status).toBe('error');
  expect([await notified(), await refusals()]).toEqual([['limit.approaching'], before]);

  expect((await t.turn()).error.code).toBe('budget_exceeded');
  await until('the notice', async () => (await notified()).includes('limit.reached'));
  expect(await refusals()).toBe(before + 1);
});
