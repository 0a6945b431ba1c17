import { type Client, startToolbus, type TestToolbus } from '#testing';
import { call, parameters, webhookTool } from './call-fixtures';

let toolbus: TestToolbus;
let api: Client;
beforeAll(async () => (toolbus = await startToolbus()));
beforeEach(async () => (api = await toolbus.tenant()));
afterAll(() => toolbus.stop());

const REFUSAL = { status: 400, body: { error: 'No' } };
const text = { type: 'string' };
const fields = { parameters: parameters({ order: text, currency: text, shop: text, account: text }) };

function retry({ id }: { id: string }) {
  return api.send('POST', `/v1/calls/${id}/retry`, { newest_version: true });
}

test("it has the newest address and defaults, and the old call's key", async () => {
  const inputs = (version: string) => ({
    currency: { default: `${version} currency` },
    shop: { default: `${version} shop`, visible: false },
    account: { default: `${version} account` },
  });
  const old = await webhookTool(api, 'refund', REFUSAL, { ...fields, inputs: inputs('old') });
  const failed = await call(api, 'refund', { order: '7', account: 'given' });
  const fixed = await webhookTool(api, 'refund', { body: 'done' }, { ...fields, inputs: inputs('new') });

  const { body: retried } = await retry(failed);
  expect(retried).toMatchObject({ status: 'succeeded', tool_version: 2, retry_of: failed.id });
  expect((await retry(failed)).body.id).toBe(retried.id);
  expect(old.requests).toHaveLength(1);
  expect(fixed.requests).toHaveLength(1);
  expect(fixed.requests[0]).toMatchObject({
    body: { order: '7', account: 'given', currency: 'new currency', shop: 'new shop' },
    headers: { 'idempotency-key': failed.id },
  });
});

test('the newest version validates it, and asks for approval', async () => {
  await webhookTool(api, 'refund', REFUSAL, fields);
  const failed = await call(api, 'refund', { order: '7' });
  await webhookTool(api, 'refund', {}, { parameters: parameters({ order: { type: 'integer' } }) });
  expect(await retry(failed)).toMatchObject({
    status: 422,
    body: { errors: [{ field: 'arguments.order' }] },
  });

  const guarded = await webhookTool(api, 'refund', {}, { ...fields, approval: true });
  expect((await retry(failed)).body.status).toBe('awaiting_approval');
  expect(guarded.requests).toHaveLength(0);
});

test("an agent's overrides stay, past its pin", async () => {
  await webhookTool(api, 'refund', REFUSAL, { ...fields, target: { headers: { 'x-version': 'old' } } });
  const replies = [{ calls: [{ name: 'refund', arguments: { order: '7' } }] }, { text: 'Sorry.' }];
  await api.put('/v1/models/main', { provider: 'scripted', model: 's', options: { replies } });
  const inputs = { shop: { default: '{vars.shop}', visible: false } };
  const entry = { name: 'refund', version: 1, inputs, headers: { 'x-agent': 'clerk' } };
  await api.put('/v1/agents/clerk', { model: 'main', tools: [entry] });
  const turn = await api.post('/v1/turns', { agent: 'clerk', input: 'Hi', variables: { shop: 'north' } });
  const [failed] = turn.calls;
  const fixed = await webhookTool(
    api,
    'refund',
    {},
    { ...fields, target: { headers: { 'x-version': 'new' } } },
  );

  expect((await retry(failed)).body).toMatchObject({ status: 'succeeded', tool_version: 2, agent: 'clerk' });
  expect(fixed.requests[0]).toMatchObject({
    body: { order: '7', shop: 'north' },
    headers: { 'x-version': 'new', 'x-agent': 'clerk' },
  });
});

test('it takes over the once key of an unknown call', async () => {
  const once = { key: '{input.order}' };
  await webhookTool(api, 'refund', { drop: true }, { ...fields, once });
  const unknown = await call(api, 'refund', { order: '7' });
  expect(unknown.status).toBe('unknown');
  const inputs = { currency: { default: 'EUR' } };
  const fixed = await webhookTool(api, 'refund', {}, { ...fields, once, inputs });

  const { body: retried } = await retry(unknown);
  expect(await call(api, 'refund', { order: '7' })).toMatchObject({
    status: 'succeeded',
    repeat_of: retried.id,
  });
  expect(fixed.requests).toHaveLength(1);
});

test('a deleted tool has no newest version, and nor has its namesake', async () => {
  await webhookTool(api, 'refund', REFUSAL);
  const failed = await call(api, 'refund');
  const refusal = { status: 409, body: { detail: expect.stringContaining('has been deleted') } };
  await api.delete('/v1/tools/refund');
  expect(await retry(failed)).toMatchObject(refusal);
  await webhookTool(api, 'refund', {});
  expect(await retry(failed)).toMatchObject(refusal);
});
