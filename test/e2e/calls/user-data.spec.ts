import type { Bus } from '#bus';
import { USER_DATA } from '#contracts';
import { gate, type TestToolbus, until } from '#testing';
import { call, ended, startWithoutOrchestrator, times, webhookTool } from './call-fixtures';

const { listUsers, eraseUser, eraseTenant } = USER_DATA.executor;
let toolbus: TestToolbus;
let bus: Bus;

beforeAll(async () => ({ toolbus, bus } = await startWithoutOrchestrator()), 300_000);
afterAll(() => toolbus?.stop());

async function executorData(): Promise<string> {
  const tables = ['calls', 'once_keys', 'usage_outbox'];
  return JSON.stringify(await Promise.all(tables.map((table) => toolbus.sql(`TABLE executor.${table}`))));
}

test('users are listed once each, in the order of their bytes, by prefix and in pages', async () => {
  const [api, other] = [await toolbus.tenant(), await toolbus.tenant()];
  for (const each of [api, other]) await each.put('/v1/tools/mock', { mode: 'mock', mock: { output: 1 } });
  for (const user of ['b', 'a%', 'ab', 'a', 'Z', 'é', 'a', undefined]) await call(api, 'mock', {}, { user });
  await call(other, 'mock', {}, { user: 'aa' });
  const list = async (query = {}) =>
    (await bus.request(listUsers, { tenant_id: api.id, limit: 9, ...query })).users;

  expect(await list()).toEqual(['Z', 'a', 'a%', 'ab', 'b', 'é']);
  expect(await list({ prefix: 'a' })).toEqual(['a', 'a%', 'ab']);
  expect(await list({ prefix: 'a%' })).toEqual(['a%']);
  expect(await list({ prefix: 'a', after: 'a', limit: 1 })).toEqual(['a%']);
  expect(await list({ prefix: 'c' })).toEqual([]);
});

test("erasing a user cancels what is open, awaits what was sent, and leaves others' repeats nothing of theirs", async () => {
  const api = await toolbus.tenant();
  const held = gate();
  const once = { key: '{input.order}' };
  const hook = await webhookTool(api, 'pay', async () => (await held.wait(), { body: 'MARK-output' }), {
    once,
  });
  await webhookTool(api, 'refund', undefined, { once, approval: true });
  await webhookTool(api, 'ask', undefined, { approval: true });
  const marked = { user: 'MARK-user', variables: { name: 'MARK-variable' }, wait: false };
  await call(api, 'pay', { order: 1 }, marked);
  await call(api, 'refund', { order: 1 }, marked);
  for (let round = 0; round < 12; round++)
    await times(50, () => call(api, 'ask', { text: 'MARK-argument' }, marked));
  const asBob = (tool: string) => call(api, tool, { order: 1 }, { user: 'bob', wait: false });
  const [paid, refunded, asked] = [await asBob('pay'), await asBob('refund'), await asBob('ask')];
  await held.reached;
  const erase = async () => (await bus.request(eraseUser, { tenant_id: api.id, user: marked.user })).done;

  await until('only the sent call to be left', async () => {
    expect(await erase()).toBe(false);
    return (await api.get(`/v1/calls?user=${marked.user}`)).data.length === 1;
  });
  held.open();
  await until('the erasure', erase);

  expect(await executorData()).not.toContain('MARK');
  expect(await ended(api, paid)).toMatchObject({ status: 'succeeded', output: null });
  expect((await ended(api, refunded)).status).toBe('cancelled');
  expect((await api.get(`/v1/calls/${asked.id}`)).status).toBe('awaiting_approval');
  expect(await ended(api, await asBob('pay'))).toMatchObject({ status: 'succeeded', attempts: [] });
  expect(hook.requests).toHaveLength(1);
});

test("erasing a tenant wipes its calls and keys, and no other tenant's", async () => {
  const [api, other] = [await toolbus.tenant(), await toolbus.tenant()];
  for (const each of [api, other]) {
    await webhookTool(each, 'pay', undefined, { once: true });
    await webhookTool(each, 'ask', undefined, { approval: true });
    await call(each, 'pay', { text: each === api ? 'GONE' : '' });
    await call(each, 'ask', {}, { user: each === api ? 'GONE' : 'ann' });
  }
  await until('the erasure', async () => (await bus.request(eraseTenant, { tenant_id: api.id })).done);

  expect(await executorData()).not.toContain('GONE');
  const keys = await toolbus.sql('SELECT tenant_id FROM executor.once_keys WHERE tenant_id = ANY($1)', [
    [api.id, other.id],
  ]);
  expect(keys).toEqual([{ tenant_id: other.id }]);
  expect((await other.get('/v1/calls')).data.map(({ status }) => status)).toEqual([
    'awaiting_approval',
    'succeeded',
  ]);
});
